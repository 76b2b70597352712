import type { Budget } from "../core/amounts.js";
import { parseJson, toText } from "../core/json.js";
import { TOKEN_MARGIN } from "../pricing/approval.js";
import type { OrderRecord } from "./order-record.js";
import type { Acceptance, Approved, Payload } from "./records.js";
import type { RequestHistory } from "./request-log.js";
import type { Change } from "./table.js";

// How an order changes before it has ended. Each function gives nothing where the order stays as it is.

/** What a request asks of its order. */
export interface OrderTerms {
  /** What makes it the same request as before. */
  request_hash: string;
  account: string;
  /** The client's and the request's. */
  budgets: Budget[];
  metadata: Record<string, string> | undefined;
}

/** What to hold for an item: its price, or half as much again where tokens decide the bill. */
export function holdFor(approved: Approved): number {
  const margin = approved?.status === "estimated" ? 1 : TOKEN_MARGIN;
  return Math.ceil(Number(approved?.uc ?? 0) * margin);
}

/** An order that holds nothing yet. */
export function newOrder(
  id: string,
  now: number,
  facts: Pick<Acceptance, "request_hash" | "approved"> & Partial<OrderTerms & Payload>,
): OrderRecord {
  const { request_hash, approved, body, account, metadata = {} } = facts;
  const isComplete = approved?.status === "estimated" || approved?.status === "token_billed";
  return {
    version: 1,
    client_request_id: id,
    request_hash,
    account,
    state: "outcome_unknown",
    model: modelOf(body),
    metadata,
    created_at: now,
    estimate_uc: isComplete ? approved.uc : null,
    budgets: [],
    hold_uc: 0,
    held_at: now,
    attempt: 0,
  };
}

/** Holds `wanted.hold_uc` for the next attempt, on all the budgets in `limits` or on none. */
export function withHold(
  old: OrderRecord | undefined,
  wanted: OrderRecord,
  { open, next }: RequestHistory,
  limits: Record<string, number>,
): Change<OrderRecord> | undefined {
  if (old?.task_id) return undefined;
  const attempt = Math.max(next, old?.attempt ?? 0);
  const held = old?.state === "outcome_unknown" ? old : undefined;
  // A repeat takes no second hold, and is never refused.
  if (held && (open.length > 0 || held.request_hash === wanted.request_hash))
    return { ...held, attempt };
  // An attempt in doubt may be charged whatever the limit, unless its order has been released since.
  const isInDoubt = open.some(({ number }) => !old || number > old.attempt);
  return {
    ...wanted,
    attempt,
    created_at: old?.created_at ?? wanted.created_at,
    // Another worker may be about to send other input under this id, so its hold must not shrink.
    hold_uc: Math.max(wanted.hold_uc, held?.hold_uc ?? 0),
    budgets: [...new Set([...Object.keys(limits), ...(held?.budgets ?? [])])],
    limits: isInDoubt ? undefined : limits,
  };
}

/** Records the task, and raises the hold to what the service has reserved. */
export function withTask(
  old: OrderRecord | undefined,
  bought: OrderRecord,
  { task_id, reserved_uc }: Acceptance,
): OrderRecord | undefined {
  if (old?.task_id) return undefined;
  // The order may have been written last by a worker whose other input was never sent.
  const isSame = old?.request_hash === bought.request_hash;
  const { model, request_hash, estimate_uc } = isSame ? old : bought;
  const order = old ?? bought;
  return {
    ...order,
    model,
    request_hash,
    estimate_uc,
    account: bought.account,
    state: "running",
    task_id,
    hold_uc: Math.max(order.hold_uc, Math.ceil(Number(reserved_uc ?? 0))),
    is_pruned: undefined,
  };
}

/** Releases the hold, unless it has since been taken for an attempt after `lastEnded`. */
export function withoutHold(
  old: OrderRecord | undefined,
  lastEnded: number,
): OrderRecord | undefined {
  if (old?.state !== "outcome_unknown" || old.attempt > lastEnded) return undefined;
  return { ...old, state: "refused" };
}

export function modelOf(body: string | undefined): string | null {
  return toText(Object(parseJson(body ?? "")).model) || null;
}
