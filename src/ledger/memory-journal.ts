import type {
  OrderJournal,
  OrderQuery,
  OrderRow,
  OrderStore,
  PutResult,
  StoredOrder,
  Totals,
} from "./order-store.js";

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
  const entries = new Map<string, string>();
  return {
    get: (key) => entries.get(key),
    set: (key, value) => void entries.set(key, value),
    setIfAbsent: (key, value) => !entries.has(key) && Boolean(entries.set(key, value)),
    orderStore: new MemoryStore(),
  };
}

export class MemoryStore implements OrderStore {
  readonly isInMemory = true;
  readonly #rows = new Map<string, OrderRow>();
  /** For each tag, its rows by position. */
  readonly #tagged = new Map<string, OrderRow[]>();
  readonly #totals = new Map<string, Totals>();

  async get(key: string): Promise<StoredOrder | undefined> {
    return this.#rows.get(key);
  }

  async put(row: OrderRow): Promise<PutResult> {
    const result = this.judge(row);
    if (result === "stored") this.apply(row);
    return result;
  }

  /** What `put` would answer. */
  judge(row: OrderRow): PutResult {
    const old = this.#rows.get(row.key);
    if ((old?.revision ?? 0) !== row.revision - 1) return "stale";
    const fits = Object.entries(row.budgets).every(([key, limit]) => {
      const { held = 0, spent = 0 } = this.#totals.get(key) ?? {};
      const replaced = old && key in old.budgets ? old.held + old.spent : 0;
      return limit === null || held + spent - replaced + row.held + row.spent <= limit;
    });
    return fits ? "stored" : "over_budget";
  }

  rows(): OrderRow[] {
    return [...this.#rows.values()];
  }

  /** Stores a row that has been judged. */
  apply(row: OrderRow): void {
    const old = this.#rows.get(row.key);
    this.#count(old, -1);
    this.#count(row, 1);
    for (const tag of new Set([...(old?.tags ?? []), ...row.tags])) {
      const rows = this.#tagged.get(tag) ?? [];
      const replacement = row.tags.includes(tag) ? [row] : [];
      rows.splice(indexOf(rows, row.position), old?.tags.includes(tag) ? 1 : 0, ...replacement);
      this.#tagged.set(tag, rows);
    }
    this.#rows.set(row.key, row);
  }

  async find({
    anyOf,
    allOf = [],
    from = "",
    before = "a",
    limit,
  }: OrderQuery): Promise<StoredOrder[]> {
    const found = anyOf.flatMap((tag) => {
      const rows = this.#tagged.get(tag) ?? [];
      const first = indexOf(rows, from);
      const matches: OrderRow[] = [];
      for (let at = indexOf(rows, before) - 1; at >= first && matches.length < limit; at--) {
        const row = rows[at] as OrderRow;
        if (allOf.every((other) => row.tags.includes(other))) matches.push(row);
      }
      return matches;
    });
    return found.sort((a, b) => (a.position < b.position ? 1 : -1)).slice(0, limit);
  }

  async totals(budgetKey: string): Promise<Totals> {
    return this.#totals.get(budgetKey) ?? { held: 0, spent: 0 };
  }

  #count(row: OrderRow | undefined, sign: number): void {
    if (!row) return;
    for (const key of Object.keys(row.budgets)) {
      const { held = 0, spent = 0 } = this.#totals.get(key) ?? {};
      this.#totals.set(key, { held: held + sign * row.held, spent: spent + sign * row.spent });
    }
  }
}

/** Where a position is, or would go. */
function indexOf(rows: OrderRow[], position: string): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((rows[middle] as OrderRow).position < position) low = middle + 1;
    else high = middle;
  }
  return low;
}
