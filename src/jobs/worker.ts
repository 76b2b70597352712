import type { AccountCall } from "../client/context.js";
import type { EvoLinkError } from "../core/errors.js";
import { sortedJson } from "../core/json.js";
import { retryAfterMs } from "../http/retry.js";
import { alertIfOwners, raiseAlert } from "../orders/alerts.js";
import { OrderHandle } from "../orders/handle.js";
import type { KeptOrder } from "../orders/record.js";
import type { Task } from "../tasks/service/task.js";
import { derive, PAUSE_MS } from "./derive.js";
import type { JobsOptions } from "./hooks.js";
import type { JobRecord, KeptJob, Step } from "./record.js";
import { isOpenStep, jobTable, orderIdOf } from "./record.js";
import { stepFrom } from "./step-state.js";

/** One try of one step, as a worker acts on it. */
export interface Try {
  index: number;
  step: Step;
  order: OrderHandle;
  /** What the worker has learned that the order does not tell. */
  amend?: (step: Step) => Step;
}

/** What a sync has already read. */
export interface Known {
  tasks: ReadonlyMap<string, Task>;
  orders: ReadonlyMap<string, KeptOrder>;
}

/** One call's work on one job. Any number of workers may hold the same job. */
export class JobWorker {
  /** What could not be done this time. */
  readonly warnings: string[] = [];
  /** The tasks that it has read or bought, which it does not read again. */
  readonly fresh = new Map<string, Task | undefined>();
  /** The orders that it has tried to send. */
  readonly sent = new Set<string>();
  /** The pause that the job keeps is not in this call's way. */
  mayPoll = false;
  /** The task that the service has called back for, which is read by itself. */
  calledBackFor: string | undefined;
  /** It stores results, which may take long. */
  mayStore = false;
  hasRunOnEnd = false;
  /** Set by the queue, which waits out a rate limit itself: `given up` once it can wait no longer. */
  inQueue: "waiting" | "given up" | undefined;
  /** The latest error that may pass. */
  error: EvoLinkError | undefined;
  readonly #orders = new Map<string, OrderHandle>();

  constructor(
    readonly call: AccountCall,
    readonly hooks: JobsOptions,
    /** As last read or written. */
    public job: KeptJob,
    readonly known?: Known,
  ) {}

  /** By the service's clock, if this worker's is known to be far from it. */
  get now(): number {
    return jobTime(this.call);
  }

  /** Changes the job as it is now stored. False if nothing changes. */
  async update(change: (job: JobRecord) => Partial<JobRecord> | undefined): Promise<boolean> {
    const { record, result } = await jobTable(this.call).update(this.job, (old) => {
      const changes = old.deletion === "deleted" ? undefined : change(old);
      const changed = changes && derive({ ...old, ...changes }, this.now);
      return changed && sortedJson(changed) !== sortedJson(old) ? changed : undefined;
    });
    // A job that a rival has deleted has nothing left to show, so it stays as it was read.
    if (record.deletion !== "deleted") this.job = record;
    return result === "stored";
  }

  /** The present tries of some steps. Each order is read once. */
  tries(isWanted: (step: Step) => boolean): Promise<Try[]> {
    const { job, call } = this;
    const open = async (step: Step, index: number): Promise<Try> => {
      const id = orderIdOf(job, index);
      const known = this.known?.orders.get(id);
      const order =
        this.#orders.get(id) ??
        (known ? new OrderHandle(call, id, known) : await new OrderHandle(call, id).refresh());
      this.#orders.set(id, order);
      return { index, step, order };
    };
    return Promise.all(
      job.steps.flatMap((step, index) => (isWanted(step) ? open(step, index) : [])),
    );
  }

  /** Brings steps up to date with their orders, in one write. A rival that has seen more is not undone. */
  takeOver(tries: Try[], more?: (job: JobRecord) => Partial<JobRecord>): Promise<boolean> {
    return this.update((job) => {
      const steps = [...job.steps];
      for (const { index, step: seen, order, amend } of tries) {
        const { record } = order;
        const step = steps[index] as Step;
        if (step.try !== seen.try || (record?.writes ?? 0) < (step.seen ?? 0)) continue;
        const shown = record ? stepFrom(job, index, record, this.now) : step;
        const next = amend && shown.try === step.try && isOpenStep(shown) ? amend(shown) : shown;
        // A later write of the order alone is not worth a write.
        if (sortedJson({ ...next, seen: step.seen }) !== sortedJson(step)) steps[index] = next;
      }
      const hasMoved = steps.some(
        ({ state }, index) => state !== job.steps[index]?.state && state === "running",
      );
      const calm = hasMoved &&
        !this.error && { next_at: this.now, pause_ms: PAUSE_MS.first, last_error_code: undefined };
      return { steps, ...calm, ...more?.({ ...job, steps }) };
    });
  }

  /** A time that is far ahead was written by a clock that was wrong, so it counts as come. */
  hasCome(time: number): boolean {
    return this.now >= time || time - this.now > 10 * PAUSE_MS.longest;
  }

  /** Takes the next poll if it is due. Other workers then pause, so that all together keep one pace. */
  async claimNextPoll(): Promise<boolean> {
    this.mayPoll ||= await this.update(({ next_at, pause_ms }) => {
      return this.hasCome(next_at) ? { next_at: this.now + pause_ms } : undefined;
    });
    return this.mayPoll;
  }

  /** Takes note of an error that may pass, and doubles the pause. It does not throw. */
  async pauseAfter(error: EvoLinkError): Promise<void> {
    this.warnings.push(`Job ${this.job.id}: ${error.message}`);
    if (this.call.signal.aborted) return;
    await alertIfOwners(this.call, error);
    if (error.code === "callback_failed" && this.job.last_error_code === error.code)
      await raiseAlert(this.call, {
        code: "hook_failing",
        message: `Job ${this.job.id}: ${error.message}`,
        job_id: this.job.id,
      });
    if (!this.mayPoll) return;
    await this.update((job) => {
      const pause_ms = Math.min(
        Math.max(job.pause_ms * 2, retryAfterMs(error) ?? 0),
        PAUSE_MS.longest,
      );
      const next_at = this.now + pause_ms;
      return {
        pause_ms,
        next_at,
        end_due_at: this.hasRunOnEnd ? next_at : job.end_due_at,
        last_error_code: error.code,
      };
    }).catch(() => undefined);
  }
}

export function jobTime({ clock, serviceTime: { aheadMs = 0 } }: AccountCall): number {
  return clock.now() + (Math.abs(aheadMs) > 5 * PAUSE_MS.longest ? aheadMs : 0);
}
