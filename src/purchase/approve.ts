import { type EvoLinkError, QuoteError } from "../core/errors.js";
import type { Approved } from "../orders/record.js";
import { approvePrice, describeGuess } from "../pricing/approval.js";
import type { Estimate } from "../pricing/engine/estimate.js";
import { usageHelp } from "../pricing/engine/estimate-items.js";
import type { PreparedPurchase } from "./prepare.js";
import { causedBy } from "./prepare.js";
import type { ParsedRequest } from "./request.js";

/** What approval found. */
export interface Approval {
  /** The estimate that was checked. `null` if no price was read, as for a repeat that the journal knows. */
  estimate: Estimate | null;
  /** It was sent under `skip_estimate`, with no quote that held. */
  estimate_skipped: boolean;
  /** What `skip_estimate` overrode, such as `no_published_rule` or `price_changed`; `none` if nothing stood in the way. */
  estimate_skip_reason: string | null;
  /** Things worth showing. */
  warnings: string[];
}

/**
 * Refuses a priced request unless it meets its quote and cap, and its budgets can be checked.
 * `earlier` has, for each item, what an earlier call sent it at.
 */
export function approve(
  prepared: PreparedPurchase,
  request: ParsedRequest,
  earlier: ({ approved: Approved } | undefined)[],
  { now, hasBudgets }: { now: number; hasBudgets: boolean },
): Approval {
  const { checked, priced, failure, account } = prepared;
  if (hasBudgets)
    for (const [index, attempt] of earlier.entries()) if (!attempt) checkHoldable(prepared, index);
  if (!priced)
    return toApproval(null, unpricedReason(failure), [...checked.warnings, ...checked.notes]);
  const skipReason = approvePrice(checked, priced, {
    quote: request.pricing_quote,
    capUsd: request.max_cost_usd,
    skip: request.skip_estimate ?? false,
    committed: earlier.map((attempt) => attempt?.approved),
    account,
    now,
  });
  return toApproval(priced.estimate, skipReason, [...priced.estimate.warnings]);
}

/** Throws unless an item's price is known well enough to be held. */
function checkHoldable({ priced, failure }: PreparedPurchase, index: number): void {
  const refusal = (reason: string): QuoteError =>
    new QuoteError(`The budget cannot be checked. ${reason} Nothing was sent.`, {
      code: "uncheckable_budget",
      next_step: "Give the missing usage so that the price is complete, or choose another model.",
    });
  if (failure) throw causedBy(refusal(failure.message), failure);
  if (priced?.estimate.status === "no_price") throw refusal(priced.estimate.reason);
  const price = priced?.prices[index];
  if (price?.guesses[0]) throw refusal(describeGuess(price.guesses[0]));
  const missing = [...(price?.missing ?? [])];
  if (price?.status === "needs_input" || !missing.every((name) => name.endsWith("tokens")))
    throw refusal(
      `The price also depends on ${missing.join(", ")}. ${missing.map(usageHelp).join(" ")}`,
    );
}

function unpricedReason(failure: EvoLinkError | undefined): string {
  if (!failure) return "none";
  return failure.code === "rate_limit_exceeded" ? "rules_rate_limited" : "rules_unavailable";
}

export function toApproval(
  estimate: Estimate | null,
  reason: string | null,
  warnings: string[],
): Approval {
  if (estimate?.status === "partial") {
    const missing = estimate.missing_usage.join(", ");
    warnings.push(`Only part of the price is known. It also depends on ${missing}.`);
  }
  return { estimate, estimate_skipped: reason !== null, estimate_skip_reason: reason, warnings };
}
