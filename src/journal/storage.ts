import { invalid } from "../core/errors.js";

/**
 * Durable storage of strings by key, sync or async: a `Map`, Redis, Workers KV, `fileJournal`.
 * With one, a paid request is remembered across crashes and processes.
 */
export interface Journal {
  /** The stored value, or `null` or `undefined` if there is none. Throw if it cannot be read. */
  get(key: string): string | null | undefined | PromiseLike<string | null | undefined>;
  /** Stores a value. Settle only once it is durable. */
  set(key: string, value: string): unknown;
  /** Atomically stores a value if the key has none, and says if it did. Needed between workers. */
  setIfAbsent?(key: string, value: string): boolean | PromiseLike<boolean>;
}

/** A journal that also keeps orders and budgets: `memoryJournal()`, `sqlJournal()`, or `fileJournal()` with `orders`. */
export interface OrderJournal extends Required<Journal> {
  /** @internal */
  orderStore: RowStore;
}

/** A record as a store keeps it. The store knows nothing of what `data` means. */
export interface Row {
  key: string;
  /** Counts the writes, from 1. */
  revision: number;
  /** Sorts the rows by age. It never changes. */
  position: string;
  /** What it can be found by. */
  tags: string[];
  /** The budgets that it counts in, each with the limit that this write must keep to, if any. */
  budgets: Record<string, number | null>;
  /** In UC, on each of those budgets. */
  held: number;
  spent: number;
  data: string;
}

export type StoredRow = Pick<Row, "key" | "revision" | "position" | "data">;

/** Rows that have one of `anyOf` and all of `allOf`, with a position from `from` and below `before`. */
export interface RowQuery {
  anyOf: string[];
  allOf?: string[];
  from?: string;
  before?: string;
  limit: number;
  oldestFirst?: boolean;
}

export interface Totals {
  held: number;
  spent: number;
}

export type PutResult = "stored" | "stale" | "over_budget";

/** Other places in which a record may be: the keys of rows, and of entries. */
export interface Elsewhere {
  rows: string[];
  entries: string[];
}

/** An entry in a journal's dump. `hash` is the SHA-256 of its key, or the first half of that. */
export interface DumpedEntry {
  hash: string;
  name: string;
  value: string;
}

export interface RowStore {
  /** It lives no longer than the process. */
  isInMemory?: boolean;
  /** Erases earlier revisions, in a store that keeps them. */
  compact?(): Promise<void>;
  /** All that its journal holds. With `onlyUntagged`, it may leave out all but the rows that have no tag. */
  dump?(onlyUntagged?: boolean): AsyncIterable<Row | DumpedEntry>;
  /** A store that can tell at no cost gives `null` if nothing is `elsewhere` either. */
  get(key: string, elsewhere?: Elsewhere): Promise<StoredRow | undefined | null>;
  /** In one step: replaces the revision before this one, and moves the difference on its budgets. */
  put(row: Row): Promise<PutResult>;
  /** Newest first, unless the query says otherwise. A row may come once for each of `anyOf`. */
  find(query: RowQuery): Promise<StoredRow[]>;
  totals(budgetKey: string): Promise<Totals>;
}

type HasJournal = { journal: Partial<OrderJournal> | undefined };

export function keepsOrders({ journal }: HasJournal): boolean {
  return journal?.orderStore !== undefined;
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
export function isDurable({ journal }: HasJournal): boolean {
  return journal !== undefined && !journal.orderStore?.isInMemory;
}
