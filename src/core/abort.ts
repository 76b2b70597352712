// One real listener for each signal, however many calls share it: past ten, Node prints a warning.
const waiters = new WeakMap<AbortSignal, Set<() => void>>();
/** Signals that the SDK fires itself. They need no real listener, which is slow to add. */
const ownSignals = new WeakSet<AbortSignal>();

export function createAborter(): { signal: AbortSignal; abort: (reason?: unknown) => void } {
  const controller = new AbortController();
  const { signal } = controller;
  ownSignals.add(signal);
  const abort = (reason?: unknown): void => {
    if (signal.aborted) return;
    controller.abort(reason);
    notify({ target: signal });
  };
  return { signal, abort };
}

/** Calls back when the signal fires, at once if it already has. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal, callback: () => void): () => void {
  if (signal.aborted) {
    callback();
    return () => undefined;
  }
  const callbacks = waiters.get(signal) ?? new Set();
  const needsListener = !ownSignals.has(signal);
  if (callbacks.size === 0) waiters.set(signal, callbacks);
  if (callbacks.size === 0 && needsListener)
    signal.addEventListener("abort", notify, { once: true });
  callbacks.add(callback);
  return () => {
    if (callbacks.delete(callback) && callbacks.size === 0 && needsListener)
      signal.removeEventListener("abort", notify);
  };
}

function notify({ target }: Pick<Event, "target">): void {
  for (const callback of waiters.get(target as AbortSignal) ?? []) callback();
}
