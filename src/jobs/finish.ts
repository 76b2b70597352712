import { EvoLinkError } from "../core/errors.js";
import { persist } from "../journal/journal.js";
import type { KeptOrder } from "../orders/record.js";
import { isUnstored } from "../orders/record.js";
import { STORABLE_MS, STORE_WAIT_MS, storeOrderResults } from "../orders/store-results.js";
import { isStored } from "../tasks/service/task.js";
import { HOOK_MS, runHook } from "./hooks.js";
import type { JobRecord, Step } from "./record.js";
import { finalSteps, isEnded, resultsOf } from "./record.js";
import { afterAcceptance, toJobError } from "./step-state.js";
import type { JobWorker, Try } from "./worker.js";

/** Stores the results of completed steps, takes over what their orders have gained, and runs `onEnd` once the job has ended. */
export async function finish(worker: JobWorker): Promise<void> {
  const { job, call } = worker;
  const age = worker.now - (job.ended_at ?? worker.now);
  const mayStore = worker.mayStore && call.store !== undefined;
  const lacksFiles = (step: Step): boolean =>
    (job.needs.store || mayStore) && !resultsOf(step).every(isStored);
  const isWanted = (step: Step): boolean =>
    step.state === "completed" &&
    (isEnded(job) ? lacksFiles(step) || step.awaits_bill === true : mayStore && lacksFiles(step));
  const tries = await worker.tries(isWanted);
  const isToStore = ({ order: { record } }: Try): boolean =>
    record !== undefined && isUnstored(record);
  if (mayStore && tries.some(isToStore) && (worker.known || (await worker.claimNextPoll())))
    await Promise.all(tries.filter(isToStore).map((one) => storeStep(worker, one)));
  // A dead link keeps the job due only until the owner has been told.
  const isStoring = age < STORABLE_MS && tries.some(isToStore);
  await worker.takeOver(tries, (latest) =>
    isEnded(job)
      ? {
          needs: { ...latest.needs, store: latest.needs.store && isStoring },
          ...failIfExpired(latest, tries),
        }
      : {},
  );
  if (isEnded(job) && worker.job.needs.end && (!worker.job.needs.store || age >= STORE_WAIT_MS))
    await runOnEnd(worker);
}

async function storeStep(worker: JobWorker, { order }: Try): Promise<void> {
  const record = order.record as KeptOrder;
  // A task that was read again may have fresher links.
  const read = worker.known?.tasks.get(record.task_id ?? "");
  const seen = read?.status === "completed" ? read : record.task;
  if (!seen) return;
  const { task, order: stored } = await storeOrderResults(worker.call, record, seen);
  order.adopt(stored);
  worker.warnings.push(...(task.warnings ?? []).map((warning) => `Task ${task.id}: ${warning}`));
}

/** A job whose results are gone before anybody has had them has failed. */
function failIfExpired(job: JobRecord, tries: Try[]): Partial<JobRecord> {
  const finals = finalSteps(job);
  const hasBeenHad =
    job.is_shown || job.end_due_at !== undefined || finals.flatMap(resultsOf).some(isStored);
  const dead = tries.find(
    ({ step, order }) =>
      order.record?.has_dead_link && finals.some(({ name }) => name === step.name),
  );
  if (job.state !== "completed" || hasBeenHad || !dead) return {};
  const record = dead.order.record as KeptOrder;
  const error = toJobError(afterAcceptance(record, resultExpired(record.task_id)));
  const fail = (step: Step): Step => ({ ...step, state: "failed", error });
  return { steps: job.steps.map((step, index) => (index === dead.index ? fail(step) : step)) };
}

export function resultExpired(taskId: string | undefined): EvoLinkError {
  return new EvoLinkError(`The result of task ${taskId} expired before it was stored.`, {
    code: "result_expired",
    next_step: "See that the store works, and that a callback or jobs.sync comes within a day.",
  });
}

async function runOnEnd(worker: JobWorker): Promise<void> {
  const { call, hooks, job } = worker;
  if (!hooks.onEnd) {
    worker.warnings.push(`Job ${job.id} waits for a worker with onEnd.`);
    return;
  }
  // One worker runs it, where many saw the end.
  worker.hasRunOnEnd = await worker.update(({ needs, end_due_at = 0 }) =>
    needs.end && worker.hasCome(end_due_at) ? { end_due_at: worker.now + HOOK_MS } : undefined,
  );
  if (!worker.hasRunOnEnd) return;
  worker.mayPoll = true;
  await runHook(call, "onEnd", hooks.onEnd, worker.job);
  await persist(call, () => worker.update(({ needs }) => ({ needs: { ...needs, end: false } })));
}
