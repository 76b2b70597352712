import pLimit from "p-limit";
import { sleep, throwIfStopped, unlessStopped } from "../core/deadline.js";
import { ApiError, annotate, type EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { type Call, callBack } from "../http/call.js";
import { isPassing, retryAfterMs } from "../http/retry.js";
import { defaultEnd, type Followed, lateness, nextPauseMs, observe } from "./pacing.js";
import { chunk, readChunk, readTask } from "./read.js";
import { hasEnded, type Task } from "./task.js";
import { WaitTimeoutError } from "./task-errors.js";
import type { WaitOptions } from "./wait.js";

/** How the following of one task ended. */
export type Ending = { id: string; task: Task } | { id: string; error: EvoLinkError };

interface Watched extends Followed {
  readAloneAt: number;
  /** Set once the service has said that there is no such task. */
  error?: EvoLinkError;
}

/** A task this far past its expected end is also read alone, and no more often than this. */
const OVERDUE_MS = 15_000;

/** Follows a set of tasks, which may grow, with one request for every 50 in each round. */
export class Watcher {
  readonly #watched = new Map<string, Watched>();
  readonly #call: Call;
  readonly #options: WaitOptions;
  #nextRoundAt = 0;

  constructor(call: Call, options: WaitOptions) {
    this.#call = { ...call, maxRetries: 0 };
    this.#options = options;
  }

  get isEmpty(): boolean {
    return this.#watched.size === 0;
  }

  add(id: string): void {
    if (!this.#watched.has(id))
      this.#watched.set(id, { id, since: Date.now(), readAloneAt: Date.now(), last: null });
  }

  /** Pauses, reads, and gives up the tasks that have ended or run out of time. */
  async round(): Promise<Ending[]> {
    try {
      if (this.#nextRoundAt > Date.now())
        await sleep(this.#nextRoundAt - Date.now(), this.#call.signal);
      this.#nextRoundAt = 0;
      await this.#readAll();
      throwIfStopped(this.#call.signal);
    } catch (thrown) {
      const error = toEvoLinkError(thrown);
      if (error.code !== "timeout")
        throw annotate(error, {
          charge: "accepted",
          task_id: error.task_id ?? [...this.#watched.keys()][0],
        });
    }
    const endings = [...this.#watched.values()].flatMap((watched) => this.#endingOf(watched) ?? []);
    for (const { id } of endings) this.#watched.delete(id);
    this.#schedule();
    return endings;
  }

  #endingOf(watched: Watched): Ending | undefined {
    const { id, last, error } = watched;
    if (last && hasEnded(last)) return { id, task: last };
    if (error) return { id, error };
    return this.#call.signal.aborted || Date.now() >= this.#endOf(watched)
      ? { id, error: new WaitTimeoutError(id, last) }
      : undefined;
  }

  #endOf(watched: Watched): number {
    return this.#options.timeoutMs === undefined ? defaultEnd(watched) : Number.POSITIVE_INFINITY;
  }

  #schedule(): void {
    // Many tasks mean many requests a round, so the rounds slow down to about five requests a second.
    const notBefore = Math.max(this.#nextRoundAt, Date.now() + this.#watched.size * 4);
    let next = Number.POSITIVE_INFINITY;
    for (const watched of this.#watched.values()) {
      next = Math.min(
        next,
        Math.max(notBefore, Date.now() + nextPauseMs(watched)),
        this.#endOf(watched),
      );
    }
    this.#nextRoundAt = this.isEmpty ? 0 : next;
  }

  async #readAll(): Promise<void> {
    const omitted: Watched[] = [];
    await pLimit(4).map(chunk([...this.#watched.values()]), async (some) => {
      const found = await this.#tolerate(() =>
        readChunk(
          this.#call,
          some.map(({ id }) => id),
        ),
      );
      for (const watched of found ? some : []) {
        const task = found?.get(watched.id);
        if (task) await this.#see(watched, task);
        else omitted.push(watched);
      }
    });
    await pLimit(4).map(omitted, (watched) => this.#readAlone(watched));

    // A batch read may not make the service ask the provider. Try a few alone, and go on while that turns up news.
    const isDue = (watched: Watched): boolean =>
      !this.#endingOf(watched) &&
      lateness(watched) > OVERDUE_MS &&
      Date.now() - watched.readAloneAt > OVERDUE_MS;
    let misses = 0;
    for (const watched of [...this.#watched.values()]
      .filter(isDue)
      .sort((a, b) => a.readAloneAt - b.readAloneAt)) {
      await this.#readAlone(watched);
      if (!this.#endingOf(watched) && ++misses === 2) break;
    }
  }

  async #readAlone(watched: Watched): Promise<void> {
    watched.readAloneAt = Date.now();
    try {
      const task = await this.#tolerate(() => readTask(this.#call, watched.id));
      if (task) await this.#see(watched, task);
    } catch (error) {
      if (!(error instanceof ApiError && [400, 403, 404].includes(error.status))) throw error;
      watched.error = error;
    }
  }

  #see(watched: Watched, task: Task): Promise<void> {
    observe(watched, task);
    return unlessStopped(callBack("onProgress", this.#options.onProgress, task), this.#call.signal);
  }

  /** A passing failure is a missed look. If it asks for a pause, nothing more is read this round. */
  async #tolerate<T>(read: () => Promise<T>): Promise<T | undefined> {
    if (this.#nextRoundAt > Date.now()) return undefined;
    try {
      return await read();
    } catch (error) {
      if (!isPassing(error)) throw error;
      this.#nextRoundAt = Date.now() + (retryAfterMs(error) ?? 0);
      return undefined;
    }
  }
}
