import { unknownModel } from "../catalog/resolve-model.js";
import type { EvoLinkError } from "../core/errors.js";
import { sortedJson } from "../core/json.js";
import type { InputFiles } from "../files/input-files.js";
import { createUploader } from "../files/input-files.js";
import { accountOf } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import { approvePrice, uncheckableCap } from "../pricing/approval.js";
import type { Estimate } from "../pricing/engine/estimate.js";
import type { PricedOrder } from "../pricing/engine/estimate-order.js";
import { prepareRequest, priceUnder } from "../pricing/price-request.js";
import { readRules } from "../pricing/read-rules.js";
import type { ClientCall } from "./context.js";
import type { RequestHistory } from "./journal/request-log.js";
import type { Payload } from "./post.js";
import type { Item } from "./recall.js";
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

/** An order that may be sent. */
export interface ApprovedOrder {
  approval: Approval;
  /** Uploads the files of an item, and gives what to send. Absent if no item needs it. */
  payloadOf?: (item: Item) => Promise<Payload>;
  /** Throws if the model's rule has changed, and what is left to send no longer passes approval. */
  approveAgain?: () => Promise<void>;
  capUsd?: string;
}

/** How often a long batch looks at the rules, which the cache keeps for a minute. */
const CHECK_RULES_MS = 5000;

/** Checks and prices a request, and refuses it unless it meets the caller's quote and cap. */
export async function approve(
  call: ClientCall,
  request: ParsedRequest,
  files: InputFiles,
  items: Item[],
): Promise<ApprovedOrder> {
  if (items.every(({ history }) => history.accepted || recordedPayload(history)))
    return { approval: toApproval(null, null, []) };

  const { pricing_quote: quote, max_cost_usd: capUsd, skip_estimate: skip = false } = request;
  const account = accountOf(call, await requireKey(call));
  const prepared = await prepareRequest(call, request, Boolean(!skip || quote || capUsd));
  const { order, failure, unconfirmed } = prepared;
  let { priced, rules } = prepared;
  if (failure && !skip) throw failure;
  if (failure && capUsd) throw uncheckableCap(failure.message);
  if (unconfirmed) throw unconfirmed;
  const { type, model } = order;
  if (!type)
    throw unknownModel(
      call,
      model,
      "If it is a new media model, pass its type: image, video or audio.",
    );

  const terms = { quote, capUsd, skip, account, now: call.clock.now() };
  const check = (prices: PricedOrder): string | null => {
    const committed = items.map(({ history }) => (history.accepted ?? history.open[0])?.approved);
    return approvePrice(order, prices, { ...terms, committed });
  };
  const skipReason = priced ? check(priced) : unpricedReason(failure);
  const estimate = priced?.estimate ?? null;
  const upload = createUploader(call, files);
  let [checkedAt, checking] = [terms.now, Promise.resolve()];
  const approveAgain = async (): Promise<void> => {
    // If the same rates cannot be read now, the approval stands.
    const latest =
      rules && (await readRules({ ...call, maxRetries: 0 }, { model }).catch(() => rules));
    if (!latest || latest.models === rules?.models || latest.price_scope !== rules?.price_scope)
      return;
    [priced, rules] = [await priceUnder(call, latest, order), latest];
    check(priced);
  };
  return {
    approval: toApproval(estimate, skipReason, [
      ...(estimate?.warnings ?? [...order.warnings, ...order.notes]),
    ]),
    capUsd,
    approveAgain: () => {
      if (call.clock.now() - checkedAt >= CHECK_RULES_MS)
        [checkedAt, checking] = [call.clock.now(), approveAgain()];
      return checking;
    },
    payloadOf: async ({ index }) => {
      const input = await upload(order.jobs[index]?.input ?? {});
      const price = priced?.prices[index];
      return {
        type,
        body: sortedJson({ ...input, model, callback_url: request.callback_url }),
        approved: price ? { status: price.status, uc: `${price.uc}` } : null,
      };
    },
  };
}

/** The bytes of an unresolved attempt. They are sent again with no new approval or upload. */
export function recordedPayload({ open }: RequestHistory): Payload | undefined {
  return open.find((attempt) => attempt.version === 1);
}

function unpricedReason(failure: EvoLinkError | undefined): string {
  if (!failure) return "none";
  return failure.code === "rate_limit_exceeded" ? "rules_rate_limited" : "rules_unavailable";
}

function toApproval(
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
