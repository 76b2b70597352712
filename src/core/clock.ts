import { onAbort } from "./abort.js";

/** Where a client gets its time and its pauses from. In tests, pass `sandbox.clock`. */
export interface Clock {
  /** The time in Unix milliseconds. */
  now(): number;
  /** Resolves after a pause. Once `signal` fires, nothing waits for it any more. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** Starts a timer that runs beside other work, and returns its cancel. Default: `setTimeout`. */
  setTimer?(callback: () => void, ms: number): () => void;
  /** @internal As `setTimer`, for a limit on work that a simulated clock cannot see. */
  setOutsideTimer?(callback: () => void, ms: number): () => void;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

function setSystemTimer(callback: () => void, ms: number): () => void {
  const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER_MS));
  return () => clearTimeout(timer);
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) =>
    new Promise((resolve) => {
      const cancel = setTimer(
        systemClock,
        () => {
          stopListening?.();
          resolve();
        },
        ms,
      );
      const stopListening = signal && onAbort(signal, cancel);
    }),
};

export function setTimer(clock: Clock, callback: () => void, ms: number): () => void {
  if (ms > LONGEST_TIMER_MS) return () => undefined;
  return clock.setTimer ? clock.setTimer(callback, ms) : setSystemTimer(callback, ms);
}

/** A time limit on one of the app's own functions, which takes real time on any clock. */
export function setOutsideTimer(clock: Clock, callback: () => void, ms: number): () => void {
  return clock.setOutsideTimer?.(callback, ms) ?? setTimer(clock, callback, ms);
}
