import pLimit, { type LimitFunction } from "p-limit";
import type { AccountCall } from "../client/context.js";
import { sleep } from "../core/deadline.js";
import { currentKey } from "../http/connection.js";
import { readRules } from "../pricing/read-rules.js";
import { backoffOf, isRateLimit } from "../purchase/backoff.js";
import type { KeptJob } from "./record.js";
import { isOverdue, PATIENCE_MS } from "./send.js";
import type { JobWorker } from "./worker.js";
import { jobTime } from "./worker.js";

/** The queued jobs of one model. A rate limit on it holds up no other model's. */
interface Lane {
  limit: LimitFunction;
  /** The model's price is read first, or later jobs would pass those that are waiting for it. */
  priced: Promise<unknown>;
  /** The positions of the jobs that wait for a turn. */
  waiting: Set<string>;
  /** The service has accepted one, so the queue is moving. */
  hasMoved: boolean;
}

/** Lets `prepare` set up a worker for a job, and moves the job on with it. */
export type Visit = (job: KeptJob, prepare: (worker: JobWorker) => void) => Promise<JobWorker>;

const AT_ONCE = 16;
/** No POST begins this near the end of a sync, since one that is cut off leaves its request in doubt. */
const LAST_POST_MS = 2000;

/** Sends queued jobs, oldest first. Under a rate limit it goes on for as long as the call has time. */
export class Queue {
  readonly #lanes = new Map<string, Lane>();
  readonly #lastPostAt: number;

  constructor(
    readonly call: AccountCall,
    readonly visit: Visit,
  ) {
    this.#lastPostAt = call.endsAt - Math.min(LAST_POST_MS, (call.endsAt - call.clock.now()) / 10);
  }

  /** Jobs must be added oldest first. */
  add(job: KeptJob): Promise<void> {
    const model = queuedModel(job);
    const lane = this.#lanes.get(model) ?? {
      limit: pLimit(AT_ONCE),
      priced: readRules({ ...this.call, maxRetries: 0 }, { model }).catch(() => undefined),
      waiting: new Set(),
      hasMoved: false,
    };
    this.#lanes.set(model, lane);
    return lane.limit(() => this.#send(job, lane));
  }

  async #send(given: KeptJob, lane: Lane): Promise<void> {
    let [job, wasRefused] = [given, false];
    await lane.priced;
    while (await this.#waitForTurn(job, lane, wasRefused)) {
      const worker = await this.visit(job, (one) => {
        one.inQueue = "waiting";
        // The backoff has paced it, so the job's own pause need not.
        one.mayPoll = wasRefused || job.last_error_code === "rate_limit_exceeded";
      });
      job = worker.job;
      lane.hasMoved ||= worker.sent.size > 0 && worker.fresh.size > 0;
      if (!worker.error || !isRateLimit(worker.error)) return;
      wasRefused = true;
      // A call with no time limit would otherwise wait for as long as the limit lasts.
      if (!Number.isFinite(this.#lastPostAt)) break;
    }
    const now = jobTime(this.call);
    if ((wasRefused && !lane.hasMoved) || job.steps.some((step) => isOverdue({ now }, step)))
      await this.visit(job, (worker) => {
        worker.inQueue = "given up";
      });
  }

  /** False if its turn does not come in time. */
  async #waitForTurn(job: KeptJob, { waiting }: Lane, wasRefused: boolean): Promise<boolean> {
    const { call } = this;
    const { position } = job;
    const isNext = (): boolean => [...waiting].every((other) => other >= position);
    waiting.add(position);
    try {
      // The limit may be one that the backoff knows nothing of, such as a limit on reads.
      if (wasRefused) await sleep(PATIENCE_MS, call);
      if (call.signal.aborted || call.clock.now() > this.#lastPostAt) return false;
      const giveUpAt = Number.isFinite(this.#lastPostAt)
        ? this.#lastPostAt
        : call.clock.now() + PATIENCE_MS;
      const key = (await currentKey(call).catch(() => "")) ?? "";
      await backoffOf(call, key, queuedModel(job)).turn(call, giveUpAt, isNext);
      return true;
    } catch {
      return false;
    } finally {
      waiting.delete(position);
    }
  }
}

/** It changes when a step falls back to its next model. */
function queuedModel({ steps }: KeptJob): string {
  return steps.find((step) => "queued_at" in step)?.model ?? "";
}
