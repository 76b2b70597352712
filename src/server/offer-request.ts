import { flatten } from "../catalog/describe.js";
import type { MediaType } from "../catalog/reference.js";
import type { JsonObject } from "../core/json.js";
import { isObject, own } from "../core/json.js";
import type { FieldProblem } from "../core/public.js";
import { mapInput } from "../files/input-files.js";
import { kindAt, referenceOf } from "../jobs/graph.js";
import type { FileField } from "./check-file.js";
import { faultOfFile } from "./check-file.js";
import { checkInput, isBlank } from "./check-input.js";
import type { FormOffer } from "./form.js";
import type { StepsOffer } from "./options.js";
import { badInput } from "./refusal.js";
import type { UsableFile } from "./user-files.js";
import { findFile } from "./user-files.js";
import type { OpenOffer, Visit } from "./visit.js";

// From a browser's input to a job's request. Nothing that a user typed is ever followed.

const LINK = /[a-z]:\/\/|\bwww\.|^\s*data:/i;
const FILE_ID = /^(upload|result):/;

/** The user's files that one request names. Each is looked up once. */
export class NamedFiles {
  readonly byId = new Map<string, UsableFile>();

  constructor(
    readonly visit: Visit,
    readonly isBuying: boolean,
  ) {}

  async linkTo(fileId: string, field: string, wanted: FileField): Promise<string> {
    const file = this.byId.get(fileId) ?? (await findFile(this.visit, fileId, this.isBuying));
    if (!file)
      throw badInput({
        field,
        message: "Is not one of your files, or has expired. Upload it again.",
      });
    this.byId.set(fileId, file);
    const message = faultOfFile(wanted, file.measured);
    if (message) throw badInput({ field, message });
    return file.link;
  }
}

export async function toFormRequest(
  { offer, fields }: OpenOffer<FormOffer>,
  given: JsonObject,
  files: NamedFiles,
): Promise<JsonObject & { input: JsonObject }> {
  const problems = checkInput(fields, given);
  if (problems.length > 0) throw badInput(...problems);
  const { fields: _fields, options: _options, fixed = {}, ...terms } = offer;
  const input = mapInput(fixed as JsonObject, (leaf) => leaf);
  for (const field of fields) {
    const value = own(given, field.name);
    if (isBlank(value)) continue;
    const links: string[] = [];
    for (const id of field.kind ? [value].flat() : [])
      links.push(await files.linkTo(id as string, field.name, field));
    setAt(
      input,
      field.name.split("."),
      { file: links[0], files: links }[field.control as string] ?? value,
    );
  }
  return { ...terms, input };
}

export async function toStepsRequest(
  offer: StepsOffer,
  given: JsonObject,
  files: NamedFiles,
): Promise<JsonObject> {
  const fieldOf = new Map<unknown, string>();
  mapInput(given, (leaf, path) => {
    const field = path
      .replace(/^input\./, "")
      .replace(/\[(\d+)\]/g, ".$1")
      .slice(0, 100);
    if (/\.from_step\b/.test(path)) throw badInput({ field, message: "Must not hold from_step." });
    fieldOf.set(leaf, field);
  });
  const { value, issues } = Object(await offer.schema["~standard"].validate(given));
  if (issues) throw badInput(...issues.slice(0, 100).map(toProblem));

  const withLinks = async (step: JsonObject): Promise<JsonObject> => {
    const [links, named]: [Map<string, string>, [path: string, text: string][]] = [new Map(), []];
    const isText = (leaf: unknown): boolean => typeof leaf === "string" || leaf instanceof URL;
    const input = isObject(step.input) ? step.input : {};
    mapInput(
      input,
      (leaf, path) => isText(leaf) && !path.endsWith(".from_step") && named.push([path, `${leaf}`]),
    );
    for (const [path, text] of named) {
      const field = fieldOf.get(text) ?? "input";
      const wanted = fileFieldAt(files.visit, step, path.slice("input.".length), text);
      if (wanted === "task") throw badInput({ field, message: "Cannot name a task." });
      if (wanted) links.set(path, await files.linkTo(text, field, wanted));
    }
    return {
      ...step,
      ...(isObject(step.input) && {
        input: mapInput(input, (leaf, path) => links.get(path) ?? leaf),
      }),
    };
  };
  const steps: [string, JsonObject][] = [];
  for (const [name, step] of Object.entries(await offer.steps(value as never))) {
    const linked = await withLinks(step as unknown as JsonObject);
    // A routed step may give each of its models parameters of its own.
    const models = [];
    for (const choice of Array.isArray(linked.models) ? linked.models : [])
      models.push(isObject(choice) ? await withLinks(choice) : choice);
    steps.push([name, models.length > 0 ? { ...linked, models } : linked]);
  }
  return { steps: Object.fromEntries(steps), max_cost_usd: offer.max_cost_usd };
}

/** Midjourney fetches the links in a prompt, which could be those of another user's pictures. */
export function refuseFollowedLinks(models: string[], prompt: unknown, field: string): void {
  if (
    models.some((model) => /^mj-/i.test(model)) &&
    typeof prompt === "string" &&
    LINK.test(prompt)
  )
    throw badInput({ field, message: "Must not hold a link." });
}

/** What text at a path stands for, if the service would follow it. Of a model with no reference, only the text tells. */
function fileFieldAt(
  { call }: Visit,
  step: JsonObject,
  path: string,
  text: string,
): FileField | "task" | undefined {
  const kind = kindAt(call, step, path);
  if (kind === "any")
    return !/prompt|text/.test(path) && (LINK.test(text) || FILE_ID.test(text)) ? {} : undefined;
  const field = path.replace(/\[\d+\]/g, "[]").replace(/\[\]$/, "");
  const [, schema] =
    flatten(referenceOf(call, step.model)?.params).find(([name]) => name === field) ?? [];
  if (kind === "task") return kind;
  return kind || schema?.format === "uri"
    ? { kind: kind as MediaType, media: schema?.media, hint: schema?.hint }
    : undefined;
}

function toProblem({ message, path = [] }: { message: string; path?: unknown[] }): FieldProblem {
  return {
    field: path.map((part) => String(Object(part).key ?? part)).join(".") || "input",
    message,
  };
}

function setAt(object: JsonObject, [name = "", ...rest]: string[], value: unknown): void {
  object[name] = rest.length > 0 ? (object[name] ?? {}) : value;
  if (rest.length > 0) setAt(object[name] as JsonObject, rest, value);
}
