import * as z from "zod/mini";
import { throwIfStopped } from "../../core/deadline.js";
import { EvoLinkError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { isObject } from "../../core/json.js";
import type { ClientCall } from "../context.js";
import { useJournal } from "../journal/journal.js";
import { parseRecord } from "../journal/records.js";
import { scopedKey } from "./budget.js";
import type { OrderQuery, OrderRow, OrderStore, StoredOrder } from "./order-store.js";
import { orderStoreOf } from "./order-store.js";

export const ORDER_STATES = [
  "outcome_unknown",
  "refused",
  "running",
  "completed",
  "failed",
  "cancelled",
] as const;

// Version 1 of an order's record. docs/orders.md describes it, and every release must keep reading it.
const recordSchema = z.object({
  version: z.literal(1),
  client_request_id: z.string(),
  request_hash: z.string(),
  state: z.enum(ORDER_STATES),
  model: z.nullable(z.string()),
  metadata: z.record(z.string(), z.string()),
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
  task: z.optional(z.custom<JsonObject>(isObject)),
  /** Until when `orders.sync` looks at an ended order again, for its bill or to store its results. */
  due_until: z.optional(z.number()),
  /** When a worker began to store its results. */
  storing_at: z.optional(z.number()),
  is_pruned: z.optional(z.boolean()),
});

export type OrderRecord = z.output<typeof recordSchema>;

/** An order's record, and where it stands in the store. */
export type BookedOrder = OrderRecord & Pick<StoredOrder, "revision" | "position">;

/** A record to write. With `limits`, by budget key, it is only written if it fits. */
export type OrderChange = OrderRecord & { limits?: Record<string, number> };

const PAGE_SIZE = 200;
const MOST_TRIES = 100;
let sequence = 0;

/** The orders of one client, in its journal. */
export class OrderBook {
  readonly #call: ClientCall;
  readonly #store: OrderStore;

  constructor(call: ClientCall, store: OrderStore) {
    this.#call = call;
    this.#store = store;
  }

  tag(...parts: string[]): string {
    return scopedKey(this.#call, ...parts);
  }

  async get(id: string): Promise<BookedOrder | undefined> {
    const row = await useJournal(this.#call, "read", () => this.#store.get(this.tag("order", id)));
    return row && toOrder(row);
  }

  async find(query: OrderQuery): Promise<BookedOrder[]> {
    return (await useJournal(this.#call, "read", () => this.#store.find(query))).map(toOrder);
  }

  /** Yields every order that has a tag, a page at a time. */
  async *pages(tag: string, until?: string): AsyncGenerator<BookedOrder[], void> {
    for (let before = until; ; ) {
      throwIfStopped(this.#call.signal);
      const orders = await this.find({ anyOf: [tag], before, limit: PAGE_SIZE });
      yield orders;
      if (orders.length < PAGE_SIZE) return;
      before = orders.at(-1)?.position;
    }
  }

  /**
   * Changes an order, starting from what is believed to be stored. If another worker has written
   * meanwhile, `change` runs again on that. Where it gives nothing, the order stays as it is.
   */
  async update(
    id: string,
    believed: BookedOrder | undefined,
    change: (order: BookedOrder | undefined) => OrderChange | undefined,
  ): Promise<{ order: BookedOrder | undefined; result: "stored" | "unchanged" | "over_budget" }> {
    for (let order = believed, tries = 0; tries < MOST_TRIES; tries++) {
      const changed = change(order);
      if (!changed) return { order, result: "unchanged" };
      const row = this.#toRow(changed, order);
      const result = await useJournal(this.#call, "written", () => this.#store.put(row));
      if (result !== "stale") return { order: result === "stored" ? toOrder(row) : order, result };
      order = await this.get(id);
    }
    throw new EvoLinkError(`The journal refused ${MOST_TRIES} writes of an order in a row.`, {
      code: "journal_unavailable",
      next_step: "Check that its query function returns the rows of every statement.",
    });
  }

  #toRow({ limits, ...changed }: OrderChange, old: BookedOrder | undefined): OrderRow {
    const { revision: _revision, position: _position, ...record } = changed as BookedOrder;
    const { state, hold_uc, cost_uc, budgets, task_id } = record;
    const key = this.tag("order", record.client_request_id);
    const isOpen = state === "outcome_unknown" || state === "running";
    const isCharged = state === "completed" || state === "cancelled";
    const tags = [
      ["all"],
      ["state", state],
      ["model", record.model?.toLowerCase() ?? ""],
      ...Object.entries(record.metadata).map((entry) => ["metadata", ...entry]),
      task_id && ["task", task_id],
      ...(isOpen || record.due_until ? [["due"], ...budgets.map((budget) => ["due", budget])] : []),
      !isOpen && !record.is_pruned && ["prunable"],
    ];
    const order = `${sequence++ % 1e6}`.padStart(6, "0");
    return {
      key,
      revision: (old?.revision ?? 0) + 1,
      position: old?.position ?? positionAt(record.created_at) + order + key.slice(0, 8),
      tags: tags.flatMap((parts) => (parts ? this.tag(...parts) : [])),
      budgets: Object.fromEntries(budgets.map((budget) => [budget, limits?.[budget] ?? null])),
      held: isOpen ? hold_uc : 0,
      spent: isCharged ? Math.ceil(Number(cost_uc ?? hold_uc)) : 0,
      data: JSON.stringify(record),
    };
  }
}

export function orderBookOf(call: ClientCall): OrderBook | undefined {
  const store = orderStoreOf(call);
  return store && new OrderBook(call, store);
}

/** The position below which lie the orders that were made before a time. */
export function positionAt(time: number): string {
  return `${Math.min(Math.max(0, Math.floor(time)), 1e15 - 1)}`.padStart(15, "0");
}

function toOrder({ key, revision, position, data }: StoredOrder): BookedOrder {
  return { ...parseRecord(recordSchema, `order ${key}`, data), revision, position };
}
