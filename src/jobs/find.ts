import type { AccountCall } from "../client/context.js";
import { owns } from "../journal/journal.js";
import { ordersWithTasks, orderTable } from "../orders/record.js";
import type { KeptJob } from "./record.js";
import { jobsWithTag, jobTable, readJob } from "./record.js";

/** The jobs that have all of these tags. The first is the one that is searched. */
export function listJobs(
  call: AccountCall,
  tags: string[][],
  { limit, cursor }: { limit: number; cursor?: string | null },
): Promise<{ records: KeptJob[]; next_cursor: string | null }> {
  const jobs = jobTable(call);
  const [first = jobs.tag("job"), ...allOf] = tags.map((parts) => jobs.tag(...parts));
  return jobs.list({ anyOf: [first], allOf, before: cursor ?? undefined, limit });
}

/** Newest first. The id may have been pasted with spaces around it. */
export async function findJobs(call: AccountCall, given: string): Promise<KeptJob[]> {
  const id = given.trim();
  const order = await orderTable(call).get(id);
  const found = await Promise.all([
    ...[...new Set([given, id, order?.job_id ?? id])].map((jobId) => readJob(call, jobId)),
    jobsWithTag(call, "job sale", id),
    jobsWithTask(call, order?.task_id ?? id),
  ]);
  const distinct = new Map(found.flat().flatMap((job) => (job ? [[job.key, job]] : [])));
  return [...distinct.values()].sort((a, b) => (a.position < b.position ? 1 : -1));
}

/** The job that bought a task comes first, and then those that reuse it. */
export async function jobsWithTask(call: AccountCall, taskId: string): Promise<KeptJob[]> {
  // A job has no tag for a task that it has not taken over yet, or has left for another try.
  const id = (await ordersWithTasks(call, [taskId])).find((order) =>
    owns(call.account, order),
  )?.job_id;
  const [buyer, tagged] = await Promise.all([
    id === undefined ? undefined : readJob(call, id),
    jobsWithTag(call, "job task", taskId),
  ]);
  return [buyer ?? [], tagged.reverse()].flat();
}
