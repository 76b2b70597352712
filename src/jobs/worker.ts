import type { ErrorJson, EvoLinkError } from "../core/errors.js";
import { retryAfterMs } from "../http/retry.js";
import type { ClientCall } from "../ledger/context.js";
import { currentAccount } from "../ledger/tenants.js";
import { mayFallBack } from "../router/next-step.js";
import type { Task } from "../service/task.js";
import type { JobsOptions } from "./hooks.js";
import type { JobRecord, KeptJob } from "./record.js";
import { isEnded, jobTable, withTags } from "./record.js";

/** The pause between turns, which doubles after trouble. */
export const PAUSE_MS = { first: 2000, longest: 60_000 };

type Changer = (job: JobRecord) => Partial<JobRecord> | undefined;

/** One call's work on one job. Any number of workers may hold the same job. */
export class JobWorker {
  /** What could not be done this time. */
  readonly warnings: string[] = [];
  /** The pause that the job keeps is not in this call's way. */
  hasTurn = false;
  /** The service has called back, so the task is read by itself. */
  isCalledBack = false;
  /** The request that it is acting on. Any write may show that a rival has taken the job further. */
  step: number;

  constructor(
    readonly call: ClientCall,
    readonly hooks: JobsOptions,
    /** As last read or written. */
    public job: KeptJob,
    /** The tasks that a sync has read. With them, nothing more is read from the service. */
    readonly seen?: ReadonlyMap<string, Task>,
  ) {
    this.step = job.step;
  }

  get now(): number {
    return this.call.clock.now();
  }

  /** Whether this worker's key is one of the account that started the job. */
  async isOwner(): Promise<boolean> {
    return this.job.account === (await currentAccount(this.call));
  }

  /** Changes the job as it is now stored. False if `change` gives nothing. */
  async update(change: Changer): Promise<boolean> {
    const { record, result } = await jobTable(this.call).update(
      this.job.id,
      this.job,
      (old = this.job) => {
        const changes = change(old);
        return changes && withTags({ ...old, ...changes });
      },
    );
    this.job = record ?? this.job;
    return result === "stored";
  }

  /** As `update`, unless the job has ended or gone on to another request meanwhile. */
  updateStep(change: Changer): Promise<boolean> {
    return this.update((job) => (this.isBehind(job) ? undefined : change(job)));
  }

  /** As `updateStep`, unless the request has got a task meanwhile. */
  updateUnsent(change: Changer): Promise<boolean> {
    return this.updateStep((job) => (job.accepted ? undefined : change(job)));
  }

  /** Whether the job has ended, or gone on to another request. */
  isBehind(job: JobRecord = this.job): boolean {
    return isEnded(job) || job.step !== this.step;
  }

  /** Takes the next turn if it is due. Other workers then pause, so that all together keep one pace. */
  async takeTurn(): Promise<boolean> {
    this.hasTurn ||= await this.update(({ next_at, pause_ms }) => {
      // A time that far ahead was written by a clock that was wrong.
      const isDue = this.now >= next_at || next_at - this.now > 10 * PAUSE_MS.longest;
      return isDue ? { next_at: this.now + pause_ms } : undefined;
    });
    return this.hasTurn;
  }

  /** Takes note of trouble that may pass, and doubles the pause. It does not throw. */
  async pauseAfter(error: EvoLinkError): Promise<void> {
    this.warnings.push(`Job ${this.job.id}: ${error.message}`);
    if (!this.hasTurn || this.call.signal.aborted) return;
    await this.update((job) => {
      const pause_ms = Math.min(
        Math.max(job.pause_ms * 2, retryAfterMs(error) ?? 0),
        PAUSE_MS.longest,
      );
      return { pause_ms, next_at: this.now + pause_ms, trouble: error.code };
    }).catch(() => undefined);
  }

  /** The changes that end a job, or put it at its next request. */
  movedOn(
    job: JobRecord,
    to: "completed" | "failed" | "cancelled" | "next",
    error?: ErrorJson,
  ): Partial<JobRecord> {
    const cleared = {
      closing: undefined,
      trouble: undefined,
      pause_ms: PAUSE_MS.first,
      next_at: this.now,
    };
    const needs = { ...job.needs, store: job.needs.store && to === "completed" };
    if (to !== "next") return { ...cleared, needs, state: to, error, ended_at: this.now };
    const step = job.step + 1;
    const model = job.content?.requests[step]?.model;
    const fresh = {
      accepted: undefined,
      progress: undefined,
      error: undefined,
      queued_at: this.now,
    };
    return { ...cleared, ...fresh, state: "queued", step, model };
  }
}

/** Where a job goes after an error that has ended its present request. */
export function afterError({ step, content }: JobRecord, error: EvoLinkError): "next" | "failed" {
  return content?.requests[step + 1] && mayFallBack(error) ? "next" : "failed";
}

/** An error as a job keeps it, without the task that it may hold. */
export function toJobError(error: EvoLinkError): ErrorJson {
  const { task: _task, ...json } = error.toJSON();
  return json;
}
