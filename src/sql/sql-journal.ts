import * as z from "zod/mini";
import { parseArguments, withMethods } from "../core/arguments.js";
import { messageOf } from "../core/errors.js";
import { hashText } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { callback } from "../http/call.js";
import type {
  DumpedEntry,
  Journal,
  OrderJournal,
  Row,
  RowStore,
  StoredRow,
} from "../journal/storage.js";
import { BUDGET_CHECK, migrate } from "./migrations.js";
import type { Run, SqlQuery } from "./run.js";
import { runnerFor } from "./run.js";

/** How to reach the database. */
export interface SqlJournalOptions {
  /** Decides the placeholders too: `$1` for `postgres`, `?` for `sqlite`. D1 is `sqlite`. */
  dialect: "postgres" | "sqlite";
  /** Each statement stands alone, so a pool will do. */
  query: SqlQuery;
  /** An older journal, which is never written. It is read for the ids that this one lacks. If it keeps orders, `migrate` copies all that it holds. */
  previous?: Journal;
}

/** A journal in a database. */
export interface SqlJournal extends OrderJournal {
  /**
   * Creates or upgrades the tables, and copies what they lack from `previous`. Safe to run at every start, from several workers at once.
   *
   * @example
   * ```ts
   * const start = (journal: SqlJournal) => journal.migrate();
   * ```
   */
  migrate(): Promise<void>;
}

const optionsSchema = z.strictObject({
  dialect: z.enum(["postgres", "sqlite"]),
  query: callback.def.innerType,
  previous: withMethods("get"),
});

/**
 * Makes a journal that any number of workers can share.
 *
 * @example
 * ```ts
 * const journal = sqlJournal({
 *   dialect: "postgres",
 *   query: async (sql, params) => (await pool.query(sql, params)).rows,
 * });
 * await journal.migrate();
 * ```
 */
export function sqlJournal(options: SqlJournalOptions): SqlJournal {
  parseArguments(optionsSchema, options);
  const { dialect, previous } = options;
  const run = runnerFor(dialect, options.query);
  const former = (): RowStore | undefined =>
    (previous as Partial<OrderJournal> | undefined)?.orderStore;
  const store = rowStoreOn(run);
  const add = async ({ hash, name, value }: DumpedEntry): Promise<boolean> =>
    (
      await run(
        "INSERT INTO evolink_entries (id, name, value) VALUES (?, ?, ?) ON CONFLICT (id) DO NOTHING RETURNING id",
        [hash, name, value],
      )
    ).length > 0;
  const get: Journal["get"] = async (key) => {
    const [row] = await run("SELECT value FROM evolink_entries WHERE id IN (?, ?)", entryIds(key));
    return row ? String(row.value) : previous?.get(key);
  };
  return {
    migrate: async () => {
      await migrate(dialect, run);
      for await (const item of former()?.dump?.() ?? []) {
        if ("hash" in item) await add(item);
        else await store.put({ ...item, revision: 1, budgets: withoutLimits(item.budgets) });
      }
    },
    get,
    set: (key, value) =>
      run(
        `INSERT INTO evolink_entries (id, name, value)
         VALUES (COALESCE((SELECT id FROM evolink_entries WHERE id = ?), ?), ?, ?)
         ON CONFLICT (id) DO UPDATE SET value = excluded.value RETURNING id`,
        [...entryIds(key).reverse(), key, value],
      ),
    setIfAbsent: async (name, value) =>
      typeof (await get(name)) !== "string" && add({ hash: hashText(name), name, value }),
    orderStore: {
      ...store,
      get: async (key, elsewhere) => {
        const row = await store.get(key, elsewhere);
        if (row || !previous) return row;
        const earlier = await former()?.get(key);
        return earlier ? { ...earlier, revision: 0 } : undefined;
      },
    },
  };
}

/** An entry that was copied from a folder has only the first half of its hash, since that is all that its file's name tells. */
function entryIds(key: string): string[] {
  const hash = hashText(key);
  return [hash, hash.slice(0, 32)];
}

function withoutLimits(budgets: Row["budgets"]): Row["budgets"] {
  return Object.fromEntries(Object.keys(budgets).map((key) => [key, null]));
}

function rowStoreOn(run: Run): RowStore {
  const marks = (values: unknown[]): string => values.map(() => "?").join(", ");
  const toStored = ({ id, revision, place, data }: JsonObject): StoredRow => ({
    key: String(id),
    revision: Number(revision),
    position: String(place),
    data: String(data),
  });
  async function* everyRow(table: string, where = "true"): AsyncGenerator<JsonObject> {
    for (let after = "", isDone = false; !isDone; ) {
      const rows = await run(
        `SELECT * FROM ${table} WHERE ${where} AND id > ? ORDER BY id LIMIT 200`,
        [after],
      );
      yield* rows;
      [after, isDone] = [String(rows.at(-1)?.id), rows.length === 0];
    }
  }
  return {
    async *dump(onlyUntagged) {
      for await (const { id, name, value } of onlyUntagged ? [] : everyRow("evolink_entries"))
        yield { hash: String(id), name: String(name), value: String(value) };
      for await (const row of everyRow("evolink_orders", onlyUntagged ? "tags = '{}'" : "true")) {
        const [tags, budgets] = [row.tags, row.budgets].map((json) => JSON.parse(String(json)));
        yield {
          ...toStored(row),
          tags: Object.keys(tags),
          budgets,
          held: Number(row.held),
          spent: Number(row.spent),
        };
      }
    },

    get: async (key, elsewhere) => {
      const [keys, entries] = [
        elsewhere?.rows ?? [key],
        elsewhere?.entries.flatMap(entryIds) ?? [],
      ];
      const inEntries = ` UNION ALL SELECT id, 0, '', '' FROM evolink_entries WHERE id IN (${marks(entries)})`;
      const rows = await run(
        `SELECT id, revision, place, data FROM evolink_orders WHERE id IN (${marks(keys)})${entries[0] ? inEntries : ""}`,
        [...keys, ...entries],
      );
      if (elsewhere && rows.length === 0) return null;
      return rows.map(toStored).find((row) => row.key === key && row.revision > 0);
    },

    put: async ({ key, revision, position, tags, budgets, held, spent, data }) => {
      const tagged = JSON.stringify(Object.fromEntries(tags.map((tag) => [tag, 1])));
      const values = [revision, tagged, JSON.stringify(budgets), held, spent, data, key];
      const written =
        revision === 1
          ? run(
              `INSERT INTO evolink_orders (revision, tags, budgets, held, spent, data, id, place)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING RETURNING id`,
              [...values, position],
            )
          : run(
              `UPDATE evolink_orders SET revision = ?, tags = ?, budgets = ?, held = ?, spent = ?, data = ?
               WHERE id = ? AND revision = ? RETURNING id`,
              [...values, revision - 1],
            );
      try {
        return (await written).length > 0 ? "stored" : "stale";
      } catch (error) {
        if (messageOf(error).includes(BUDGET_CHECK)) return "over_budget";
        throw error;
      }
    },

    find: async ({ anyOf, allOf = [], from = "", before = "a", limit, oldestFirst }) => {
      if (anyOf.length === 0) return [];
      const direction = oldestFirst ? "ASC" : "DESC";
      const alsoTagged =
        " AND EXISTS (SELECT 1 FROM evolink_tags WHERE tag = ? AND place = t.place)";
      const rows = await run(
        `SELECT o.id, o.revision, o.place, o.data FROM evolink_orders o JOIN (
           SELECT order_id FROM evolink_tags t
           WHERE t.tag IN (${marks(anyOf)}) AND t.place >= ? AND t.place < ?${alsoTagged.repeat(allOf.length)}
           ORDER BY t.place ${direction} LIMIT ?
         ) found ON o.id = found.order_id ORDER BY o.place ${direction}`,
        [...anyOf, from, before, ...allOf, limit],
      );
      return rows.map(toStored);
    },

    totals: async (budgetKey) => {
      const [row] = await run("SELECT held, spent FROM evolink_budgets WHERE id = ?", [budgetKey]);
      return { held: Number(row?.held ?? 0), spent: Number(row?.spent ?? 0) };
    },
  };
}
