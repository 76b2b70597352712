// One real listener for each signal, however many calls share it: past ten, Node prints a warning.
const waiters = new WeakMap<AbortSignal, Set<() => void>>();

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
