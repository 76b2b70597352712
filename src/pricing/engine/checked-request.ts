import * as z from "zod/mini";
import type { Finding, MediaType, ModelReference } from "../../catalog/reference.js";
import { listOf } from "../../core/arguments.js";
import { describeProblem, InvalidInputError, invalid } from "../../core/errors.js";
import { defined, isObject, type JsonObject } from "../../core/json.js";
import { checkClips } from "./clips.js";
import type { Variables } from "./expression.js";
import { checkFamily, familyOf } from "./families/index.js";
import type { InputItem, Measurements } from "./item.js";

export const MAX_BATCH_INPUTS = 10_000;

/** What the caller knows of a request's usage. It informs the estimate and is never sent. */
export interface UsageHints {
  /**
   * The lengths of the input's clips, each above 0 and at most 3600: a list with one entry for each
   * clip, or one number that every clip counts as. A measured length beats it.
   */
  media_seconds?: number | readonly number[];
  /** Measured or expected usage that the input does not state, such as `{ search_count: 2 }`. At most 100. */
  pricing_parameters?: Variables;
}

/** One or many inputs for one model, checked and ready to price. */
export interface CheckedRequest {
  /** Canonical, in the service's own case. */
  model: string;
  type: MediaType | undefined;
  /** `defaults` holds what was filled in, if the input was changed at all. */
  items: (InputItem & { defaults?: JsonObject })[];
  isBatch: boolean;
  /** The model may do something other than what was asked. */
  warnings: string[];
  /** Warnings about the files, which change nothing that was asked. */
  notes: string[];
  /** For a warning or note that concerns one input alone, that input's place. */
  itemOfWarning: Map<string, number>;
}

export interface InputRequest extends UsageHints {
  input?: JsonObject;
  inputs?: JsonObject[];
  measured?: Measurements;
}

export const inputSchema = z.custom<JsonObject>(
  isObject,
  "Expected an object of the model's parameters",
);

export const inputsSchema = listOf(
  inputSchema,
  MAX_BATCH_INPUTS,
  (count) => `A batch takes at most 10,000 inputs; this one has ${count}.`,
).check(z.minLength(1));

const secondsSchema = z.number().check(z.gt(0), z.lte(3600));

export const usageHintsShape = {
  media_seconds: z.optional(
    z.union(
      [secondsSchema, z.array(secondsSchema).check(z.maxLength(100))],
      "Must be seconds above 0 and at most 3600, or a list of them",
    ),
  ),
  pricing_parameters: z.optional(
    z
      .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
      .check(z.refine((hints) => Object.keys(hints).length <= 100, "At most 100 entries")),
  ),
};

/** The inputs of a request as a list. */
export function inputsOf({ input, inputs }: InputRequest): JsonObject[] {
  if (input && inputs) throw invalid("inputs", "Pass input or inputs, not both.");
  return inputs ?? [input ?? {}];
}

export function inputPath(isBatch: boolean, index: number): string {
  return isBatch ? `inputs[${index}]` : "input";
}

/** Applies what the gateway would fill in or drop. */
export function toCheckedRequest(
  model: { id: string; type?: MediaType; reference?: ModelReference },
  request: InputRequest,
): CheckedRequest {
  const id = model.id.toLowerCase();
  const { normalise } = familyOf(id);
  const items = inputsOf(request).map((input) => {
    const item = {
      model: id,
      input,
      reference: model.reference,
      mediaSeconds: request.media_seconds,
      measured: request.measured,
      hints: request.pricing_parameters ?? {},
    };
    const changes = normalise?.(input);
    return changes
      ? { ...item, input: defined({ ...input, ...changes }), defaults: defined(changes) }
      : item;
  });
  return {
    model: model.id,
    type: model.type,
    items,
    isBatch: request.inputs !== undefined,
    warnings: [],
    notes: [],
    itemOfWarning: new Map(),
  };
}

/** Throws every problem of every input at once, and otherwise adds the warnings to the request. */
export function checkItems(
  checked: CheckedRequest,
  checkMore?: (item: InputItem) => Finding[],
): void {
  const findings = checked.items.flatMap((item, index) => {
    // One finding for each field is enough, and an error outranks a warning.
    const byPath = new Map<string, Finding>();
    for (const finding of [
      ...(checkMore?.(item) ?? []),
      ...checkClips(item),
      ...checkFamily(item),
    ]) {
      const other = byPath.get(finding.path);
      if (!other || (other.soft && !finding.soft)) byPath.set(finding.path, finding);
    }
    return [...byPath.values()].map((finding) => ({
      ...finding,
      index,
      path: `${inputPath(checked.isBatch, index)}.${finding.path}`,
    }));
  });
  const problems = findings
    .filter(({ soft }) => !soft)
    .map(({ soft: _soft, isNote: _isNote, index: _index, ...problem }) => problem);
  if (problems.length > 0) throw new InvalidInputError(problems);
  for (const finding of findings) {
    const warning = describeProblem(finding);
    checked[finding.isNote ? "notes" : "warnings"].push(warning);
    checked.itemOfWarning.set(warning, finding.index);
  }
}
