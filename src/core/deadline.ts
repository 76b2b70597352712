import { ConnectionError, EvoLinkError } from "./errors.js";

/** When to stop: `signal` fires on the caller's abort, or at `endsAt` (Unix milliseconds). */
export interface Deadline {
  signal: AbortSignal;
  endsAt: number;
}

const TIMED_OUT = "evolink-sdk: timed out";
const LONGEST_TIMER_MS = 2 ** 31 - 1;

// One real listener per signal, however many calls share it: past ten, Node prints a warning.
const waiters = new WeakMap<AbortSignal, Set<() => void>>();

/** Starts a deadline inside another. It holds a timer and a listener until it is closed. */
export function openDeadline(
  outer: Partial<Deadline>,
  timeoutMs = Number.POSITIVE_INFINITY,
): Deadline & { close: () => void } {
  const controller = new AbortController();
  const timer =
    timeoutMs <= LONGEST_TIMER_MS
      ? setTimeout(() => controller.abort(TIMED_OUT), timeoutMs)
      : undefined;
  const stopListening =
    outer.signal && onAbort(outer.signal, () => controller.abort(outer.signal?.reason));
  return {
    signal: controller.signal,
    endsAt: Math.min(outer.endsAt ?? Number.POSITIVE_INFINITY, Date.now() + timeoutMs),
    close: () => {
      clearTimeout(timer);
      stopListening?.();
    },
  };
}

export async function withDeadline<T>(
  outer: Partial<Deadline>,
  timeoutMs: number | undefined,
  run: (deadline: Deadline) => Promise<T>,
): Promise<T> {
  const { close, ...deadline } = openDeadline(outer, timeoutMs);
  try {
    return await run(deadline);
  } finally {
    close();
  }
}

/** Rejects as soon as the signal fires, whether or not the work heeds it. */
export function unlessStopped<T>(work: T | PromiseLike<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(stopError(signal)));
    Promise.resolve(work).then(resolve, reject).then(stopListening);
  });
}

export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  const elapsed = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS));
  });
  return unlessStopped(elapsed, signal).finally(() => clearTimeout(timer));
}

export function throwIfStopped(signal: AbortSignal): void {
  if (signal.aborted) throw stopError(signal);
}

function stopError(signal: AbortSignal): EvoLinkError {
  if (signal.reason === TIMED_OUT) {
    return new ConnectionError("No answer came in time.", {
      code: "timeout",
      next_step: "Try again, or allow more time.",
    });
  }
  return new EvoLinkError("The call was aborted.", {
    code: "aborted",
    next_step: "Call again if it is still wanted.",
  });
}

/** Calls back when the signal fires, at once if it already has. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal, callback: () => void): () => void {
  if (signal.aborted) {
    callback();
    return () => undefined;
  }
  const callbacks = waiters.get(signal) ?? new Set();
  if (callbacks.size === 0) {
    waiters.set(signal, callbacks);
    signal.addEventListener("abort", notify, { once: true });
  }
  callbacks.add(callback);
  return () => {
    if (callbacks.delete(callback) && callbacks.size === 0)
      signal.removeEventListener("abort", notify);
  };
}

function notify({ target }: Event): void {
  for (const callback of waiters.get(target as AbortSignal) ?? []) callback();
}
