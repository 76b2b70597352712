import type { QuoteErrorCode } from "../core/error-codes.js";
import { QuoteError } from "../core/errors.js";
import { Exact, formatUsd, limitInUc, toMoney } from "../core/money.js";
import type { CheckedRequest } from "./engine/checked-request.js";
import type { NoPriceEstimate, PricingQuote } from "./engine/estimate.js";
import { type PricedRequest, usageHelp, worstStatus } from "./engine/estimate-items.js";
import type { ItemPrice } from "./engine/price-item.js";
import { hashItems } from "./engine/quote.js";
import type { NoPriceCode } from "./engine/unpriceable.js";

/** The largest overrun of a token reservation that the vendor records is 20%. */
export const TOKEN_MARGIN = 1.5;

/** What one item counts for. */
export type Amount = Pick<ItemPrice, "status" | "uc">;

export interface Terms {
  quote: PricingQuote | undefined;
  capUsd: string | undefined;
  skip: boolean;
  account: string;
  now: number;
  /** For items sent by an earlier call: what they were approved at, which stands in for today's price. */
  committed: ({ status: Amount["status"]; uc: string } | null | undefined)[];
}

const SKIP_REASONS: Record<NoPriceCode, string> = {
  pricing_rules_unavailable: "no_published_rule",
  input_outside_rule: "no_published_rule",
  invalid_pricing_rules: "rules_unavailable",
  invalid_pricing_expression: "rules_unavailable",
  search_pricing_unavailable: "search_price_unverified",
};

const ESTIMATE_AGAIN = "Estimate again, and pass the new pricing_quote once the price is approved.";
const NEXT_STEPS: Partial<Record<QuoteErrorCode, string>> = {
  no_price:
    "Choose other settings or another model, or pass skip_estimate, without a cap, to spend an unknown amount.",
  cost_exceeds_cap: "Choose cheaper settings, or have the budget raised.",
  uncheckable_cap: "Give the missing usage so that the price is complete, or choose another model.",
  quote_usage_required: "Give the missing usage and estimate again.",
};

/** Throws a `QuoteError` unless the request may be sent. Returns why the estimate was skipped, if it was. */
export function approvePrice(
  checked: CheckedRequest,
  { estimate, prices }: PricedRequest,
  terms: Terms,
): string | null {
  if (estimate.status === "no_price") return approveUnpriced(estimate, terms);
  const amounts = prices.map((price, index) => terms.committed[index] ?? price);
  const amount = {
    status: worstStatus(amounts),
    uc: amounts.reduce((sum, { uc }) => sum + BigInt(uc), 0n),
  };
  const missing = "missing_usage" in estimate ? estimate.missing_usage : [];

  const breach = terms.quote && checkQuote(terms.quote, hashItems(checked, prices), amount, terms);
  if (breach && !terms.skip) throw breach;
  if (terms.capUsd !== undefined) {
    const [guess] = prices.flatMap(({ guesses }, index) => (terms.committed[index] ? [] : guesses));
    if (guess) throw uncheckableCap(describeGuess(guess));
    checkCap(terms.capUsd, amount, checked.model, missing);
  }
  if (amount.status === "needs_input" && !terms.skip) {
    throw refusal(
      "quote_usage_required",
      `The price of ${checked.model} depends on ${missing.join(", ")}. ${missing.map(usageHelp).join(" ")}`,
    );
  }
  if (!terms.skip) return null;
  if (breach) return breach.code;
  if (amount.status === "needs_input") return "needs_input";
  return terms.quote ? null : "none";
}

/** A guess is no bound. */
export function describeGuess(name: string): string {
  return `The price depends on ${name}, which is only guessed. ${usageHelp(name)}`;
}

export function uncheckableCap(reason: string): QuoteError {
  return refusal("uncheckable_cap", `max_cost_usd cannot be checked. ${reason}`);
}

function approveUnpriced(
  { model, reason, reason_code }: NoPriceEstimate,
  { skip, capUsd }: Terms,
): string {
  if (!skip) throw refusal("no_price", `There is no price for this ${model} request. ${reason}`);
  if (capUsd !== undefined) throw uncheckableCap(reason);
  return SKIP_REASONS[reason_code];
}

function checkQuote(
  quote: PricingQuote,
  hash: string,
  { status, uc }: Amount,
  terms: Terms,
): QuoteError | undefined {
  if (quote.request_hash !== hash)
    return refusal(
      "quote_input_changed",
      "The quote is for another model, input or order of inputs.",
    );
  if (quote.account && quote.account !== terms.account) {
    return refusal("quote_account_changed", "The quote was made under another key or accountId.");
  }
  if (terms.now >= Date.parse(quote.expires_at))
    return refusal("quote_expired", `The quote expired at ${quote.expires_at}.`);
  if (uc > BigInt(quote.total_uc)) {
    return refusal(
      "price_changed",
      `The price rose from $${toMoney(quote.total_uc).usd} to $${toMoney(`${uc}`).usd}.`,
    );
  }
  if (quote.total_known && status === "partial") {
    return refusal(
      "price_changed",
      "The quoted price was complete, but part of the price is now unknown.",
    );
  }
  return undefined;
}

function checkCap(capUsd: string, { status, uc }: Amount, model: string, missing: string[]): void {
  if (status === "partial" || status === "needs_input") {
    throw uncheckableCap(
      `The price of ${model} also depends on ${missing.join(", ") || "unknown usage"}.`,
    );
  }
  const problem = exceedsCap(capUsd, { status, uc }, model);
  if (problem) throw refusal("cost_exceeds_cap", problem);
}

/** Says so if a complete price is above a cap. */
export function exceedsCap(
  capUsd: string,
  { status, uc }: Amount,
  model: string,
): string | undefined {
  const margin = status === "token_billed" ? TOKEN_MARGIN : 1;
  if (new Exact(`${uc}`).times(margin).lte(limitInUc(capUsd))) return undefined;
  const price = formatUsd(toMoney(`${uc}`));
  const needed =
    margin === 1 ? `the estimate of ${price}` : `${margin} times the reference price of ${price}`;
  return `max_cost_usd ${capUsd} is below ${needed} for ${model}.`;
}

function refusal(code: QuoteErrorCode, message: string): QuoteError {
  return new QuoteError(`${message} Nothing was sent.`, {
    code,
    next_step: NEXT_STEPS[code] ?? ESTIMATE_AGAIN,
  });
}
