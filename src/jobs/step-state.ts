import type { ErrorJson } from "../core/errors.js";
import { EvoLinkError, invalid } from "../core/errors.js";
import type { KeptOrder } from "../orders/record.js";
import { isOpen, lacksFile } from "../orders/record.js";
import { withVerdict } from "../purchase/verdict.js";
import { mayFallBack } from "../router/next-move.js";
import { errorFromJSON } from "../tasks/error-from-json.js";
import { TaskFailedError } from "../tasks/task-errors.js";
import { isStopping } from "./derive.js";
import type { JobRecord, Step, StepRequest } from "./record.js";
import { isOpenStep } from "./record.js";

// A step's state follows from its order, with no I/O, so every worker finds the same. It leaves a try
// only when that try's task has failed or its id is retired, so that no worker can still buy it.

export const MOST_TRIES = 3;

/** The step as its order shows it. */
export function stepFrom(job: JobRecord, index: number, order: KeptOrder, now: number): Step {
  const step = job.steps[index] as Step;
  if (step.state === "completed") return withResults(step, order);
  if (!isOpenStep(step)) return step;
  const base = { ...baseOf(step), seen: order.writes };
  const { task_id, retired } = order;
  if (isOpen(order) && retired)
    return { ...base, state: "cancelled", task_id, spent_uc: step.hold_uc };
  if (task_id && hasOutcome(order)) return afterTask(job, index, order, now);
  if (task_id || isOpen(order)) {
    if (step.state === "needs_review" && step.task_id === task_id) return step;
    return step.state === "running" && step.task_id === task_id
      ? step
      : { ...base, state: "running", task_id };
  }
  // An attempt in doubt has turned out to have made no task.
  if (!retired) return "queued_at" in step ? step : { ...base, state: "queued", queued_at: now };
  if (!retired.error && isStopping(job)) return { ...base, state: "skipped" };
  const { error = invalid("client_request_id", "Was retired.", "id_retired").toJSON() } = retired;
  return nextTry(job, index, errorFromJSON(error), now) ?? { ...base, state: "failed", error };
}

/** Whether there is no more to learn of an order's task by reading it. */
export function hasOutcome(order: KeptOrder): boolean {
  if (order.state === "running" || (lacksFile(order) && !order.has_no_result)) return false;
  return Boolean(order.task ?? order.is_lost ?? order.is_pruned);
}

/** What a step has in every state. */
export function baseOf(step: Step): Omit<Extract<Step, { state: "waiting" | "skipped" }>, "state"> {
  const { name, parents, hash, model, seen, estimate_uc, hold_uc, reused } = step;
  return { name, parents, hash, try: step.try, model, seen, estimate_uc, hold_uc, reused };
}

/** What a step sends at a try. Once it has no other model, it stays with its last. */
export function requestOf(
  { content }: JobRecord,
  index: number,
  tried: number,
): StepRequest | undefined {
  const requests = content?.requests[index];
  return requests?.[tried] ?? requests?.at(-1);
}

/** An error as a job keeps it, without the task that it may hold. */
export function toJobError(error: EvoLinkError): ErrorJson {
  const { task: _task, ...json } = error.toJSON();
  return json;
}

/** An error that came after an order was accepted. */
export function afterAcceptance(
  { task_id, client_request_id }: KeptOrder,
  error: EvoLinkError,
): EvoLinkError {
  return withVerdict({ type: "accepted", error }, { task_id }, { client_request_id });
}

function afterTask(job: JobRecord, index: number, order: KeptOrder, now: number): Step {
  const { task_id = "", cost_uc, prepaid_uc: spent_uc, writes: seen } = order;
  const ended = { ...baseOf(job.steps[index] as Step), seen, task_id, cost_uc, spent_uc };
  if (order.state === "completed" && !order.has_no_result)
    return withResults(
      { ...ended, state: "completed", results: [], bought_at: order.held_at },
      order,
    );
  const error = afterAcceptance(order, failureOf(order));
  return nextTry(job, index, error, now) ?? { ...ended, state: "failed", error: toJobError(error) };
}

/** An order may gain its bill, and the places where its results are stored, after its step has completed. */
function withResults(step: Extract<Step, { state: "completed" }>, order: KeptOrder): Step {
  const shown = { ...step, results: order.task?.results ?? step.results };
  return step.reused
    ? shown
    : {
        ...shown,
        seen: order.writes,
        cost_uc: order.cost_uc,
        awaits_bill: order.due_until !== undefined,
      };
}

function nextTry(
  job: JobRecord,
  index: number,
  error: EvoLinkError,
  now: number,
): Step | undefined {
  const step = job.steps[index] as Step;
  const tried = step.try + 1;
  const hasNextModel = job.content?.requests[index]?.[tried] !== undefined;
  const mayRepeat = !job.is_single && tried < MOST_TRIES && error instanceof TaskFailedError;
  const model = requestOf(job, index, tried)?.model;
  if (!model || !(hasNextModel || mayRepeat) || !mayFallBack(error)) return undefined;
  return { ...baseOf(step), state: "queued", queued_at: now, try: tried, model, seen: undefined };
}

function failureOf({ task, task_id, is_lost, has_no_result }: KeptOrder): EvoLinkError {
  if (has_no_result)
    return new EvoLinkError(`Task ${task_id} completed, and has shown no result for ten minutes.`, {
      code: "no_result",
      next_step: "It was charged, so ask EvoLink's support for a refund.",
    });
  if (task) return new TaskFailedError(task);
  return new EvoLinkError(`The service no longer shows task ${task_id}.`, {
    code: is_lost ? "task_not_found" : "task_failed",
    next_step: "Check whether it was charged.",
  });
}
