import pLimit from "p-limit";
import { unlessAborted } from "../core/deadline.js";
import type { ClientCall } from "../purchase/context.js";
import { withoutStoring } from "../purchase/context.js";
import { SILENCE_MS } from "../purchase/journal/heartbeat.js";
import { reconcileOrder } from "../purchase/orders/holds.js";
import { OrderBook } from "../purchase/orders/order-book.js";
import { requireOrderStore } from "../purchase/orders/order-store.js";
import { readTask, readTasks } from "../tasks/read.js";
import type { Task } from "../tasks/task.js";
import { hasEnded } from "../tasks/task.js";

/** What `orders.sync` did. */
export interface SyncReport {
  /** Orders that were running, unresolved, or waiting for a bill or for their results to be stored. */
  checked: number;
  /** What could not be done this time. */
  warnings: string[];
}

export function syncOrders(call: ClientCall): Promise<SyncReport> {
  const book = new OrderBook(call, requireOrderStore(call, "orders.sync"));
  return sync(call, book, book.tag("due"), 0);
}

/** Settles what holds a budget. It stores nothing, since a purchase is waiting for it. */
export async function syncBudget(call: ClientCall, budgetKey: string): Promise<void> {
  const settling = { ...withoutStoring(call), maxRetries: 0 };
  const book = new OrderBook(settling, requireOrderStore(call, "budgets"));
  await sync(settling, book, book.tag("due", budgetKey), SILENCE_MS);
}

async function sync(
  call: ClientCall,
  book: OrderBook,
  tag: string,
  orphanAfterMs: number,
): Promise<SyncReport> {
  const report: SyncReport = { checked: 0, warnings: [] };
  const warn = (error: unknown): undefined =>
    void report.warnings.push(unlessAborted(call, error).message);
  const note = ({ id, warnings = [] }: Task): void => {
    for (const warning of warnings) report.warnings.push(`Task ${id}: ${warning}`);
  };
  for await (const page of book.pages(tag)) {
    report.checked += page.length;
    const orders = await pLimit(8).map(page, async (order) => {
      if ((order.due_until ?? Number.POSITIVE_INFINITY) > call.clock.now())
        return reconcileOrder(call, book, order, orphanAfterMs);
      await book.update(order.client_request_id, order, (old = order) => ({
        ...old,
        due_until: undefined,
      }));
      return undefined;
    });
    const ids = orders.flatMap((order) => order?.task_id ?? []);
    const { tasks = [], missing = [] } = (await readTasks(call, ids).catch(warn)) ?? {};
    tasks.forEach(note);
    for (const id of missing) report.warnings.push(`Task ${id} was not found with this key.`);
    // A batch read may not make the service ask the provider. Try the oldest alone, and more if that helps.
    let misses = 0;
    for (const { id } of tasks.filter((task) => !hasEnded(task)).reverse()) {
      const task = await readTask(call, id).catch(warn);
      if (task) note(task);
      if (!(task && hasEnded(task)) && ++misses === 2) break;
    }
  }
  return report;
}
