import type { AccountCall, ClientCall } from "../client/context.js";
import { setTimer } from "../core/clock.js";
import { noDeadline, sleep } from "../core/deadline.js";
import { ApiError, messageOf, toEvoLinkError } from "../core/errors.js";
import { defined } from "../core/json.js";
import { safeName } from "../files/result-file.js";
import { deleteStored, type StoreOptions, storeResult } from "../files/store-result.js";
import { persist } from "../journal/journal.js";
import { fetchTask } from "../tasks/service/fetch-tasks.js";
import type { Task } from "../tasks/service/task.js";
import { isStored, withWarning } from "../tasks/service/task.js";
import { raiseAlert } from "./alerts.js";
import type { KeptOrder, OrderRecord } from "./record.js";
import { isUnstored, lacksStoredResults, orderTable } from "./record.js";

/** How long results are worth storing. Their links last a week at most. */
export const STORABLE_MS = 7 * 86_400_000;
/** How long `onEnd` waits for a store that fails, and when the owner is told of it. */
export const STORE_WAIT_MS = 3_600_000;
/** Before this age, a link that is refused is not taken for dead. */
export const LINK_MS = 86_400_000;
/** A worker that is storing an order's results renews its lease. */
const LEASE_MS = 15_000;
const RENEW_MS = 10_000;
/** How often the other workers look, and how many times. */
const POLL_MS = 200;
const MOST_POLLS = 150;

/** An order, and its task with what has been stored of it. */
export interface Storing {
  order: KeptOrder;
  task: Task;
}

/** One worker stores an order's results, while the others wait for it for a while. */
export async function storeOrderResults(
  call: AccountCall,
  found: KeptOrder,
  seen: Task,
): Promise<Storing> {
  const orders = orderTable(call);
  const isToDo = (order: OrderRecord): boolean =>
    call.store !== undefined && isUnstored(order) && !order.has_dead_link;
  let done = { order: found, task: withStored(seen, found.task) };
  for (let polls = 0; isToDo(done.order) && polls <= MOST_POLLS; polls++) {
    const { record, result } = await orders.update(done.order, (old) => {
      const now = call.clock.now();
      const isTaken = Math.abs(now - (old.storing_at ?? 0)) < LEASE_MS;
      const has_stray_put = old.storing_at ? true : old.has_stray_put;
      return isToDo(old) && !isTaken ? { ...old, storing_at: now, has_stray_put } : undefined;
    });
    if (result === "stored")
      return alertIfUnstored(
        call,
        await storeAndRecord(call, record, withStored(seen, record.task)),
      );
    await sleep(POLL_MS, call);
    const order = await orders.reload(record);
    done = { order, task: withStored(seen, order.task) };
  }
  if (isToDo(done.order))
    return {
      ...done,
      task: withWarning(done.task, "Another worker is still storing its results."),
    };
  return alertIfUnstored(call, done);
}

/** Where no order has a task, only this client remembers what it has stored. */
export async function storeWithoutOrder(call: ClientCall, seen: Task): Promise<Task> {
  if (!call.store) return seen;
  const name = `stored ${seen.id}`;
  const { task } = await storeResults(call, withStored(seen, call.cache.get(name, STORABLE_MS)), {
    metadata: {},
  });
  call.cache.set(name, structuredClone(task));
  return task;
}

/** The name of a result's file, without its extension. */
export function resultName(taskId: string, index: number): string {
  return `${safeName(taskId)}-${index + 1}`;
}

export function isDeadLink(error: unknown): boolean {
  return (
    error instanceof ApiError &&
    error.code === "download_failed" &&
    [403, 404, 410].includes(error.status)
  );
}

async function storeAndRecord(call: AccountCall, leased: KeptOrder, seen: Task): Promise<Storing> {
  const orders = orderTable(call);
  const renew = (): void => {
    cancel = setTimer(call.clock, renew, RENEW_MS);
    orders
      .update(leased, (old) =>
        old.storing_at ? { ...old, storing_at: call.clock.now() } : undefined,
      )
      .catch(() => undefined);
  };
  let cancel = setTimer(call.clock, renew, RENEW_MS);
  const { task, has_dead_link } = await storeFreshly(call, leased, seen).finally(() => cancel());
  // An order that was pruned too early gets its results back, until the next prune.
  const keep = (old: OrderRecord): OrderRecord | undefined =>
    old.is_deleted
      ? undefined
      : {
          ...old,
          task: withStored(old.task ?? seen, task),
          has_dead_link,
          has_stray_put: lacksStoredResults(task) || old.has_stray_put,
          storing_at: undefined,
          is_pruned: undefined,
          is_unstored: undefined,
        };
  try {
    const { record: order } = await persist(call, () => orders.update(leased, keep));
    for (const { stored_key } of task.results)
      if (stored_key && order.deleted_files) await deleteStored(call, stored_key);
    return { order, task };
  } catch (error) {
    return {
      order: leased,
      task: withWarning(task, `Where it is stored was not recorded. ${messageOf(error)}`),
    };
  }
}

/** A link is dead if its task is a day old and, read afresh, it is still refused. */
async function storeFreshly(
  call: AccountCall,
  order: KeptOrder,
  seen: Task,
): Promise<{ task: Task; has_dead_link?: true }> {
  const onLate = async (key: string): Promise<void> => {
    const later = { ...call, ...noDeadline(call) };
    if ((await orderTable(later).reload(order)).deleted_files) await deleteStored(later, key);
  };
  const options = { metadata: order.metadata, onLate };
  const first = await storeResults(call, seen, options);
  if (!first.isRefused || call.clock.now() - order.held_at < LINK_MS) return first;
  const fresh = await fetchTask(call, seen.id).catch((error) =>
    toEvoLinkError(error).code === "task_not_found" ? seen : undefined,
  );
  if (!fresh) return first;
  const hasLinks = fresh.results.length === seen.results.length;
  const { task, isRefused } = await storeResults(
    call,
    withStored(hasLinks ? fresh : seen, first.task),
    options,
  );
  return { task, has_dead_link: isRefused || undefined };
}

/** `isRefused` if all that could not be stored has a link that is refused. */
async function storeResults(
  call: ClientCall,
  seen: Task,
  options: StoreOptions,
): Promise<{ task: Task; isRefused: boolean }> {
  let task = { ...seen, results: [...seen.results] };
  const errors: unknown[] = [];
  for (const [index, result] of seen.results.entries()) {
    if (isStored(result) || !call.store) continue;
    try {
      const stored = await storeResult(call, call.store, result.url, {
        name: resultName(seen.id, index),
        ...options,
      });
      task.results[index] = { ...result, ...stored };
    } catch (error) {
      errors.push(error);
      task = withWarning(task, `Result ${index + 1} was not stored. ${messageOf(error)}`);
    }
  }
  return { task, isRefused: errors.length > 0 && errors.every(isDeadLink) };
}

/** An order with a dead link is looked at until the owner has been told. */
async function alertIfUnstored(call: AccountCall, { order, task }: Storing): Promise<Storing> {
  const { job_id, client_request_id, has_dead_link, ended_at = order.held_at } = order;
  const isLate = has_dead_link || call.clock.now() - ended_at >= STORE_WAIT_MS;
  if (!call.store || !isLate || !isUnstored(order) || !lacksStoredResults(task))
    return { order, task };
  const cause = has_dead_link ? "Its link has expired." : (task.warnings?.at(-1) ?? "");
  const message = `Task ${task.id} has a result that is not stored. ${cause}`;
  const isTold = await raiseAlert(call, {
    code: "result_not_stored",
    message,
    job_id,
    client_request_id,
  });
  const { record } = await orderTable(call).update(order, (old) =>
    isTold && has_dead_link ? { ...old, is_unstorable: true } : undefined,
  );
  return { order: record, task };
}

function withStored(task: Task, earlier: Task | undefined): Task {
  const results = task.results.map((result, index) => {
    const { stored_url, stored_key } = earlier?.results[index] ?? {};
    return { ...result, ...defined({ stored_url, stored_key }) };
  });
  return { ...task, results };
}
