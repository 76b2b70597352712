import type { MediaType } from "../../catalog/reference.js";
import { toMoney } from "../../core/money.js";
import type { CheckedRequest } from "./checked-request.js";
import type {
  Estimate,
  EstimateBase,
  ItemEstimate,
  NeedsInputEstimate,
  NoPriceEstimate,
} from "./estimate.js";
import { type ItemPrice, priceItem } from "./price-item.js";
import { issueQuote, type QuoteContext } from "./quote.js";
import type { PriceScope, PricingRule } from "./rule.js";
import { Unpriceable } from "./unpriceable.js";
import { withWorkLimit } from "./work.js";

/** A batch takes the first of these that any of its items has. */
const STATUSES = ["needs_input", "partial", "token_billed", "estimated"] as const;

/** An estimate, with the price of each input behind it. There are none behind `no_price`. */
export interface PricedRequest {
  estimate: Estimate;
  prices: ItemPrice[];
}

/** Prices every input of a request under one rule, and sums them. */
export function estimateItems(
  rule: PricingRule,
  checked: CheckedRequest,
  context: QuoteContext,
): PricedRequest {
  try {
    checkUsable(rule, checked.type);
    const prices = withWorkLimit(checked.items.length, () =>
      checked.items.map((item) => priceItem(rule, item)),
    );
    return { estimate: summarise(rule, checked, prices, context), prices };
  } catch (error) {
    if (error instanceof Unpriceable)
      return { estimate: noPrice(checked, context.scope, error), prices: [] };
    throw error;
  }
}

export function noPrice(
  { model, warnings, notes }: CheckedRequest,
  price_scope: PriceScope,
  { message, code }: Unpriceable,
): NoPriceEstimate {
  return {
    status: "no_price",
    model,
    total: null,
    total_known: false,
    reason: message,
    reason_code: code,
    price_scope,
    warnings: [...warnings, ...notes],
  };
}

export function worstStatus(items: readonly Pick<ItemPrice, "status">[]): ItemPrice["status"] {
  return STATUSES.find((status) => items.some((item) => item.status === status)) ?? "estimated";
}

export function usageHelp(name: string): string {
  if (/^(media|input|first_input_video)_seconds$/.test(name))
    return "Pass the length of each clip in seconds as media_seconds, or give the client a probe from evolink-sdk/media.";
  const what = name.endsWith("search_count")
    ? "expected number of searches (it limits nothing)"
    : "measured or expected value";
  const clip = /^(output|duration)_seconds$/.test(name)
    ? " If it follows a clip, pass media_seconds, or give the client a probe from evolink-sdk/media."
    : "";
  return `Pass the ${what} as pricing_parameters.${name}.${clip}`;
}

function checkUsable(
  { model_id, modality, policy_source, pricing_status }: PricingRule,
  type: MediaType | undefined,
): void {
  const fail = (reason: string): never => {
    throw new Unpriceable(`The rule of ${model_id} ${reason}.`, "pricing_rules_unavailable");
  };
  if (modality === "text" || (type && modality !== type))
    fail(`is for ${modality}, not ${type ?? "media"}`);
  if (policy_source !== "published" || pricing_status !== "available")
    fail("is not published as available");
}

function summarise(
  rule: PricingRule,
  checked: CheckedRequest,
  prices: ItemPrice[],
  context: QuoteContext,
): Estimate {
  const status = worstStatus(prices);
  const base = describe(checked, prices, context.scope);
  if (status === "needs_input")
    return { status, total: null, total_known: false, ...base, ...missingOf(prices) };

  const amount = toMoney(`${prices.reduce((sum, { uc }) => sum + uc, 0n)}`);
  const lines = prices.flatMap((price) => price.lines);
  const pricing_quote = issueQuote(rule, checked, prices, amount, context);
  if (status === "partial") {
    return {
      status,
      total: null,
      total_known: false,
      subtotal: amount,
      lines,
      pricing_quote,
      ...base,
      ...missingOf(prices),
    };
  }
  const reference_usage = prices.find(({ usage }) => usage)?.usage;
  if (reference_usage)
    return {
      status: "token_billed",
      total: amount,
      total_known: true,
      lines,
      reference_usage,
      pricing_quote,
      ...base,
    };
  return { status: "estimated", total: amount, total_known: true, lines, pricing_quote, ...base };
}

function missingOf(prices: ItemPrice[]): Pick<NeedsInputEstimate, "missing_usage" | "usage_help"> {
  const missing_usage = [...new Set(prices.flatMap(({ missing }) => [...missing]))].sort();
  return {
    missing_usage,
    usage_help: Object.fromEntries(missing_usage.map((name) => [name, usageHelp(name)])),
  };
}

function describe(
  checked: CheckedRequest,
  prices: ItemPrice[],
  price_scope: PriceScope,
): EstimateBase {
  const warnings = [
    ...new Set([
      ...checked.warnings,
      ...checked.notes,
      ...prices.flatMap((price) => price.warnings),
    ]),
  ];
  const base: EstimateBase = { model: checked.model, price_scope, warnings };
  const searches = new Map(
    prices.flatMap((price) => price.searches).map((search) => [search.role, search]),
  );
  if (searches.size > 0) base.search_charges = [...searches.values()];
  if (checked.isBatch)
    return { ...base, items: prices.map((price, index) => describeItem(checked, price, index)) };
  const [item] = checked.items;
  return item?.defaults
    ? { ...base, effective_input: item.input, defaults_applied: item.defaults }
    : base;
}

function describeItem(
  { items }: CheckedRequest,
  { status, uc, missing }: ItemPrice,
  index: number,
): ItemEstimate {
  const item: ItemEstimate = { index, status, total: missing.size === 0 ? toMoney(`${uc}`) : null };
  if (status === "partial") item.subtotal = toMoney(`${uc}`);
  if (missing.size > 0) item.missing_usage = [...missing].sort();
  if (items[index]?.defaults) item.effective_input = items[index].input;
  return item;
}
