import { flatten } from "../catalog/describe.js";
import type { MediaType, ModelReference } from "../catalog/reference.js";
import type { ClientCall } from "../client/context.js";
import { parseArguments, unknownName } from "../core/arguments.js";
import { InvalidInputError, invalid, toEvoLinkError, withFields } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { isObject, own } from "../core/json.js";
import { findReference } from "../router/plan.js";
import { PLACEHOLDER, resultOfSchema, toLink } from "./result-of.js";

// How the steps of a job depend on each other.

/** A `resultOf` that stands for a file. */
export interface Reference {
  link: string;
  parent: string;
  index: number;
  kind: MediaType;
  max_seconds: number | undefined;
}

/** What the router's fields hold. */
const NEUTRAL_KINDS: Record<string, MediaType> = {
  first_frame: "image",
  last_frame: "image",
  mask: "image",
  reference_images: "image",
  reference_videos: "video",
  reference_audio: "audio",
};
const MAX_DEPTH = 32;

/** A copy of a step's request with a placeholder for each `resultOf`. Its parents are numbered in the order of the sorted fields. */
export function takeReferences(
  call: ClientCall,
  given: JsonObject,
  steps: JsonObject,
): { request: JsonObject; parents: string[]; references: Reference[] } {
  const [parents, references]: [string[], Reference[]] = [[], []];
  const toPlaceholder = (value: JsonObject, path: string, owner: JsonObject): string => {
    const {
      from_step: parent,
      index = 0,
      max_seconds,
    } = parseArguments(resultOfSchema, value, path);
    if (!Object.hasOwn(steps, parent))
      throw new InvalidInputError([unknownName(`${path}.from_step`, parent, Object.keys(steps))]);
    const made = kindOf(call, Object(steps[parent]));
    if (!made) throw invalid(path, `Needs to know what "${parent}" makes. Give that step a type.`);
    const wanted = kindAt(call, owner, path.replace(/^.*?input\./, ""));
    if (wanted !== made && wanted !== "task" && wanted !== "any")
      throw invalid(
        path,
        `Takes ${wanted ?? "no file or task"}, but the step "${parent}" makes ${made}.`,
      );
    if (!parents.includes(parent)) parents.push(parent);
    const link = toLink(
      { parent: parents.indexOf(parent), index, isTask: wanted === "task" },
      made,
    );
    if (wanted !== "task") references.push({ link, parent, index, kind: made, max_seconds });
    return link;
  };
  const visit = (value: unknown, path: string, owner: JsonObject, depth: number): unknown => {
    if (typeof value === "string" && value.startsWith(PLACEHOLDER))
      throw invalid(path, "Stands for a result. Pass resultOf itself.");
    // What is nested deeper is refused when the input is copied.
    if (depth > MAX_DEPTH) return value;
    if (Array.isArray(value))
      return value.map((item, at) => visit(item, `${path}[${at}]`, owner, depth + 1));
    if (!isObject(value) || !isPlain(value)) return value;
    if ("from_step" in value) return toPlaceholder(value, path, owner);
    const within = depth <= 2 && "input" in value ? value : owner;
    const visited = new Map(
      Object.keys(value)
        .sort()
        .map((name) => [
          name,
          visit(value[name], path ? `${path}.${name}` : name, within, depth + 1),
        ]),
    );
    return Object.fromEntries(Object.keys(value).map((name) => [name, visited.get(name)]));
  };
  return { request: visit(given, "", given, 0) as JsonObject, parents, references };
}

/** The steps, each after its parents. It refuses a circle. */
export function orderSteps<S extends { name: string; parents: string[] }>(steps: S[]): S[] {
  const byName = new Map(steps.map((step) => [step.name, step]));
  const ordered = new Set<S>();
  const visit = (step: S, way: string[]): void => {
    if (ordered.has(step)) return;
    if (way.includes(step.name)) {
      const circle = [...way.slice(way.indexOf(step.name)), step.name].join(" → ");
      throw withFields(invalid(`steps.${step.name}`, `Needs its own result: ${circle}.`), {
        step: step.name,
      });
    }
    for (const parent of step.parents) visit(byName.get(parent) as S, [...way, step.name]);
    ordered.add(step);
  };
  for (const step of steps) visit(step, []);
  return [...ordered];
}

/** Runs some work for a step, so that its errors name the step. The one step of a single request has no name. */
export async function inStep<T>(step: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    const error = toEvoLinkError(thrown);
    if (step === "") throw error;
    if (!(error instanceof InvalidInputError))
      throw withFields(error, { step, message: `steps.${step}: ${error.message}` });
    const problems = error.problems.map((problem) => ({
      ...problem,
      path: `steps.${step}.${problem.path}`.replace(/\.arguments$/, ""),
    }));
    throw new InvalidInputError(problems, { code: error.code, next_step: error.next_step, step });
  }
}

export function referenceOf(call: ClientCall, model: unknown): ModelReference | undefined {
  return typeof model === "string"
    ? findReference([...call.references.values()], model.trim())
    : undefined;
}

function kindOf(call: ClientCall, { model, type }: JsonObject): MediaType | undefined {
  return referenceOf(call, model)?.kind ?? (type as MediaType | undefined);
}

/** What a field takes. Of a model with no reference, only the field's name tells anything. */
export function kindAt(
  call: ClientCall,
  { model }: JsonObject,
  path: string,
): MediaType | "task" | "any" | undefined {
  const field = path.replace(/\[\d+\]/g, "[]").replace(/\[\]$/, "");
  if (model === undefined) return own(NEUTRAL_KINDS, field);
  const reference = referenceOf(call, model);
  if (!reference) return /task_id/.test(field) ? "task" : "any";
  const [, schema] =
    flatten(reference.params).find(
      ([name, one]) => one.reference && (field === name || field.startsWith(`${name}.`)),
    ) ?? [];
  return schema?.reference as MediaType | "task" | undefined;
}

function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
