import { EvoLinkError, OutcomeUnknownError, toEvoLinkError } from "../core/errors.js";
import type { Entry } from "../ledger/entry.js";
import { persist } from "../ledger/journal.js";
import type { Acceptance, Attempt } from "../ledger/records.js";
import { isTooOld, RECONCILE } from "../ledger/resend.js";
import { isRateLimit } from "../purchase/backoff.js";
import { withVerdict } from "../purchase/verdict.js";
import { submitOne } from "../tasks/submit.js";
import { runHook } from "./hooks.js";
import type { JobRecord } from "./record.js";
import { orderIdOf } from "./record.js";
import { afterError, type JobWorker, PAUSE_MS, toJobError } from "./worker.js";

/** How long a job may wait for a task. */
const LONGEST_QUEUED_MS = 3_600_000;
/** How a request in doubt is sent again. A node that ignores keys makes a task for every POST. */
const RESENDS = { firstPauseMs: 5000, growth: 4, mostPosts: 8 };
/** How long a submit waits for its turn under a rate limit, before the job pauses instead. */
const PATIENCE_MS = 500;

/** Another worker has sent the request, or has closed it, since this one looked. */
const OVERTAKEN = "overtaken";

/** The step of a job whose request has no known task. True if there may be more to do at once. */
export async function sendStep(worker: JobWorker, entry: Entry): Promise<boolean> {
  const { job, hooks, call } = worker;
  if (entry.history.open.length > 0) {
    if (!(await mayResend(worker, entry))) return false;
  } else if (job.state === "needs_review") {
    // A person has found that it made no task.
    await worker.updateUnsent(() => ({
      state: "queued",
      error: undefined,
      queued_at: worker.now,
      next_at: worker.now,
    }));
    return true;
  } else if (worker.now - job.queued_at >= LONGEST_QUEUED_MS) {
    return closeWith(worker, "failed", expired(job));
  }

  const lacksHook = job.needs.start && !hooks.onStart;
  if (lacksHook || !(await worker.isOwner())) {
    worker.warnings.push(
      `Job ${job.id} waits for a worker with ${lacksHook ? "onStart" : "the key that started it"}.`,
    );
    return false;
  }
  if (!(await worker.takeTurn())) return false;
  if (worker.isBehind() || worker.job.accepted || worker.job.closing) return true;
  if (worker.job.needs.start && hooks.onStart) {
    const refusal = await runHook(call, "onStart", hooks.onStart, job);
    if (refusal) return closeWith(worker, "failed", refusal);
    await worker.updateUnsent(({ needs }) => ({ needs: { ...needs, start: false } }));
    if (worker.isBehind()) return true;
  }
  return submit(worker, entry.history.next);
}

/** Submits the request once. `attempt` is the number that the ledger had free when this worker looked. */
async function submit(worker: JobWorker, attempt: number): Promise<boolean> {
  const { job } = worker;
  const { requests = [], files } = job.content ?? {};
  const stored = requests[job.step] as (typeof requests)[number];
  // The quote holds the price for as long as the job lasts.
  const pricing_quote = {
    ...stored.pricing_quote,
    expires_at: new Date(worker.now + LONGEST_QUEUED_MS).toISOString(),
  };
  const id = orderIdOf(job);
  const request = { ...stored, pricing_quote, metadata: job.metadata, client_request_id: id };
  const beforeAttempt = async ({ history }: Entry): Promise<void> => {
    const isMine =
      history.next === attempt &&
      (await worker.updateUnsent(({ closing, state }) =>
        closing || state === "needs_review" ? undefined : { state: "running" },
      ));
    if (!isMine)
      throw new EvoLinkError("Another worker came first.", { code: OVERTAKEN, next_step: "" });
  };
  const call = { ...worker.call, budgets: [], knownFiles: files, maxRetries: 0, validate: false };
  const plan = {
    id,
    isGenerated: false,
    isBatch: false,
    options: {},
    beforeAttempt,
    patienceMs: PATIENCE_MS,
  };
  const sent = await submitOne(call, request, plan).catch(toEvoLinkError);
  if (sent instanceof EvoLinkError) return afterFailure(worker, sent);
  const { accepted } = sent.entry.history;
  await persist(call, () => worker.updateUnsent(() => withAcceptance(worker, accepted)));
  return false;
}

/** The changes for a job whose request has a task. Its first read needs no pause. */
export function withAcceptance(
  { now }: JobWorker,
  accepted: Acceptance | undefined,
): Partial<JobRecord> {
  const cleared = { closing: undefined, error: undefined, trouble: undefined };
  return { ...cleared, state: "running", accepted, pause_ms: PAUSE_MS.first, next_at: now };
}

async function afterFailure(worker: JobWorker, error: EvoLinkError): Promise<boolean> {
  if (error.code === OVERTAKEN) return false;
  if (error.charge === "accepted" || error.code === "id_retired") return true;
  if (error.charge === "possible" && error.retry === "reconcile") return needReview(worker, error);
  if (error.charge === "possible") throw error;
  const mayPass = error.retryable || isRateLimit(error) || error.code === "aborted";
  if (!mayPass || error.code === "budget_exceeded")
    return closeWith(worker, afterError(worker.job, error), error);
  await worker.updateUnsent(({ state }) => (state === "running" ? { state: "queued" } : undefined));
  throw error;
}

/** Whether a request in doubt is due to be sent again. Once that is no longer safe, the job needs review. */
async function mayResend(worker: JobWorker, entry: Entry): Promise<boolean> {
  const { open, next } = entry.history;
  if (worker.job.state === "needs_review" || (await entry.isBeingSent())) return false;
  const first = open[0] as Attempt;
  const posts = next - first.number;
  if (posts >= RESENDS.mostPosts || isTooOld(worker.call, first)) {
    const message = `The request was sent ${posts} times with no answer that tells whether it made a task.`;
    const fields = { code: "resend_window_expired", next_step: RECONCILE };
    const error = new OutcomeUnknownError(message, fields);
    return needReview(
      worker,
      withVerdict({ type: "unknown", error }, {}, { client_request_id: entry.id }),
    );
  }
  const last = (await entry.log.attempts()).at(-1) as Attempt;
  const isDue =
    worker.now >= last.started_at + RESENDS.firstPauseMs * RESENDS.growth ** (posts - 1);
  if (!isDue)
    await worker.updateUnsent(({ state }) =>
      state === "queued" ? { state: "running" } : undefined,
    );
  return isDue;
}

async function needReview(worker: JobWorker, error: EvoLinkError): Promise<false> {
  await worker.updateUnsent(() => ({ state: "needs_review", error: toJobError(error) }));
  return false;
}

async function closeWith(
  worker: JobWorker,
  to: "failed" | "next",
  error: EvoLinkError,
): Promise<true> {
  await worker.updateUnsent(({ closing }) =>
    closing ? undefined : { closing: { to, error: toJobError(error) } },
  );
  return true;
}

function expired({ trouble }: JobRecord): EvoLinkError {
  const reason = trouble ? ` The last error was ${trouble}.` : "";
  return new EvoLinkError(`The job was queued for an hour.${reason}`, {
    code: "job_expired",
    next_step: "Start a new job, and see that jobs.sync runs every minute or so.",
  });
}
