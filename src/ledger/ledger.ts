import pLimit from "p-limit";
import { messageOf } from "../core/errors.js";
import type { Task } from "../service/task.js";
import { hasEnded, withWarning } from "../service/task.js";
import type { ClientCall } from "./context.js";
import { Entry, openUnrecorded } from "./entry.js";
import { persist } from "./journal.js";
import type { KeptOrder } from "./order-record.js";
import { lacksStoredUrls, orderTable } from "./order-record.js";
import { keepsOrders } from "./order-store.js";
import type { RequestLog } from "./request-log.js";
import type { Source } from "./settle.js";
import { emitEnded, settleOrder } from "./settle.js";
import { storeOrderResults, storeWithoutOrder } from "./store-results.js";
import { isVisible } from "./tenants.js";

/** What a verdict needs to know of an id. */
export interface IdHistory {
  /** The task of an accepted attempt. */
  task_id?: string;
  /** An attempt may have made a task, or the journal cannot tell. */
  isUnresolved?: boolean;
  /** The SDK made the id, so the same call, unchanged, would be a new purchase. */
  isGenerated?: boolean;
}

/** Journal reads at once. */
export const READS_AT_ONCE = 32;

/** What one client has bought, during one call. */
export class Ledger {
  readonly #call: ClientCall;

  constructor(call: ClientCall) {
    this.#call = call;
  }

  /** Reads what has happened under an id. What only `resumed` knows is copied from it. */
  open(id: string, resumed?: RequestLog): Promise<Entry> {
    return new Entry(this.#call, id, resumed).refresh();
  }

  /** Settles a task's order and stores its results, if it has ended. It does not throw. */
  async settle(task: Task): Promise<Task> {
    return (await this.settleAll([task]))[0] as Task;
  }

  /**
   * As `settle`, with one query for all. In the account's `history`, only tasks that are known to
   * be this app's are stored. A task whose order could not be written gets a warning.
   */
  async settleAll(tasks: Task[], source: Source | "history" = "read"): Promise<Task[]> {
    const call = this.#call;
    const limit = pLimit(4);
    const ended = tasks.filter(hasEnded);
    if (ended.length === 0) return tasks;
    if (!keepsOrders(call) && source !== "read") return tasks;
    if (!keepsOrders(call)) return limit.map(tasks, (task) => storeWithoutOrder(call, task));

    const found = persist(call, () => this.#findOrders(ended));
    const settleOne = async (task: Task): Promise<Task> => {
      const order = (await found).get(task.id) ?? (await this.#mendUnrecorded(task.id));
      if (!order || !(await isVisible(call, order))) return task;
      if (source === "listed") return settleOrder(call, order, task, source).then(() => task);
      const settled = await persist(call, () => settleOrder(call, order, task));
      return limit(() => storeOrderResults(call, settled, task));
    };
    const warn = (task: Task, error: unknown): Task =>
      withWarning(task, `Its order was not settled; orders.sync will do it. ${messageOf(error)}`);
    return Promise.all(
      tasks.map((task) =>
        hasEnded(task) ? settleOne(task).catch((error) => warn(task, error)) : task,
      ),
    );
  }

  /** The ended task that an entry holds, with any results stored that were not yet. */
  async recall({ order }: Entry): Promise<Task | undefined> {
    const task = order?.task;
    return task && this.#call.store && lacksStoredUrls(task) ? this.settle(task) : task;
  }

  /** A wait has seen a task end. Where there are orders, it is their settling that tells of it. */
  noteEnded(task: Task): void {
    if (!keepsOrders(this.#call)) emitEnded(this.#call, task, null);
  }

  /** Whether a task's results were left alone because no order has it. */
  async wouldNotStore(task: Task): Promise<boolean> {
    if (!this.#call.store || !keepsOrders(this.#call) || !lacksStoredUrls(task)) return false;
    return !(await this.#findOrders([task])).has(task.id);
  }

  async #findOrders(tasks: Task[]): Promise<Map<string | undefined, KeptOrder>> {
    const orders = orderTable(this.#call);
    const anyOf = tasks.map(({ id }) => orders.tag("task", id));
    const { records, damaged } = await orders.find({ anyOf, limit: 2 * tasks.length });
    if (damaged[0] && records.length === 0) throw damaged[0];
    return new Map(records.map((order) => [order.task_id, order]));
  }

  async #mendUnrecorded(taskId: string): Promise<KeptOrder | undefined> {
    const entry = await openUnrecorded(this.#call, taskId);
    if (entry) await persist(this.#call, () => entry.mend());
    return entry?.order;
  }
}

/** What is known of an id, as of now. It does not throw. */
export async function historyOf(entry: Entry): Promise<IdHistory & { isUnreadable?: true }> {
  try {
    const { accepted, open } = (await entry.refresh()).history;
    if (accepted && entry.isForeign) return { isUnresolved: true };
    return { task_id: accepted?.task_id, isUnresolved: open.length > 0 };
  } catch {
    return { isUnresolved: true, isUnreadable: true };
  }
}

/** The same for many ids together. It stops at the first task, or when the journal fails. */
export async function historyOfAll(entries: Entry[]): Promise<IdHistory> {
  const all: IdHistory = {};
  let isKnown = false;
  await pLimit(READS_AT_ONCE).map(entries, async (entry) => {
    if (isKnown) return;
    const { task_id, isUnresolved, isUnreadable = false } = await historyOf(entry);
    all.task_id ??= task_id;
    all.isUnresolved ||= isUnresolved;
    isKnown ||= task_id !== undefined || isUnreadable;
  });
  return all;
}
