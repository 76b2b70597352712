import pLimit from "p-limit";
import type { AccountCall } from "../client/context.js";
import { throwIfStopped, unlessAborted } from "../core/deadline.js";
import { deleteUpload } from "../files/files-host.js";
import { requireDelete } from "../files/store-result.js";
import { eraseEntries } from "../journal/earlier.js";
import { useJournal } from "../journal/journal.js";
import { blankRevisions } from "../journal/key-value.js";
import type { Stored } from "../journal/table.js";
import { queryOf } from "../orders/order.js";
import { eraseEarlierRevisions } from "../orders/prune.js";
import type { KeptOrder } from "../orders/record.js";
import { isJobOrder, isOpen, ordersWithTasks, orderTable } from "../orders/record.js";
import { isStored } from "../tasks/service/task.js";
import { deleteFiles, stopStoring } from "./delete-files.js";
import type { KeptJob } from "./record.js";
import { isEnded, jobsWithTag, jobTable, orderIdOf, resultsOf, taskOf } from "./record.js";
import { jobOpen } from "./reuse.js";
import type { UploadRecord } from "./uploads.js";
import { tagEarlierUploads, uploadId, uploadTable } from "./uploads.js";

// Files go first, then orders, and the job last. So a delete that fails or is killed can be repeated.

/** What `jobs.deleteAll` did. */
export interface DeleteReport {
  /** Jobs that it has deleted. */
  deleted: number;
  /** Jobs and orders that have not finished, and so are still there. Call it again later. */
  open: number;
}

export async function deleteJob(call: AccountCall, job: KeptJob | undefined): Promise<boolean> {
  if (job && !(await eraseJob(call, job)))
    throw jobOpen(
      `The job ${isEnded(job) ? "is still storing its results, or running onEnd" : `is ${job.state}`}, so it cannot be deleted yet.`,
    );
  // Also for a job that is gone, since the call that deleted it may have died before this.
  await eraseEarlierRevisions(call);
  return job !== undefined;
}

/** Deletes the jobs and orders that have all of this metadata. For a `user` alone, their uploads go too. */
export async function deleteAll(
  call: AccountCall,
  metadata: Record<string, string>,
): Promise<DeleteReport> {
  const [jobs, orders, uploads] = [jobTable(call), orderTable(call), uploadTable(call)];
  const report = { deleted: 0, open: 0 };
  const [first = "", ...allOf] = Object.entries(metadata).map((entry) =>
    jobs.tag("job metadata", ...entry),
  );
  for await (const job of jobs.iterate({ anyOf: [first], allOf })) {
    report[(await eraseJob(call, job)) ? "deleted" : "open"]++;
  }
  for await (const order of orders.iterate(
    queryOf(call, { metadata, since: 0, until: Number.POSITIVE_INFINITY }),
  )) {
    if (isJobOrder(order.client_request_id)) continue;
    const closed = isOpen(order) ? undefined : await stopStoring(call, order);
    if (closed)
      await deleteFiles(call, closed, closed.task_id, closed.task?.results).then(() =>
        eraseOrder(call, closed),
      );
    else report.open++;
  }
  if (metadata.user !== undefined && allOf.length === 0) {
    await tagEarlierUploads(call);
    for await (const upload of uploads.iterate({
      anyOf: [uploads.tag("upload user", metadata.user)],
    }))
      await eraseUpload(call, upload);
  }
  await eraseEarlierRevisions(call);
  return report;
}

/** False unless it has ended, `onEnd` has returned, and nothing is being stored. */
async function eraseJob(call: AccountCall, found: KeptJob): Promise<boolean> {
  throwIfStopped(call.signal);
  if (!isEnded(found) || found.needs.end || found.needs.store) return false;
  const jobs = jobTable(call);
  const ids = found.steps.flatMap((step, index) =>
    step.reused
      ? []
      : Array.from({ length: step.try + 1 }, (_, tried) => orderIdOf(found, index, tried)),
  );
  const read = await pLimit(8).map(ids, (id) => orderTable(call).get(id));
  const closed = await pLimit(8).map(
    read.flatMap((order) => order ?? []),
    (order) => stopStoring(call, order),
  );
  const orders = closed.flatMap((order) => order ?? []);
  if (orders.length < closed.length) return false;
  const made = new Map(found.steps.map((step) => [taskOf(step), resultsOf(step)]));
  for (const { task_id, task } of orders) if (task) made.set(task_id, task.results);
  if ([...made.values()].flat().some(isStored)) requireDelete(call);
  // It is marked first, so that of two jobs which share a file and go together, one at least deletes it.
  const { record: job } = await jobs.update(found, (old) =>
    old.deletion ? undefined : { ...old, deletion: "begun" },
  );

  await pLimit(4).map(made, async ([task_id, results]) => {
    if (!task_id || (await isInUse(call, "job task", task_id))) return;
    const hasTask = (order: KeptOrder): boolean => order.task_id === task_id;
    // A reused step's order is that of the job which made it.
    const order = orders.find(hasTask) ?? (await ordersWithTasks(call, [task_id])).find(hasTask);
    await deleteFiles(call, order, task_id, results);
  });
  for (const { link, file_id } of job.content?.uploads ?? [])
    if (!(await isInUse(call, "job file", link))) await deleteAtHost(call, file_id);
  // A job of version 1 names its uploads only in its input.
  const named = Object.values(job.content?.sold_input ?? {})
    .flat()
    .filter((id) => `${id}`.startsWith("upload:"));
  for (const id of job.sale?.uploads ??
    named.map((name) => uploadId(job.sale?.user ?? "", `${name}`))) {
    const upload = await uploadTable(call).get(id);
    if (upload) await eraseUpload(call, upload);
  }
  await pLimit(8).map(orders, (order) => eraseOrder(call, order));
  await jobs.update(
    job,
    ({ version, account, created_at, ended_at, state, budgets, spent_uc, needs }) => {
      const kept = { version, account, created_at, ended_at, state, budgets, spent_uc, needs };
      const blank = {
        id: "",
        identity: "",
        metadata: {},
        steps: [],
        tags: [],
        is_single: true,
        is_cancelled: false,
        next_at: 0,
        pause_ms: 0,
      };
      return { ...kept, ...blank, deletion: "deleted" };
    },
  );
  return true;
}

async function eraseOrder(call: AccountCall, order: KeptOrder): Promise<void> {
  const { client_request_id: id, earlier_scope, key } = order;
  const { journal } = call;
  if (earlier_scope !== undefined) await eraseEntries(call, earlier_scope, id, true);
  const blank = {
    metadata: {},
    request_hash: "",
    job_id: undefined,
    task: undefined,
    payload: undefined,
  };
  if (journal && !isJobOrder(id))
    await useJournal(call, "written", () => blankRevisions(journal, key));
  const flags = { is_deleted: true, is_pruned: true, is_unstorable: true, due_until: undefined };
  await orderTable(call).update(order, (old) => ({
    ...old,
    ...blank,
    ...flags,
    retired: old.retired && {},
  }));
}

/** The record stays, with nothing in it but its count, so that the day's limit holds. */
async function eraseUpload(call: AccountCall, upload: Stored<UploadRecord>): Promise<void> {
  if (!upload.id || (await isInUse(call, "job file", upload.id))) return;
  await deleteAtHost(call, upload.file?.file_id);
  await uploadTable(call).update(upload, (old) => ({
    ...old,
    version: 2,
    id: "",
    file: undefined,
  }));
}

/** An upload expires anyway, so a refusal stops nothing. */
async function deleteAtHost(call: AccountCall, fileId: string | null | undefined): Promise<void> {
  if (fileId) await deleteUpload(call, fileId).catch((error) => unlessAborted(call, error));
}

async function isInUse(call: AccountCall, ...tag: string[]): Promise<boolean> {
  return (await jobsWithTag(call, ...tag)).some(({ deletion }) => !deletion);
}
