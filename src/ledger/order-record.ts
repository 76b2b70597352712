import * as z from "zod/mini";
import { isObject } from "../core/json.js";
import type { Task } from "../service/task.js";
import type { ClientCall } from "./context.js";
import { storedMetadata } from "./records.js";
import type { Layout, Stored } from "./table.js";
import { Table } from "./table.js";

export const ORDER_STATES = [
  "outcome_unknown",
  "refused",
  "running",
  "completed",
  "failed",
  "cancelled",
] as const;

// Version 1 of an order's record. Every release must keep reading it. A worker of 0.2 drops the
// optional members that it does not know, so none of them may be needed to prevent a second purchase.
const recordSchema = z.object({
  version: z.literal(1),
  client_request_id: z.string(),
  request_hash: z.string(),
  state: z.enum(ORDER_STATES),
  model: z.nullable(z.string()),
  metadata: storedMetadata,
  created_at: z.number(),
  estimate_uc: z.nullable(z.string()),
  /** The keys of its budgets, what it holds on each, and when and for which attempt that was taken. */
  budgets: z.array(z.string()),
  hold_uc: z.number(),
  held_at: z.number(),
  attempt: z.number(),
  task_id: z.optional(z.string()),
  cost_uc: z.optional(z.string()),
  /** The task as it ended. */
  task: z.optional(z.custom<Task>(isObject)),
  /** Until when `orders.sync` looks at an ended order again, for its bill. */
  due_until: z.optional(z.number()),
  /** When a worker began to store its results. */
  storing_at: z.optional(z.number()),
  is_pruned: z.optional(z.boolean()),
  /** It was pruned before its results were stored. */
  is_unstored: z.optional(z.boolean()),
  /** Its task failed, and was charged all the same. */
  is_charged: z.optional(z.boolean()),
  /** It counts as cancelled because the service no longer shows its task. */
  is_lost: z.optional(z.boolean()),
  /** As on its attempts. */
  account: z.optional(z.string()),
});

export type OrderRecord = z.output<typeof recordSchema>;

export type KeptOrder = Stored<OrderRecord>;

const LAYOUT: Layout<OrderRecord> = {
  kind: "order",
  schema: recordSchema,
  index(order) {
    const { state, hold_uc, cost_uc, budgets, task_id } = order;
    const tags = [["all"], ["state", state], ["model", order.model?.toLowerCase() ?? ""]];
    for (const entry of Object.entries(order.metadata)) tags.push(["metadata", ...entry]);
    if (task_id) tags.push(["task", task_id]);
    if (isOpen(order) || order.due_until) tags.push(["due"], ...budgets.map((key) => ["due", key]));
    if (!isOpen(order) && !order.is_pruned) tags.push(["prunable"]);
    if (isUnstored(order)) tags.push(["unstored"]);
    const isCharged = state === "completed" || state === "cancelled" || order.is_charged;
    return {
      id: order.client_request_id,
      tags,
      budgets,
      held: isOpen(order) ? hold_uc : 0,
      spent: isCharged ? Math.ceil(Number(cost_uc ?? hold_uc)) : 0,
    };
  },
};

export function orderTable(call: ClientCall): Table<OrderRecord> {
  return new Table(call, LAYOUT);
}

export function isOpen({ state }: OrderRecord): boolean {
  return state === "outcome_unknown" || state === "running";
}

/** Whether it may have results that no `store` has kept. It does not depend on which client asks. */
export function isUnstored({ state, task, is_pruned, is_unstored }: OrderRecord): boolean {
  if (state !== "completed") return false;
  if (task) return lacksStoredUrls(task);
  return !is_pruned || is_unstored === true;
}

export function lacksStoredUrls({ status, results }: Task): boolean {
  return status === "completed" && results.some(({ stored_url }) => !stored_url);
}
