import type { MediaType } from "../catalog/reference.js";
import { unknownModel } from "../catalog/resolve-model.js";
import { InvalidInputError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import { sortedJson } from "../core/json.js";
import { createUploader, type InputFiles } from "../files/input-files.js";
import { accountOf, type Call } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import { type Amount, approve, uncheckableCap } from "../pricing/approval.js";
import type { Estimate } from "../pricing/engine/estimate.js";
import type { PricedOrder } from "../pricing/engine/estimate-order.js";
import { inputsOf, type Order } from "../pricing/engine/order.js";
import { prepareRequest, priceRequest } from "../pricing/price-request.js";
import type { Approved, Attempt } from "./journal/records.js";
import type { History } from "./journal/request-log.js";
import type { ParsedRequest } from "./request.js";

/** What approval found. */
export interface Approval {
  /** The estimate that was checked. `null` if no price was read, as for a request that the journal already knows. */
  estimate: Estimate | null;
  /** It was sent under `skip_estimate`, with no quote that held. */
  estimate_skipped: boolean;
  /** What `skip_estimate` overrode, such as `no_published_rule` or `price_changed`; `none` if nothing stood in the way. */
  estimate_skip_reason: string | null;
  /** Things worth showing. */
  warnings: string[];
}

/** Uploads the files of one input, and gives what to send for it. */
export type Draft = (
  call: Call,
  index: number,
) => Promise<Pick<Attempt, "type" | "body" | "approved">>;

export interface Plan {
  approval: Approval;
  draft?: Draft;
}

/** For requests that were approved by an earlier call. */
export function emptyPlan(): Plan {
  return {
    approval: { estimate: null, estimate_skipped: false, estimate_skip_reason: null, warnings: [] },
  };
}

/** What makes each input the same request as before. Quotes, caps and usage hints are no part of it. */
export function hashRequests(request: ParsedRequest): string[] {
  const { model, callback_url } = request;
  return inputsOf(request).map((input) =>
    hashJson({ model: model.toLowerCase(), input, callback_url }),
  );
}

/** The attempt or acceptance that the journal holds for a request. Refuses if it was for other input. */
export function recall(
  { accepted, open }: History,
  hash: string,
): Pick<Attempt, "approved"> | undefined {
  const earlier = accepted ?? open[0]?.attempt;
  if (earlier && earlier.request_hash !== hash)
    throw idReused("another model, input or callback_url");
  return earlier;
}

export function idReused(what: string): InvalidInputError {
  return new InvalidInputError(
    [{ path: "client_request_id", message: `Was already used for ${what}. Nothing was sent.` }],
    {
      code: "idempotency_conflict",
      retry: "reconcile",
      next_step:
        "Repeat the original request to collect it. Use a new client_request_id only for a new purchase.",
    },
  );
}

/** Checks, prices and approves a request. `earlier` holds what items sent by another call were approved at. */
export async function planRequest(
  call: Call,
  request: ParsedRequest,
  files: InputFiles,
  earlier: (Approved | undefined)[] = [],
): Promise<Plan> {
  const { pricing_quote: quote, max_cost_usd: capUsd, skip_estimate: skip = false } = request;
  const key = await requireKey(call);
  const pinned = { ...call, apiKey: key };
  if (skip && !quote && !capUsd)
    return toPlan(call, request, files, (await prepareRequest(pinned, request)).order, "none");

  const quotation = await priceRequest(pinned, request);
  const { order } = quotation;
  if ("failure" in quotation) {
    if (!skip) throw quotation.failure;
    if (capUsd) throw uncheckableCap(quotation.failure.message);
    return toPlan(
      call,
      request,
      files,
      order,
      quotation.failure.code === "rate_limit_exceeded" ? "rules_rate_limited" : "rules_unavailable",
    );
  }
  typeOf(call, order);
  const committed = earlier.map((amount): Amount | undefined =>
    amount ? { status: amount.status, uc: BigInt(amount.uc) } : undefined,
  );
  const skipReason = approve(order, quotation.priced, {
    quote,
    capUsd,
    skip,
    account: accountOf(call, key),
    now: Date.now(),
    committed,
  });
  return toPlan(call, request, files, order, skipReason, quotation.priced);
}

function toPlan(
  call: Call,
  { callback_url }: ParsedRequest,
  files: InputFiles,
  order: Order,
  skipReason: string | null,
  priced?: PricedOrder,
): Plan {
  const type = typeOf(call, order);
  const upload = createUploader(files);
  const estimate = priced?.estimate ?? null;
  const warnings = [...(estimate ?? order).warnings];
  if (estimate?.status === "partial")
    warnings.push(
      `Only part of the price is known. It also depends on ${estimate.missing_usage.join(", ")}.`,
    );
  return {
    approval: {
      estimate,
      estimate_skipped: skipReason !== null,
      estimate_skip_reason: skipReason,
      warnings,
    },
    draft: async (sending, index) => {
      const input = await upload(sending, order.jobs[index]?.input ?? {});
      const price = priced?.prices[index];
      const approved = price ? { status: price.status, uc: `${price.uc}` } : null;
      return { type, body: sortedJson({ ...input, model: order.model, callback_url }), approved };
    },
  };
}

function typeOf(call: Call, { model, type }: Order): MediaType {
  if (!type)
    throw unknownModel(
      call,
      model,
      "If it is a new media model, pass its type: image, video or audio.",
    );
  return type;
}
