import { createInterface } from "node:readline/promises";
import { type EstimateParams, type EvoLink, type PaidRequest, QuoteError } from "evolink-sdk";
import { showEstimate, tell } from "./output.js";
import { Declined, UsageError } from "./read-json.js";

export function isApproved({ pricing_quote, max_cost_usd, skip_estimate }: PaidRequest): boolean {
  return Boolean(pricing_quote ?? max_cost_usd ?? skip_estimate);
}

/** Throws unless the request has its approval already, or there is someone to ask. */
export function requireApproval(request: PaidRequest): void {
  if (!isApproved(request) && !(process.stdin.isTTY && process.stderr.isTTY))
    throw new UsageError("Approve the price with --quote (see estimate) or --max-cost.");
}

/** Shows the price of what is about to be bought. Without an approval, it asks, and gives the quote that was agreed. */
export async function askForApproval(
  evolink: EvoLink,
  request: PaidRequest,
  { labels, ...content }: Pick<EstimateParams, "input" | "inputs"> & { labels?: number[] },
): Promise<Pick<PaidRequest, "pricing_quote">> {
  const { model, media_seconds, pricing_parameters, skip_estimate } = request;
  requireApproval(request);
  if (skip_estimate) return {};
  const estimate = await evolink.pricing.estimate({
    model,
    media_seconds,
    pricing_parameters,
    ...content,
  });
  tell(...showEstimate(estimate, { ...content, labels }));
  if (isApproved(request)) return {};
  const { pricing_quote } = estimate;
  if (!pricing_quote)
    throw new QuoteError("The price is unknown. Nothing was sent.", {
      code: "no_price",
      next_step: "Give what it depends on, or pass --skip-estimate.",
    });
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question("Buy it? [y/N] ").catch(() => ""), closed]);
  terminal.close();
  if (/^y(es)?$/i.test(answer.trim())) return { pricing_quote };
  throw new Declined("The price was not approved. Nothing was sent.");
}
