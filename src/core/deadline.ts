import { onAbort } from "./abort.js";
import type { Clock } from "./clock.js";
import { setOutsideTimer, setTimer, systemClock } from "./clock.js";
import { ConnectionError, EvoLinkError, toEvoLinkError } from "./errors.js";

/** When to stop: `signal` fires on the caller's abort, or when `clock` reaches `endsAt`. */
export interface Deadline {
  signal: AbortSignal;
  endsAt: number;
  clock: Clock;
}

const TIMED_OUT = "evolink-sdk: timed out";

/** Starts a deadline inside another. It holds a timer and a listener until it is closed. */
export function openDeadline(
  { signal, endsAt = Number.POSITIVE_INFINITY, clock = systemClock }: Partial<Deadline>,
  timeoutMs = Number.POSITIVE_INFINITY,
): Deadline & { abort: () => void; close: () => void } {
  const controller = new AbortController();
  const cancel = setTimer(clock, () => controller.abort(TIMED_OUT), timeoutMs);
  const stopListening = signal && onAbort(signal, () => controller.abort(signal.reason));
  return {
    signal: controller.signal,
    endsAt: Math.min(endsAt, clock.now() + timeoutMs),
    clock,
    abort: () => controller.abort(),
    close: () => {
      cancel();
      stopListening?.();
    },
  };
}

/** For work that must not be interrupted. */
export function noDeadline({ clock }: Deadline): Deadline {
  return { signal: new AbortController().signal, endsAt: Number.POSITIVE_INFINITY, clock };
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

export async function sleep(
  ms: number,
  { signal, clock }: Pick<Deadline, "signal" | "clock">,
): Promise<void> {
  throwIfStopped(signal);
  await unlessStopped(clock.sleep(ms, signal), signal);
  throwIfStopped(signal);
}

export function hasTimedOut(signal: AbortSignal): boolean {
  return signal.reason === TIMED_OUT;
}

/** For a failure that can be done without: gives it as a value, unless the call has been stopped. */
export function unlessAborted({ signal }: Deadline, thrown: unknown): EvoLinkError {
  throwIfStopped(signal);
  return toEvoLinkError(thrown);
}

export function throwIfStopped(signal: AbortSignal): void {
  if (signal.aborted) throw stopError(signal);
}

export function stopError(signal: AbortSignal): EvoLinkError {
  if (hasTimedOut(signal)) {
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

/** Runs one of the app's own functions, and gives up on it after `ms` or when the call stops. */
export function withinLimit<T>(
  { signal, clock }: Deadline,
  ms: number,
  name: string,
  run: () => T | PromiseLike<T>,
): Promise<T> {
  let cancel: (() => void) | undefined;
  const limited = new Promise<T>((resolve, reject) => {
    const message = `${name} did not return within ${Math.round(ms / 1000)} s.`;
    const fields = { code: "callback_failed", next_step: "Find out what it waits for." };
    cancel = setOutsideTimer(clock, () => reject(new EvoLinkError(message, fields)), ms);
    Promise.resolve(run()).then(resolve, reject);
  });
  return unlessStopped(limited, signal).finally(cancel);
}
