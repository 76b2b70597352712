import { isTransient } from "../core/error-codes.js";
import type { Charge, ErrorFields, RetryAdvice } from "../core/errors.js";
import { ApiError, type EvoLinkError, OutcomeUnknownError, withFields } from "../core/errors.js";
import { meaningOf } from "../http/codes.js";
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

/** What a verdict needs to know of an id. */
export interface IdHistory {
  /** The task of an accepted attempt. */
  task_id?: string;
  /** An attempt may have made a task, or the journal cannot tell. */
  isUnresolved?: boolean;
  /** The SDK made the id, so the same call, unchanged, would be a new purchase. */
  isGenerated?: boolean;
}

export const RECONCILE =
  "Look for the task in tasks.list, then record what you find with tasks.resolve. Do not send it under a new id before that.";

const RESEND =
  "A task may exist. Call again with the same client_request_id and input, within 23 hours.";

const NOT_SAFE_TO_RESEND =
  /^(idempotency_conflict|resend_window_expired|credential_changed|journal_damaged)$/;

/** Whether any attempt under an id may have been charged, and how to go on. Nothing else decides. */
export function verdict(ending: Ending, history: IdHistory): Verdict {
  const { error } = ending;
  const charge = chargeOf(ending, history);
  const retry = adviceOf(ending, charge);
  const retryable =
    error.retryable && retry === "same_id" && (charge === "none" || !history.isGenerated);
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
  const advice = fields.retry === "same_id" ? RESEND : RECONCILE;
  const next_step = forBatch(
    ids.next_step ?? (mayHaveMadeTask ? advice : error.next_step),
    ids.batch_id,
    fields.retry,
  );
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

/** An item has an id of its own, but a batch that is called again under that id is a new batch. */
function forBatch(advice: string, batchId: string | undefined, retry: RetryAdvice): string {
  if (batchId === undefined || retry !== "same_id") return advice;
  const id = `client_request_id ${JSON.stringify(batchId)}`;
  const named = advice.replace("the same client_request_id", `the batch's ${id}`);
  return named === advice ? `${advice} The batch has the ${id}.` : named;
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
