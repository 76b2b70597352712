import * as z from "zod/mini";
import type { ErrorJson } from "../core/errors.js";
import { hashText } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { isObject } from "../core/json.js";
import type { Measured } from "../files/probe.js";
import { scopedKey } from "../ledger/budget.js";
import type { ClientCall } from "../ledger/context.js";
import { JOB_KIND, PRUNABLE_JOB } from "../ledger/prune.js";
import { acceptanceSchema, storedMetadata } from "../ledger/records.js";
import type { Stored } from "../ledger/table.js";
import { Table } from "../ledger/table.js";
import type { PricingQuote } from "../pricing/engine/estimate.js";
import type { GenerationRequest } from "../purchase/request.js";
import type { TaskResult } from "../service/task.js";

export const JOB_STATES = [
  "queued",
  "running",
  "completed",
  "failed",
  "cancelled",
  "needs_review",
] as const;

const object = <T>(): z.ZodMiniType<T> => z.custom<T>(isObject);

// Version 1 of a job's record, which every release must keep reading. Times are in Unix milliseconds.
const recordSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  /** What makes a repeat the same job. */
  identity: z.string(),
  account: z.string(),
  state: z.enum(JOB_STATES),
  metadata: storedMetadata,
  created_at: z.number(),
  ended_at: z.optional(z.number()),
  estimate_uc: z.nullable(z.string()),
  /** All that `orders.prune` drops. */
  content: z.optional(
    z.object({
      input: object<JsonObject>(),
      /** One for each model, with its quote and every term, in the order in which they are tried. */
      requests: z.array(object<GenerationRequest & { pricing_quote: PricingQuote }>()),
      /** What was measured in its files, by link. */
      files: object<Record<string, Measured>>(),
      results: z.array(object<TaskResult>()),
      /** The input as a browser gave it. */
      sold_input: z.optional(object<JsonObject>()),
    }),
  ),
  /** Set by `evolink-sdk/server`: whose it is, and the id that they know it by. */
  sale: z.optional(z.object({ user: z.string(), id: z.string() })),
  /** What is still to do besides buying. Each is cleared once it is done. */
  needs: z.object({ start: z.boolean(), end: z.boolean(), store: z.boolean(), bill: z.boolean() }),

  /** Which request it is at, that request's model, and since when it has waited for a task. */
  step: z.int(),
  model: z.string(),
  queued_at: z.number(),
  /** That request's task. The ledger is mended from this if it could not record it. */
  accepted: z.optional(acceptanceSchema),
  progress: z.optional(z.number()),
  cost_uc: z.optional(z.string()),
  error: z.optional(object<ErrorJson>()),
  /** What follows once the request's id is retired. It is written first, so any worker can finish it. */
  closing: z.optional(
    z.object({
      to: z.enum(["failed", "cancelled", "next"]),
      error: z.optional(object<ErrorJson>()),
    }),
  ),

  /** When a worker may next take a turn, and the pause after that one. */
  next_at: z.number(),
  pause_ms: z.number(),
  called_back_at: z.optional(z.number()),
  /** The code of the last error that passed. */
  trouble: z.optional(z.string()),
  /** What it is found by. They are stored so that `orders.prune` can rewrite it without this module. */
  tags: z.optional(z.array(z.array(z.string()))),
});

export type JobRecord = z.output<typeof recordSchema>;
export type KeptJob = Stored<JobRecord>;

/** What `jobs.sync` has to do for a job. */
export type Work = "send" | "follow" | "finish";

export function jobTable(call: ClientCall): Table<JobRecord> {
  return new Table(call, {
    kind: JOB_KIND,
    schema: recordSchema,
    index: (job) => ({
      id: job.id,
      tags: job.tags ?? [],
      // An open job counts as 1 on a counter of its user's, which is kept as a budget is.
      budgets: job.sale ? [openJobsKey(call, job.sale.user)] : [],
      held: Number(!isEnded(job)),
    }),
  });
}

export function openJobsKey(call: ClientCall, user: string): string {
  return scopedKey(call, "open jobs", user);
}

/** A record as it is written. */
export function withTags<R extends JobRecord>(job: R): R {
  const work = workOf(job);
  const tags = [["job"], ["job state", job.state], work ? ["job work", work] : PRUNABLE_JOB];
  for (const entry of Object.entries(job.metadata)) tags.push(["job metadata", ...entry]);
  if (job.accepted) tags.push(["job task", job.accepted.task_id]);
  if (job.sale) tags.push(["job user", job.sale.user]);
  return { ...job, tags };
}

function workOf(job: JobRecord): Work | undefined {
  if (!isEnded(job)) return job.accepted ? "follow" : "send";
  return job.needs.end || job.needs.store || job.needs.bill ? "finish" : undefined;
}

export function isEnded({ ended_at }: JobRecord): boolean {
  return ended_at !== undefined;
}

/** The id of the order for a job's present request. It is a hash, so that no other job can have it. */
export function orderIdOf({ id, step }: JobRecord): string {
  return `job_${hashText(id).slice(0, 40)}.${step + 1}`;
}

export function isJobOrder(id: string): boolean {
  return /^job_[\da-f]{40}\.\d$/.test(id);
}
