import { sleep } from "../core/deadline.js";
import { messageOf } from "../core/errors.js";
import { defined } from "../core/json.js";
import { safeName } from "../files/result-file.js";
import { storeResult } from "../files/store-result.js";
import type { Task } from "../service/task.js";
import { withWarning } from "../service/task.js";
import type { ClientCall } from "./context.js";
import { persist } from "./journal.js";
import type { KeptOrder, OrderRecord } from "./order-record.js";
import { isUnstored, orderTable } from "./order-record.js";

/** How long results are worth storing. Their links last a week at most. */
export const STORABLE_MS = 7 * 86_400_000;
/** How long a worker that is storing an order's results is left to it, and how often others look. */
const STORING = { leaseMs: 15_000, pollMs: 200, mostPolls: 150 };

/** One worker stores an order's results, while the others wait for it. */
export async function storeOrderResults(
  call: ClientCall,
  found: KeptOrder,
  seen: Task,
): Promise<Task> {
  const orders = orderTable(call);
  const id = found.client_request_id;
  const isToDo = (order: OrderRecord): boolean => call.store !== undefined && isUnstored(order);
  let order = found;
  for (let polls = 0; isToDo(order); polls++) {
    const { record = order, result } = await orders.update(id, order, (old = order) => {
      const now = call.clock.now();
      const isTaken = Math.abs(now - (old.storing_at ?? 0)) < STORING.leaseMs;
      const mustWait = isTaken && polls < STORING.mostPolls;
      return isToDo(old) && !mustWait ? { ...old, storing_at: now } : undefined;
    });
    if (result === "stored") return storeAndRecord(call, record, withStoredUrls(seen, record.task));
    await sleep(STORING.pollMs, call);
    order = (await orders.get(id)) ?? record;
  }
  return withStoredUrls(seen, order.task);
}

/** Where the journal keeps no orders, only this client remembers what it has stored. */
export async function storeWithoutOrder(call: ClientCall, seen: Task): Promise<Task> {
  if (!call.store) return seen;
  const name = `stored ${seen.id}`;
  const task = await storeResults(call, withStoredUrls(seen, call.cache.get(name, STORABLE_MS)));
  call.cache.set(name, structuredClone(task));
  return task;
}

async function storeAndRecord(call: ClientCall, order: KeptOrder, seen: Task): Promise<Task> {
  const stored = await storeResults(call, seen);
  // An order that was pruned too early gets its results back, until the next prune.
  const keep = (old = order): OrderRecord => ({
    ...old,
    task: withStoredUrls(old.task ?? seen, stored),
    storing_at: undefined,
    is_pruned: undefined,
    is_unstored: undefined,
  });
  try {
    await persist(call, () => orderTable(call).update(order.client_request_id, order, keep));
    return stored;
  } catch (error) {
    return withWarning(stored, `Its stored URLs were not recorded. ${messageOf(error)}`);
  }
}

async function storeResults(call: ClientCall, task: Task): Promise<Task> {
  let stored = { ...task, results: [...task.results] };
  for (const [index, result] of task.results.entries()) {
    if (result.stored_url || !call.store) continue;
    try {
      const name = `${safeName(task.id)}-${index + 1}`;
      const stored_url = await storeResult(call, call.store, result.url, name);
      stored.results[index] = { ...result, stored_url };
    } catch (error) {
      stored = withWarning(stored, `Result ${index + 1} was not stored. ${messageOf(error)}`);
    }
  }
  return stored;
}

function withStoredUrls(task: Task, earlier: Task | undefined): Task {
  const results = task.results.map((result, index) =>
    defined({ ...result, stored_url: earlier?.results[index]?.stored_url ?? result.stored_url }),
  );
  return { ...task, results };
}
