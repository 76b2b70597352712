import type { EvoLink } from "../client/client.js";
import type { ClientCall } from "../client/context.js";
import type { Money } from "../core/amounts.js";
import { QuoteError } from "../core/errors.js";
import type { InputFiles } from "../files/input-files.js";
import type { Approved } from "../orders/record.js";
import type { InputRequest } from "../pricing/engine/checked-request.js";
import type { Estimate } from "../pricing/engine/estimate.js";
import type { Measurements } from "../pricing/engine/item.js";
import { freezeRequest } from "../pricing/freeze-request.js";
import { approve } from "../purchase/approve.js";
import { approvedPrice, prepare } from "../purchase/prepare.js";
import type { ParsedRequest } from "../purchase/request.js";
import { nothingFits } from "../router/next-move.js";
import { planJob } from "../router/plan.js";
import type { ParsedStep } from "./request.js";
import { MOST_TRIES } from "./step-state.js";

/** One of a step's requests, which has passed approval. Its files are not uploaded yet. */
export interface Quoted {
  request: ParsedRequest;
  files: InputFiles;
  measured: Measurements | undefined;
  estimate: Estimate;
  approved: Approved;
  /** Its price takes a length for granted. */
  isGuessed: boolean;
}

/** What a step's price is held to. */
export interface PriceTerms {
  max_cost_usd: string | undefined;
  hasBudgets: boolean;
  /** No part of it may be unknown. */
  needsTotal: boolean;
}

/** Checks and prices a step on each model that it may be bought from. It sends and uploads nothing. */
export async function quoteStep(
  client: EvoLink,
  call: ClientCall,
  step: ParsedStep,
  terms: PriceTerms,
): Promise<Quoted[]> {
  const { routed, model, type, input, media_seconds, pricing_parameters } = step;
  const quote = (request: object): Promise<Quoted> =>
    quoteRequest(call, { type, media_seconds, ...request }, terms);
  if (!routed) return [await quote({ model, input, pricing_parameters })];

  const options = { signal: call.signal, maxRetries: call.maxRetries };
  const plan = await planJob(client, routed, options, call.knownFiles);
  const quoted: Quoted[] = [];
  let refusal: unknown;
  for (const { model, input, estimate } of plan.ranked) {
    if (quoted.length === MOST_TRIES) break;
    // A hint is for the models whose price depends on it. The others would refuse it.
    const missing = "missing_usage" in estimate ? estimate.missing_usage : [];
    const hints = Object.entries(pricing_parameters ?? {}).filter(([name]) =>
      missing.includes(name),
    );
    try {
      quoted.push(await quote({ model, input, pricing_parameters: Object.fromEntries(hints) }));
    } catch (error) {
      if (!(error instanceof QuoteError)) throw error;
      refusal ??= error;
    }
  }
  if (quoted.length === 0) throw refusal ?? nothingFits(plan);
  return quoted;
}

/** Approval without sending. */
export async function quoteRequest(
  call: ClientCall,
  given: object,
  { max_cost_usd, hasBudgets, needsTotal }: PriceTerms,
): Promise<Quoted> {
  const { request, files } = await freezeRequest(call, { ...given, max_cost_usd } as ParsedRequest);
  const prepared = await prepare(call, request, hasBudgets);
  const { estimate } = approve(prepared, request, [undefined], {
    now: call.clock.now(),
    hasBudgets,
  });
  const isGuessed = Boolean(prepared.priced?.prices[0]?.guesses.length);
  if (!estimate?.pricing_quote || (needsTotal && (!estimate.total || isGuessed)))
    throw new QuoteError(
      `Only part of the price of ${prepared.checked.model} is known.${isGuessed ? " Its length in seconds is only guessed." : ""}`,
      {
        code: "quote_usage_required",
        next_step: "Give the missing usage as pricing_parameters.",
      },
    );
  const { measured, ...plain } = request as ParsedRequest & InputRequest;
  return {
    request: plain,
    files,
    measured,
    estimate,
    approved: approvedPrice(prepared, 0),
    isGuessed,
  };
}

/** The price of the dearest model; `null` if one is only partly known, since that one may be dearest. */
export function dearestOf(quoted: Quoted[]): Money | null {
  const totals = quoted.flatMap(({ estimate }) => estimate.total ?? []);
  if (totals.length < quoted.length) return null;
  return totals.sort((a, b) => Number(b.uc) - Number(a.uc))[0] ?? null;
}
