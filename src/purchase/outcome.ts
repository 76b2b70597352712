import { throwIfStopped } from "../core/deadline.js";
import { ApiError, type EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { emit } from "../core/events.js";
import type { Retrying } from "../http/retry.js";
import { withRetries } from "../http/retry.js";

/**
 * How a paid request ended without a result. `refused` provably made no task, `unknown` may have
 * made one, and `not_sent` never reached a POST.
 */
export interface Failure {
  type: "refused" | "unknown" | "not_sent";
  error: EvoLinkError;
}

export type Outcome<T> = { type: "accepted"; value: T } | Failure;

/** Whether the service repeated its stored answer to an earlier attempt. */
export function isReplayed(error: EvoLinkError): boolean {
  return error instanceof ApiError && error.details.replayed === true;
}

/** Sends until the request is accepted or the retries run out. If `sendOnce` throws, it sent nothing. */
export async function sendWithRetries<T>(
  call: Retrying,
  sendOnce: () => Promise<Outcome<T>>,
  isFreeRetry?: (error: EvoLinkError) => boolean,
): Promise<Outcome<T>> {
  let type: Failure["type"] = "not_sent";
  try {
    return await withRetries(call, async () => {
      for (;;) {
        throwIfStopped(call.signal);
        const outcome = await sendOnce();
        if (outcome.type === "accepted") return outcome;
        // The service checks the credential and its limits before the idempotency key. So only a
        // replayed refusal proves that an earlier attempt made no task.
        if (type !== "unknown" || isReplayed(outcome.error)) type = outcome.type;
        if (!isFreeRetry?.(outcome.error)) throw outcome.error;
        emit(call, { type: "retry", code: outcome.error.code, pause_ms: null });
      }
    });
  } catch (error) {
    return { type, error: toEvoLinkError(error) };
  }
}
