import { invalid } from "../../core/errors.js";
import type { Journal } from "../journal/journal.js";

/** A journal that also keeps orders and budgets: `memoryJournal()` or `sqlJournal()`. */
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

export interface OrderStore {
  /** It lives no longer than the process. */
  isInMemory?: boolean;
  get(key: string): Promise<StoredOrder | undefined>;
  /** In one step: replaces the revision before this one, and moves the difference on its budgets. */
  put(row: OrderRow): Promise<"stored" | "stale" | "over_budget">;
  /** Newest first. */
  find(query: OrderQuery): Promise<StoredOrder[]>;
  totals(budgetKey: string): Promise<Totals>;
}

export function orderStoreOf({
  journal,
}: {
  journal: Journal | undefined;
}): OrderStore | undefined {
  return (journal as Partial<OrderJournal> | undefined)?.orderStore;
}

export function requireOrderStore(
  context: { journal: Journal | undefined },
  what: string,
): OrderStore {
  const store = orderStoreOf(context);
  if (store) return store;
  throw invalid(
    "journal",
    `For ${what}, the client needs memoryJournal(), or sqlJournal() from evolink-sdk/sql.`,
  );
}
