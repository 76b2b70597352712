import type { AccountCall } from "../client/context.js";
import { hasTimedOut, throwIfStopped } from "../core/deadline.js";
import { messageOf } from "../core/errors.js";
import { parseJson } from "../core/json.js";
import type { StoredRow } from "../journal/storage.js";
import { pagesOf } from "../journal/table.js";
import type { JobVisitor } from "../orders/sync.js";
import { Sync } from "../orders/sync.js";
import { advance } from "./advance.js";
import { sweepFiles } from "./delete-files.js";
import type { JobsOptions } from "./hooks.js";
import { Queue, type Visit } from "./queue.js";
import type { KeptJob } from "./record.js";
import { isEnded, jobTable } from "./record.js";
import type { Known } from "./worker.js";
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

/** Moves every job on, and does all that `orders.sync` does. Running out of time is only a warning. */
export async function syncJobs(call: AccountCall, hooks: JobsOptions): Promise<JobsSyncReport> {
  const [checked, ended] = [new Set<string>(), new Set<string>()];
  const visit = async (
    job: KeptJob,
    prepare?: Parameters<Visit>[1],
    known?: Known,
  ): Promise<JobWorker> => {
    const worker = new JobWorker(call, hooks, job, known);
    if (call.signal.aborted) return worker;
    worker.mayStore = true;
    prepare?.(worker);
    await advance(worker);
    if (!isEnded(job) && isEnded(worker.job)) ended.add(job.id);
    sync.warnings.push(...worker.warnings);
    return worker;
  };
  const sync = new Sync(
    call,
    visitorOf(async (job, known) => {
      checked.add(job.id);
      await visit(job, undefined, known);
    }),
  );
  const sendQueued = async (): Promise<void> => {
    const [queue, sending]: [Queue, Promise<void>[]] = [new Queue(call, visit), []];
    try {
      for await (const rows of pagesOf(call, {
        anyOf: [jobTable(call).tag("job work", "send")],
        oldestFirst: true,
      }))
        for (const job of await readJobs(sync, rows)) {
          checked.add(job.id);
          sending.push(queue.add(job));
        }
    } finally {
      await Promise.all(sending);
    }
  };
  const tags = [["due"], ["sweep"], ["job work", "follow"], ["job work", "finish"]];
  const runs = [sendQueued(), sync.run(tags)];
  for (const run of await Promise.allSettled(runs))
    if (run.status === "rejected")
      sync.warnings.push(`The sync did not finish. ${messageOf(run.reason)}`);
  if (!hasTimedOut(call.signal)) throwIfStopped(call.signal);
  return { checked: checked.size, ended: ended.size, warnings: [...new Set(sync.warnings)] };
}

/** Lets `visit` have each job that a scan finds, with the orders and tasks that it has read. Deleted files are swept too. */
export function visitorOf(
  visit: (job: KeptJob, known: Known) => Promise<void>,
): (sync: Sync) => JobVisitor {
  const isJob = ({ data }: StoredRow): boolean => "identity" in Object(parseJson(data));
  return (sync) => ({
    without: (rows) => rows.filter((row) => !isJob(row)),
    workFor: async (rows, orders) => {
      const known = {
        tasks: sync.seen,
        orders: new Map(orders.map((order) => [order.client_request_id, order])),
      };
      const jobs = await readJobs(sync, rows.filter(isJob));
      const work = new Map(jobs.map((job) => [job.id, () => visit(job, known)]));
      for (const order of orders)
        if (order.deleted_files) work.set(order.key, () => sweepFiles(sync, order));
      return work;
    },
  });
}

async function readJobs(sync: Sync, rows: StoredRow[]): Promise<KeptJob[]> {
  const { records, damaged } = await jobTable(sync.call).read(rows);
  sync.warnings.push(...damaged.map(messageOf));
  return records;
}
