import { toEvoLinkError } from "../core/errors.js";
import { emit } from "../core/events.js";
import { sortedJson } from "../core/json.js";
import { creditsOrNull } from "../core/money.js";
import { fetchTask } from "../service/fetch-tasks.js";
import type { Task } from "../service/task.js";
import { hasEnded, wasCharged } from "../service/task.js";
import type { ClientCall } from "./context.js";
import type { KeptOrder, OrderRecord } from "./order-record.js";
import { orderTable } from "./order-record.js";
import { currentAccount, ownerOf } from "./tenants.js";

/** Where a task was seen. A `listed` one has no results or billing. */
export type Source = "read" | "listed";

/** How long `orders.sync` looks for a late bill or refund. */
const LATE_BILL_MS = 3_600_000;
const LOST_AFTER_MS = 86_400_000;

/** Records how an order's task has ended, which turns its hold into spending or frees it. */
export async function settleOrder(
  call: ClientCall,
  found: KeptOrder,
  seen: Task,
  source: Source = "read",
): Promise<KeptOrder> {
  const id = found.client_request_id;
  let wasRunning = false;
  const { record = found, result } = await orderTable(call).update(id, found, (old = found) => {
    wasRunning = old.state === "running";
    const settled = withEnding(old, seen, source, call.clock.now());
    return sortedJson(settled) === sortedJson(old) ? undefined : settled;
  });
  if (result === "stored" && wasRunning) emitEnded(call, seen, id);
  return record;
}

/** Stops looking for an ended order's bill, once that is overdue. */
export async function stopAwaitingBill(call: ClientCall, order: KeptOrder): Promise<boolean> {
  const { result } = await orderTable(call).update(order.client_request_id, order, (old = order) =>
    old.due_until && old.due_until <= call.clock.now()
      ? { ...old, due_until: undefined }
      : undefined,
  );
  return result === "stored";
}

/**
 * Counts a running order as cancelled, and so its hold as spent, if it is a day old and the service
 * tells the key that bought it that there is no such task.
 */
export async function settleIfLost(call: ClientCall, order: KeptOrder): Promise<boolean> {
  if (order.state !== "running" || call.clock.now() - order.held_at < LOST_AFTER_MS) return false;
  if ((await ownerOf(call, order)) !== (await currentAccount(call))) return false;
  try {
    const task = await fetchTask({ ...call, maxRetries: 0 }, order.task_id ?? "");
    if (hasEnded(task)) await settleOrder(call, order, task);
    return false;
  } catch (error) {
    if (toEvoLinkError(error).code !== "task_not_found") throw error;
  }
  const { record } = await orderTable(call).update(order.client_request_id, order, (old = order) =>
    old.state === "running" ? { ...old, state: "cancelled", is_lost: true } : undefined,
  );
  return record?.is_lost === true;
}

export function emitEnded(
  call: ClientCall,
  { id, status, cost }: Task,
  client_request_id: string | null,
): void {
  emit(call, { type: "ended", client_request_id, task_id: id, status, cost });
}

function withEnding(old: OrderRecord, seen: Task, source: Source, now: number): OrderRecord {
  const isFirst = old.state === "running" || old.is_lost;
  const hasBilling = source === "read" && seen.status === "failed";
  const is_charged = hasBilling ? wasCharged(seen) : old.is_charged;
  const bill = is_charged ? creditsOrNull(seen.billing?.charged_credits) : seen.cost;
  const cost_uc = old.cost_uc ?? bill?.uc;
  const order: OrderRecord = {
    ...old,
    state: isFirst ? (seen.status as OrderRecord["state"]) : old.state,
    model: old.model ?? seen.model,
    cost_uc: seen.status === "failed" && !is_charged ? undefined : cost_uc,
    task: source === "read" && !old.is_pruned ? recordedTask(old, seen) : old.task,
    is_charged: is_charged || undefined,
    is_lost: undefined,
  };
  const due_until = isFirst ? now + LATE_BILL_MS : old.due_until;
  return { ...order, due_until: awaitsBill(order) ? due_until : undefined };
}

/** The first sight of a task is kept, so that links which are signed anew cause no write. */
function recordedTask({ task }: OrderRecord, seen: Task): Task {
  const hasGainedResults = task?.results.length === 0 && seen.results.length > 0;
  if (!task || hasGainedResults) return seen;
  return { ...task, cost: task.cost ?? seen.cost, billing: seen.billing ?? task.billing };
}

function awaitsBill({ state, cost_uc, task, is_pruned, is_charged }: OrderRecord): boolean {
  if (state === "cancelled") return false;
  if (!task && !is_pruned) return true;
  return state === "completed" ? cost_uc === undefined : is_charged === true;
}
