import { invalid } from "../core/errors.js";
import type { Journal } from "./journal.js";

/** A journal that also keeps orders and budgets: `memoryJournal()`, `sqlJournal()`, or `fileJournal()` with `orders`. */
export interface OrderJournal extends Required<Journal> {
  /** @internal */
  orderStore: OrderStore;
}

/** An order as a store keeps it. The store knows nothing of what `data` means. */
export interface OrderRow {
  key: string;
  /** Counts the writes, from 1. */
  revision: number;
  /** Sorts the orders by age. It never changes. */
  position: string;
  /** What the order can be found by. */
  tags: string[];
  /** The budgets that it counts in, each with the limit that this write must keep to, if any. */
  budgets: Record<string, number | null>;
  /** In UC, on each of those budgets. */
  held: number;
  spent: number;
  data: string;
}

export type StoredOrder = Pick<OrderRow, "key" | "revision" | "position" | "data">;

/** Orders that have one of `anyOf` and all of `allOf`, with a position from `from` and below `before`. */
export interface OrderQuery {
  anyOf: string[];
  allOf?: string[];
  from?: string;
  before?: string;
  limit: number;
}

export interface Totals {
  held: number;
  spent: number;
}

export type PutResult = "stored" | "stale" | "over_budget";

export interface OrderStore {
  /** It lives no longer than the process. */
  isInMemory?: boolean;
  /** Erases earlier revisions, in a store that keeps them. */
  compact?(): Promise<void>;
  get(key: string): Promise<StoredOrder | undefined>;
  /** In one step: replaces the revision before this one, and moves the difference on its budgets. */
  put(row: OrderRow): Promise<PutResult>;
  /** Newest first. */
  find(query: OrderQuery): Promise<StoredOrder[]>;
  totals(budgetKey: string): Promise<Totals>;
}

/** Stands in where the journal keeps no orders, so that the ledger works the same with less to write. */
const NO_STORE: OrderStore = {
  get: async () => undefined,
  put: async () => "stored",
  find: async () => [],
  totals: async () => ({ held: 0, spent: 0 }),
};

type HasJournal = { journal: Journal | undefined };

export function orderStoreOf({ journal }: HasJournal): OrderStore {
  return (journal as Partial<OrderJournal> | undefined)?.orderStore ?? NO_STORE;
}

export function keepsOrders(context: HasJournal): boolean {
  return orderStoreOf(context) !== NO_STORE;
}

/** Refuses a feature that cannot work without orders. */
export function requireOrders(context: HasJournal, feature: string): void {
  if (keepsOrders(context)) return;
  throw invalid(
    "journal",
    `For ${feature}, the client needs memoryJournal(), or sqlJournal() from evolink-sdk/sql.`,
  );
}

/** Whether the journal outlives the process, as an id that the SDK made would not. */
export function isDurable(context: HasJournal): boolean {
  return context.journal !== undefined && !orderStoreOf(context).isInMemory;
}
