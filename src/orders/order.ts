import type { Money } from "../core/amounts.js";
import { unlessAborted } from "../core/deadline.js";
import { invalid } from "../core/errors.js";
import { toMoney } from "../core/money.js";
import type { ClientCall } from "../purchase/context.js";
import { RequestLog } from "../purchase/journal/request-log.js";
import { newOrder, reconcileOrder } from "../purchase/orders/holds.js";
import type { OrderRecord } from "../purchase/orders/order-book.js";
import { orderBookOf } from "../purchase/orders/order-book.js";
import { readTask } from "../tasks/read.js";
import { taskOf } from "../tasks/settle.js";
import type { TaskResult } from "../tasks/task.js";
import { hasEnded } from "../tasks/task.js";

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
    results: taskOf(record)?.results ?? [],
    metadata,
    created_at: Number.isNaN(created_at) ? null : Math.floor(created_at / 1000),
  };
}

export async function readOrder(call: ClientCall, id: string): Promise<Order | null> {
  if (!call.journal) throw invalid("journal", "orders.get needs a client with a journal.");
  const book = orderBookOf(call);
  const order = await book?.get(id);
  if (book && order)
    return toPublicOrder(await reconcileOrder(call, book, order, Number.POSITIVE_INFINITY));
  const record = await fromEntries(call, new RequestLog(call, id));
  return record && toPublicOrder(record);
}

/** A journal without orders knows the request and its task. How that has ended, only the service does. */
async function fromEntries(call: ClientCall, log: RequestLog): Promise<OrderRecord | null> {
  const { accepted, open } = await log.read();
  const attempts = await log.attempts();
  const last = attempts.findLast((attempt) => attempt.version === 1);
  const known = accepted ?? attempts.at(-1);
  if (!known) return null;
  const record = {
    ...newOrder(call, { log, hash: known.request_hash }, { ...last, ...known }, last?.metadata),
    created_at: attempts[0]?.started_at ?? Number.NaN,
  };
  if (!accepted) return { ...record, state: open.length > 0 ? "outcome_unknown" : "refused" };
  const { task_id } = accepted;
  const task = await readTask({ ...call, maxRetries: 0 }, task_id).catch(
    (error) => void unlessAborted(call, error),
  );
  if (!task || !hasEnded(task)) return { ...record, task_id, state: "running" };
  return {
    ...record,
    task_id,
    state: task.status as OrderState,
    cost_uc: task.cost?.uc,
    task: { ...task },
  };
}
