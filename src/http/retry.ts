import { type Deadline, sleep } from "../core/deadline.js";
import { isTransient } from "../core/error-codes.js";
import { ApiError, toEvoLinkError } from "../core/errors.js";
import type { Emitter } from "../core/events.js";
import { emit } from "../core/events.js";

/** The one retry policy. A deadline and a count are all that it needs. */
export type Retrying = Deadline & Emitter & { maxRetries: number };

const FIRST_PAUSE_MS = 500;
const LONGEST_BACKOFF_MS = 8000;
const LONGEST_RETRY_AFTER_MS = 30_000;

export function retryAfterMs(error: unknown): number | undefined {
  const seconds = error instanceof ApiError ? error.details.retry_after_seconds : undefined;
  return typeof seconds === "number" ? seconds * 1000 : undefined;
}

/** Doubles each time, less up to half at random. */
export function backoffMs(retries: number): number {
  return Math.min(FIRST_PAUSE_MS * 2 ** retries, LONGEST_BACKOFF_MS) * (1 - Math.random() / 2);
}

/** Runs again after each transient failure. It gives up rather than retry earlier than asked, or pause past the deadline. */
export async function withRetries<T>(
  transport: Retrying,
  run: () => Promise<T>,
  longestPauseMs = LONGEST_RETRY_AFTER_MS,
): Promise<T> {
  for (let retries = 0; ; retries++) {
    try {
      return await run();
    } catch (error) {
      const pause = retryAfterMs(error) ?? backoffMs(retries);
      const inTime = pause <= longestPauseMs && transport.clock.now() + pause < transport.endsAt;
      if (retries >= transport.maxRetries || !isTransient(toEvoLinkError(error)) || !inTime)
        throw error;
      emit(transport, {
        type: "retry",
        code: toEvoLinkError(error).code,
        pause_ms: Math.round(pause),
      });
      await sleep(pause, transport);
    }
  }
}
