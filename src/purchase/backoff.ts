import type { Deadline } from "../core/deadline.js";
import { sleep } from "../core/deadline.js";
import { ApiError, type EvoLinkError } from "../core/errors.js";
import type { Context } from "../http/call.js";
import { meaningOf } from "../http/codes.js";
import { retryAfterMs } from "../http/retry.js";

/** How submits back off after a 429. */
const POLICY = {
  /** The bounds of a pause that the service has not named. */
  shortestPauseMs: 250,
  longestPauseMs: 60_000,
  /** However long the service asks to wait, a call that cannot wait that long probes after this. */
  longestAskedMs: 240_000,
  /** If a probe has had no answer for this long, another request may go. */
  probeMs: 5000,
  /** This long after the last pause, requests go freely again and the pace is forgotten. */
  calmMs: 120_000,
  pollMs: { first: 25, growth: 1.2, longest: 250 },
  /** How many requests each answer lets follow. */
  ticketsPerAnswer: 1.2,
  /** A pause is this share of the time waited so far, which keeps probes few and the delay small. */
  shareOfWait: 1 / 3.7,
  /** It is also at least this share of the last wait or, in the first, quickly grows to this. */
  shareOfLastWait: 1 / 5,
  firstWaitPauseMs: 4000,
  /** A run of answers this near the longest shows that room comes back all at once. */
  fullRun: 0.6,
  /** After a run that is short beside the longest, the least pause grows. After a long one it shrinks. */
  leastPause: {
    shortRun: 1 / 4,
    longRun: 1 / 3,
    longestRunCounted: 100,
    factor: 1.5,
    mostMs: 30_000,
  },
};

/** The latest 429, and the pause that follows it. */
interface Pause {
  refusal: EvoLinkError;
  refusedAt: number;
  /** When the service said to come back, and when the first probe may go. */
  askedUntil: number;
  resumeAt: number;
  /** When another request may go without a ticket. */
  probeAt: number;
  tickets: number;
}

/**
 * How the submits to one model under one credential back off together. After a 429 they pause, one
 * request probes, and each answer lets more follow. It is plain data that each call polls with its
 * own timers, so a call that dies holds up no other.
 */
export class Backoff {
  #pause: Pause | undefined;
  #pace = new Pace();

  /**
   * Waits for a request's turn. Throws the service's 429 if that would take past `giveUpAt`.
   * With `isNext`, it also waits for that to hold, and leaves the turn for the request to take.
   */
  async turn(deadline: Deadline, giveUpAt: number, isNext?: () => boolean): Promise<void> {
    const { first, growth, longest } = POLICY.pollMs;
    for (let pollMs = first; ; pollMs = Math.min(pollMs * growth, longest)) {
      const now = deadline.clock.now();
      const pause = this.#pause;
      if (!pause || isCalm(pause, now) || now < pause.refusedAt) return;
      const canWait = Math.max(now, pause.askedUntil) <= giveUpAt;
      if (!canWait && (now < pause.resumeAt || now > giveUpAt)) throw pause.refusal;
      const mayProbe = now >= pause.probeAt && (now >= pause.askedUntil || !canWait);
      const mayGo = pause.tickets >= 1 || (mayProbe && now >= pause.resumeAt);
      if (mayGo && isNext?.()) return;
      if (mayGo && !isNext) {
        pause.tickets = Math.max(0, pause.tickets - 1);
        pause.probeAt = now + POLICY.probeMs;
        return;
      }
      const askedMs = canWait ? Math.min(pause.askedUntil - now, POLICY.longestAskedMs) : 0;
      await sleep(Math.max(askedMs, pollMs), deadline);
    }
  }

  /** Takes note of how a POST that began at `sentAt` ended. */
  observe(error: EvoLinkError | undefined, sentAt: number, now: number): void {
    const pause = this.#pause;
    // A late answer is for a request that was already in flight when the pause began.
    const isLate = pause !== undefined && sentAt < pause.resumeAt && now >= pause.refusedAt;
    if (!error || !isRateLimit(error)) {
      this.#pace.run++;
      if (!pause || isLate) return;
      pause.tickets += POLICY.ticketsPerAnswer + this.#pace.endWait(now);
      pause.askedUntil = Math.min(pause.askedUntil, now);
      return;
    }
    if (pause && isCalm(pause, now)) this.#pace = new Pace(this.#pace.run);
    const ownMs = isLate ? pause.askedUntil - now : this.#pace.nextPauseMs(now);
    const askedUntil = now + Math.max(retryAfterMs(error) ?? 0, ownMs);
    const resumeAt = Math.min(askedUntil, now + POLICY.longestAskedMs);
    this.#pause = { refusal: error, refusedAt: now, askedUntil, resumeAt, probeAt: 0, tickets: 0 };
  }
}

/** Learns how room comes back under a limit, from the runs of answers between its waits. */
class Pace {
  #lastRun = 0;
  #longestRun = 0;
  #waitingSince: number | undefined;
  #lastWaitMs = 0;
  #leastPauseMs = POLICY.shortestPauseMs;

  /** `run` counts the requests that were answered since the last wait began. */
  constructor(public run = 0) {}

  nextPauseMs(now: number): number {
    const waitedMs = now - (this.#waitingSince ?? this.#beginWait(now));
    const byLastWait =
      this.#lastWaitMs * POLICY.shareOfLastWait || Math.min(waitedMs * 2, POLICY.firstWaitPauseMs);
    const pauseMs = Math.max(waitedMs * POLICY.shareOfWait, byLastWait, this.#leastPauseMs);
    return Math.min(pauseMs, POLICY.longestPauseMs);
  }

  /** A request has got through. Gives how many more may follow at once. */
  endWait(now: number): number {
    if (this.#waitingSince === undefined) return 0;
    this.#lastWaitMs = now - this.#waitingSince;
    this.#waitingSince = undefined;
    if (this.#lastRun === this.#longestRun)
      this.#leastPauseMs = Math.max(
        this.#lastWaitMs * POLICY.shareOfLastWait,
        POLICY.shortestPauseMs,
      );
    return this.#lastRun > this.#longestRun * POLICY.fullRun ? this.#lastRun : 0;
  }

  #beginWait(now: number): number {
    const { shortRun, longRun, longestRunCounted, factor, mostMs } = POLICY.leastPause;
    this.#waitingSince = now;
    this.#longestRun = Math.max(this.#longestRun, this.run);
    const share = this.run / Math.min(this.#longestRun, longestRunCounted);
    if (share < shortRun) this.#leastPauseMs = Math.min(this.#leastPauseMs * factor, mostMs);
    if (share > longRun)
      this.#leastPauseMs = Math.max(this.#leastPauseMs / factor, POLICY.shortestPauseMs);
    this.#lastRun = this.run;
    this.run = 0;
    return now;
  }
}

function isCalm({ askedUntil }: Pause, now: number): boolean {
  return now > askedUntil + POLICY.calmMs;
}

export function isRateLimit(error: EvoLinkError): boolean {
  return error instanceof ApiError && error.status === 429 && meaningOf(error).general !== true;
}

/** A limit may be one model's alone, and a client that serves many tenants keeps them apart. */
export function backoffOf({ cache }: Context, key: string, model: string): Backoff {
  const name = `${key} backoff ${model.toLowerCase()}`;
  const backoff = cache.get<Backoff>(name, Number.POSITIVE_INFINITY) ?? new Backoff();
  cache.set(name, backoff);
  return backoff;
}
