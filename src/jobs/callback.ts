import type { AccountCall } from "../client/context.js";
import { isActive } from "./advance.js";
import { PAUSE_MS } from "./derive.js";
import { jobsWithTask } from "./find.js";
import type { JobsOptions } from "./hooks.js";
import { isOpenStep, taskOf } from "./record.js";
import { JobWorker } from "./worker.js";

/**
 * A worker for the job whose task the service has called back for. A callback skips the job's pause.
 * Anyone can send one, so a flood of them for one task does not.
 */
export async function takeCallback(
  call: AccountCall,
  hooks: JobsOptions,
  taskId: string,
): Promise<JobWorker | undefined> {
  const [job] = await jobsWithTask(call, taskId);
  if (!job) return undefined;
  const worker = new JobWorker(call, hooks, job);
  worker.mayStore = true;
  // The job may not have taken over its order's task yet.
  if (!job.steps.some((step) => taskOf(step) === taskId))
    await worker.takeOver(await worker.tries(isActive));
  const { now } = worker;
  const isHeeded = await worker.update(({ steps, pause_ms }) => {
    const called = steps.find((step) => taskOf(step) === taskId && isOpenStep(step));
    if (!called || Math.abs(now - (called.called_back_at ?? 0)) < PAUSE_MS.first) return undefined;
    return {
      steps: steps.map((step) => (step === called ? { ...step, called_back_at: now } : step)),
      next_at: now + pause_ms,
    };
  });
  return isHeeded ? Object.assign(worker, { calledBackFor: taskId, mayPoll: true }) : worker;
}
