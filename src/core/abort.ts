/** A caller's signal, or one of the SDK's own. */
export type Signal = AbortSignal | Aborter;

/** A signal that the SDK fires itself. A real one is slow to make, so that waits until it is needed. */
export class Aborter {
  aborted = false;
  reason: unknown;
  readonly callbacks = new Set<() => void>();
  #controller: AbortController | undefined;

  abort(reason?: unknown): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    this.#controller?.abort(reason);
    for (const callback of this.callbacks) callback();
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.aborted) this.#controller.abort(this.reason);
    return this.#controller.signal;
  }
}

/** The signal for code outside the SDK, such as `fetch`. */
export function toAbortSignal(signal: Signal): AbortSignal {
  return signal instanceof Aborter ? signal.signal : signal;
}

// One real listener for each signal, however many calls share it: past ten, Node prints a warning.
const waiters = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls back when the signal fires, at once if it already has. Returns the way to stop listening. */
export function onAbort(signal: Signal, callback: () => void): () => void {
  if (signal.aborted) {
    callback();
    return () => undefined;
  }
  if (signal instanceof Aborter) {
    signal.callbacks.add(callback);
    return () => signal.callbacks.delete(callback);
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
