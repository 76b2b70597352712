import type { AccountCall, ClientCall } from "../client/context.js";
import { emit, labelsOf } from "../core/events.js";
import { sortedJson } from "../core/json.js";
import { keepsOrders } from "../journal/storage.js";
import type { Task } from "../tasks/service/task.js";
import { passToJob } from "./job-rows.js";
import type { KeptOrder, OrderRecord } from "./record.js";
import { orderTable } from "./record.js";
import type { Source } from "./transitions.js";
import { settle } from "./transitions.js";

const LOST_AFTER_MS = 86_400_000;

/** Records how an order's task has ended. */
export async function settleOrder(
  call: AccountCall,
  found: KeptOrder,
  seen: Task,
  source: Source = "read",
): Promise<KeptOrder> {
  const { cost_uc } = settle(found, seen, source, call.clock.now());
  // The job comes first, since only a difference on the order shows that this is still to do.
  if (found.state !== "running" && cost_uc !== found.cost_uc)
    await passToJob(call, found, { cost_uc });
  let wasRunning = false;
  const { record, result } = await orderTable(call).update(found, (old) => {
    wasRunning = old.state === "running";
    const settled = settle(old, seen, source, call.clock.now());
    return sortedJson(settled) === sortedJson(old) ? undefined : settled;
  });
  if (result === "stored" && wasRunning && keepsOrders(call)) emitEnded(call, seen, record);
  return record;
}

/** For a task that the service says does not exist. After a day its order counts as cancelled, and so its hold as spent. */
export async function settleIfLost(call: AccountCall, order: KeptOrder): Promise<KeptOrder> {
  const { record } = await orderTable(call).update(order, (old) =>
    old.state === "running" && call.clock.now() - old.held_at >= LOST_AFTER_MS
      ? { ...old, state: "cancelled", is_lost: true }
      : undefined,
  );
  return record;
}

export function emitEnded(call: ClientCall, { id, status, cost }: Task, order?: OrderRecord): void {
  const client_request_id = order?.client_request_id ?? null;
  emit(call, { type: "ended", client_request_id, task_id: id, status, cost, ...labelsOf(order) });
}
