import * as z from "zod/mini";
import type { Money } from "../../core/amounts.js";
import { hashJson } from "../../core/hash.js";
import type { CheckedRequest } from "./checked-request.js";
import type { PricingQuote } from "./estimate.js";
import { plainText } from "./fraction.js";
import type { ItemPrice } from "./price-item.js";
import type { PriceScope, PricingRule } from "./rule.js";

const QUOTE_LIFETIME_MS = 24 * 3_600_000;

export interface QuoteContext {
  now: number;
  scope: PriceScope;
  account?: string;
}

export const quoteSchema: z.ZodMiniType<PricingQuote> = z.object({
  version: z.literal(1),
  source: z.literal("pricing_rules"),
  price_scope: z.enum(["account", "public_default"]),
  model_id: z.string(),
  request_hash: z.string(),
  fingerprint: z.string(),
  total_uc: z.string().check(z.regex(/^\d{1,30}$/)),
  total_known: z.boolean(),
  expires_at: z
    .string()
    .check(z.refine((time) => !Number.isNaN(Date.parse(time)), "Expected an ISO 8601 time")),
  batch_items: z.optional(z.int()),
  account: z.optional(z.string()),
});

export function issueQuote(
  rule: PricingRule,
  checked: CheckedRequest,
  prices: ItemPrice[],
  amount: Money,
  context: QuoteContext,
): PricingQuote {
  const quote: PricingQuote = {
    version: 1,
    source: "pricing_rules",
    price_scope: context.scope,
    model_id: rule.model_id,
    request_hash: hashItems(checked, prices),
    fingerprint: rule.policy_checksum ?? "",
    total_uc: amount.uc,
    total_known: prices.every(({ missing }) => missing.size === 0),
    expires_at: new Date(context.now + QUOTE_LIFETIME_MS).toISOString(),
  };
  if (checked.isBatch) quote.batch_items = checked.items.length;
  if (context.account) quote.account = context.account;
  return quote;
}

/** Stored quotes hold this hash, so what goes into it cannot change. */
export function hashItems({ items, isBatch }: CheckedRequest, prices: ItemPrice[]): string {
  const hashes = items.map(({ model, input, mediaSeconds }, index) => {
    const hints = Object.entries(prices[index]?.hints ?? {}).map(([name, value]) => [
      name,
      plainText(value),
    ]);
    return hashJson({
      model,
      input,
      media_seconds: mediaSeconds,
      pricing_parameters: Object.fromEntries(hints),
    });
  });
  return isBatch ? hashJson(hashes) : (hashes[0] ?? "");
}
