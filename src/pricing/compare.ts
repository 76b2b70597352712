import * as z from "zod/mini";
import { isListed, readAllowed, readHealthy } from "../catalog/availability.js";
import type { CatalogCall } from "../catalog/context.js";
import { MEDIA_TYPES, type MediaType } from "../catalog/reference.js";
import {
  type CatalogEntry,
  identify,
  joinRule,
  modelNameSchema,
  readAliases,
} from "../catalog/resolve-model.js";
import { listOf, parseArguments } from "../core/arguments.js";
import { InvalidInputError, invalid } from "../core/errors.js";
import { defined } from "../core/json.js";
import { freezeInputs } from "../files/input-files.js";
import type { ModelRequest } from "./check-request.js";
import { checkRequest } from "./check-request.js";
import { inputSchema, type UsageHints, usageHintsShape } from "./engine/checked-request.js";
import type { CompleteEstimate, Estimate, TokenEstimate } from "./engine/estimate.js";
import { findRule } from "./engine/parse-rules.js";
import type { PriceScope, PricingRules } from "./engine/rule.js";
import { priceUnder } from "./price-request.js";
import { readRules } from "./read-rules.js";

/** One job, and the models to price it on: either `models`, or all of a `type` that can do an `operation`. */
export interface CompareParams<Model = string> extends Pick<UsageHints, "media_seconds"> {
  /** Ids or aliases. One given as `{ model, input }` gets that input on top of the common one. */
  models?: readonly Model[];
  /** What the models make. */
  type?: MediaType;
  /** Such as `text-to-video`. */
  operation?: string;
  /** Given to every model as it is. What it leaves out, each model fills with its own default. */
  input: object;
}

/** How one model fared in a comparison. */
export interface ComparedModel {
  /** Canonical, where the model is known. */
  model: string;
  /** Absent if the input is not valid for it. */
  estimate?: Estimate;
  /** Why it is not ranked. */
  reason?: string;
  /** It does not take the `input` as it is, has no complete `price`, is `down`, or is `not_allowed` for the key. */
  reason_code?: "input" | "price" | "down" | "not_allowed";
}

/** The same job, priced on many models. */
export interface Comparison {
  /** Models with a complete price for exactly this input, cheapest first. */
  ranked: (CompleteEstimate | TokenEstimate)[];
  /** The others, each with the reason, and with its estimate if it got that far. */
  excluded: { model: string; reason: string; estimate?: Estimate }[];
  /** The same for each model, in the order of `models`. */
  results: ComparedModel[];
  /** Whose rates were used. */
  price_scope: PriceScope;
  /** What to know of the price list. */
  warnings: string[];
}

const paramsSchema = z.strictObject({
  models: z.optional(
    listOf(
      z.union([modelNameSchema, z.strictObject({ model: modelNameSchema, input: inputSchema })]),
      1000,
    ).check(z.minLength(1)),
  ),
  type: z.optional(z.enum(MEDIA_TYPES)),
  operation: z.optional(z.string()),
  input: inputSchema,
  media_seconds: usageHintsShape.media_seconds,
});

export async function compare(
  call: CatalogCall,
  params: CompareParams<unknown>,
): Promise<Comparison> {
  const { models, type, operation, ...item } = parseArguments(paramsSchema, params);
  if (models ? operation !== undefined : !(type ?? operation))
    throw invalid("models", "Pass either models, or type and operation.");
  const listed = models ?? candidates(call, type, operation);
  const entries = listed.map((entry) =>
    typeof entry === "string" ? { model: entry, input: {} } : entry,
  );
  const inputs = entries.map(({ input }) => ({ ...item.input, ...input }));
  const { inputs: frozen, measured } = await freezeInputs(call, inputs, () => "input");
  const once = { ...call, maxRetries: 0 };
  const [rules, { entries: catalog }, healthy, allowed] = await Promise.all([
    readRules(call, {}),
    readAliases(call),
    readHealthy(once).catch(() => undefined),
    readAllowed(once).catch(() => undefined),
  ]);
  // Without the catalog, a name may be an alias that the other lists know under another id.
  const market = { rules, catalog, ...(catalog.length > 0 && { healthy, allowed }) };

  const results: ComparedModel[] = [];
  for (const [index, { model }] of entries.entries()) {
    const request = {
      model,
      media_seconds: item.media_seconds,
      input: frozen[index],
      type,
      measured: measured.size > 0 ? measured : undefined,
    };
    results.push(await priceOn(call, request, market));
  }
  // Two names of one model, with the same input, count once.
  const distinct = [
    ...new Map(
      results.map((result, index) => [
        typeof listed[index] === "string" ? result.model : index,
        result,
      ]),
    ).values(),
  ];
  const ranked = distinct.flatMap(({ estimate, reason }) =>
    estimate?.total_known && !reason ? estimate : [],
  );
  return {
    ranked: ranked.sort(
      (a, b) => Number(a.total.uc) - Number(b.total.uc) || a.model.localeCompare(b.model),
    ),
    excluded: distinct.flatMap(({ model, reason, estimate }) =>
      reason ? defined({ model, reason, estimate }) : [],
    ),
    results,
    price_scope: rules.price_scope,
    warnings: [...rules.warnings],
  };
}

function candidates(
  { references }: CatalogCall,
  type: MediaType | undefined,
  operation: string | undefined,
): string[] {
  const ofType = [...references.values()].filter(({ kind }) => !type || kind === type);
  const wanted = operation
    ?.trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
  const able = ofType.filter(({ operations }) => !wanted || operations?.includes(wanted));
  if (able.length > 0) return able.map(({ id }) => id);
  const allowed = [...new Set(ofType.flatMap(({ operations = [] }) => operations))].sort();
  throw new InvalidInputError([
    { path: "operation", message: `Must be one of ${allowed.join(", ")}.`, allowed },
  ]);
}

/** What one comparison has read. A list that could not be read is absent. */
interface Market {
  rules: PricingRules;
  catalog: CatalogEntry[];
  healthy?: Set<string>;
  allowed?: Set<string>;
}

async function priceOn(
  call: CatalogCall,
  request: ModelRequest,
  { rules, catalog, healthy, allowed }: Market,
): Promise<ComparedModel> {
  try {
    const listed = identify(call, request.model, catalog);
    const rule = findRule(rules.models, listed.id);
    const checked = checkRequest(call, rule ? joinRule(call, listed, rule) : listed, request);
    const { model, warnings, items } = checked;
    // A warning means that the model may do something other than what was asked.
    if (warnings.length > 0) return { model, reason: warnings.join(" "), reason_code: "input" };
    const { estimate } = await priceUnder(call, rules, checked);
    const changed = Object.keys(items[0]?.defaults ?? {}).join(", ");
    const missing = "missing_usage" in estimate && estimate.missing_usage.join(", ");
    const faults: [ComparedModel["reason_code"], string | false][] = [
      ["price", estimate.status === "no_price" && estimate.reason],
      ["down", !isListed(healthy, listed) && "The model is down, or not on offer."],
      ["input", changed !== "" && `The model would set ${changed} itself.`],
      ["price", missing && `The price also depends on ${missing}.`],
      ["not_allowed", !isListed(allowed, listed) && "This key may not use the model."],
    ];
    const [reason_code, reason] = faults.find(([, text]) => text) ?? [];
    return reason ? { model, estimate, reason, reason_code } : { model, estimate };
  } catch (error) {
    if (!(error instanceof InvalidInputError)) throw error;
    return {
      model: request.model,
      reason: error.message.replaceAll("\n", " "),
      reason_code: "input",
    };
  }
}
