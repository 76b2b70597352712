import { unknownModel } from "../catalog/resolve-model.js";
import type { EvoLinkError } from "../core/errors.js";
import { messageOf } from "../core/errors.js";
import { emit } from "../core/events.js";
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
import type { Approved } from "./journal/records.js";
import type { RequestHistory } from "./journal/request-log.js";
import type { OrderTerms } from "./orders/holds.js";
import { checkHoldable, checkRoom, holdFor } from "./orders/holds.js";
import { requireOrderStore } from "./orders/order-store.js";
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
  terms: OrderTerms;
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
  id: string,
  request: ParsedRequest,
  files: InputFiles,
  items: Item[],
): Promise<ApprovedOrder> {
  const budgets = [...call.budgets, ...(request.budgets ?? [])];
  const terms = { budgets, metadata: request.metadata };
  const hasBudgets = budgets.length > 0 && requireOrderStore(call, "budgets");
  if (items.every(({ history }) => history.accepted || recordedPayload(history)))
    return { approval: toApproval(null, null, []), terms };

  const { pricing_quote: quote, max_cost_usd: capUsd, skip_estimate: skip = false } = request;
  const account = accountOf(call, await requireKey(call));
  const prepared = await prepareRequest(
    call,
    request,
    Boolean(!skip || quote || capUsd || hasBudgets),
  );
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

  const priceTerms = { quote, capUsd, skip, account, now: call.clock.now() };
  const check = (prices: PricedOrder): string | null => {
    const committed = items.map(({ history }) => (history.accepted ?? history.open[0])?.approved);
    return approvePrice(order, prices, { committed, ...priceTerms });
  };
  const approvedOf = ({ index, history }: Item): Approved => {
    const price = priced?.prices[index];
    const reason =
      priced?.estimate.status === "no_price" ? priced.estimate.reason : messageOf(failure);
    if (hasBudgets && history.open.length === 0) checkHoldable(price, reason);
    return price ? { status: price.status, uc: `${price.uc}` } : null;
  };
  const unsent = items.filter(({ history }) => !history.accepted && history.open.length === 0);
  const toHold = hasBudgets ? unsent.reduce((sum, item) => sum + holdFor(approvedOf(item)), 0) : 0;
  const skipReason = priced ? check(priced) : unpricedReason(failure);
  const estimate = priced?.estimate ?? null;
  // A batch is refused whole if it cannot fit now. A single request is checked by its hold.
  if (toHold > 0 && request.inputs) await checkRoom(call, budgets, toHold);
  emit(call, {
    type: "approved",
    client_request_id: id,
    model,
    items: items.length,
    estimate: estimate?.total ?? null,
  });
  const upload = createUploader(call, files);
  let [checkedAt, checking] = [priceTerms.now, Promise.resolve()];
  const approveAgain = async (): Promise<void> => {
    // If the same rates cannot be read now, the approval stands.
    const latest =
      rules && (await readRules({ ...call, maxRetries: 0 }, { model }).catch(() => undefined));
    if (!latest || latest.models === rules?.models || latest.price_scope !== rules?.price_scope)
      return;
    [priced, rules] = [await priceUnder(call, latest, order), latest];
    check(priced);
  };
  return {
    approval: toApproval(estimate, skipReason, [
      ...(estimate?.warnings ?? [...order.warnings, ...order.notes]),
    ]),
    terms,
    capUsd,
    approveAgain: () => {
      if (call.clock.now() - checkedAt >= CHECK_RULES_MS)
        [checkedAt, checking] = [call.clock.now(), approveAgain()];
      return checking;
    },
    payloadOf: async (item) => {
      const input = await upload(order.jobs[item.index]?.input ?? {});
      return {
        type,
        body: sortedJson({ ...input, model, callback_url: request.callback_url }),
        approved: approvedOf(item),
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
