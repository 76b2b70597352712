import type { Money } from "../core/amounts.js";
import { unlessAborted } from "../core/deadline.js";
import { toMoney } from "../core/money.js";
import { fetchTask } from "../service/fetch-tasks.js";
import type { TaskResult } from "../service/task.js";
import { hasEnded } from "../service/task.js";
import type { ClientCall } from "./context.js";
import { Entry } from "./entry.js";
import { newOrder } from "./holds.js";
import { Ledger } from "./ledger.js";
import type { OrderRecord } from "./order-record.js";
import { orderTable } from "./order-record.js";
import { positionAt } from "./table.js";
import { isVisible } from "./tenants.js";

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
    estimate_uc,
    cost_uc,
    metadata,
    created_at,
  } = record;
  return {
    client_request_id,
    state,
    model,
    task_id,
    estimate: estimate_uc === null ? null : toMoney(estimate_uc),
    cost: cost_uc === undefined ? null : toMoney(cost_uc),
    results: record.task?.results ?? [],
    metadata,
    created_at: Number.isNaN(created_at) ? null : Math.floor(created_at / 1000),
  };
}

/** Which orders to list. Times are in Unix seconds. */
export interface OrderFilter {
  state?: OrderState;
  model?: string;
  metadata?: Record<string, string>;
  since: number;
  until: number;
  limit: number;
  cursor?: string | null;
}

export async function readOrder(call: ClientCall, id: string): Promise<Order | null> {
  const entry = await new Entry(call, id).refresh();
  if (entry.isForeign) return null;
  if (entry.order) await entry.mend();
  const record = entry.order ?? (await fromAttempts(call, entry));
  if (!record) return null;
  const isInDoubt = !entry.history.accepted && entry.history.open.length > 0;
  return toPublicOrder(isInDoubt ? { ...record, state: "outcome_unknown" } : record);
}

export async function listOrders(
  call: ClientCall,
  { state, model, metadata = {}, since, until, limit, cursor }: OrderFilter,
): Promise<{ orders: Order[]; next_cursor: string | null }> {
  const table = orderTable(call);
  // The first tag is the one that is searched, so the likeliest to be rare comes first.
  const [first = table.tag("all"), ...allOf] = [
    ...Object.entries(metadata).map((entry) => table.tag("metadata", ...entry)),
    ...(state ? [table.tag("state", state)] : []),
    ...(model ? [table.tag("model", model.toLowerCase())] : []),
  ];
  const end = positionAt((until + 1) * 1000);
  const before = cursor && cursor < end ? cursor : end;
  const query = { anyOf: [first], allOf, from: positionAt(since * 1000), before, limit };
  const { records, next_cursor } = await table.list(query, (order) => isVisible(call, order));
  return { orders: records.map(toPublicOrder), next_cursor };
}

/** Without an order, the journal knows the request and its task. How that has ended, only the service does. */
async function fromAttempts(
  call: ClientCall,
  { id, log, history }: Entry,
): Promise<OrderRecord | null> {
  const attempts = await log.attempts();
  const known = history.accepted ?? attempts.at(-1);
  if (!known) return null;
  const sent = attempts.findLast(({ kind }) => kind === "sent");
  const record = newOrder(id, attempts[0]?.started_at ?? Number.NaN, { ...sent, ...known });
  if (!history.accepted) return { ...record, state: "refused" };
  const { task_id } = history.accepted;
  const read = await fetchTask({ ...call, maxRetries: 0 }, task_id).catch(
    (error) => void unlessAborted(call, error),
  );
  if (!read || !hasEnded(read)) return { ...record, task_id, state: "running" };
  const task = await new Ledger(call).settle(read);
  return { ...record, task_id, state: task.status as OrderState, cost_uc: task.cost?.uc, task };
}
