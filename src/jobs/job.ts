import type { Money } from "../core/amounts.js";
import type { ErrorJson } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { toMoney } from "../core/money.js";
import type { TaskResult } from "../service/task.js";
import type { JobRecord } from "./record.js";

/**
 * `queued` has no task. `running` may have one, even while `task_id` is `null`. `needs_review` may
 * have one too, and waits for `tasks.resolve`. The other three are final.
 */
export type JobState = "queued" | "running" | "completed" | "failed" | "cancelled" | "needs_review";

/** Something that is to be made. It has no, one or several orders, and ends once. */
export interface Job {
  /** As it was given. */
  id: string;
  /** As last seen. `jobs.get` and `jobs.sync` bring it up to date. */
  state: JobState;
  /** As it was given, with links in place of files. Empty after it is pruned. */
  input: JsonObject;
  /** As it was given. */
  metadata: Record<string, string>;
  /** The model that has it now, or had it last. */
  model: string;
  /** That model's task, once accepted. */
  task_id: string | null;
  /** 0 to 100, if the service has said. */
  progress: number | null;
  /** Empty until it has completed, and after it is pruned. A completed job may have none. */
  results: TaskResult[];
  /** That of its dearest model; `null` if that price is only partly known. */
  estimate: Money | null;
  /** The final charge, once the service has reported one. */
  cost: Money | null;
  /** Why it has failed, or needs review. */
  error: ErrorJson | null;
  /** Unix seconds. */
  created_at: number;
  /** Unix seconds; `null` until it has ended. */
  ended_at: number | null;
}

export function toPublicJob(record: JobRecord): Job {
  const { id, state, metadata, model, content, estimate_uc, cost_uc, ended_at } = record;
  return structuredClone({
    id,
    state,
    input: content?.input ?? {},
    metadata,
    model,
    task_id: record.accepted?.task_id ?? null,
    progress: record.progress ?? null,
    results: content?.results ?? [],
    estimate: estimate_uc === null ? null : toMoney(estimate_uc),
    cost: cost_uc === undefined ? null : toMoney(cost_uc),
    error: record.error ?? null,
    created_at: Math.floor(record.created_at / 1000),
    ended_at: ended_at === undefined ? null : Math.floor(ended_at / 1000),
  });
}
