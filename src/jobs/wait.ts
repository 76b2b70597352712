import type { AccountCall } from "../client/context.js";
import { sleep } from "../core/deadline.js";
import { invalid } from "../core/errors.js";
import { retryAfterMs } from "../http/retry.js";
import { type Followed, nextPauseMs, observe } from "../tasks/pacing.js";
import { advance, isActive } from "./advance.js";
import { PAUSE_MS } from "./derive.js";
import type { JobsOptions } from "./hooks.js";
import type { KeptJob } from "./record.js";
import { isEnded, readJob, taskOf } from "./record.js";
import { JobWorker } from "./worker.js";

/** How long a wait goes on for a store or an `onEnd` that fails, or that another worker is running. */
const FINISHING_MS = 10_000;

/** Moves a job on until it has ended or needs review. */
export async function waitForJob(
  call: AccountCall,
  hooks: JobsOptions,
  id: string,
): Promise<KeptJob> {
  const followed = new Map<string, Followed>();
  let endedAt: number | undefined;
  for (;;) {
    const found = await readJob(call, id);
    if (!found) throw invalid("id", "Is not the id of a job.");
    const worker = new JobWorker(call, hooks, found);
    // A wait keeps its own pace, which lands on each task's expected end. After an error it keeps the job's.
    Object.assign(worker, { mayStore: true, mayPoll: !found.last_error_code });
    await advance(worker);
    const { job, error } = worker;
    const now = call.clock.now();
    if (isEnded(job)) endedAt ??= now;
    const isFinishing = (job.needs.store && call.store) || (job.needs.end && hooks.onEnd);
    if (
      job.state === "needs_review" ||
      (endedAt !== undefined && (!isFinishing || now - endedAt >= FINISHING_MS))
    )
      return job;

    const pauses = job.steps.map((step) => {
      const task_id = step.state === "running" ? taskOf(step) : undefined;
      if (!task_id) return isActive(step) ? PAUSE_MS.first : PAUSE_MS.longest;
      const one = followed.get(task_id) ?? { id: task_id, since: now, task: null };
      const task = worker.fresh.get(task_id);
      if (task) observe(one, task);
      followed.set(task_id, one);
      const untilEnd = one.since + (one.expectedMs ?? 0) - now;
      return Math.min(nextPauseMs(one, now), untilEnd > 0 ? untilEnd : PAUSE_MS.longest);
    });
    const pause = isEnded(job) ? PAUSE_MS.first : Math.min(...pauses, PAUSE_MS.longest);
    await sleep(Math.min(Math.max(pause, retryAfterMs(error) ?? 0), PAUSE_MS.longest), call);
  }
}
