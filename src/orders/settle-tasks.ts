import pLimit from "p-limit";
import type { AccountCall, ClientCall } from "../client/context.js";
import { messageOf } from "../core/errors.js";
import { once } from "../core/json.js";
import { owns, persist } from "../journal/journal.js";
import { keepsOrders } from "../journal/storage.js";
import type { Task } from "../tasks/service/task.js";
import { hasEnded, withWarning } from "../tasks/service/task.js";
import { withAccount } from "./accounts.js";
import type { OrderHandle } from "./handle.js";
import { recordUnrecorded } from "./handle.js";
import type { KeptOrder } from "./record.js";
import { lacksStoredResults, ordersWithTasks } from "./record.js";
import { settleOrder } from "./settle.js";
import { storeOrderResults, storeWithoutOrder } from "./store-results.js";
import type { Source } from "./transitions.js";

/** Settles a task's order and stores its results, if it has ended. It does not throw. */
export async function settleTask(call: ClientCall, task: Task): Promise<Task> {
  return (await settleTasks(call, [task]))[0] as Task;
}

/**
 * As `settleTask`, with one query for all. In the account's `history`, only tasks that are known to
 * be this app's are stored. A task whose order could not be written gets a warning.
 */
export function settleTasks(
  given: ClientCall,
  tasks: Task[],
  source: Source | "history" = "read",
): Promise<Task[]> {
  const limit = pLimit(4);
  const lookUp = once(() =>
    persist(given, async () => {
      const call = await withAccount(given);
      return { call, orders: await findOwnOrders(call, tasks.filter(hasEnded)) };
    }),
  );
  const settleOne = async (task: Task): Promise<Task> => {
    const { call, orders } = await lookUp();
    const order = orders.get(task.id) ?? (await recordUnrecorded(call, task.id));
    if (!order)
      return source === "read" && !keepsOrders(call)
        ? limit(() => storeWithoutOrder(call, task))
        : task;
    if (source === "listed") return settleOrder(call, order, task, source).then(() => task);
    const settled = await persist(call, () => settleOrder(call, order, task));
    return (await limit(() => storeOrderResults(call, settled, task))).task;
  };
  const warn = (task: Task, error: unknown): Task | Promise<Task> => {
    if (keepsOrders(given))
      return withWarning(
        task,
        `Its order was not settled; orders.sync will do it. ${messageOf(error)}`,
      );
    return source === "read" ? storeWithoutOrder(given, task) : task;
  };
  return Promise.all(
    tasks.map((task) =>
      hasEnded(task) ? settleOne(task).catch((error) => warn(task, error)) : task,
    ),
  );
}

/** The ended task that an order holds, with any results stored that were not yet. */
export async function recallTask({ call, record }: OrderHandle): Promise<Task | undefined> {
  const task = record?.task;
  if (!task || !call.store || !lacksStoredResults(task)) return task;
  return storeOrderResults(call, record, task).then(
    (done) => done.task,
    (error) => withWarning(task, `Its results were not stored. ${messageOf(error)}`),
  );
}

async function findOwnOrders(
  call: AccountCall,
  tasks: Task[],
): Promise<Map<string | undefined, KeptOrder>> {
  const orders = await ordersWithTasks(
    call,
    tasks.map(({ id }) => id),
  );
  return new Map(
    orders.filter((order) => owns(call.account, order)).map((order) => [order.task_id, order]),
  );
}
