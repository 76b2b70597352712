import type { AccountCall } from "../client/context.js";
import type { Money } from "../core/amounts.js";
import { unlessAborted } from "../core/deadline.js";
import { toMoney } from "../core/money.js";
import type { RowQuery } from "../journal/storage.js";
import { keepsOrders } from "../journal/storage.js";
import { positionAt } from "../journal/table.js";
import { fetchTask } from "../tasks/service/fetch-tasks.js";
import type { TaskResult } from "../tasks/service/task.js";
import { hasEnded } from "../tasks/service/task.js";
import { openOrder } from "./handle.js";
import type { Approved, OrderRecord } from "./record.js";
import { orderTable, twinsOf } from "./record.js";
import { settleOrder } from "./settle.js";
import { storeOrderResults } from "./store-results.js";

/** Where an order stands. */
export type OrderState =
  "outcome_unknown" | "refused" | "running" | "completed" | "failed" | "cancelled";

/** What the journal knows of one paid request. */
export interface Order {
  /** Its id. */
  client_request_id: string;
  /** As last seen. `orders.sync` brings it up to date. */
  state: OrderState;
  /** `null` if the journal cannot tell. */
  model: string | null;
  /** Its task, once accepted. */
  task_id: string | null;
  /** What it was approved at; `null` unless that price was complete. */
  estimate: Money | null;
  /** The final charge, once the service has reported one. */
  cost: Money | null;
  /** Empty until it has completed, and after it is pruned. */
  results: TaskResult[];
  /** Other tasks that a resend may have made, where a node ignored its idempotency key. They count on its budgets. */
  possible_twins: string[];
  /** The job that bought it. */
  job_id: string | null;
  /** As the request gave it. */
  metadata: Record<string, string>;
  /** Unix seconds; `null` if the journal cannot tell. */
  created_at: number | null;
}

export function toPublicOrder(record: OrderRecord): Order {
  const {
    client_request_id,
    state,
    model,
    task_id = null,
    job_id = null,
    cost_uc,
    metadata,
    created_at,
  } = record;
  const estimate_uc = completePrice(record.approved);
  return {
    client_request_id,
    state,
    model,
    task_id,
    estimate: estimate_uc === null ? null : toMoney(estimate_uc),
    cost: cost_uc === undefined ? null : toMoney(cost_uc),
    results: record.task?.results ?? [],
    possible_twins: twinsOf(record),
    job_id,
    metadata,
    created_at: Math.floor(created_at / 1000) || null,
  };
}

/** In UC; `null` if a part of the price is unknown. */
export function completePrice(approved: Approved): string | null {
  return approved?.status === "estimated" || approved?.status === "token_billed"
    ? approved.uc
    : null;
}

/** Which orders to list. Times are in Unix seconds. */
export interface OrderFilter {
  state?: OrderState;
  model?: string;
  metadata?: Record<string, string>;
  since: number;
  until: number;
  cursor?: string | null;
}

export async function readOrder(call: AccountCall, id: string): Promise<Order | null> {
  let { record } = await (await openOrder(call, id)).catchUp();
  // No sync will come for an order that its journal cannot list.
  const isUnsettled = record?.state === "running" || record?.due_until !== undefined;
  if (record?.task_id && isUnsettled && (!keepsOrders(call) || record.revision === 0)) {
    const task = await fetchTask({ ...call, maxRetries: 0 }, record.task_id).catch(
      (error) => void unlessAborted(call, error),
    );
    if (task && hasEnded(task)) {
      record = (await storeOrderResults(call, await settleOrder(call, record, task), task)).order;
    }
  }
  return record ? toPublicOrder(record) : null;
}

export async function listOrders(
  call: AccountCall,
  filter: OrderFilter & { limit: number },
): Promise<{ orders: Order[]; next_cursor: string | null }> {
  const { records, next_cursor } = await orderTable(call).list({
    ...queryOf(call, filter),
    limit: filter.limit,
  });
  return { orders: records.map(toPublicOrder), next_cursor };
}

export function queryOf(
  call: AccountCall,
  { state, model, metadata = {}, since, until, cursor }: OrderFilter,
): Omit<RowQuery, "limit"> {
  const table = orderTable(call);
  // The first tag is the one that is searched, so the likeliest to be rare comes first.
  const [first = table.tag("all"), ...allOf] = [
    ...Object.entries(metadata).map((entry) => table.tag("metadata", ...entry)),
    ...(state ? [table.tag("state", state)] : []),
    ...(model ? [table.tag("model", model.toLowerCase())] : []),
  ];
  const end = positionAt((until + 1) * 1000);
  return {
    anyOf: [first],
    allOf,
    from: positionAt(since * 1000),
    before: cursor && cursor < end ? cursor : end,
  };
}
