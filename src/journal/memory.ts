import { hashText } from "../core/hash.js";
import { setWithin } from "../core/json.js";
import type {
  DumpedEntry,
  OrderJournal,
  PutResult,
  Row,
  RowQuery,
  RowStore,
  StoredRow,
  Totals,
} from "./storage.js";

export type MemoryJournal = OrderJournal & { orderStore: MemoryStore };

/**
 * A journal with orders and budgets that lasts as long as the process. It needs no
 * `client_request_id`, since it dies with the process as a generated id does.
 *
 * @example
 * ```ts
 * const client = new EvoLink({ journal: memoryJournal(), budgets: [{ id: "run", limit_usd: 5 }] });
 * ```
 */
export function memoryJournal(): OrderJournal {
  return journalOfLast(Number.POSITIVE_INFINITY);
}

/** A journal in memory that forgets all but its newest `most` rows and entries. What a forgotten row has spent still counts. */
export function journalOfLast(most: number): MemoryJournal {
  const entries = new Map<string, string>();
  const set = (key: string, value: string): true => setWithin(entries, key, value, most);
  return {
    get: (key) => entries.get(key),
    set,
    setIfAbsent: (key, value) => !entries.has(key) && set(key, value),
    orderStore: new MemoryStore(most, entries),
  };
}

export class MemoryStore implements RowStore {
  readonly isInMemory = true;
  readonly #rows = new Map<string, Row>();
  /** One iterator for good, since a new one would first step over all that was forgotten. */
  readonly #oldest = this.#rows.values();
  /** For each tag, its rows by position. */
  readonly #tagged = new Map<string, Row[]>();
  readonly #totals = new Map<string, Totals>();

  constructor(
    readonly most = Number.POSITIVE_INFINITY,
    readonly entries: ReadonlyMap<string, string> = new Map(),
  ) {}

  async get(key: string): Promise<StoredRow | undefined> {
    return this.#rows.get(key);
  }

  async put(row: Row): Promise<PutResult> {
    const result = this.judge(row);
    if (result === "stored") this.apply(row);
    return result;
  }

  /** What `put` would answer. */
  judge(row: Row): PutResult {
    if ((this.#rows.get(row.key)?.revision ?? 0) !== row.revision - 1) return "stale";
    return this.fits(row) ? "stored" : "over_budget";
  }

  fits(row: Row): boolean {
    const old = this.#rows.get(row.key);
    return Object.entries(row.budgets).every(([key, limit]) => {
      const { held = 0, spent = 0 } = this.#totals.get(key) ?? {};
      const replaced = old && key in old.budgets ? old.held + old.spent : 0;
      return limit === null || held + spent - replaced + row.held + row.spent <= limit;
    });
  }

  rows(): Row[] {
    return [...this.#rows.values()];
  }

  async *dump(): AsyncGenerator<Row | DumpedEntry> {
    for (const [name, value] of this.entries) yield { hash: hashText(name), name, value };
    yield* this.rows();
  }

  /** Stores a row that has been judged. Gives the way to take it back. */
  apply(row: Row): () => void {
    const old = this.#rows.get(row.key);
    this.#replace(old, row);
    if (this.#rows.size > this.most) this.#index(this.#oldest.next().value, undefined);
    return () => {
      if (this.#rows.get(row.key) === row) this.#replace(row, old);
    };
  }

  async find({
    anyOf,
    allOf = [],
    from = "",
    before = "a",
    limit,
    oldestFirst,
  }: RowQuery): Promise<StoredRow[]> {
    const direction = oldestFirst ? 1 : -1;
    const found = anyOf.flatMap((tag) => {
      const rows = this.#tagged.get(tag) ?? [];
      const [first, last] = [indexOf(rows, from), indexOf(rows, before) - 1];
      const matches: Row[] = [];
      let at = oldestFirst ? first : last;
      for (; at >= first && at <= last && matches.length < limit; at += direction) {
        const row = rows[at] as Row;
        if (allOf.every((other) => row.tags.includes(other))) matches.push(row);
      }
      return matches;
    });
    return found.sort((a, b) => (a.position < b.position ? -direction : direction)).slice(0, limit);
  }

  async totals(budgetKey: string): Promise<Totals> {
    return this.#totals.get(budgetKey) ?? { held: 0, spent: 0 };
  }

  #replace(old: Row | undefined, row: Row | undefined): void {
    this.#count(old, -1);
    this.#count(row, 1);
    this.#index(old, row);
  }

  #index(old: Row | undefined, row: Row | undefined): void {
    for (const tag of old?.tags ?? []) {
      const rows = this.#tagged.get(tag) ?? [];
      // Forgetting the oldest row must not move all the others.
      if (rows[0] === old) rows.shift();
      else rows.splice(indexOf(rows, old?.position ?? ""), 1);
      if (rows.length === 0) this.#tagged.delete(tag);
    }
    for (const tag of row?.tags ?? []) {
      const rows = this.#tagged.get(tag) ?? [];
      rows.splice(indexOf(rows, row?.position ?? ""), 0, row as Row);
      this.#tagged.set(tag, rows);
    }
    if (row) this.#rows.set(row.key, row);
    else this.#rows.delete(old?.key ?? "");
  }

  #count(row: Row | undefined, sign: number): void {
    if (!row) return;
    for (const key of Object.keys(row.budgets)) {
      const { held = 0, spent = 0 } = this.#totals.get(key) ?? {};
      this.#totals.set(key, { held: held + sign * row.held, spent: spent + sign * row.spent });
    }
  }
}

/** Where a position is, or would go. */
function indexOf(rows: Row[], position: string): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((rows[middle] as Row).position < position) low = middle + 1;
    else high = middle;
  }
  return low;
}
