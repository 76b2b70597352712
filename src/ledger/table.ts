import * as z from "zod/mini";
import { throwIfStopped } from "../core/deadline.js";
import { EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { scopedKey } from "./budget.js";
import type { ClientCall } from "./context.js";
import { useJournal } from "./journal.js";
import type { OrderQuery, OrderRow, StoredOrder } from "./order-store.js";
import { keepsOrders, orderStoreOf } from "./order-store.js";
import { parseRecord } from "./records.js";

/** A record, and where it stands in the store. */
export type Stored<R> = R & Pick<StoredOrder, "revision" | "position">;

/** A record to write. With `limits`, by budget key, it is only written if it fits. */
export type Change<R> = R & { limits?: Record<string, number> };

/** How one kind of record is kept in the order store. */
export interface Layout<R> {
  /** Keeps its ids apart from those of other kinds. */
  kind: string;
  schema: z.ZodMiniType<R>;
  /** What a record is found by, and what it counts for on which budgets. */
  index(record: R): {
    id: string;
    tags: string[][];
    budgets?: string[];
    held?: number;
    spent?: number;
  };
}

export interface Page<R> {
  records: Stored<R>[];
  /** One for each row that could not be read. */
  damaged: EvoLinkError[];
  /** Where the next page begins, if there may be one. */
  next: string | undefined;
}

export interface Update<R> {
  record: Stored<R> | undefined;
  result: "stored" | "unchanged" | "over_budget";
}

export const cursorSchema = z.nullish(
  z.string().check(z.regex(/^\d{21}[\da-f]{8}$/, "Must be the next_cursor of a page")),
);

const PAGE_SIZE = 200;
const MOST_TRIES = 100;
let sequence = 0;

/** One client's records of one kind. */
export class Table<R extends { created_at: number }> {
  constructor(
    readonly call: ClientCall,
    readonly layout: Layout<R>,
  ) {}

  tag(...parts: string[]): string {
    return scopedKey(this.call, ...parts);
  }

  async get(id: string): Promise<Stored<R> | undefined> {
    const key = this.tag(this.layout.kind, id);
    const row = await useJournal(this.call, "read", () => orderStoreOf(this.call).get(key));
    return row && this.#parse(row);
  }

  /** Newest first. */
  async find(query: OrderQuery): Promise<Page<R>> {
    const rows = await useJournal(this.call, "read", () => orderStoreOf(this.call).find(query));
    const page: Page<R> = { records: [], damaged: [], next: rows[query.limit - 1]?.position };
    for (const row of rows) {
      try {
        page.records.push(this.#parse(row));
      } catch (error) {
        page.damaged.push(toEvoLinkError(error));
      }
    }
    return page;
  }

  /** Yields all that a query finds, a page at a time. */
  async *pages(query: Omit<OrderQuery, "limit">, limit = PAGE_SIZE): AsyncGenerator<Page<R>, void> {
    let { before } = query;
    do {
      throwIfStopped(this.call.signal);
      const page = await this.find({ ...query, before, limit });
      yield page;
      before = page.next;
    } while (before);
  }

  /** One page of a list that a user sees, of the records that `isShown` lets through. */
  async list(
    query: OrderQuery,
    isShown: (record: Stored<R>) => Promise<boolean>,
  ): Promise<{ records: Stored<R>[]; next_cursor: string | null }> {
    const records: Stored<R>[] = [];
    for await (const page of this.pages(query, query.limit + 1)) {
      if (page.damaged[0]) throw page.damaged[0];
      for (const record of page.records) {
        if (!(await isShown(record))) continue;
        if (records.length === query.limit)
          return { records, next_cursor: records.at(-1)?.position ?? null };
        records.push(record);
      }
    }
    return { records, next_cursor: null };
  }

  /**
   * Changes a record, starting from what is believed to be stored. If another worker has written
   * meanwhile, `change` runs again on that. Where it gives nothing, the record stays as it is.
   */
  async update(
    id: string,
    believed: Stored<R> | undefined,
    change: (record: Stored<R> | undefined) => Change<R> | undefined,
  ): Promise<Update<R>> {
    for (let record = believed, tries = 0; tries < MOST_TRIES; tries++) {
      const changed = change(record);
      if (!changed) return { record, result: "unchanged" };
      const row = this.#toRow(changed, record);
      if (!keepsOrders(this.call)) return { record: this.#parse(row), result: "stored" };
      const result = await useJournal(this.call, "written", () => orderStoreOf(this.call).put(row));
      if (result === "stored") return { record: this.#parse(row), result };
      if (result === "over_budget") return { record, result };
      record = await this.get(id);
    }
    throw new EvoLinkError(`The journal refused ${MOST_TRIES} writes of an order in a row.`, {
      code: "journal_unavailable",
      next_step: "Check that its query function returns the rows of every statement.",
    });
  }

  #toRow({ limits, ...changed }: Change<R>, old: Stored<R> | undefined): OrderRow {
    const { revision: _revision, position: _position, ...record } = changed as Stored<R>;
    const { id, tags, budgets = [], held = 0, spent = 0 } = this.layout.index(changed as R);
    const key = this.tag(this.layout.kind, id);
    const serial = `${sequence++ % 1e6}`.padStart(6, "0");
    return {
      key,
      revision: (old?.revision ?? 0) + 1,
      position: old?.position ?? positionAt(changed.created_at) + serial + key.slice(0, 8),
      tags: tags.map((parts) => this.tag(...parts)),
      budgets: Object.fromEntries(budgets.map((budget) => [budget, limits?.[budget] ?? null])),
      held,
      spent,
      data: JSON.stringify(record),
    };
  }

  #parse({ key, revision, position, data }: StoredOrder): Stored<R> {
    const { schema, kind } = this.layout;
    return { ...parseRecord(schema, `${kind} ${key}`, data), revision, position };
  }
}

/** The position below which lie the records that were made before a time. */
export function positionAt(time: number): string {
  return `${Math.min(Math.max(0, Math.floor(time)), 1e15 - 1)}`.padStart(15, "0");
}
