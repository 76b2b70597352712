import type { ClientCall } from "../client/context.js";
import { throwIfStopped, withinLimit } from "../core/deadline.js";
import { EvoLinkError, isEvoLinkError, messageOf } from "../core/errors.js";
import type { Job } from "./job.js";
import { toPublicJob } from "./job.js";
import type { JobRecord } from "./record.js";

/** How to set up jobs. Hooks may run twice and at the same time, and a slow `onStart` may end after `onEnd`. */
export interface JobsOptions {
  /** Runs before anything is bought. A {@link JobRefusal} fails the job; any other error is tried again. */
  onStart?: (job: Job) => unknown;
  /** Runs for every job once it has ended, and is repeated until it returns. */
  onEnd?: (job: Job) => unknown;
  /** A public HTTPS address that hands its requests to `jobs.fromCallback`. With it, jobs finish without waiting for a sync. */
  callbackUrl?: string;
}

/**
 * Thrown by `onStart` to fail a job before anything is bought. Its code and message become the job's error.
 *
 * @example
 * ```ts
 * throw new JobRefusal("You have no credits left.", { code: "out_of_credits" });
 * ```
 */
export class JobRefusal extends EvoLinkError {
  /** Tells the classes apart, in JSON too. */
  override name = "JobRefusal";

  constructor(message: string, { code = "refused" }: { code?: string } = {}) {
    super(message, { code, retryable: false, next_step: "Remove the cause, and start a new job." });
  }
}

export const HOOK_MS = 30_000;

/** Runs a hook, within a time limit. What it throws is always tried again, unless it is a refusal. */
export async function runHook(
  call: ClientCall,
  name: "onStart" | "onEnd",
  hook: (job: Job) => unknown,
  job: JobRecord,
): Promise<EvoLinkError | undefined> {
  throwIfStopped(call.signal);
  try {
    await withinLimit(call, HOOK_MS, name, () => hook(toPublicJob(job)));
    return undefined;
  } catch (cause) {
    if (name === "onStart" && isEvoLinkError(cause) && cause.name === "JobRefusal") return cause;
    const fields = { code: "callback_failed", next_step: "See the error's cause.", cause };
    throw new EvoLinkError(`${name} failed: ${messageOf(cause)}`, fields);
  }
}
