import pLimit from "p-limit";
import * as z from "zod/mini";
import type { ClientCall } from "./context.js";
import { Entry } from "./entry.js";
import { useJournal } from "./journal.js";
import type { KeptOrder } from "./order-record.js";
import { isUnstored, orderTable } from "./order-record.js";
import { orderStoreOf } from "./order-store.js";
import { positionAt, Table } from "./table.js";
import { isForeign, isVisible } from "./tenants.js";

export const JOB_KIND = "job";
/** The tag of a job that has ended, has nothing left to do, and still has its content. */
export const PRUNABLE_JOB = ["job prunable"];

/** As much of a job's record as pruning needs. */
const jobSchema = z.looseObject({
  id: z.string(),
  account: z.string(),
  created_at: z.number(),
  tags: z.array(z.array(z.string())),
});

/** Drops the prompts and results of ended orders that were made before a time, and counts them. */
export async function pruneOrders(call: ClientCall, before: number): Promise<number> {
  const orders = orderTable(call);
  const query = { anyOf: [orders.tag("prunable")], before: positionAt(before) };
  let pruned = 0;
  for await (const { records } of orders.pages(query))
    await pLimit(8).map(records, async (order) => {
      if ((await isVisible(call, order)) && (await pruneOrder(call, order))) pruned++;
    });
  await pruneJobs(call, before);
  await useJournal(call, "written", () => orderStoreOf(call).compact?.());
  return pruned;
}

async function pruneOrder(call: ClientCall, order: KeptOrder): Promise<boolean> {
  const entry = await new Entry(call, order.client_request_id).refresh();
  await entry.mend();
  await entry.log.dropBodies();
  const { result } = await orderTable(call).update(entry.id, entry.order, (old = order) => {
    if (old.state !== order.state || old.attempt !== order.attempt) return undefined;
    // `orders.sync` can still store its results, by reading the task again.
    return { ...old, task: undefined, is_pruned: true, is_unstored: isUnstored(old) || undefined };
  });
  return result === "stored";
}

async function pruneJobs(call: ClientCall, before: number): Promise<void> {
  const jobs = new Table(call, {
    kind: JOB_KIND,
    schema: jobSchema,
    index: ({ id, tags }) => ({ id, tags }),
  });
  for await (const { records } of jobs.pages({
    anyOf: [jobs.tag(...PRUNABLE_JOB)],
    before: positionAt(before),
  }))
    await pLimit(8).map(records, async (job) => {
      if (await isForeign(call, async () => job.account)) return;
      await jobs.update(job.id, job, (old = job) => {
        const tags = old.tags.filter(([name]) => name !== PRUNABLE_JOB[0]);
        return { ...old, content: undefined, tags };
      });
    });
}
