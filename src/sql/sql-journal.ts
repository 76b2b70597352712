import * as z from "zod/mini";
import { parseArguments, withMethods } from "../core/arguments.js";
import { messageOf } from "../core/errors.js";
import { hashText } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { callback } from "../http/call.js";
import type { Journal } from "../ledger/journal.js";
import type { OrderJournal, OrderStore, StoredOrder } from "../ledger/order-store.js";
import { BUDGET_CHECK, migrate } from "./migrations.js";
import type { Run, SqlQuery } from "./run.js";
import { runnerFor } from "./run.js";

/** How to reach the database. */
export interface SqlJournalOptions {
  /** Decides the placeholders too: `$1` for `postgres`, `?` for `sqlite`. D1 is `sqlite`. */
  dialect: "postgres" | "sqlite";
  /** Each statement stands alone, so a pool will do. */
  query: SqlQuery;
  /** An older journal, which is read for the ids that this one does not hold. It is never written. */
  previous?: Journal;
}

/** A journal in a database. */
export interface SqlJournal extends OrderJournal {
  /**
   * Creates or upgrades the tables. Safe to run at every start, from several workers at once.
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
  const insert = "INSERT INTO evolink_entries (id, name, value) VALUES (?, ?, ?) ON CONFLICT (id)";
  return {
    migrate: () => migrate(dialect, run),
    get: async (key) => {
      const [row] = await run("SELECT value FROM evolink_entries WHERE id = ?", [hashText(key)]);
      return row ? String(row.value) : previous?.get(key);
    },
    set: (key, value) =>
      run(`${insert} DO UPDATE SET value = excluded.value RETURNING id`, [
        hashText(key),
        key,
        value,
      ]),
    setIfAbsent: async (key, value) =>
      typeof (await previous?.get(key)) !== "string" &&
      (await run(`${insert} DO NOTHING RETURNING id`, [hashText(key), key, value])).length > 0,
    orderStore: orderStoreOn(run),
  };
}

function orderStoreOn(run: Run): OrderStore {
  const toStored = ({ id, revision, place, data }: JsonObject): StoredOrder => ({
    key: String(id),
    revision: Number(revision),
    position: String(place),
    data: String(data),
  });
  return {
    get: async (key) =>
      (await run("SELECT id, revision, place, data FROM evolink_orders WHERE id = ?", [key])).map(
        toStored,
      )[0],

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

    find: async ({ anyOf, allOf = [], from = "", before = "a", limit }) => {
      const alsoTagged =
        " AND EXISTS (SELECT 1 FROM evolink_tags WHERE tag = ? AND place = t.place)";
      const rows = await run(
        `SELECT o.id, o.revision, o.place, o.data FROM evolink_orders o JOIN (
           SELECT order_id FROM evolink_tags t
           WHERE t.tag IN (${anyOf.map(() => "?").join(", ")}) AND t.place >= ? AND t.place < ?${alsoTagged.repeat(allOf.length)}
           ORDER BY t.place DESC LIMIT ?
         ) found ON o.id = found.order_id ORDER BY o.place DESC`,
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
