import { sortedJson } from "../core/json.js";
import { persist } from "../ledger/journal.js";
import { orderTable } from "../ledger/order-record.js";
import { STORABLE_MS } from "../ledger/store-results.js";
import { outcomeOf } from "./follow.js";
import { runHook } from "./hooks.js";
import { orderIdOf } from "./record.js";
import type { JobWorker } from "./worker.js";

/** How long `onEnd` waits for a job's results to be stored. */
const STORE_WAIT_MS = 3_600_000;

/** The step of a job that has ended: it takes over what its order has gained, and runs `onEnd`. */
export async function finish(worker: JobWorker): Promise<void> {
  const { call, hooks, job } = worker;
  const age = worker.now - (job.ended_at ?? 0);
  if (job.needs.store || job.needs.bill) {
    const order = await orderTable(call).get(orderIdOf(job));
    const changes =
      order && age < STORABLE_MS
        ? outcomeOf(job, order)
        : { needs: { ...job.needs, store: false, bill: false } };
    // A rival that has written the job since may have seen more of the order.
    if (sortedJson({ ...job, ...changes }) !== sortedJson(job))
      await worker.update((latest) => (latest === job ? changes : undefined));
  }
  const { needs, id } = worker.job;
  if (!needs.end || (needs.store && age < STORE_WAIT_MS)) return;
  if (!hooks.onEnd) {
    worker.warnings.push(`Job ${id} waits for a worker with onEnd.`);
    return;
  }
  // Even a worker that has had a turn takes another, so that one hook runs where many saw the end.
  worker.hasTurn = false;
  if (!(await worker.takeTurn()) || !worker.job.needs.end) return;
  await runHook(call, "onEnd", hooks.onEnd, worker.job);
  await persist(call, () => worker.update((job) => ({ needs: { ...job.needs, end: false } })));
}
