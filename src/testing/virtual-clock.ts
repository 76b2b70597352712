import { onAbort } from "../core/abort.js";
import type { Clock } from "../core/clock.js";
import { setTimer, systemClock } from "../core/clock.js";

interface Timer {
  at: number;
  fire: () => void;
  /** The real time before which no pause skips to it. */
  notBefore: number;
}

/** The real time that a database or a `store` gets before its time limit can be skipped to. */
const OUTSIDE_MS = 1000;

/** Real time, plus every pause that has been skipped. */
export class VirtualClock implements Required<Clock> {
  /** Whether a client runs on it. Until then the sandbox's own delays take real time. */
  isInUse = false;
  readonly #realNow: () => number;
  readonly #timers = new Set<Timer>();
  #offset = 0;
  #pauses = 0;
  #isSkipping = false;

  constructor(realNow: () => number) {
    this.#realNow = realNow;
  }

  now = (): number => this.#realNow() + this.#offset;

  sleep = (ms: number, signal?: AbortSignal): Promise<void> =>
    new Promise((resolve) => {
      let stopListening: (() => void) | undefined;
      const end = (): void => {
        cancel();
        stopListening?.();
        this.#pauses--;
        resolve();
      };
      const cancel = this.setTimer(end, ms);
      this.#pauses++;
      stopListening = signal && onAbort(signal, end);
      this.#skipSoon();
    });

  setTimer = (callback: () => void, ms: number): (() => void) => this.#start(callback, ms, 0);

  setOutsideTimer = (callback: () => void, ms: number): (() => void) =>
    this.#start(callback, ms, performance.now() + OUTSIDE_MS);

  /** For the sandbox's own use, which does not count as a client's. */
  setBackgroundTimer(callback: () => void, ms: number): void {
    const { isInUse } = this;
    this.#start(callback, ms, 0);
    this.isInUse = isInUse;
  }

  #start(callback: () => void, ms: number, notBefore: number): () => void {
    this.isInUse = true;
    const cancel = (): void => {
      this.#timers.delete(timer);
      cancelReal();
    };
    const fire = (): void => {
      cancel();
      callback();
    };
    const timer = { at: this.now() + ms, fire, notBefore };
    const cancelReal = setTimer(systemClock, fire, ms);
    this.#timers.add(timer);
    this.#skipSoon();
    return cancel;
  }

  advance(ms: number): void {
    this.#offset += ms;
    const now = this.now();
    const due = [...this.#timers].filter(({ at }) => at <= now).sort((a, b) => a.at - b.at);
    for (const timer of due) if (this.#timers.has(timer)) timer.fire();
  }

  /** While anyone pauses, time jumps to the next timer as soon as other work has had its turn. */
  #skipSoon(): void {
    if (this.#isSkipping || this.#pauses === 0) return;
    this.#isSkipping = true;
    (globalThis.setImmediate ?? setTimeout)(() => {
      this.#isSkipping = false;
      let next: Timer | undefined;
      for (const timer of this.#timers)
        if (timer.at < (next?.at ?? Number.POSITIVE_INFINITY)) next = timer;
      if (this.#pauses === 0 || !next) return;
      if (!isUsingDisk() && performance.now() >= next.notBefore)
        this.advance(Math.max(0, next.at - this.now()));
      this.#skipSoon();
    });
  }
}

/** A journal on disk would otherwise seem to take minutes. */
function isUsingDisk(): boolean {
  const active = globalThis.process?.getActiveResourcesInfo?.() ?? [];
  return active.some((name) => name.startsWith("FSReq") || name === "CloseReq");
}
