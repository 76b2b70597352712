import type { ClientCall } from "../client/context.js";
import {
  hasTimedOut,
  sleep,
  throwIfStopped,
  unlessStopped,
  withDeadline,
} from "../core/deadline.js";
import { isTransient } from "../core/error-codes.js";
import { ApiError, type EvoLinkError, toEvoLinkError, withFields } from "../core/errors.js";
import type { CallOptions } from "../http/call.js";
import { callBack } from "../http/call.js";
import { currentKey } from "../http/connection.js";
import { retryAfterMs } from "../http/retry.js";
import { keepsOrders } from "../journal/storage.js";
import { emitEnded } from "../orders/settle.js";
import { settleTasks } from "../orders/settle-tasks.js";
import type { Followed } from "./pacing.js";
import { defaultEnd, nextPauseMs, observe } from "./pacing.js";
import { pollTasks } from "./service/poller.js";
import type { Task } from "./service/task.js";
import { hasEnded } from "./service/task.js";
import { WaitTimeoutError } from "./task-errors.js";

/** How to wait. Without `timeoutMs`, a wait lasts 10 minutes for images and audio, and 30 for video. */
export interface WaitOptions extends CallOptions {
  /** Called with the task after every successful read, the last one included. */
  onProgress?: (task: Task) => unknown;
}

export interface Watched extends Followed {
  /** The task was bought by this client, or has been read before. */
  exists: boolean;
  /** Why the latest read failed. */
  failure?: EvoLinkError;
  /** When the service began to refuse to show it. */
  refusedSince?: number;
  /** Why it is no longer followed, though it has not ended. */
  error?: EvoLinkError;
}

/** How long a refusal is taken to be passing: for a task that is known to exist, and for another. */
export const PATIENCE_MS = { known: 60_000, unknown: 3000 };
/** The time allowed for one last read after the deadline. */
const LAST_READ_MS = 5000;

/** Follows a set of tasks, which may grow, with one request for every 50 in each round. */
export class Watcher {
  /** Those that were read longest ago come first, so that all get their turn under a rate limit. */
  readonly #watched = new Map<string, Watched>();
  readonly #options: WaitOptions;
  #call: ClientCall;
  #nextRoundAt = 0;
  /** After a 429, nothing is read until the round has ended and this time has come. */
  #pausedUntil: number | undefined;

  constructor(call: ClientCall, options: WaitOptions) {
    this.#call = { ...call, maxRetries: 0 };
    this.#options = options;
  }

  get isEmpty(): boolean {
    return this.#watched.size === 0;
  }

  add(id: string, exists: boolean): void {
    const since = this.#call.clock.now();
    if (!this.#watched.has(id)) this.#watched.set(id, { id, since, exists, task: null });
  }

  /** Pauses, reads, and gives up the tasks that have ended, been refused or run out of time. */
  async round(): Promise<Watched[]> {
    const { clock, signal, endsAt } = this.#call;
    const pause = this.#nextRoundAt - clock.now();
    if (pause > 0) await sleep(pause, this.#call).catch(ignoreTimeout);
    const startedAt = clock.now();
    let isOver = startedAt >= endsAt || hasTimedOut(signal);
    if (!isOver) await this.#readAll(this.#call).catch(ignoreTimeout);
    // A read that the deadline cut off was the last one, unless the machine slept through it.
    if (isOver || clock.now() > endsAt + 1000)
      await withDeadline({ clock, signal: this.#options.signal }, LAST_READ_MS, (deadline) =>
        this.#readAll({ ...this.#call, ...deadline }),
      ).catch(ignoreTimeout);
    isOver ||= hasTimedOut(signal);

    const done = [...this.#watched.values()].filter((watched) => {
      const { id, task, failure } = watched;
      if (isFollowed(watched) && (isOver || startedAt >= this.#endOf(watched)))
        watched.error = new WaitTimeoutError(id, task, [id], failure);
      return !isFollowed(watched);
    });
    for (const { id } of done) this.#watched.delete(id);
    this.#schedule(clock.now());
    return done;
  }

  #endOf(watched: Watched): number {
    return this.#options.timeoutMs === undefined ? defaultEnd(watched) : Number.POSITIVE_INFINITY;
  }

  #schedule(now: number): void {
    // Many tasks mean many requests a round, so the rounds slow down to about five requests a second.
    const notBefore = Math.max(this.#pausedUntil ?? 0, now + this.#watched.size * 4);
    let next = Number.POSITIVE_INFINITY;
    for (const watched of this.#watched.values())
      next = Math.min(
        next,
        Math.max(notBefore, now + nextPauseMs(watched, now)),
        this.#endOf(watched),
      );
    this.#nextRoundAt = this.isEmpty ? 0 : next;
  }

  async #readAll(call: ClientCall): Promise<void> {
    throwIfStopped(call.signal);
    if (call.clock.now() >= (this.#pausedUntil ?? 0)) this.#pausedUntil = undefined;
    if (this.#pausedUntil !== undefined) return;
    const readings = await pollTasks(call, [...this.#watched.values()]);
    const tasks = [...readings.values()].flatMap(({ task }) => task ?? []);
    for (const task of await settleTasks(call, tasks)) await this.#see(call, task);
    for (const [id, { error }] of readings) {
      if (!error) continue;
      if (error instanceof ApiError && error.status === 401 && (await this.#renewKey())) return;
      this.#noteFailure(this.#watched.get(id) as Watched, withFields(error, { task_id: id }));
    }
  }

  async #see(call: ClientCall, task: Task): Promise<void> {
    const watched = this.#watched.get(task.id) as Watched;
    observe(watched, task);
    Object.assign(watched, { exists: true, failure: undefined, refusedSince: undefined });
    // Where the journal keeps orders, it is their settling that tells of the end.
    if (hasEnded(task) && !keepsOrders(call)) emitEnded(call, task);
    if (!hasEnded(task) && this.#watched.delete(watched.id)) this.#watched.set(watched.id, watched);
    await unlessStopped(callBack("onProgress", this.#options.onProgress, task), call.signal);
  }

  /** If a poll fails, the wait continues, unless the credential is refused or a refusal lasts. */
  #noteFailure(watched: Watched, error: EvoLinkError): void {
    const now = this.#call.clock.now();
    const status = error instanceof ApiError ? error.status : 0;
    const isRefused = [400, 402, 403, 404].includes(status);
    if (!isRefused && !isTransient(error)) throw error;
    if (status === 429 || retryAfterMs(error)) this.#pausedUntil = now + (retryAfterMs(error) ?? 0);
    if (error.code !== "timeout" || !watched.failure) watched.failure = error;
    if (!isRefused) return;
    watched.refusedSince ??= now;
    const patience = PATIENCE_MS[watched.exists ? "known" : "unknown"];
    if (status === 400 || now - watched.refusedSince >= patience) watched.error = error;
  }

  /** A token may expire during a long wait. Whether the `apiKey` function now gives another. */
  async #renewKey(): Promise<boolean> {
    const { unpinnedKey } = this.#call;
    if (!unpinnedKey) return false;
    const refused = await currentKey(this.#call);
    this.#call = { ...this.#call, apiKey: unpinnedKey, unpinnedKey: undefined };
    return (await currentKey(this.#call)) !== refused;
  }
}

function isFollowed({ task, error }: Watched): boolean {
  return !error && !(task && hasEnded(task));
}

function ignoreTimeout(error: unknown): void {
  if (toEvoLinkError(error).code !== "timeout") throw error;
}
