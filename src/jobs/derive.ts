import { PRUNABLE_JOB } from "../orders/job-rows.js";
import type { JobRecord, Step } from "./record.js";
import { isEnded, isOpenStep, taskOf } from "./record.js";

// What follows from a job's steps, with no I/O.

/** The pause between polls, which doubles after an error. */
export const PAUSE_MS = { first: 2000, longest: 60_000 };

/** A job as it is written: with the steps that are ready queued, and its state, spend and tags up to date. */
export function derive<R extends JobRecord>(given: R, now: number): R {
  const job = { ...given };
  // Once every step is sent, stopping the job changes nothing.
  if (
    !job.needs.start &&
    job.steps.every(({ state }) => /^(running|completed|failed)$/.test(state)) &&
    !isEnded(job)
  )
    Object.assign(job, { is_cancelled: false, error: undefined });
  const completed = new Set(
    job.steps.flatMap(({ name, state }) => (state === "completed" ? name : [])),
  );
  const isStopped = isStopping(job);
  job.steps = job.steps.map((step) => {
    if (step.state !== "waiting") return step;
    if (isStopped) return { ...step, state: "skipped" };
    return step.parents.every((name) => completed.has(name))
      ? { ...step, state: "queued", queued_at: now }
      : step;
  });
  job.state = stateOf(job);
  if (!isEnded(job) && /^(completed|failed|cancelled)$/.test(job.state))
    Object.assign(job, {
      ended_at: now,
      next_at: now,
      pause_ms: PAUSE_MS.first,
      last_error_code: undefined,
    });
  if (isEnded(job) && completed.size === 0) job.needs = { ...job.needs, store: false };
  if (job.state === "failed" && job.sale?.failed_key)
    job.budgets = [...new Set([...job.budgets, job.sale.failed_key])];
  job.spent_uc = job.steps.reduce(
    (sum, step) => sum + (("spent_uc" in step && step.spent_uc) || 0),
    0,
  );
  return { ...job, tags: tagsOf(job) };
}

/** Whether nothing more is to be sent. */
export function isStopping({ is_cancelled, error, steps }: JobRecord): boolean {
  return (
    is_cancelled ||
    error !== undefined ||
    steps.some(({ state }) => state === "failed" || state === "cancelled")
  );
}

function stateOf(job: JobRecord): JobRecord["state"] {
  const { steps, is_cancelled, needs, source_id } = job;
  const has = (state: Step["state"]): boolean => steps.some((step) => step.state === state);
  if (has("needs_review")) return "needs_review";
  if (steps.some(isOpenStep))
    return steps.every((step) => step.reused ?? /^(queued|waiting|skipped)$/.test(step.state))
      ? "queued"
      : "running";
  if (is_cancelled || has("cancelled")) return "cancelled";
  if (isStopping(job)) return "failed";
  // A job whose steps are all reused still has its `onStart` to run.
  return (needs.start || source_id) && !isEnded(job) ? "queued" : "completed";
}

function tagsOf(job: JobRecord): string[][] {
  const { state, steps, metadata, sale, budgets, content } = job;
  const work = workOf(job).map((kind) => ["job work", kind]);
  const tags = [["job"], ["job state", state], ...work];
  if (work.length === 0 && content) tags.push([PRUNABLE_JOB]);
  for (const entry of Object.entries(metadata)) tags.push(["job metadata", ...entry]);
  for (const task of steps.flatMap((step) => taskOf(step) ?? [])) tags.push(["job task", task]);
  for (const { link } of content?.uploads ?? []) tags.push(["job file", link]);
  for (const id of sale?.uploads ?? []) tags.push(["job file", id]);
  if (sale) tags.push(["job user", sale.user], ["job sale", sale.id]);
  if (sale && !isEnded(job)) tags.push(["job open", sale.user]);
  if (!isEnded(job)) tags.push(...budgets.map((key) => ["job budget", key]));
  return tags;
}

/** What `jobs.sync` has to do for a job. */
function workOf(job: JobRecord): ("send" | "follow" | "finish")[] {
  const { steps, needs } = job;
  const awaitsBill = steps.some((step) => step.state === "completed" && step.awaits_bill);
  if (isEnded(job)) return needs.end || needs.store || awaitsBill ? ["finish"] : [];
  if (!steps.some((step) => "queued_at" in step)) return ["follow"];
  return steps.some(({ state }) => state === "running" || state === "needs_review")
    ? ["send", "follow"]
    : ["send"];
}
