import * as z from "zod/mini";
import type { InputOf, ModelId } from "../catalog/input.js";
import type { MediaType } from "../catalog/reference.js";
import type { ClientCall } from "../client/context.js";
import { listOf, namedValues, parseArguments, text, unknownName } from "../core/arguments.js";
import { InvalidInputError, invalid } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { isObject, own } from "../core/json.js";
import { freezeInputs, mapInput } from "../files/input-files.js";
import type { UsageHints } from "../pricing/engine/checked-request.js";
import type { PaidRequest } from "../purchase/request.js";
import { generationSchema, requestIdSchema } from "../purchase/request.js";
import type { ImageInput, JobSettings, ParsedJob, RouterJob, VideoInput } from "../router/job.js";
import { parseJob } from "../router/job.js";
import { inStep, orderSteps, type Reference, takeReferences } from "./graph.js";
import type { ResultOf } from "./result-of.js";

/** What every job takes, besides what to make. */
export interface JobTerms
  extends Pick<
    PaidRequest,
    "max_cost_usd" | "budgets" | "metadata" | "media_seconds" | "pricing_parameters"
  > {
  /** Your name for it: 1 to 200 characters. The same id, models and input give the same job. */
  id: string;
}

/** A job for one model. */
export interface ModelJobRequest<M extends ModelId = ModelId> extends JobTerms {
  /** An id or alias, in any case. */
  model: M;
  /** The model's parameters. Its files are uploaded before `start` returns. */
  input: InputOf<NoInfer<M>>;
  /** What the model makes. Needed only for one that neither the references nor the service's catalog know. */
  type?: MediaType;
}

/** A job for the router, which tries the first three models of its plan. */
export type RoutedJobRequest = JobTerms &
  Pick<JobSettings, "models" | "fit"> &
  ({ type: "video"; input: VideoInput } | { type: "image"; input: ImageInput });

/** An input in which `resultOf` fits wherever a file or a task's id does. */
export type StepInput<T, Name = ""> = unknown extends T
  ? unknown
  : Blob extends T
    ? T | ResultOf
    : Name extends `${string}task_id${string}`
      ? T | ResultOf
      : T extends object
        ? { [Key in keyof T]: StepInput<T[Key], Key> }
        : T;

/** A step on one model. */
export interface ModelStep<M = ModelId> extends UsageHints {
  /** An id or alias, in any case. */
  model: M | (ModelId & NoInfer<M>);
  /** The model's parameters. */
  input: StepInput<InputOf<NoInfer<M> & string>>;
  /** What the model makes. Needed only for one that the references do not know. */
  type?: MediaType;
}

/** A step for the router. */
export type RoutedStep = UsageHints &
  Pick<JobSettings, "models" | "fit"> & { model?: undefined } & (
    | { type: "video"; input: StepInput<VideoInput> }
    | { type: "image"; input: StepInput<ImageInput> }
  );

/** Up to 100 steps, by name. `Models` has each one's model, and is inferred. */
export type Steps<Models = Record<string, string>> = {
  [Name in keyof Models]: ModelStep<Models[Name]> | RoutedStep;
};

/** What to make in a job of many steps. */
export interface StepsPlan<Models = Record<string, string>> {
  /** Those whose inputs are ready run at once. */
  steps: Steps<Models>;
  /** The id of a job that has ended. Its completed steps are taken over where nothing about them has changed. */
  reuse?: string;
  /** Steps to buy again all the same, with all that follows from them. */
  redo?: readonly string[];
}

/** A job of many steps. Its cap and its budgets are for all of them together. */
export interface StepsJobRequest<Models = Record<string, string>>
  extends StepsPlan<Models>,
    Omit<JobTerms, keyof UsageHints> {}

const MOST_STEPS = 100;

const { model, type, input, max_cost_usd, budgets, metadata, media_seconds, pricing_parameters } =
  generationSchema.shape;
const terms = { id: requestIdSchema, max_cost_usd, budgets, metadata };
const modelShape = { model, type, input, media_seconds, pricing_parameters };
const routedShape = {
  type: z.enum(["video", "image"]),
  input,
  models: z.optional(z.unknown()),
  fit: z.optional(z.unknown()),
  media_seconds,
  pricing_parameters,
};
const stepsSchema = z.strictObject({
  ...terms,
  steps: namedValues(text(1, 100), z.unknown(), MOST_STEPS),
  reuse: z.optional(requestIdSchema),
  redo: z.optional(listOf(z.string(), MOST_STEPS)),
});

/** One step as it was asked for, with a placeholder for each `resultOf`. It is a copy, so the caller may change its own objects. */
export type ParsedStep = Omit<z.output<z.ZodMiniObject<typeof modelShape>>, "model"> & {
  name: string;
  parents: string[];
  references: Reference[];
  /** What makes it the same request, given the same parents. */
  hash: string;
} & ({ model: string; routed?: undefined } | { model?: undefined; routed: ParsedJob });

export interface ParsedJobRequest extends Omit<z.output<typeof stepsSchema>, "steps"> {
  /** What makes a repeat the same job. */
  identity: string;
  is_single: boolean;
  /** In the order in which they were given, and in one that has each after its parents. */
  steps: ParsedStep[];
  inOrder: ParsedStep[];
}

/** `contentOf` has, for a link, what stands for its file in a hash. */
export async function parseJobRequest(
  call: ClientCall,
  given: unknown,
  contentOf: Record<string, string> = {},
): Promise<ParsedJobRequest> {
  if (!isObject(given) || !("steps" in given)) {
    const { id, max_cost_usd, budgets, metadata, ...request } = parseArguments(
      z.strictObject({ ...terms, ...shapeOf(given) }),
      given,
    );
    const steps = [await parseStep(call, "", request, {}, contentOf)];
    return {
      id,
      max_cost_usd,
      budgets,
      metadata,
      identity: steps[0]?.hash ?? "",
      is_single: true,
      steps,
      inOrder: steps,
    };
  }
  const { steps: named, ...parsed } = parseArguments(stepsSchema, given);
  const names = Object.keys(named);
  if (names.length === 0) throw invalid("steps", "Must have at least one step.");
  const unknown = parsed.redo?.findIndex((name) => !names.includes(name)) ?? -1;
  if (unknown >= 0)
    throw new InvalidInputError([
      unknownName(`redo[${unknown}]`, parsed.redo?.[unknown] ?? "", names),
    ]);
  const steps = await Promise.all(
    names.map((name) => inStep(name, () => parseStep(call, name, named[name], named, contentOf))),
  );
  const shape = Object.fromEntries(steps.map(({ name, hash, parents }) => [name, [hash, parents]]));
  const identity = hashJson([shape, parsed.reuse, [...new Set(parsed.redo)].sort()]);
  return { ...parsed, identity, is_single: false, steps, inOrder: orderSteps(steps) };
}

function shapeOf(given: unknown): typeof modelShape | typeof routedShape {
  return isObject(given) && given.model === undefined && "type" in given ? routedShape : modelShape;
}

async function parseStep(
  call: ClientCall,
  name: string,
  given: unknown,
  all: JsonObject,
  contentOf: Record<string, string>,
): Promise<ParsedStep> {
  const checked: JsonObject = parseArguments(z.strictObject(shapeOf(given)), given);
  const { request, ...links } = takeReferences(call, checked, all);
  const { models, fit, ...parsed } = request as Pick<
    ParsedStep,
    "type" | "input" | "media_seconds" | "model"
  > &
    Partial<ParsedJob>;
  if (parsed.model !== undefined) {
    const { copies, hash } = await copyInputs(call, [parsed.input], contentOf);
    return {
      ...parsed,
      ...links,
      name,
      model: parsed.model,
      input: copies[0] ?? {},
      hash: hashJson([parsed.model.toLowerCase(), hash]),
    };
  }
  const { type, input, media_seconds } = parsed;
  const job = parseJob({ type, input, models, fit, media_seconds } as RouterJob);
  const choices = job.models?.map((choice) =>
    typeof choice === "string" ? { model: choice } : choice,
  );
  const { copies, hash } = await copyInputs(
    call,
    [job.input, ...(choices ?? []).map((choice) => choice.input ?? {})],
    contentOf,
  );
  const [copy = {}, ...extra] = copies;
  return {
    ...parsed,
    ...links,
    name,
    model: undefined,
    input: copy,
    routed: {
      ...job,
      input: copy,
      models: choices?.map(({ model }, at) => ({ model, input: extra[at] })),
    },
    hash: hashJson([type, choices?.map(({ model }) => model.toLowerCase()), hash]),
  };
}

/** Copies of inputs that still hold their files, and a hash in which the files count by content. */
async function copyInputs(
  call: ClientCall,
  given: JsonObject[],
  contentOf: Record<string, string>,
): Promise<{ copies: JsonObject[]; hash: string }> {
  const { inputs, files } = await freezeInputs({ ...call, probe: undefined }, given, () => "input");
  const copies = inputs.map((frozen) =>
    mapInput(frozen, (leaf) => files.get(String(leaf))?.blob ?? leaf),
  );
  return {
    copies,
    hash: hashJson(
      inputs.map((frozen) => mapInput(frozen, (leaf) => own(contentOf, String(leaf)) ?? leaf)),
    ),
  };
}
