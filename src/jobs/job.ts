import type { Money } from "../core/amounts.js";
import type { ErrorJson } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { sumOf } from "../core/money.js";
import type { TaskResult } from "../tasks/service/task.js";
import type { JobRecord, Step } from "./record.js";
import { finalSteps, resultsOf, taskOf } from "./record.js";

/**
 * `queued` has no task. `running` may have one, even while `task_id` is `null`. `needs_review` may
 * have one too, and waits for `tasks.resolve`. The other three are final.
 */
export type JobState = "queued" | "running" | "completed" | "failed" | "cancelled" | "needs_review";

/** One step of a job of many. */
export interface JobStep {
  /** A step is `waiting` for its parents, and `skipped` if the job stopped before it was sent. */
  state: JobState | "waiting" | "skipped";
  /** The model that has it now, or had it last. */
  model: string;
  /** That model's task, once accepted. */
  task_id: string | null;
  /** That of its dearest model, or zero if it is reused; `null` if that price is only partly known. */
  estimate: Money | null;
  /** The final charge, once the service has reported one. Zero if it is reused. */
  cost: Money | null;
  /** Empty until it has completed. */
  results: TaskResult[];
  /** Why it has failed, or needs review. */
  error: ErrorJson | null;
  /** An earlier job made it. */
  is_reused: boolean;
}

/** Something that is to be made. It has no, one or several orders, and ends once. */
export interface Job {
  /** As it was given. */
  id: string;
  /** As last seen. `jobs.get` and `jobs.sync` bring it up to date. */
  state: JobState;
  /** As it was given, with links in place of files. Empty for a job of many steps, and after it is pruned. */
  input: JsonObject;
  /** As it was given. */
  metadata: Record<string, string>;
  /** The model that has it now, or had it last. Of many steps, that of the last. */
  model: string;
  /** That model's task, once accepted. */
  task_id: string | null;
  /** 0 to 100, if the service has said. */
  progress: number | null;
  /** Those of the steps that no other step uses. Empty until it has completed. A job that designs a voice has none. */
  results: TaskResult[];
  /** The sum over its steps, each on its dearest model; `null` if a price is only partly known. */
  estimate: Money | null;
  /** The final charge, once it has ended and the service has reported every bill. */
  cost: Money | null;
  /** Why it has failed, or needs review. */
  error: ErrorJson | null;
  /** By name; `null` for a job of one request. */
  steps: Record<string, JobStep> | null;
  /** Unix seconds. */
  created_at: number;
  /** Unix seconds; `null` until it has ended. */
  ended_at: number | null;
}

export function toPublicJob(record: JobRecord): Job {
  const { id, state, metadata, content, steps, is_single, ended_at } = record;
  const finals = finalSteps(record);
  const last = finals.at(-1) as Step;
  const bills = steps.flatMap((step) =>
    step.state === "completed" || costOf(step) ? [costOf(step)] : [],
  );
  const progress = steps.map(progressOf);
  return structuredClone({
    id,
    state,
    input: content?.input ?? {},
    metadata,
    model: last.model,
    task_id: taskOf(last) ?? null,
    progress: progress.every((one) => one === null)
      ? null
      : Math.floor(progress.reduce((sum: number, one) => sum + (one ?? 0), 0) / steps.length),
    results: state === "completed" ? finals.flatMap(resultsOf) : [],
    estimate: sumOf(steps.map(({ estimate_uc }) => estimate_uc)),
    cost: ended_at !== undefined && bills.length > 0 ? sumOf(bills) : null,
    error: errorOf(record),
    steps: is_single
      ? null
      : Object.fromEntries(steps.map((step) => [step.name, toPublicStep(step)])),
    created_at: Math.floor(record.created_at / 1000),
    ended_at: ended_at === undefined ? null : Math.floor(ended_at / 1000),
  });
}

function toPublicStep(step: Step): JobStep {
  return {
    state: step.state === "sending" ? "running" : step.state,
    model: step.model,
    task_id: taskOf(step) ?? null,
    estimate: sumOf([step.estimate_uc]),
    cost: sumOf([costOf(step)]),
    results: resultsOf(step),
    error: ("error" in step && step.error) || null,
    is_reused: step.reused !== undefined,
  };
}

function errorOf({ state, steps, error, is_single }: JobRecord): ErrorJson | null {
  if (state !== "failed" && state !== "needs_review") return null;
  const step = steps.find((one) => one.state === state);
  if (!step || !("error" in step) || !step.error) return error ?? null;
  return is_single ? step.error : { ...step.error, step: step.name };
}

function costOf(step: Step): string | undefined {
  return "cost_uc" in step ? step.cost_uc : undefined;
}

function progressOf(step: Step): number | null {
  if (step.state === "completed") return 100;
  return step.state === "running" ? (step.progress ?? null) : null;
}
