import type { Budget, BudgetStatus } from "../../core/amounts.js";
import { throwIfStopped } from "../../core/deadline.js";
import { QuoteError } from "../../core/errors.js";
import { parseJson, toText } from "../../core/json.js";
import { formatUsd, toMoney } from "../../core/money.js";
import { TOKEN_MARGIN } from "../../pricing/approval.js";
import { usageHelp } from "../../pricing/engine/estimate-order.js";
import type { JobPrice } from "../../pricing/engine/price-job.js";
import type { ClientCall } from "../context.js";
import type { Acceptance, Approved } from "../journal/records.js";
import { RequestLog } from "../journal/request-log.js";
import type { Payload } from "../post.js";
import type { Item } from "../recall.js";
import { budgetKey, limitUc, readBudget } from "./budget.js";
import type { BookedOrder, OrderBook, OrderChange, OrderRecord } from "./order-book.js";

/** What a request asks of its order. */
export interface OrderTerms {
  /** The client's and the request's. */
  budgets: Budget[];
  metadata: Record<string, string> | undefined;
}

/** What to hold for an item: its price, or half as much again where tokens decide the bill. */
export function holdFor(approved: Approved): number {
  return Math.ceil(
    Number(approved?.uc ?? 0) * (approved?.status === "estimated" ? 1 : TOKEN_MARGIN),
  );
}

/** Throws unless a price is known well enough to be held. */
export function checkHoldable(price: JobPrice | undefined, reason: string): void {
  const missing = [...(price?.missing ?? [])];
  if (price && price.status !== "needs_input" && missing.every((name) => name.endsWith("tokens")))
    return;
  const why = price
    ? `The price also depends on ${missing.join(", ")}. ${missing.map(usageHelp).join(" ")}`
    : reason;
  throw new QuoteError(`The budget cannot be checked. ${why} Nothing was sent.`, {
    code: "uncheckable_budget",
    next_step: "Give the missing usage so that the price is complete, or choose another model.",
  });
}

/** Writes an item's order before its POST, with a hold on all of its budgets or on none. */
export async function takeHold(
  call: ClientCall,
  book: OrderBook,
  item: Item,
  payload: Payload,
  terms: OrderTerms,
): Promise<void> {
  const { open, next: attempt } = item.history;
  const hold_uc = holdFor(payload.approved);
  for (;;) {
    const limits: Record<string, number> = {};
    for (const budget of terms.budgets) {
      const key = budgetKey(call, budget);
      limits[key] = Math.min(limits[key] ?? Number.POSITIVE_INFINITY, limitUc(budget));
    }
    const { order, result } = await book.update(item.log.id, item.order, (old) => {
      const latest = Math.max(attempt, old?.attempt ?? 0);
      if (old?.task_id) return undefined;
      // A repeat takes no second hold, and is never refused.
      if (old?.state === "outcome_unknown" && (open.length > 0 || old.request_hash === item.hash))
        return { ...old, attempt: latest };
      const record = newOrder(call, item, payload, terms.metadata);
      // Another worker may be about to send other input under this id, so its hold must not shrink.
      const rival = old?.state === "outcome_unknown" ? old : undefined;
      const budgets = [...new Set([...Object.keys(limits), ...(rival?.budgets ?? [])])];
      const hold = { hold_uc: Math.max(hold_uc, rival?.hold_uc ?? 0), budgets, attempt: latest };
      const created_at = old?.created_at ?? record.created_at;
      // An attempt in doubt may be charged whatever the limit, unless its order has been released since.
      const isInDoubt = open.some(({ number }) => !old || number > old.attempt);
      return { ...record, ...hold, created_at, limits: isInDoubt ? undefined : limits };
    });
    item.order = order;
    if (result !== "over_budget") return;
    await checkRoom(call, terms.budgets, hold_uc);
  }
}

/** Throws `budget_exceeded` unless an amount fits. Ended tasks are settled before anyone is refused. */
export async function checkRoom(call: ClientCall, budgets: Budget[], uc: number): Promise<void> {
  for (const budget of budgets) {
    throwIfStopped(call.signal);
    const isShort = ({ limit, held, spent }: BudgetStatus): boolean =>
      Number(held.uc) + Number(spent.uc) + uc > Number(limit.uc);
    if (!isShort(await readBudget(call, budget))) continue;
    await call.syncBudget(call, budgetKey(call, budget));
    const status = await readBudget(call, budget);
    if (isShort(status)) throw budgetExceeded(budget, status, uc);
  }
}

/** Records an item's task, and raises its hold to what the service has reserved. */
export async function recordTask(
  book: OrderBook,
  order: BookedOrder | undefined,
  { task_id, reserved_uc }: Acceptance,
  fallback: OrderRecord,
): Promise<BookedOrder | undefined> {
  const change = (old: BookedOrder | undefined): OrderChange | undefined => {
    if (old?.task_id) return undefined;
    // The order may have been written last by a worker whose other input was never sent.
    const { model, request_hash, estimate_uc } =
      old?.request_hash === fallback.request_hash ? old : fallback;
    const record = { ...(old ?? fallback), model, request_hash, estimate_uc };
    const hold_uc = Math.max(record.hold_uc, Math.ceil(Number(reserved_uc ?? 0)));
    return { ...record, state: "running", task_id, hold_uc };
  };
  return (await book.update(fallback.client_request_id, order, change)).order;
}

/** Releases the hold, unless it has since been taken for an attempt after the one that `ended`. */
export async function releaseHold(
  book: OrderBook,
  order: BookedOrder,
  ended: number,
): Promise<BookedOrder | undefined> {
  const change = (old: BookedOrder | undefined): OrderChange | undefined =>
    old?.state === "outcome_unknown" && old.attempt <= ended
      ? { ...old, state: "refused" }
      : undefined;
  return (await book.update(order.client_request_id, order, change)).order;
}

/** Brings an unresolved order in line with its journal entries, which a worker that died may have left ahead. */
export async function reconcileOrder(
  call: ClientCall,
  book: OrderBook,
  order: BookedOrder,
  orphanAfterMs: number,
): Promise<BookedOrder> {
  if (order.state !== "outcome_unknown") return order;
  const log = new RequestLog(call, order.client_request_id);
  const { accepted, open, next } = await log.read();
  if (accepted) return (await recordTask(book, order, accepted, order)) ?? order;
  if (open.length > 0) return order;
  if (next <= order.attempt) {
    if (call.clock.now() - order.held_at < orphanAfterMs) return order;
    // Taking the attempt's number keeps a worker that is only slow from sending without a hold.
    if (!(await log.takeNumber(next))) return order;
  }
  return (
    (await releaseHold(book, order, Math.max(next - 1, Math.min(next, order.attempt)))) ?? order
  );
}

export function newOrder(
  { clock }: ClientCall,
  { log, hash }: Pick<Item, "log" | "hash">,
  { body, approved }: Pick<Payload, "approved"> & Partial<Payload>,
  metadata: Record<string, string> = {},
): OrderRecord {
  const isComplete = approved?.status === "estimated" || approved?.status === "token_billed";
  return {
    version: 1,
    client_request_id: log.id,
    request_hash: hash,
    state: "outcome_unknown",
    model: modelOf(body),
    metadata,
    created_at: clock.now(),
    estimate_uc: isComplete ? approved.uc : null,
    budgets: [],
    hold_uc: 0,
    held_at: clock.now(),
    attempt: 0,
  };
}

export function modelOf(body: string | undefined): string | null {
  return toText(Object(parseJson(body ?? "")).model) || null;
}

function budgetExceeded({ id, per }: Budget, status: BudgetStatus, uc: number): QuoteError {
  const { limit, remaining, resets_at } = status;
  const left = `${formatUsd(remaining)} left of ${formatUsd(limit)}${per ? ` a ${per}` : ""}`;
  const resets = resets_at !== null && uc <= Number(limit.uc);
  return new QuoteError(
    `The budget ${JSON.stringify(id)} has ${left}, and this needs ${formatUsd(toMoney(uc))}. Nothing was sent.`,
    {
      code: "budget_exceeded",
      retryable: resets,
      budget: { id, ...status },
      next_step: `Choose something cheaper, or have the budget raised.${resets ? ` It starts afresh at ${resets_at}.` : ""}`,
    },
  );
}
