import pLimit from "p-limit";
import type { AccountCall } from "../client/context.js";
import { throwIfStopped, unlessStopped } from "../core/deadline.js";
import { defined } from "../core/json.js";
import { eraseEntries } from "../journal/earlier.js";
import { pagesOf, positionAt, storeOf } from "../journal/table.js";
import type { Task, TaskResult } from "../tasks/service/task.js";
import { isStored } from "../tasks/service/task.js";
import { endedJobTable, PRUNABLE_JOB } from "./job-rows.js";
import type { KeptOrder } from "./record.js";
import { isOpen, isUnstored, orderTable } from "./record.js";

/**
 * Drops the prompts and unstored results of ended orders and jobs that were made before a time, and
 * counts the orders. What it has done no longer has its tag, so a run that is cut short loses nothing.
 */
export async function pruneOrders(call: AccountCall, time: number): Promise<number> {
  const [orders, jobs] = [orderTable(call), endedJobTable(call)];
  let pruned = 0;
  for await (const rows of pagesOf(call, {
    anyOf: [orders.tag("prunable")],
    before: positionAt(time),
  }))
    await pLimit(8).map((await orders.read(rows)).records, async (order) => {
      if (await pruneOrder(call, order)) pruned++;
    });
  for await (const rows of pagesOf(call, {
    anyOf: [jobs.tag(PRUNABLE_JOB)],
    before: positionAt(time),
  }))
    await pLimit(8).map((await jobs.read(rows)).records, (job) => {
      throwIfStopped(call.signal);
      return jobs.update(job, (old) => ({
        ...old,
        content: undefined,
        steps: old.steps.map((step) => ({
          ...step,
          results: step.results && whereStored(step.results),
        })),
        tags: old.tags.filter(([name]) => name !== PRUNABLE_JOB),
      }));
    });
  await eraseEarlierRevisions(call);
  return pruned;
}

/** A journal on disk keeps every write until this is done. It may take longer than one query is given. */
export function eraseEarlierRevisions(call: AccountCall): Promise<void> {
  return unlessStopped(storeOf(call).compact?.(), call.signal);
}

async function pruneOrder(call: AccountCall, order: KeptOrder): Promise<boolean> {
  throwIfStopped(call.signal);
  const { client_request_id: id, earlier_scope } = order;
  if (earlier_scope !== undefined) await eraseEntries(call, earlier_scope, id, false);
  const { result } = await orderTable(call).update(order, (old) => {
    if (isOpen(old) || old.state !== order.state) return undefined;
    const results = whereStored(old.task?.results ?? []);
    const task =
      results.length > 0 ? ({ ...old.task, results, result_data: null } as Task) : undefined;
    // `orders.sync` can still store its results, by reading the task again.
    return { ...old, task, is_pruned: true, is_unstored: isUnstored(old) || undefined };
  });
  return result === "stored";
}

/** Results without the service's details. None is kept unless one is stored. */
function whereStored(results: TaskResult[]): TaskResult[] {
  if (!results.some(isStored)) return [];
  return results.map(({ url, kind, stored_url, stored_key }) =>
    defined({ url, kind, stored_url, stored_key }),
  );
}
