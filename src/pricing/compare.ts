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
import { parseArguments } from "../core/arguments.js";
import { InvalidInputError, invalid } from "../core/errors.js";
import { freezeInputs } from "../files/input-files.js";
import type { ModelRequest } from "./check-request.js";
import { checkRequest } from "./check-request.js";
import type { CompleteEstimate, Estimate, TokenEstimate } from "./engine/estimate.js";
import { inputSchema, type UsageHints, usageHintsShape } from "./engine/order.js";
import { findRule } from "./engine/parse-rules.js";
import type { PriceScope, PricingRules } from "./engine/rule.js";
import { priceUnder } from "./price-request.js";
import { readRules } from "./read-rules.js";

/** One job, and the models to price it on: either `models`, or all of a `type` that can do an `operation`. */
export interface CompareParams extends Pick<UsageHints, "media_seconds"> {
  /** Ids or aliases. One with an `input` of its own gets that on top of the common one. */
  models?: readonly (string | { model: string; input: object })[];
  /** What the models make. */
  type?: MediaType;
  /** Such as `text-to-video`. */
  operation?: string;
  /** Given to every model as it is. What it leaves out, each model fills with its own default. */
  input: object;
}

/** The same job, priced on many models. */
export interface Comparison {
  /** Models with a complete price for exactly this input, cheapest first. */
  ranked: (CompleteEstimate | TokenEstimate)[];
  /** The others, each with the reason, and with its estimate if it got that far. */
  excluded: { model: string; reason: string; estimate?: Estimate }[];
  /** Whose rates were used. */
  price_scope: PriceScope;
  /** What to know of the price list. */
  warnings: string[];
}

const paramsSchema = z.strictObject({
  models: z.optional(
    z
      .array(
        z.union([modelNameSchema, z.strictObject({ model: modelNameSchema, input: inputSchema })]),
      )
      .check(z.minLength(1), z.maxLength(1000)),
  ),
  type: z.optional(z.enum(MEDIA_TYPES)),
  operation: z.optional(z.string()),
  input: inputSchema,
  media_seconds: usageHintsShape.media_seconds,
});

export async function compare(call: CatalogCall, params: CompareParams): Promise<Comparison> {
  const { models, type, operation, ...job } = parseArguments(paramsSchema, params);
  if (models ? operation !== undefined : !(type ?? operation))
    throw invalid("models", "Pass either models, or type and operation.");
  const listed = [...new Set(models ?? candidates(call, type, operation))];
  const entries = listed.map((entry) =>
    typeof entry === "string" ? { model: entry, input: {} } : entry,
  );
  const inputs = entries.map(({ input }) => ({ ...job.input, ...input }));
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

  const comparison: Comparison = {
    ranked: [],
    excluded: [],
    price_scope: rules.price_scope,
    warnings: [...rules.warnings],
  };
  for (const [index, { model: name }] of entries.entries()) {
    const request = {
      ...job,
      model: name,
      input: frozen[index],
      type,
      measured: measured.size > 0 ? measured : undefined,
    };
    const result = await priceOn(call, request, market);
    if (!("status" in result)) comparison.excluded.push(result);
    else if (!comparison.ranked.some(({ model }) => model === result.model))
      comparison.ranked.push(result);
  }
  comparison.ranked.sort(
    (a, b) => Number(a.total.uc) - Number(b.total.uc) || a.model.localeCompare(b.model),
  );
  return comparison;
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
): Promise<Comparison["ranked" | "excluded"][number]> {
  try {
    const listed = identify(call, request.model, catalog);
    const rule = findRule(rules.models, listed.id);
    const order = checkRequest(call, rule ? joinRule(call, listed, rule) : listed, request);
    const { model, warnings, jobs } = order;
    // A warning means that the model may do something other than what was asked.
    if (warnings.length > 0) return { model, reason: warnings.join(" ") };
    const { estimate } = await priceUnder(call, rules, order);
    if (estimate.status === "no_price") return { model, reason: estimate.reason, estimate };
    if (!isListed(healthy, listed))
      return { model, reason: "The model is down, or not on offer.", estimate };
    if (!isListed(allowed, listed))
      return { model, reason: "This key may not use the model.", estimate };
    if (!estimate.total_known)
      return {
        model,
        reason: `The price also depends on ${estimate.missing_usage.join(", ")}.`,
        estimate,
      };
    const changed = Object.keys(jobs[0]?.defaults ?? {});
    return changed.length > 0
      ? { model, reason: `The model would set ${changed.join(", ")} itself.`, estimate }
      : estimate;
  } catch (error) {
    if (!(error instanceof InvalidInputError)) throw error;
    return { model: request.model, reason: error.message.replaceAll("\n", " ") };
  }
}
