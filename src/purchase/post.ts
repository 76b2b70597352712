import * as z from "zod/mini";
import type { MediaType } from "../catalog/reference.js";
import { lenient } from "../core/arguments.js";
import { throwIfStopped } from "../core/deadline.js";
import {
  ApiError,
  annotate,
  type EvoLinkError,
  OutcomeUnknownError,
  toEvoLinkError,
} from "../core/errors.js";
import { creditsOrNull } from "../core/money.js";
import { type Answer, attempt } from "../http/attempt.js";
import type { Call } from "../http/call.js";
import { meaningOf } from "../http/codes.js";
import { isRefusal, toApiError } from "../http/refusal.js";
import { readAnswer } from "../http/request.js";
import { withRetries } from "../http/retry.js";

/** One paid request: the same bytes, key and credential on every attempt. */
export interface Parcel {
  type: MediaType;
  body: string;
  idempotencyKey: string;
  credential: string;
  /** When the oldest attempt that may have made a task began. */
  since: number;
}

export interface Receipt {
  task_id: string;
  reserved_uc: string | null;
  replayed: boolean;
}

const SUBMIT_TIMEOUT_MS = 180_000;

/** The service forgets a key after 24 hours, and would then charge again. */
const RESEND_WINDOW_MS = 23 * 3_600_000;

export const RECONCILE =
  "Look for the task in tasks.list, then record what you find with tasks.resolve. Do not send it under a new id before that.";

const receiptSchema = z.object({
  id: z.string().check(z.regex(/^[A-Za-z0-9._:-]{1,128}$/)),
  usage: lenient(z.object({ credits_reserved: z.optional(z.unknown()) })),
});

/** Sends a paid request until it is settled or the retries run out. An error's `charge` speaks for these attempts. */
export async function post(
  call: Call,
  { type, body, idempotencyKey, credential, since }: Parcel,
): Promise<Receipt> {
  const url = `${call.baseUrl}/v1/${type}s/generations`;
  const request = {
    url,
    method: "POST",
    body,
    key: credential,
    headers: { "idempotency-key": idempotencyKey },
    timeoutMs: SUBMIT_TIMEOUT_MS,
  } as const;
  let inDoubt = false;

  const sendOnce = async (): Promise<Receipt> => {
    throwIfStopped(call.signal);
    checkResendWindow(since);
    const wasInDoubt = inDoubt;
    inDoubt = true;
    const answer = await attempt(call, request).catch((error: EvoLinkError) => {
      if (error.code === "connection_failed") inDoubt = wasInDoubt;
      throw error;
    });
    const replayed = answer.headers.get("idempotency-replayed")?.toLowerCase() === "true";
    if (!isRefusal(answer)) return toReceipt(answer, replayed);

    const error = toApiError(answer);
    const { key } = meaningOf(error.code, error.status);
    const isCertain =
      error.status >= 500 ? key === "free" && !replayed : key !== "possible" && error.status >= 400;
    // A stored refusal speaks for the earlier attempts too. A new one does not: the key is checked after the credential.
    if (isCertain) inDoubt = wasInDoubt && !replayed;
    if (replayed) error.details.replayed = true;
    if (error.code === "idempotency_conflict")
      throw annotate(error, { charge: "possible", retry: "reconcile" });
    if (replayed && !isCertain) throw outcomeUnknown(error, "reconcile");
    throw annotate(error, { retry: key === "kept" || replayed ? "new_id" : "same_id" });
  };

  try {
    return await withRetries(call, sendOnce);
  } catch (thrown) {
    const error = toEvoLinkError(thrown);
    throw inDoubt && error.charge === "none" ? doubt(error) : error;
  }
}

/** Restates an error for a request that may have made a task. */
export function doubt(error: EvoLinkError): EvoLinkError {
  if (error.code !== "aborted") return outcomeUnknown(error, "same_id");
  return annotate(error, {
    charge: "possible",
    retry: "same_id",
    next_step: "A task may exist. Call again with the same client_request_id.",
  });
}

/** Whether a refusal also proves that no earlier attempt made a task. */
export function settlesEarlier(error: EvoLinkError): boolean {
  return error instanceof ApiError && error.charge === "none" && error.details.replayed === true;
}

export function checkResendWindow(since: number): void {
  if (Date.now() - since < RESEND_WINDOW_MS) return;
  throw new OutcomeUnknownError(
    "An attempt made 23 hours ago or more may have created a task, and a repeat could now be charged again.",
    {
      code: "resend_window_expired",
      charge: "possible",
      retry: "reconcile",
      next_step: RECONCILE,
    },
  );
}

function toReceipt(answer: Answer, replayed: boolean): Receipt {
  const { id, usage } = readAnswer(answer, receiptSchema);
  return { task_id: id, reserved_uc: creditsOrNull(usage?.credits_reserved)?.uc ?? null, replayed };
}

function outcomeUnknown(cause: EvoLinkError, retry: "same_id" | "reconcile"): OutcomeUnknownError {
  return new OutcomeUnknownError(
    `The request may have been accepted and charged. ${cause.message}`,
    {
      code: "outcome_unknown",
      charge: "possible",
      retry,
      next_step:
        retry === "same_id"
          ? "Call again with the same client_request_id and input, within 23 hours."
          : RECONCILE,
      request_id: cause.request_id,
      cause,
    },
  );
}
