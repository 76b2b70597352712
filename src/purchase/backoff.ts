import type { Deadline } from "../core/deadline.js";
import { sleep } from "../core/deadline.js";
import { ApiError, type EvoLinkError } from "../core/errors.js";
import type { Context } from "../http/call.js";
import { meaningOf } from "../http/codes.js";
import { retryAfterMs } from "../http/retry.js";

/** The shortest pause after a 429 that names none. */
const FIRST_PAUSE_MS = 250;
/** If a probe has had no answer for this long, another request may go. */
const PROBE_MS = 5000;
/** This long after the last pause, requests go freely again. */
const CALM_MS = 120_000;
const POLL_MS = 25;

/**
 * How all the submits under one credential back off together. After a 429 they pause, one request
 * probes, and each answer lets more follow. It is plain data that each call polls with its own
 * timers, so a call that dies holds up no other.
 */
export class Backoff {
  /** The latest 429. */
  #refusal: EvoLinkError | undefined;
  #refusedAt = Number.NEGATIVE_INFINITY;
  #resumeAt = Number.NEGATIVE_INFINITY;
  /** When another request may go without a ticket. */
  #probeAt = 0;
  #tickets = 0;
  /** When the present run of refusals began, and how long the one before it lasted. */
  #limitedSince: number | undefined;
  #lastWaitMs = 0;
  #shortestPauseMs = FIRST_PAUSE_MS;
  /** Requests answered since the last pause, before it, and the most between any two. */
  #run = 0;
  #lastRun = 0;
  #longestRun = 0;

  /** Waits for a request's turn. Throws the service's 429 if that would take past `giveUpAt`. */
  async turn(deadline: Deadline, giveUpAt: number): Promise<void> {
    for (let pollMs = POLL_MS; ; pollMs = Math.min(pollMs * 1.2, 10 * POLL_MS)) {
      const now = deadline.clock.now();
      if (now > this.#resumeAt + CALM_MS || now < this.#refusedAt) return;
      if (Math.max(now, this.#resumeAt) > giveUpAt) throw this.#refusal;
      if (now >= this.#resumeAt && (this.#tickets >= 1 || now >= this.#probeAt)) {
        this.#tickets = Math.max(0, this.#tickets - 1);
        this.#probeAt = now + PROBE_MS;
        return;
      }
      await sleep(Math.max(this.#resumeAt - now, pollMs), deadline);
    }
  }

  /** Takes note of how a POST that began at `sentAt` ended. */
  observe(error: EvoLinkError | undefined, sentAt: number, now: number): void {
    const isLate = sentAt < this.#resumeAt && now >= this.#refusedAt;
    if (error && isRateLimit(error)) this.#pause(error, isLate, now);
    else this.#follow(isLate, now);
  }

  #follow(isLate: boolean, now: number): void {
    this.#run++;
    if (isLate) return;
    this.#tickets += 1.2;
    if (this.#limitedSince === undefined) return;
    // The probe got through. Where room came back all at once before, it has done so again.
    if (this.#lastRun > this.#longestRun * 0.6) this.#tickets += this.#lastRun;
    this.#lastWaitMs = now - this.#limitedSince;
    this.#limitedSince = undefined;
    if (this.#lastRun === this.#longestRun)
      this.#shortestPauseMs = Math.max(this.#lastWaitMs / 5, FIRST_PAUSE_MS);
  }

  /** A late 429 is for a request that was already in flight when the pause began. */
  #pause(refusal: EvoLinkError, isLate: boolean, now: number): void {
    const asked = retryAfterMs(refusal);
    const pause = isLate ? (asked ?? 0) : this.#nextPauseMs(asked, now);
    this.#resumeAt = Math.max(isLate ? this.#resumeAt : 0, now + pause);
    this.#refusal = refusal;
    this.#refusedAt = now;
    this.#probeAt = 0;
    this.#tickets = 0;
  }

  #nextPauseMs(asked: number | undefined, now: number): number {
    if (now > this.#resumeAt + CALM_MS) {
      this.#limitedSince = undefined;
      this.#lastWaitMs = 0;
      this.#longestRun = 0;
      this.#shortestPauseMs = FIRST_PAUSE_MS;
    }
    if (this.#limitedSince === undefined) {
      this.#limitedSince = now;
      this.#longestRun = Math.max(this.#longestRun, this.#run);
      // Where room comes back a little at a time, wait for more of it, so that fewer are refused.
      const share = this.#run / Math.min(this.#longestRun, 100);
      if (share < 1 / 4) this.#shortestPauseMs = Math.min(this.#shortestPauseMs * 1.5, 30_000);
      if (share > 1 / 3)
        this.#shortestPauseMs = Math.max(this.#shortestPauseMs / 1.5, FIRST_PAUSE_MS);
      [this.#lastRun, this.#run] = [this.#run, 0];
    }
    // Pausing for a share of the time waited so far keeps probes few, and the delay small.
    const waited = now - this.#limitedSince;
    const least = this.#lastWaitMs / 5 || Math.min(waited * 2, 4000);
    const own = Math.max(waited / 3.7, least, this.#shortestPauseMs);
    return Math.max(asked ?? 0, Math.min(own, 60_000));
  }
}

export function isRateLimit(error: EvoLinkError): boolean {
  return error instanceof ApiError && error.status === 429 && meaningOf(error).general !== true;
}

/** The backoff of one credential. A client that serves many tenants keeps them apart. */
export function backoffOf({ cache }: Context, key: string): Backoff {
  const name = `${key} backoff`;
  const backoff = cache.get<Backoff>(name, Number.POSITIVE_INFINITY) ?? new Backoff();
  cache.set(name, backoff);
  return backoff;
}
