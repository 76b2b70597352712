import * as z from "zod/mini";
import { throwIfStopped } from "../core/deadline.js";
import { EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { hashText } from "../core/hash.js";
import { parseJson } from "../core/json.js";
import type { JournalCall, JournalContext } from "./journal.js";
import { owns, parseRecord, useJournal } from "./journal.js";
import { keyValueStore, readRevisions, revisionKey } from "./key-value.js";
import type { OrderJournal, Row, RowQuery, RowStore, StoredRow } from "./storage.js";
import { keepsOrders } from "./storage.js";

type AnyRecord = { version: number; account?: string; created_at: number; writes?: number };

/** A record, and where it stands in the store. With `isUpgraded`, the store has an earlier format. */
export type Stored<R> = R & Omit<StoredRow, "data"> & { isUpgraded?: boolean };

/** A record to write. With `limits`, by budget key, it is only written if it fits. */
export type Change<R> = R & { limits?: Record<string, number | null> };

/** What a record is found by, and what it counts for on which budgets. */
export interface Index {
  tags: string[];
  budgets?: string[];
  held?: number;
  spent?: number;
}

/** How one kind of record is kept. */
export interface Layout<R> {
  /** Keeps its ids apart from those of other kinds. */
  kind: string;
  schema: z.ZodMiniType<R>;
  index(record: R, table: Pick<Table<never>, "call" | "tag">): Index;
  /** From a row's JSON to the present format. It gives the same JSON if that is current. */
  upgrade(json: unknown, scopeOf: (id: string) => string, call: JournalCall): unknown;
  /** For a kind that an earlier release kept in entries: the keys that would show one, and its reader. */
  inEntries?: {
    keys(call: JournalCall, scope: string, id: string): string[];
    read(call: JournalCall, scope: string, id: string, row?: unknown): Promise<unknown>;
  };
}

/** What is under an id. */
export interface Lookup<R> {
  record?: Stored<R>;
  /** Another account's record. */
  foreign?: R;
  /** Where a new record can go. */
  freeKey?: string;
}

export interface Page<R> {
  records: Stored<R>[];
  /** One for each row that could not be read. */
  damaged: EvoLinkError[];
}

export interface Update<R> {
  record: Stored<R>;
  result: "stored" | "unchanged" | "over_budget";
}

export const cursorSchema = z.nullish(
  z.string().check(z.regex(/^\d{21}[\da-f]{8}$/, "Must be the next_cursor of a page")),
);

/** Leaves out of a row's data what `Stored` and `Change` add to a record. */
const NOT_DATA = {
  key: undefined,
  revision: undefined,
  position: undefined,
  isUpgraded: undefined,
  limits: undefined,
};
const MOST_WRITES = 100;
let sequence = 0;

/** One account's records of one kind. */
export class Table<R extends AnyRecord> {
  constructor(
    readonly call: JournalCall,
    readonly layout: Layout<R>,
  ) {}

  tag(...parts: string[]): string {
    return scopedKey(this.call, this.call.account.scopes[0], ...parts);
  }

  async get(id: string): Promise<Stored<R> | undefined> {
    return (await this.lookUp(id)).record;
  }

  async lookUp(id: string): Promise<Lookup<R>> {
    const { call, layout } = this;
    const { scopes } = call.account;
    const rows = scopes.map((scope) => scopedKey(call, scope, layout.kind, id));
    const inEntries = call.journal && layout.inEntries;
    const entries = inEntries
      ? [
          ...rows.map((key) => revisionKey(key, 1)),
          ...scopes.flatMap((scope) => inEntries.keys(call, scope, id)),
        ]
      : [];
    const found: Lookup<R> = {};
    for (const [index, key] of rows.entries()) {
      const row = await useStore(call, "read", (store) => store.get(key, { rows, entries }));
      if (row === null) return { freeKey: rows[0] };
      const record = await this.#readWhole(key, row, scopes[index] as string, id);
      if (record && owns(call.account, record)) return { record };
      if (record) found.foreign ??= record;
      else found.freeKey ??= key;
    }
    return found;
  }

  /** The records in some rows. Those of other accounts are left out, unless `isShown` says otherwise. */
  async read(
    rows: StoredRow[],
    isShown = (record: R) => owns(this.call.account, record),
  ): Promise<Page<R>> {
    const page: Page<R> = { records: [], damaged: [] };
    for (const row of rows) {
      try {
        const record = await this.#parse(row);
        if (isShown(record)) page.records.push(record);
      } catch (error) {
        if (toEvoLinkError(error).code !== "journal_damaged") throw error;
        page.damaged.push(toEvoLinkError(error));
      }
    }
    return page;
  }

  /** Yields all that a query finds. It throws at a row that cannot be read. */
  async *iterate(
    query: Omit<RowQuery, "limit">,
    pageSize?: number,
  ): AsyncGenerator<Stored<R>, void> {
    for await (const rows of pagesOf(this.call, query, pageSize)) {
      const { records, damaged } = await this.read(rows);
      if (damaged[0]) throw damaged[0];
      yield* records;
    }
  }

  /** One page of a list that a user sees. */
  async list(query: RowQuery): Promise<{ records: Stored<R>[]; next_cursor: string | null }> {
    const records: Stored<R>[] = [];
    for await (const record of this.iterate(query, query.limit + 1)) {
      if (records.length === query.limit)
        return { records, next_cursor: records.at(-1)?.position ?? null };
      records.push(record);
    }
    return { records, next_cursor: null };
  }

  /** Writes a new record, unless another worker has taken its key or it does not fit. */
  insert(key: string, record: Change<R>): Promise<Stored<R> | "stale" | "over_budget"> {
    return this.#write(record, { key, revision: 0, position: newPosition(key, record) });
  }

  /**
   * Changes a record, starting from what is believed to be stored. If another worker has written
   * meanwhile, `change` runs again on that. Where it gives nothing, the record stays as it is.
   */
  async update(
    believed: Stored<R>,
    change: (record: Stored<R>) => Change<R> | undefined,
  ): Promise<Update<R>> {
    for (let record = believed, writes = 0; writes < MOST_WRITES; writes++) {
      const changed = change(record);
      if (!changed) return { record, result: "unchanged" };
      const written = await this.#write(changed, record);
      if (written === "over_budget") return { record, result: written };
      if (written !== "stale") return { record: written, result: "stored" };
      record = await this.reload(record);
    }
    throw refusedWrites();
  }

  /** Creates or changes the record under an id. It gives no record if the id is another account's. */
  async upsert(
    id: string,
    change: (record: Stored<R> | undefined) => Change<R> | undefined,
    known?: Lookup<R>,
  ): Promise<Lookup<R> & Pick<Update<R>, "result">> {
    for (let writes = 0; writes < MOST_WRITES; writes++) {
      const found = (writes === 0 && known) || (await this.lookUp(id));
      if (found.record) return this.update(found.record, change);
      const fresh = found.freeKey && change(undefined);
      if (!fresh) return { ...found, result: "unchanged" };
      const written = await this.insert(found.freeKey as string, fresh);
      if (written === "over_budget") return { ...found, result: written };
      if (written !== "stale") return { record: written, result: "stored" };
    }
    throw refusedWrites();
  }

  /** A record as it is now. One that the client's memory has forgotten is written anew. */
  async reload(record: Stored<R>): Promise<Stored<R>> {
    const row = await useStore(this.call, "read", (store) => store.get(record.key));
    return row ? this.#parse(row) : { ...record, revision: 0 };
  }

  async #write(
    changed: Change<R>,
    old: Omit<StoredRow, "data">,
  ): Promise<Stored<R> | "stale" | "over_budget"> {
    const { limits, writes } = changed;
    const { tags, budgets = [], held = 0, spent = 0 } = this.layout.index(changed, this);
    const place = { key: old.key, revision: old.revision + 1, position: old.position };
    const row: Row = {
      key: place.key,
      revision: place.revision,
      position: place.position,
      tags: [...new Set(tags)],
      budgets: Object.fromEntries(budgets.map((budget) => [budget, limits?.[budget] ?? null])),
      held,
      spent,
      data: JSON.stringify({
        ...changed,
        ...NOT_DATA,
        writes: writes === undefined ? undefined : writes + 1,
      }),
    };
    const result = await useStore(this.call, "written", (store) => store.put(row));
    return result === "stored" ? Object.assign(JSON.parse(row.data), place) : result;
  }

  /** With no row, it may still be in the journal's entries, from before the journal kept orders. */
  async #readWhole(
    key: string,
    row: StoredRow | undefined,
    scope: string,
    id: string,
  ): Promise<Stored<R> | undefined> {
    const { call, layout } = this;
    const { journal } = call;
    if (!journal || !layout.inEntries) return row && this.#parse(row);
    const read = (json: unknown): unknown => layout.inEntries?.read(call, scope, id, json);
    if (row) return this.#parse(row, read);
    const revised =
      keepsOrders(call) && (await useJournal(call, "read", () => readRevisions(journal, key)));
    if (revised) return this.#parse({ ...revised, revision: 0 });
    const json = await read(undefined);
    if (!json) return undefined;
    const record = parseRecord(layout.schema, `${layout.kind} ${key}`, json);
    return { ...record, key, revision: 0, position: newPosition(key, record) };
  }

  async #parse(
    { key, revision, position, data }: StoredRow,
    upgrade?: (json: unknown) => unknown,
  ): Promise<Stored<R>> {
    const { call, layout } = this;
    const stored = parseJson(data);
    const scopeOf = (id: string): string =>
      call.account.scopes.find((scope) => scopedKey(call, scope, layout.kind, id) === key) ?? "";
    const json = await (upgrade ? upgrade(stored) : layout.upgrade(stored, scopeOf, call));
    const record = parseRecord(layout.schema, `${layout.kind} ${key}`, json);
    return { ...record, key, revision, position, ...(json !== stored && { isUpgraded: true }) };
  }
}

/** Runs one operation on the rows. The client's own memory cannot stall, so it needs no time limit. */
export function useStore<T>(
  call: Omit<JournalCall, "account">,
  action: "read" | "written",
  run: (store: RowStore) => Promise<T>,
): Promise<T> {
  const store = storeOf(call);
  return call.journal ? useJournal(call, action, () => run(store)) : run(store);
}

export function storeOf({ journal, memory }: JournalContext): RowStore {
  if (!journal) return memory.orderStore;
  return (journal as Partial<OrderJournal>).orderStore ?? keyValueStore(journal, memory.orderStore);
}

/** Names a thing in the store, apart from other services and accounts that share it. */
export function scopedKey({ service }: JournalContext, scope: string, ...parts: string[]): string {
  return hashText(JSON.stringify([service, scope, ...parts])).slice(0, 32);
}

/** Yields all the rows that a query finds, each once, a page at a time. */
export async function* pagesOf(
  call: Omit<JournalCall, "account">,
  query: Omit<RowQuery, "limit">,
  limit = 200,
): AsyncGenerator<StoredRow[], void> {
  for (let rest = query; ; ) {
    const rows = await useStore(call, "read", (store) => store.find({ ...rest, limit }));
    yield rows.filter((row, index) => row.key !== rows[index - 1]?.key);
    const last = rows[limit - 1]?.position;
    if (!last) return;
    throwIfStopped(call.signal);
    rest = query.oldestFirst ? { ...query, from: `${last}0` } : { ...query, before: last };
  }
}

/** The position below which lie the records that were made before a time. */
export function positionAt(time: number): string {
  return `${Math.min(Math.max(0, Math.floor(time)), 1e15 - 1)}`.padStart(15, "0");
}

function newPosition(key: string, { created_at }: AnyRecord): string {
  return positionAt(created_at) + `${sequence++ % 1e6}`.padStart(6, "0") + key.slice(0, 8);
}

function refusedWrites(): EvoLinkError {
  return new EvoLinkError(`The journal refused ${MOST_WRITES} writes of a record in a row.`, {
    code: "journal_unavailable",
    next_step:
      "Check that its setIfAbsent returns true when it stores the value, or that its query function returns the rows of every statement.",
  });
}
