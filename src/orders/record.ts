import * as z from "zod/mini";
import { MEDIA_TYPES } from "../catalog/reference.js";
import { keyText, namedValues, text } from "../core/arguments.js";
import type { ErrorJson } from "../core/errors.js";
import { chunk, isObject } from "../core/json.js";
import { entryKeysOf, readEarlierOrder, upgradeOrder } from "../journal/earlier.js";
import type { JournalCall } from "../journal/journal.js";
import type { Layout, Stored } from "../journal/table.js";
import { pagesOf, scopedKey, Table } from "../journal/table.js";
import type { Task } from "../tasks/service/task.js";
import { isStored } from "../tasks/service/task.js";

export const ORDER_STATES = [
  "outcome_unknown",
  "refused",
  "running",
  "completed",
  "failed",
  "cancelled",
] as const;

/** The id of a request or of an item, which is longer by its own name. */
export const storedIdSchema = keyText(1, 301);
export const metadataSchema = z.optional(namedValues(text(1, 64), text(0, 512), 16));
export const storedMetadata = namedValues(z.string(), z.string(), Number.POSITIVE_INFINITY);

/** What an item was approved at; `null` if it was sent without a price. */
export const approvedSchema = z.nullable(
  z.object({
    status: z.enum(["estimated", "token_billed", "partial", "needs_input"]),
    uc: z.string().check(z.regex(/^\d+$/)),
  }),
);

/** One POST. Times are in Unix milliseconds, and the service's clock was `skew_ms` ahead of them. */
const attemptSchema = z.object({
  number: z.int(),
  /** Lets a worker know its own attempt, after a write that it could not confirm. */
  token: z.optional(z.string()),
  /** The hash of the key that sent it, unless that key was known to be the account's. */
  account: z.optional(z.string()),
  started_at: z.number(),
  ended_at: z.optional(z.number()),
  skew_ms: z.optional(z.number()),
  /** The same for the worker whose attempt was accepted, which may be this one's. */
  later_skew_ms: z.optional(z.number()),
  /** A second task that it may have made, and what that counts for. */
  twin: z.optional(z.object({ task_id: z.string(), uc: z.number(), has_ended: z.boolean() })),
});

// Version 2 of an order's record, which every release must keep reading.
const recordSchema = z.object({
  version: z.literal(2),
  client_request_id: z.string(),
  /** How often it has been written. Unlike a row's revision, this outlasts a move to another journal. */
  writes: z._default(z.int(), 0),
  account: z.string(),
  job_id: z.optional(z.string()),
  request_hash: z.string(),
  state: z.enum(ORDER_STATES),
  model: z.nullable(z.string()),
  type: z.optional(z.enum(MEDIA_TYPES)),
  metadata: storedMetadata,
  created_at: z.number(),
  approved: approvedSchema,
  /** The keys of its budgets, what it holds on each, and since when. */
  budgets: z.array(z.string()),
  hold_uc: z.number(),
  held_at: z.number(),
  /** The part of that which its job holds and spends in its place. */
  prepaid_uc: z.optional(z.number()),

  attempt_count: z.int(),
  /** Those that may have made a task other than `task_id`. */
  attempts: z.array(attemptSchema),
  /** What they sent, until the outcome is known, and the name in their idempotency key. */
  payload: z.optional(z.object({ type: z.enum(MEDIA_TYPES), body: z.string() })),
  tenant: z.optional(z.string()),
  /** The hashes of the key that sent them, and of the account that has that key. Orders that share one share a history. */
  payers: z.optional(z.array(z.string())),
  /** The latest first. */
  refused_models: z.array(z.string()),
  /** Nothing may be sent under the id again. A job says why. */
  retired: z.optional(z.object({ error: z.optional(z.custom<ErrorJson>(isObject)) })),

  task_id: z.optional(z.string()),
  reserved_uc: z.optional(z.string()),
  cost_uc: z.optional(z.string()),
  /** The task as it ended, and when that was first seen. */
  task: z.optional(z.custom<Task>(isObject)),
  ended_at: z.optional(z.number()),
  /** It should have made a file, and has shown none for ten minutes. */
  has_no_result: z.optional(z.boolean()),
  /** Until when `sync` looks for its bill, and for twins. */
  due_until: z.optional(z.number()),
  twins_until: z.optional(z.number()),
  /** The key of an order in doubt that may own one of its candidates. */
  contested_by: z.optional(z.string()),
  /** When a worker began to store its results. */
  storing_at: z.optional(z.number()),
  /** A try at storing them failed or was taken over, so its `put` may land at any time. */
  has_stray_put: z.optional(z.boolean()),
  /** The files of such an order, once they are deleted. It has no keys when the last sweep is done. */
  deleted_files: z.optional(
    z.object({ keys: z.array(z.string()), deleted_at: z.number(), swept_at: z.number() }),
  ),
  has_dead_link: z.optional(z.boolean()),
  /** Storing its results has been given up. */
  is_unstorable: z.optional(z.boolean()),
  is_pruned: z.optional(z.boolean()),
  /** Only its id, task, model, time and cost are left. */
  is_deleted: z.optional(z.boolean()),
  /** It was pruned before its results were stored. */
  is_unstored: z.optional(z.boolean()),
  /** Its task failed, and was charged all the same. */
  is_charged: z.optional(z.boolean()),
  /** It counts as cancelled because the service no longer shows its task. */
  is_lost: z.optional(z.boolean()),
  /** The scope in which an earlier release may have left entries for it. */
  earlier_scope: z.optional(z.string()),
});

export type Approved = z.output<typeof approvedSchema>;
export type Attempt = z.output<typeof attemptSchema>;
export type OrderRecord = z.output<typeof recordSchema>;
export type KeptOrder = Stored<OrderRecord>;

/** What to send for one request. Every attempt sends the same bytes. */
export type Payload = NonNullable<OrderRecord["payload"]> & { approved: Approved };

const LAYOUT: Layout<OrderRecord> = {
  kind: "order",
  schema: recordSchema,
  upgrade: upgradeOrder,
  inEntries: { keys: entryKeysOf, read: readEarlierOrder },
  index(order, table) {
    const { state, hold_uc, prepaid_uc = 0, budgets } = order;
    const names = [["all"], ["state", state], ["model", order.model?.toLowerCase() ?? ""]];
    for (const entry of Object.entries(order.metadata)) names.push(["metadata", ...entry]);
    if (isDue(order)) names.push(["due"], ...budgets.map((key) => ["due", key]));
    else if (isUnstored(order)) names.push(["unstored"]);
    if (!isOpen(order) && !order.is_pruned) names.push(["prunable"]);
    if (order.deleted_files?.keys.length) names.push(["sweep"]);
    const tags = names.map((name) => table.tag(...name));
    // These two are the same under every name, since tenants may share a key.
    tags.push(...tasksOf(order).map((id) => taskTag(table.call, id)));
    if (state === "outcome_unknown") tags.push(inDoubtTag(table.call));
    const hasEnded = order.task_id !== undefined && state !== "running";
    const twinsUc = order.attempts.reduce((sum, { twin }) => sum + (twin?.uc ?? 0), 0);
    return {
      tags,
      budgets,
      held: isOpen(order) ? Math.max(0, hold_uc - prepaid_uc) : 0,
      spent: chargedUc(order) - (hasEnded ? prepaid_uc : 0) + twinsUc,
    };
  },
};

export function orderTable(call: JournalCall): Table<OrderRecord> {
  return new Table(call, LAYOUT);
}

/** The orders that have any of these tasks, as their own or as twins, under any name. */
export async function ordersWithTasks(call: JournalCall, taskIds: string[]): Promise<KeptOrder[]> {
  const orders = orderTable(call);
  // An order of version 1 has the tag of its own scope.
  const tags = new Set(taskIds.flatMap((id) => [taskTag(call, id), orders.tag("task", id)]));
  const found: KeptOrder[] = [];
  // D1 takes 100 parameters.
  for (const anyOf of chunk([...tags], 90)) found.push(...(await ordersOfAnyone(call, anyOf)));
  return found;
}

export async function ordersOfAnyone(call: JournalCall, anyOf: string[]): Promise<KeptOrder[]> {
  const found: KeptOrder[] = [];
  for await (const rows of pagesOf(call, { anyOf })) {
    const { records, damaged } = await orderTable(call).read(rows, () => true);
    if (damaged[0] && records.length === 0) throw damaged[0];
    found.push(...records);
  }
  return found;
}

export function inDoubtTag(call: JournalCall): string {
  return scopedKey(call, "", "in doubt");
}

function taskTag(call: JournalCall, taskId: string): string {
  return scopedKey(call, "", "task", taskId);
}

export function twinsOf({ attempts }: OrderRecord): string[] {
  return attempts.flatMap(({ twin }) => twin?.task_id ?? []);
}

export function tasksOf(order: OrderRecord): string[] {
  return order.task_id ? [order.task_id, ...twinsOf(order)] : [];
}

export function isOpen({ state }: OrderRecord): boolean {
  return state === "outcome_unknown" || state === "running";
}

export function isCharged({ state, is_charged }: OrderRecord): boolean {
  return state === "completed" || state === "cancelled" || is_charged === true;
}

/** Its bill, or else what it held. */
function chargedUc(order: OrderRecord): number {
  return isCharged(order) ? Math.ceil(Number(order.cost_uc ?? order.hold_uc)) : 0;
}

/** Whether `sync` has anything to read for it. */
export function isDue(order: OrderRecord): boolean {
  const isGivenUp = order.retired !== undefined && order.task_id === undefined;
  return (isOpen(order) && !isGivenUp) || Boolean(order.due_until ?? order.twins_until);
}

/** Whether it may have results that no `store` has kept. It does not depend on which client asks. */
export function isUnstored({
  state,
  task,
  is_pruned,
  is_unstored,
  is_unstorable,
}: OrderRecord): boolean {
  if (state !== "completed" || is_unstorable) return false;
  if (task) return lacksStoredResults(task);
  return !is_pruned || is_unstored === true;
}

export function lacksStoredResults({ status, results }: Task): boolean {
  return status === "completed" && !results.every(isStored);
}

/** Whether it has completed with no link, though its model makes pictures or videos. */
export function lacksFile({
  state,
  task,
  type = task?.type as OrderRecord["type"],
  model,
  is_pruned,
}: OrderRecord): boolean {
  const makesFile = (type === "image" || type === "video") && model !== "kling-custom-element";
  return makesFile && state === "completed" && !is_pruned && task?.results.length === 0;
}

/** Whether an id is that of a job's order. One that version 1 wrote does not name its job. */
export function isJobOrder(id: string): boolean {
  return /^job_[\da-f]{40}\./.test(id);
}
