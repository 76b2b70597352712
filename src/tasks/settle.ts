import pLimit from "p-limit";
import { sleep } from "../core/deadline.js";
import { messageOf } from "../core/errors.js";
import { emit } from "../core/events.js";
import { defined } from "../core/json.js";
import { safeName } from "../files/result-file.js";
import { storeResult } from "../files/store-result.js";
import type { ClientCall } from "../purchase/context.js";
import type { BookedOrder, OrderChange, OrderRecord } from "../purchase/orders/order-book.js";
import { type OrderBook, orderBookOf } from "../purchase/orders/order-book.js";
import type { Task } from "./task.js";
import { hasEnded } from "./task.js";

const HOUR_MS = 3_600_000;
/** How long `orders.sync` looks for a late bill, and tries to store results. Links last a week at most. */
const DUE_MS = { bill: HOUR_MS, store: 7 * 24 * HOUR_MS };
/** How long a worker that is storing results is left to it. */
const STORING_MS = 15_000;

/**
 * Settles the orders of the tasks that have ended, and stores their results. It does not throw:
 * a task whose order could not be written gets a warning. A `listed` task has no results.
 */
export async function settleTasks(
  call: ClientCall,
  tasks: Task[],
  source: "read" | "listed" = "read",
): Promise<Task[]> {
  const book = orderBookOf(call);
  const ended = tasks.filter(hasEnded);
  if (ended.length === 0 || !(book || call.store)) return tasks;
  const found = book?.find({
    anyOf: ended.map(({ id }) => book.tag("task", id)),
    limit: 2 * ended.length,
  });
  return pLimit(4).map(tasks, async (task) => {
    if (!hasEnded(task)) return task;
    try {
      if (!book) return source === "read" ? await storeUnbooked(call, task) : task;
      const order = (await found)?.find(({ task_id }) => task_id === task.id);
      return order ? await settle(call, book, order, task, source) : task;
    } catch (error) {
      return withWarning(
        task,
        `Its order was not settled; orders.sync will do it. ${messageOf(error)}`,
      );
    }
  });
}

/** The ended task that an order holds, with any results stored that were not yet. */
export async function recallTask(
  call: ClientCall,
  order: BookedOrder | undefined,
): Promise<Task | undefined> {
  const task = order && taskOf(order);
  return task && needsStoring(call, task) ? (await settleTasks(call, [task]))[0] : task;
}

export function taskOf({ task }: OrderRecord): Task | undefined {
  return task as Task | undefined;
}

async function settle(
  call: ClientCall,
  book: OrderBook,
  found: BookedOrder,
  seen: Task,
  source: "read" | "listed",
): Promise<Task> {
  const id = found.client_request_id;
  let wasRunning = false;
  const { order = found, result } = await book.update(id, found, (old = found) => {
    wasRunning = old.state === "running";
    const cost = seen.cost ?? taskOf(old)?.cost ?? null;
    const task =
      source === "listed" || old.is_pruned
        ? taskOf(old)
        : { ...withStoredUrls(seen, taskOf(old)), cost };
    const isNews = wasRunning || (cost && !old.cost_uc) || (task && !old.task);
    const state = seen.status as OrderRecord["state"];
    return isNews
      ? withDue(
          call,
          { ...old, state, model: old.model ?? seen.model, cost_uc: cost?.uc ?? old.cost_uc },
          task,
        )
      : undefined;
  });
  if (result === "stored" && wasRunning) emitEnded(call, seen, id);
  const task = withStoredUrls(seen, taskOf(order));
  return source === "read" && !order.is_pruned && needsStoring(call, task)
    ? storeBooked(call, book, order, task)
    : task;
}

export function emitEnded(
  call: ClientCall,
  { id, status, cost }: Task,
  client_request_id: string | null,
): void {
  emit(call, { type: "ended", client_request_id, task_id: id, status, cost });
}

/** One worker stores an order's results, while the others wait for it. */
async function storeBooked(
  call: ClientCall,
  book: OrderBook,
  found: BookedOrder,
  seen: Task,
): Promise<Task> {
  const id = found.client_request_id;
  for (let known = found; ; known = (await book.get(id)) ?? known) {
    const { order = known, result } = await book.update(id, known, (old = known) => {
      const isTaken = Math.abs(call.clock.now() - (old.storing_at ?? 0)) < STORING_MS;
      return isTaken || !needsStoring(call, withStoredUrls(seen, taskOf(old)))
        ? undefined
        : { ...old, storing_at: call.clock.now() };
    });
    const task = withStoredUrls(seen, taskOf(order));
    if (!needsStoring(call, task)) return task;
    if (result === "stored") {
      const stored = await storeResults(call, task);
      const keep = (old = order): OrderChange => {
        const change = withDue(
          call,
          { ...old, storing_at: undefined },
          old.task && withStoredUrls(taskOf(old) as Task, stored),
        );
        // Trying again does not put off the time to give up.
        return {
          ...change,
          due_until:
            change.due_until && Math.min(change.due_until, old.due_until ?? change.due_until),
        };
      };
      return book.update(id, order, keep).then(
        () => stored,
        (error: unknown) =>
          withWarning(stored, `Its stored URLs were not recorded. ${messageOf(error)}`),
      );
    }
    await sleep(200, call);
  }
}

/** Without an order, only this client remembers what it has stored. */
async function storeUnbooked(call: ClientCall, seen: Task): Promise<Task> {
  const name = `stored ${seen.id}`;
  const task = await storeResults(call, withStoredUrls(seen, call.cache.get(name, DUE_MS.store)));
  call.cache.set(name, structuredClone(task));
  return task;
}

async function storeResults(call: ClientCall, task: Task): Promise<Task> {
  let stored = { ...task, results: [...task.results] };
  for (const [index, result] of task.results.entries()) {
    if (result.stored_url || !call.store) continue;
    try {
      const stored_url = await storeResult(
        call,
        call.store,
        result.url,
        `${safeName(task.id)}-${index + 1}`,
      );
      stored.results[index] = { ...result, stored_url };
    } catch (error) {
      stored = withWarning(stored, `Result ${index + 1} was not stored. ${messageOf(error)}`);
    }
  }
  return stored;
}

function withDue(call: ClientCall, order: OrderRecord, task: Task | undefined): OrderChange {
  const lacksFacts = order.state === "completed" && (!order.cost_uc || !(task || order.is_pruned));
  const forMs =
    task && (needsStoring(call, task) || (call.defersStore && task.results.length > 0))
      ? DUE_MS.store
      : Number(lacksFacts) * DUE_MS.bill;
  return {
    ...order,
    task: task && { ...task },
    due_until: forMs > 0 ? call.clock.now() + forMs : undefined,
  };
}

function needsStoring({ store }: ClientCall, { status, results }: Task): boolean {
  return (
    store !== undefined && status === "completed" && results.some(({ stored_url }) => !stored_url)
  );
}

function withStoredUrls(task: Task, earlier: Task | undefined): Task {
  const results = task.results.map((result, index) =>
    defined({ ...result, stored_url: earlier?.results[index]?.stored_url ?? result.stored_url }),
  );
  return { ...task, results };
}

function withWarning(task: Task, warning: string): Task {
  return { ...task, warnings: [...(task.warnings ?? []), warning] };
}
