import { EvoLinkError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";

export type Dialect = "postgres" | "sqlite";

/** Named so that its failure can be told from any other. */
export const BUDGET_CHECK = "evolink_budget_fits";

const VERSIONS = "CREATE TABLE IF NOT EXISTS evolink_migrations (version INTEGER PRIMARY KEY)";

const TABLES = [
  "CREATE TABLE IF NOT EXISTS evolink_entries (id TEXT PRIMARY KEY, name TEXT NOT NULL, value TEXT NOT NULL)",
  `CREATE TABLE IF NOT EXISTS evolink_orders (
    id TEXT PRIMARY KEY, revision INTEGER NOT NULL, place TEXT NOT NULL, tags TEXT NOT NULL,
    budgets TEXT NOT NULL, held BIGINT NOT NULL, spent BIGINT NOT NULL, data TEXT NOT NULL)`,
  `CREATE TABLE IF NOT EXISTS evolink_tags (
    tag TEXT NOT NULL, place TEXT NOT NULL, order_id TEXT NOT NULL, PRIMARY KEY (tag, place))`,
  `CREATE TABLE IF NOT EXISTS evolink_budgets (
    id TEXT PRIMARY KEY, cap BIGINT, held BIGINT NOT NULL, spent BIGINT NOT NULL,
    CONSTRAINT ${BUDGET_CHECK} CHECK (cap IS NULL OR held + spent <= cap))`,
];

/**
 * What follows from writing an order, within the same statement: its tags are indexed, and its
 * budgets move by the difference. They are taken in one order, so that writers cannot deadlock.
 */
function afterWrite(members: (json: string) => string, isUpdate: boolean): string {
  const old = `UNION ALL SELECT key, NULL, -OLD.held, -OLD.spent FROM ${members("OLD.budgets")}`;
  const dropTags = `DELETE FROM evolink_tags WHERE place = OLD.place AND tag IN (
    SELECT key FROM ${members("OLD.tags")} EXCEPT SELECT key FROM ${members("NEW.tags")});`;
  return `${isUpdate ? dropTags : ""}
    INSERT INTO evolink_tags (tag, place, order_id)
      SELECT key, NEW.place, NEW.id FROM ${members("NEW.tags")} WHERE true ON CONFLICT DO NOTHING;
    INSERT INTO evolink_budgets (id, cap, held, spent)
      SELECT budget, MIN(cap), SUM(held), SUM(spent) FROM (
        SELECT key AS budget, CAST(value AS BIGINT) AS cap, NEW.held AS held, NEW.spent AS spent
        FROM ${members("NEW.budgets")} ${isUpdate ? old : ""}
      ) AS changes WHERE true GROUP BY budget ORDER BY budget
      ON CONFLICT (id) DO UPDATE SET cap = excluded.cap,
        held = evolink_budgets.held + excluded.held, spent = evolink_budgets.spent + excluded.spent;`;
}

function trigger(dialect: Dialect, event: "insert" | "update"): string[] {
  const name = `evolink_after_${event}`;
  const when = `${name} AFTER ${event.toUpperCase()} ON evolink_orders FOR EACH ROW`;
  if (dialect === "sqlite")
    return [
      `CREATE TRIGGER IF NOT EXISTS ${when} BEGIN ${afterWrite((json) => `json_each(${json})`, event === "update")} END`,
    ];
  const body = afterWrite((json) => `json_each_text(${json}::json)`, event === "update");
  return [
    `CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS $body$ BEGIN ${body} RETURN NULL; END $body$`,
    `CREATE TRIGGER ${when} EXECUTE FUNCTION ${name}()`,
  ];
}

/** The statements of each version, from 1. A released one never changes. */
const MIGRATIONS: ((dialect: Dialect) => string[])[] = [
  (dialect) => [...TABLES, ...trigger(dialect, "insert"), ...trigger(dialect, "update")],
];

/** On PostgreSQL a step is one statement under a lock. On SQLite each statement can be repeated. */
export async function migrate(
  dialect: Dialect,
  run: (sql: string) => Promise<JsonObject[]>,
): Promise<void> {
  const locked = (sql: string): string =>
    `DO $step$ BEGIN PERFORM pg_advisory_xact_lock(7301946582); ${sql}; END $step$`;
  await run(dialect === "postgres" ? locked(VERSIONS) : VERSIONS);
  const [row] = await run("SELECT MAX(version) AS version FROM evolink_migrations");
  const current = Number(row?.version ?? 0);
  if (current > MIGRATIONS.length)
    throw new EvoLinkError(
      `The journal's tables are of version ${current}, which is newer than this SDK.`,
      {
        code: "journal_damaged",
        next_step: "Upgrade evolink-sdk.",
      },
    );
  for (const [index, statementsFor] of MIGRATIONS.entries()) {
    if (index < current) continue;
    const version = index + 1;
    const statements = [
      ...statementsFor(dialect),
      `INSERT INTO evolink_migrations VALUES (${version}) ON CONFLICT DO NOTHING`,
    ];
    const once = `IF NOT EXISTS (SELECT FROM evolink_migrations WHERE version = ${version}) THEN ${statements.join(";\n")}; END IF`;
    for (const sql of dialect === "postgres" ? [locked(once)] : statements) await run(sql);
  }
}
