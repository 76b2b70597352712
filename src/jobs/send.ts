import { EvoLinkError, invalid, QuoteError, toEvoLinkError } from "../core/errors.js";
import { toMoney } from "../core/money.js";
import { alertIfOwners, isOwnersFault } from "../orders/alerts.js";
import { scopeBudgets } from "../orders/budget.js";
import { historyOf, OrderHandle } from "../orders/handle.js";
import { isBeingSent } from "../orders/heartbeat.js";
import { completePrice } from "../orders/order.js";
import type { Approved, KeptOrder } from "../orders/record.js";
import { freezeRequest } from "../pricing/freeze-request.js";
import { approve } from "../purchase/approve.js";
import type { Sending } from "../purchase/attempt.js";
import { attemptOrder, withCandidates } from "../purchase/attempt.js";
import { isRateLimit } from "../purchase/backoff.js";
import type { Failure } from "../purchase/outcome.js";
import { prepare } from "../purchase/prepare.js";
import { emitApproved } from "../purchase/purchase.js";
import { hashRequest } from "../purchase/recall.js";
import type { ParsedRequest } from "../purchase/request.js";
import { toPayload } from "../purchase/send.js";
import { withVerdict } from "../purchase/verdict.js";
import { isStopping } from "./derive.js";
import { runHook } from "./hooks.js";
import { withParentResults } from "./parent-results.js";
import type { JobRecord, Step, StepRequest } from "./record.js";
import { jobTable } from "./record.js";
import { baseOf, requestOf, toJobError } from "./step-state.js";
import type { JobWorker, Try } from "./worker.js";

/** How long a step may wait for a task, if it is then tried once more, and if it is not. */
const QUEUED_MS = { tried: 3_600_000, untried: 2 * 86_400_000 };
/** The pauses before a request in doubt is sent again. */
const RESEND_MS = { first: 5000, growth: 4, longest: 600_000 };
/** How long a submit waits for its turn under a rate limit, before the job pauses instead. */
export const PATIENCE_MS = 500;

/** Tries once to send each step that is due, and gives the tries that it has acted on. */
export async function sendSteps(worker: JobWorker, unsent: Try[]): Promise<Try[]> {
  const due: Try[] = [];
  for (const one of unsent) if (await isDue(worker, one)) due.push(one);
  const isUnstarted = worker.job.needs.start || worker.job.source_id !== undefined;
  if (due.length === 0 && !(isUnstarted && worker.job.state === "queued")) return [];
  const overdue = due.filter(
    ({ step }) =>
      waitedMs(worker, step) >= QUEUED_MS[worker.inQueue === "given up" ? "tried" : "untried"],
  );
  if (overdue.length > 0 || worker.inQueue === "given up")
    return giveUp(overdue, expired(worker.job.last_error_code));
  if (worker.job.needs.start && !worker.hooks.onStart) {
    worker.warnings.push(`Job ${worker.job.id} waits for a worker with onStart.`);
    return [];
  }
  if (!(await worker.claimNextPoll())) return [];
  const error = isUnstarted ? await startJob(worker) : undefined;

  const isCurrent = ({ steps }: JobRecord, { index, step }: Try): boolean =>
    steps[index]?.try === step.try;
  await worker.update((job) => {
    if (error && (job.needs.start || job.source_id))
      return { error: job.error ?? toJobError(error) };
    if (isStopping(job)) return undefined;
    const isMine = (index: number): boolean =>
      due.some((one) => one.index === index && isCurrent(job, one));
    const steps = job.steps.map(
      (step, index): Step =>
        step.state === "queued" && isMine(index) ? { ...step, state: "sending" } : step,
    );
    return { steps, needs: { ...job.needs, start: false }, source_id: undefined };
  });
  const { job } = worker;
  const maySend = ({ index, order }: Try): boolean =>
    order.isCounted
      ? job.steps[index]?.state === "running"
      : job.steps[index]?.state === "sending" && !isStopping(job);
  const marked = due.filter((one) => isCurrent(job, one) && maySend(one));
  await Promise.all(marked.map((one) => sendStep(worker, one)));
  return marked;
}

function waitedMs({ now }: Pick<JobWorker, "now">, step: Step): number {
  return "queued_at" in step ? now - step.queued_at : 0;
}

export function isOverdue(worker: Pick<JobWorker, "now">, step: Step): boolean {
  return waitedMs(worker, step) >= QUEUED_MS.untried;
}

/** What comes before a job's first purchase. It gives the error that stops the job, and throws one that may pass. */
async function startJob(worker: JobWorker): Promise<EvoLinkError | undefined> {
  const { call, hooks, job } = worker;
  // This job is recorded by now, so a delete that begins later sees that it uses the files.
  if (job.source_id !== undefined && (await jobTable(call).get(job.source_id))?.deletion)
    return invalid("reuse", "Was deleted while this job was starting.", "result_expired");
  if (!job.needs.start || !hooks.onStart) return undefined;
  return runHook(call, "onStart", hooks.onStart, job).catch((error: EvoLinkError) => {
    if (error.code === "callback_failed" && worker.now - job.created_at >= QUEUED_MS.tried)
      return expired(error.code);
    throw error;
  });
}

/** A request in doubt waits for its pause, and for any POST that is still in flight. */
async function isDue({ call }: JobWorker, { step, order }: Try): Promise<boolean> {
  const last = order.open.at(-1);
  if (!last) return "queued_at" in step;
  const pause = Math.min(
    RESEND_MS.first * RESEND_MS.growth ** (order.open.length - 1),
    RESEND_MS.longest,
  );
  return (
    step.state === "running" &&
    Math.abs(call.clock.now() - last.started_at) >= pause &&
    !(await isBeingSent(order))
  );
}

async function sendStep(worker: JobWorker, one: Try): Promise<void> {
  const { order } = one;
  worker.sent.add(order.id);
  const outcome = await toSending(worker, one).then(
    (sending) => attemptOrder(order, sending),
    (error): Failure => ({ type: "not_sent", error: toEvoLinkError(error) }),
  );
  if (outcome.type === "accepted") {
    worker.fresh.set(outcome.value.task_id, undefined);
    worker.warnings.push(...order.warnings);
  } else if (outcome.type !== "overtaken") await afterFailure(worker, one, outcome);
}

/** Prices the step again, unless its order is in doubt and has bytes of its own. */
async function toSending(worker: JobWorker, one: Try): Promise<Sending> {
  const { index, step, order } = one;
  const { job } = worker;
  const { id: job_id, metadata, budgets: prepaidOn } = job;
  const { callback_url, order_budgets = [] } = job.content ?? {};
  const { approved, ...stored } = requestOf(job, index, step.try) as StepRequest;
  const { model } = stored;
  let { payload } = order;
  let request_hash = order.record?.request_hash ?? "";
  if (!payload) {
    const { input, files } = await withParentResults(worker, step, stored.input);
    const call = { ...worker.call, knownFiles: files, maxRetries: 0, validate: false };
    const { request } = await freezeRequest(call, { ...stored, input } as ParsedRequest);
    const prepared = await prepare(call, request, false);
    approve(prepared, request, [undefined], { now: worker.now, hasBudgets: false });
    payload = toPayload(prepared, 0, prepared.checked.items[0]?.input ?? {}, callback_url);
    request_hash = hashRequest({ model, callback_url }, input);
    checkPrice(approved, payload.approved);
    emitApproved(call, order.id, prepared, { job_id, metadata });
  }
  const terms = { request_hash, metadata, job_id, prepaid_uc: step.hold_uc };
  const budgets = await scopeBudgets(worker.call, order_budgets);
  // Steps that are sent together are recorded in one write, afterwards.
  const onAccepted = job.is_single ? (task: string) => showRunning(worker, one, task) : undefined;
  return { model, payload, terms, prepaidOn, budgets, patienceMs: PATIENCE_MS, onAccepted };
}

/** Shows a step as its order is about to, which saves the caller a round trip. If it fails, the step follows its order later. */
function showRunning(worker: JobWorker, one: Try, task_id: string): Promise<unknown> {
  const record = one.order.record as KeptOrder;
  const accepted = { ...record, task_id, state: "running", writes: record.writes + 1 } as const;
  return worker
    .takeOver([{ ...one, order: new OrderHandle(worker.call, one.order.id, accepted) }])
    .catch(() => undefined);
}

function checkPrice(atStart: Approved, now: Approved): void {
  const [was, is] = [toMoney(atStart?.uc ?? 0), toMoney(now?.uc ?? 0)];
  const isLessKnown = completePrice(atStart) !== null && completePrice(now) === null;
  if (!isLessKnown && Number(is.uc) <= Number(was.uc)) return;
  const change = isLessKnown
    ? "Part of the price is now unknown."
    : `The price rose from $${was.usd} to $${is.usd}.`;
  throw new QuoteError(`${change} Nothing was sent.`, {
    code: "price_changed",
    next_step: "Start a new job, at the new price.",
  });
}

async function afterFailure(worker: JobWorker, one: Try, failure: Failure): Promise<void> {
  const { order } = one;
  const history = await historyOf([order]);
  const error = await withCandidates(
    order,
    withVerdict(failure, history, { client_request_id: order.id }),
  );
  const mayPass =
    error.retryable || isRateLimit(error) || isOwnersFault(error) || error.code === "aborted";
  // A request that the client's own backoff held back has not been tried, and the queue goes on waiting by itself.
  const wasTried =
    !worker.call.signal.aborted &&
    !(isRateLimit(error) && (failure.type === "not_sent" || worker.inQueue));
  if (error.charge === "possible" && error.retry === "reconcile") {
    one.amend = (step) =>
      step.state === "running" && !step.task_id
        ? { ...baseOf(step), state: "needs_review", error: toJobError(error) }
        : step;
  } else if (error.charge === "none" && (!mayPass || error.code === "budget_exceeded")) {
    await giveUp([one], error);
  } else if (error.charge === "none" && wasTried && waitedMs(worker, one.step) >= QUEUED_MS.tried) {
    await alertIfOwners(worker.call, error);
    await giveUp([one], expired(error.code));
  } else if (error.charge !== "accepted") {
    worker.error = error;
    if (error.charge === "none")
      one.amend = (step) => (step.state === "sending" ? { ...step, state: "queued" } : step);
  }
}

/** Retires the ids, unless a rival has sent them first. The error goes with them, so any worker ends the steps alike. */
async function giveUp(tries: Try[], error: EvoLinkError): Promise<Try[]> {
  const retire = (order: OrderHandle): Promise<boolean> => order.retire(toJobError(error));
  await Promise.all(tries.map(({ order }) => retire(order)));
  return tries;
}

function expired(lastCode: string | undefined): EvoLinkError {
  const reason = lastCode ? ` The last error was ${lastCode}.` : "";
  return new EvoLinkError(`The job was queued for over an hour.${reason}`, {
    code: "job_expired",
    next_step: "Start a new job once the cause is gone.",
  });
}
