/**
 * A scheduler for work that must not be cut off halfway. It knows nothing of EvoLink.
 *
 * @example
 * ```ts
 * const outcomes = await scheduleBatch([taskId], (id) => evolink.tasks.get(id), { concurrency: 10 });
 * ```
 *
 * @module evolink-sdk/batch
 */
import pLimit from "p-limit";

/** What became of one item. */
export type BatchOutcome<R> =
  | { index: number; status: "fulfilled"; value: R }
  | { index: number; status: "rejected"; reason: unknown }
  | { index: number; status: "not_started"; reason: "window_closed" | "aborted" | "stopped" };

/** How {@link scheduleBatch} paces the items. */
export interface ScheduleOptions<R> {
  /** How many run at once. Default: 10. */
  concurrency?: number;
  /** No item starts later than this after `startedAt`. Default: 25,000. `Infinity` lifts it. */
  startWindowMs?: number;
  /** When the window opened, in Unix milliseconds. Default: now. */
  startedAt?: number;
  /** The clock, in Unix milliseconds. Default: `Date.now`. */
  now?: () => number;
  /** Stops further starts. It never interrupts an item. */
  signal?: AbortSignal;
  /** Called as each started item ends. Return `true` to stop further starts. */
  stopWhen?: (outcome: BatchOutcome<R>) => boolean;
}

/** Runs `send` on the items in order, a few at once, and resolves when every started one has ended. Outcomes keep the items' order. */
export async function scheduleBatch<T, R>(
  items: readonly T[],
  send: (item: T, index: number) => R | Promise<R>,
  options: ScheduleOptions<R> = {},
): Promise<BatchOutcome<R>[]> {
  const {
    concurrency = 10,
    startWindowMs = 25_000,
    now = Date.now,
    startedAt = now(),
    signal,
    stopWhen,
  } = options;
  if (!(startWindowMs >= 0)) throw new TypeError("startWindowMs must be a number from 0 up.");
  let stopped = false;

  const run = async (item: T, index: number): Promise<BatchOutcome<R>> => {
    try {
      return { index, status: "fulfilled", value: await send(item, index) };
    } catch (reason) {
      return { index, status: "rejected", reason };
    }
  };

  return pLimit(concurrency).map(items, async (item, index): Promise<BatchOutcome<R>> => {
    if (stopped) return { index, status: "not_started", reason: "stopped" };
    if (signal?.aborted) return { index, status: "not_started", reason: "aborted" };
    if (now() - startedAt > startWindowMs)
      return { index, status: "not_started", reason: "window_closed" };
    const outcome = await run(item, index);
    if (stopWhen?.(outcome)) stopped = true;
    return outcome;
  });
}
