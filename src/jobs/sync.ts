import pLimit from "p-limit";
import { hasTimedOut, throwIfStopped, withDeadline } from "../core/deadline.js";
import { messageOf, toEvoLinkError } from "../core/errors.js";
import type { ClientCall } from "../ledger/context.js";
import { SILENCE_MS } from "../ledger/heartbeat.js";
import { Sync } from "../ledger/sync.js";
import { takeTurns } from "../ledger/take-turns.js";
import { isForeign } from "../ledger/tenants.js";
import { hasEnded } from "../service/task.js";
import { advance } from "./advance.js";
import { noteProgress } from "./follow.js";
import type { JobsOptions } from "./hooks.js";
import type { KeptJob, Work } from "./record.js";
import { isEnded, isJobOrder, jobTable } from "./record.js";
import { JobWorker } from "./worker.js";
/** What `jobs.sync` did. */
export interface JobsSyncReport {
  /** Jobs that had something left to do. */
  checked: number;
  /** Those that it saw end. */
  ended: number;
  /** What could not be done this time, and what needs a person. */
  warnings: string[];
}

/** Jobs that are visited together. Following a job takes no request and no hook, so it goes in larger groups. */
const GROUP_SIZE = { send: 16, follow: 100, finish: 16 };
const AT_ONCE = 16;
/** The share of the time left that each stage may take, so that none starves the next. */
const SHARE = { reading: 0.5, storing: 0.7 };

/** Moves every job on, and does all that `orders.sync` does. Running out of time is only a warning. */
export async function syncJobs(call: ClientCall, hooks: JobsOptions): Promise<JobsSyncReport> {
  const orders = new Sync(isJobOrder);
  const { warnings } = orders;
  const [checked, ended] = [new Set<string>(), new Set<string>()];
  const jobs = jobTable(call);

  const visit = async (job: KeptJob): Promise<void> => {
    if (call.signal.aborted || (await isForeign(call, async () => job.account))) return;
    const worker = new JobWorker(call, hooks, job, orders.seen);
    const task = orders.seen.get(job.accepted?.task_id ?? "");
    checked.add(job.id);
    if (task && !hasEnded(task))
      await noteProgress(worker, task).catch((error) => worker.pauseAfter(toEvoLinkError(error)));
    else await advance(worker);
    if (!isEnded(job) && isEnded(worker.job)) ended.add(job.id);
    if (worker.job.state === "needs_review")
      warnings.push(`Job ${job.id} needs review. ${worker.job.error?.message}`);
    warnings.push(...worker.warnings);
  };
  const visitAll = (work: Work): Promise<void> =>
    takeTurns(jobs, {
      tag: jobs.tag("job work", work),
      groupSize: GROUP_SIZE[work],
      onDamaged: ({ message }) => warnings.push(message),
      visit: async (group) => {
        await pLimit(AT_ONCE).map(group, visit);
        throwIfStopped(call.signal);
      },
    });
  const stage = (
    name: string,
    run: (call: ClientCall) => Promise<void>,
    share = 1,
  ): Promise<void> =>
    withDeadline(call, Math.max(0, call.endsAt - call.clock.now()) * share, (deadline) =>
      run({ ...call, ...deadline }),
    ).catch((error: unknown) => void warnings.push(`${name} did not finish. ${messageOf(error)}`));

  const followAll = async (): Promise<void> => {
    await stage(
      "Reading tasks",
      (limited) => orders.settle(limited, ["due"], SILENCE_MS),
      SHARE.reading,
    );
    await Promise.all([
      stage("Following jobs", () => visitAll("follow")),
      stage("Storing results", (limited) => orders.store(limited), SHARE.storing),
    ]);
    await stage("Finishing jobs", () => visitAll("finish"));
  };
  // Sending gets all of the time, since a POST that is cut off leaves its request in doubt.
  await Promise.all([stage("Sending jobs", () => visitAll("send")), followAll()]);
  if (!hasTimedOut(call.signal)) throwIfStopped(call.signal);
  return { checked: checked.size, ended: ended.size, warnings: [...new Set(warnings)] };
}
