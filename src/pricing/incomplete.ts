import type { CatalogCall } from "../catalog/context.js";
import { exampleInput, sample } from "../catalog/example.js";
import { isGiven } from "../catalog/input-rules.js";
import type { ModelReference } from "../catalog/reference.js";
import { identify, readAliases } from "../catalog/resolve-model.js";
import { validateInput } from "../catalog/validate.js";
import type { JsonObject } from "../core/json.js";
import { isObject, own } from "../core/json.js";
import type { ModelRequest } from "./check-request.js";
import { inputsOf } from "./engine/checked-request.js";
import type { Estimate } from "./engine/estimate.js";
import { estimateRequest } from "./price-request.js";

/** The price of an input that is still being filled in. It has no quote, since it cannot be sent. */
export type DraftEstimate = Estimate extends infer E
  ? E extends unknown
    ? Omit<E, "pricing_quote"> & {
        /** There is nothing to approve. */
        pricing_quote?: undefined;
        /** The fields that were missing, and were priced as if they were given. */
        assumed: string[];
      }
    : never
  : never;

/** Two prompts to try, which show whether the price depends on the prompt. */
const SHORT_PROMPT = "A paper lighthouse on a calm sea";
const LONG_PROMPT = "a paper lighthouse on a calm sea ".repeat(15);

export async function estimateIncomplete(
  call: CatalogCall,
  request: ModelRequest,
): Promise<DraftEstimate> {
  const reference =
    identify(call, request.model).reference ??
    identify(call, request.model, (await readAliases(call)).entries).reference;
  const assumed = new Set<string>();
  const priceWith = (prompt: string): Promise<Estimate> => {
    const inputs = inputsOf(request).map((input) =>
      reference ? fillIn(reference, input, prompt, assumed) : input,
    );
    return estimateRequest(
      call,
      request.inputs ? { ...request, inputs } : { ...request, input: inputs[0] },
    );
  };
  const short = await priceWith(SHORT_PROMPT);
  const { pricing_quote: _quote, effective_input: _input, ...estimate } = short;
  const whatFor = (name: string): string => {
    if (isText(name)) return "a short one";
    return own(reference?.params, name)?.reference ? "one file" : "an example";
  };
  const notes = [...assumed].map((name) => `${name} is missing, so ${whatFor(name)} was assumed.`);
  const draft = { ...estimate, assumed: [...assumed], warnings: [...estimate.warnings, ...notes] };
  const texts = [...assumed].filter(isText);
  if (texts.length === 0 || !dependsOnText(short, await priceWith(LONG_PROMPT)))
    return draft as DraftEstimate;
  const { model, price_scope, warnings } = estimate;
  return {
    status: "needs_input",
    total: null,
    total_known: false,
    missing_usage: texts,
    usage_help: Object.fromEntries(texts.map((name) => [name, "The price depends on its length."])),
    assumed: draft.assumed,
    model,
    price_scope,
    warnings,
  };
}

/** A reference price is approximate anyway, so there only a prompt that doubles it counts. */
function dependsOnText(short: Estimate, long: Estimate): boolean {
  const [less, more] = [short, long].map(({ pricing_quote }) =>
    Number(pricing_quote?.total_uc ?? 0),
  ) as [number, number];
  return short.status === "token_billed" ? more > less * 2 : more !== less;
}

function isText(name: string): boolean {
  return /^(prompt|text|lyrics)$/.test(name);
}

function fillIn(
  reference: ModelReference,
  given: JsonObject,
  text: string,
  assumed: Set<string>,
): JsonObject {
  const { params } = reference;
  const isBlank = (name: string, value: unknown): boolean =>
    value === null || (own(params, name) !== undefined && !isGiven(value));
  const input = Object.fromEntries(
    Object.entries(given).filter(([name, value]) => !isBlank(name, value)),
  );
  const example = exampleInput(reference);
  const fill = (path: string): void => {
    const [name = ""] = path.split(".");
    const schema = own(params, name);
    if (!schema) return;
    if (isObject(input[name]) && isObject(example[name]) && path !== name)
      input[name] = { ...example[name], ...input[name] };
    else if (input[name] !== undefined) return;
    else if (isText(name)) input[name] = text.slice(0, schema.maxLength);
    else input[name] = example[name] ?? sample(schema, name);
    assumed.add(name);
  };
  fill("prompt");
  for (const { path, soft } of validateInput(reference, input))
    if (!soft || isText(path) || own(params, path)?.reference) fill(path);
  const hasFile = Object.keys(input).some((name) => own(params, name)?.reference);
  if (!hasFile) for (const name of Object.keys(example)) fill(name);
  return input;
}
