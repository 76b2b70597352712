import { isTransient } from "../core/error-codes.js";
import type { Charge, ErrorFields, RetryAdvice } from "../core/errors.js";
import { ApiError, type EvoLinkError, OutcomeUnknownError, withFields } from "../core/errors.js";
import { meaningOf } from "../http/codes.js";
import type { IdHistory } from "../orders/handle.js";
import { RECONCILE } from "../orders/resend.js";
import type { Failure } from "./outcome.js";
import { isReplayed } from "./outcome.js";

/** What an error may say about money. */
export interface Verdict {
  charge: Charge;
  retry: RetryAdvice;
  retryable: boolean;
  state: "accepted" | "rejected" | "not_submitted" | "outcome_unknown";
}

/** A failure, or an error that came after the request was accepted. */
export type Ending = Failure | { type: "accepted"; error: EvoLinkError };

const NOT_SAFE_TO_RESEND =
  /^(idempotency_conflict|resend_window_expired|credential_changed|possible_twin|journal_damaged)$/;

/** Whether any attempt under an id may have been charged, and how to go on. Nothing else decides. */
export function verdict(ending: Ending, history: IdHistory): Verdict {
  const { error } = ending;
  const charge = chargeOf(ending, history);
  const retry = adviceOf(ending, charge);
  const retryable = isRetryable({ ...error, charge, retry }, history);
  const isRejected = error instanceof ApiError && !isTransient(error);
  const states = {
    accepted: "accepted",
    possible: "outcome_unknown",
    none: isRejected ? "rejected" : "not_submitted",
  } as const;
  return { charge, retry, retryable, state: states[charge] };
}

/** The error that the caller gets: a copy that carries the verdict and the ids. */
export function withVerdict(
  ending: Ending,
  history: IdHistory,
  ids: Partial<ErrorFields>,
): EvoLinkError {
  const { state: _state, ...fields } = verdict(ending, history);
  const { error } = ending;
  const mayHaveMadeTask =
    fields.charge === "possible" &&
    ending.type !== "not_sent" &&
    !NOT_SAFE_TO_RESEND.test(error.code);
  const next_step = nextStep(ids, fields.retry, mayHaveMadeTask ? undefined : error.next_step);
  const known = { ...fields, task_id: history.task_id, ...ids, next_step };
  if (!mayHaveMadeTask || error.code === "aborted") return withFields(error, known);
  return new OutcomeUnknownError(
    `The request may have been accepted and charged. ${error.message}`,
    {
      code: "outcome_unknown",
      request_id: error.request_id,
      cause: error,
      ...known,
    },
  );
}

/**
 * One error for a call that has made several purchases, from the errors of those that did not end
 * well. `paid` are the tasks that are charged or may yet be.
 */
export function withJointVerdict(
  errors: [EvoLinkError, ...EvoLinkError[]],
  { paid, ...history }: IdHistory & { paid: string[] },
  ids: Partial<ErrorFields>,
): EvoLinkError {
  const error = errors.find(({ charge }) => charge === "possible") ?? errors[0];
  const others = paid.filter((task_id) => task_id !== error.task_id);
  if (others.length === 0)
    return withFields(error, { ...ids, retryable: isRetryable(error, history) });
  const charge = error.charge === "possible" ? "possible" : "accepted";
  const retry = error.retry === "reconcile" ? "reconcile" : "same_id";
  const collect =
    "Call again with the same client_request_id and input to collect them. A new id would buy them again.";
  return withFields(error, {
    ...ids,
    message: `The call has paid for ${paid.length} of its tasks, and could not finish (${error.code}).`,
    cause: error,
    charge,
    retry,
    retryable: isRetryable({ ...error, charge, retry }, history),
    next_step: retry === "reconcile" ? RECONCILE : collect,
  });
}

function isRetryable(
  { retryable, retry = "same_id", charge }: ErrorFields,
  { isGenerated }: IdHistory,
): boolean {
  return retryable === true && retry === "same_id" && (charge === "none" || !isGenerated);
}

/** An item has an id of its own, but a batch is called again under the batch's id. */
function nextStep(
  { next_step, batch_id }: Partial<ErrorFields>,
  retry: RetryAdvice,
  ownStep: string | undefined,
): string {
  const step = next_step ?? ownStep;
  if (retry !== "same_id") return step ?? RECONCILE;
  const named = `client_request_id ${JSON.stringify(batch_id)}`;
  if (step) return batch_id === undefined ? step : `${step} The batch has the ${named}.`;
  const id = batch_id === undefined ? "the same client_request_id" : `the batch's ${named}`;
  return `A task may exist. Call again with ${id} and input, within 23 hours.`;
}

function chargeOf({ type }: Ending, { task_id, isUnresolved }: IdHistory): Charge {
  if (type === "accepted" || task_id) return "accepted";
  return type === "unknown" || isUnresolved ? "possible" : "none";
}

function adviceOf({ type, error }: Ending, charge: Charge): RetryAdvice {
  if (error.name === "TaskFailedError" || error.code === "id_retired") return "new_id";
  if (NOT_SAFE_TO_RESEND.test(error.code)) return "reconcile";
  // The service will give its stored answer to every repeat.
  if (type === "unknown" && isReplayed(error)) return "reconcile";
  const isKeyUsedUp =
    type === "refused" &&
    error instanceof ApiError &&
    (isReplayed(error) || meaningOf(error).key === "kept");
  return isKeyUsedUp && charge === "none" ? "new_id" : "same_id";
}
