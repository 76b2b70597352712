import * as z from "zod/mini";
import { MEDIA_TYPES } from "../catalog/reference.js";
import type { Budget } from "../core/amounts.js";
import type { ErrorJson } from "../core/errors.js";
import { hashText } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { isObject } from "../core/json.js";
import type { Measured } from "../files/probe.js";
import { upgradeJob } from "../journal/earlier.js";
import type { JournalCall } from "../journal/journal.js";
import type { Stored } from "../journal/table.js";
import { Table } from "../journal/table.js";
import { JOB_KIND } from "../orders/job-rows.js";
import { approvedSchema, storedMetadata } from "../orders/record.js";
import type { UsageHints } from "../pricing/engine/checked-request.js";
import type { TaskResult } from "../tasks/service/task.js";

export const JOB_STATES = [
  "queued",
  "running",
  "completed",
  "failed",
  "cancelled",
  "needs_review",
] as const;

const object = <T>(): z.ZodMiniType<T> => z.custom<T>(isObject);
const { optional } = z;

const stepShape = {
  name: z.string(),
  /** The steps whose results it takes. */
  parents: z.array(z.string()),
  /** What makes it the same request in another job. */
  hash: z.string(),
  /** Which try it is at, from 0; that try's model; and the latest write of its order that it has seen. */
  try: z.int(),
  model: z.string(),
  seen: optional(z.int()),
  /** That of its dearest model, and what the job holds for it until it ends. */
  estimate_uc: z.nullable(z.string()),
  hold_uc: z.number(),
  /** For a step of an earlier job: the order that bought it, what it was priced at, and whether its user has paid for it. */
  reused: optional(
    z.object({ order_id: z.string(), price_uc: z.nullable(z.string()), is_paid: z.boolean() }),
  ),
  called_back_at: optional(z.number()),
};
const endedShape = { ...stepShape, cost_uc: optional(z.string()), spent_uc: optional(z.number()) };

const stepSchema = z.discriminatedUnion("state", [
  z.object({ ...stepShape, state: z.enum(["waiting", "skipped"]) }),
  /** A worker marks it as `sending` first, so a step that is `queued` has no task. */
  z.object({ ...stepShape, state: z.enum(["queued", "sending"]), queued_at: z.number() }),
  /** Without a task, its order is in doubt. */
  z.object({
    ...stepShape,
    state: z.literal("running"),
    task_id: optional(z.string()),
    progress: optional(z.number()),
  }),
  z.object({
    ...stepShape,
    state: z.literal("needs_review"),
    task_id: optional(z.string()),
    error: object<ErrorJson>(),
  }),
  z.object({
    ...endedShape,
    state: z.literal("completed"),
    task_id: z.string(),
    results: z.array(object<TaskResult>()),
    /** When its task was bought, which tells how long its links last. */
    bought_at: optional(z.number()),
    /** What was measured in its results, by index. */
    measured: optional(object<Record<string, Measured>>()),
    awaits_bill: optional(z.boolean()),
  }),
  z.object({
    ...endedShape,
    state: z.enum(["failed", "cancelled"]),
    task_id: optional(z.string()),
    error: optional(object<ErrorJson>()),
  }),
]);

/** What a step sends to one model, and the most that it may cost there. */
const requestSchema = z.object({
  model: z.string(),
  type: optional(z.enum(MEDIA_TYPES)),
  input: object<JsonObject>(),
  media_seconds: optional(z.custom<number | number[]>()),
  pricing_parameters: optional(object<NonNullable<UsageHints["pricing_parameters"]>>()),
  approved: approvedSchema,
});

// Version 2 of a job's record, which every release must keep reading. Times are in Unix milliseconds.
const recordSchema = z.object({
  version: z.literal(2),
  id: z.string(),
  /** What makes a repeat the same job. */
  identity: z.string(),
  account: z.string(),
  metadata: storedMetadata,
  created_at: z.number(),
  /** It was started as one request. */
  is_single: z.boolean(),
  steps: z.array(stepSchema),
  is_cancelled: z.boolean(),
  /** Why it was stopped before any step failed. */
  error: optional(object<ErrorJson>()),
  /** The job whose steps it reuses, until it is known that that one was not being deleted. */
  source_id: optional(z.string()),
  /** A browser has been shown its results. */
  is_shown: optional(z.boolean()),
  /** Once it is `deleted`, only its key and what it has spent are left. */
  deletion: optional(z.enum(["begun", "deleted"])),
  /** The keys of the budgets on which it holds and spends. */
  budgets: z.array(z.string()),
  /** All that `orders.prune` drops. */
  content: optional(
    z.object({
      input: object<JsonObject>(),
      /** For each step, its models in the order in which they are tried. */
      requests: z.array(z.array(requestSchema)),
      callback_url: optional(z.string()),
      /** What was measured in its files, by link. */
      files: object<Record<string, Measured>>(),
      /** The files that were uploaded for it. */
      uploads: optional(z.array(z.object({ link: z.string(), file_id: z.nullable(z.string()) }))),
      /** The input as a browser gave it. */
      sold_input: optional(object<JsonObject>()),
      /** For a job that holds nothing itself: the budgets that each of its orders must fit in. */
      order_budgets: optional(z.array(object<Budget>())),
    }),
  ),
  /** Set by `evolink-sdk/server`. */
  sale: optional(
    z.object({
      /** Whose it is, and the id that they know it by. */
      user: z.string(),
      id: z.string(),
      /** Its seat among their open jobs, and the key of the budget that counts what their failed jobs have cost. */
      seat: optional(z.int()),
      failed_key: optional(z.string()),
      /** The ids of the uploads that it takes. */
      uploads: optional(z.array(z.string())),
    }),
  ),
  /** What is still to do besides buying. Each is cleared once it is done. */
  needs: z.object({ start: z.boolean(), end: z.boolean(), store: z.boolean() }),

  /** When a worker may next poll or send, and the pause after that. */
  next_at: z.number(),
  pause_ms: z.number(),
  /** When a worker may next run `onEnd`. Absent until one has begun to. */
  end_due_at: optional(z.number()),
  last_error_code: optional(z.string()),

  // These follow from the rest. They are stored so that `orders.prune` can rewrite it without this module.
  state: z.enum(JOB_STATES),
  ended_at: optional(z.number()),
  spent_uc: optional(z.number()),
  tags: z.array(z.array(z.string())),
});

export type Step = z.output<typeof stepSchema>;
export type StepRequest = z.output<typeof requestSchema>;
export type JobRecord = z.output<typeof recordSchema>;
export type KeptJob = Stored<JobRecord>;

export function jobTable(call: JournalCall): Table<JobRecord> {
  return new Table(call, {
    kind: JOB_KIND,
    schema: recordSchema,
    upgrade: upgradeJob,
    index: (job, table) => {
      const { tags, budgets, steps, sale, spent_uc } = job;
      const seat =
        sale?.seat !== undefined && !isEnded(job) ? [seatKey(table, sale.user, sale.seat)] : [];
      return {
        tags: tags.map((tag) => table.tag(...tag)),
        budgets: [...budgets, ...seat],
        held: heldUc(steps),
        spent: spent_uc,
      };
    },
  });
}

/** Each open job takes one of its user's numbered seats. A seat is a budget with room for one job's hold, so no two can take it. */
export function seatKey(table: Pick<Table<never>, "tag">, user: string, seat: number): string {
  return table.tag("seat", user, `${seat}`);
}

export function heldUc(steps: Step[]): number {
  return steps.reduce((sum, step) => sum + (isOpenStep(step) ? step.hold_uc : 0), 0);
}

export function isEnded({ ended_at }: JobRecord): boolean {
  return ended_at !== undefined;
}

export function isOpenStep({ state }: Step): boolean {
  return !["completed", "failed", "cancelled", "skipped"].includes(state);
}

export function taskOf(step: Step): string | undefined {
  return "task_id" in step ? step.task_id : undefined;
}

export function resultsOf(step: Step): TaskResult[] {
  return step.state === "completed" ? step.results : [];
}

/** The id of the order for a step's try. It has a hash, so that no other job can have it. */
export function orderIdOf(
  { id, is_single, steps }: JobRecord,
  index: number,
  tried = steps[index]?.try ?? 0,
): string {
  return (
    steps[index]?.reused?.order_id ??
    `job_${hashText(id).slice(0, 40)}.${is_single ? "" : `${index + 1}.`}${tried + 1}`
  );
}

/** The steps that no other step uses. Their results are the job's. */
export function finalSteps({ steps }: JobRecord): Step[] {
  const used = new Set(steps.flatMap(({ parents }) => parents));
  return steps.filter(({ name }) => !used.has(name));
}

/** The job under an id, unless it has been deleted. */
export async function readJob(call: JournalCall, id: string): Promise<KeptJob | undefined> {
  const job = await jobTable(call).get(id);
  return job?.deletion === "deleted" ? undefined : job;
}

/** The jobs that have a tag, newest first. */
export async function jobsWithTag(call: JournalCall, ...tag: string[]): Promise<KeptJob[]> {
  const jobs = jobTable(call);
  return (await jobs.list({ anyOf: [jobs.tag(...tag)], limit: 200 })).records;
}
