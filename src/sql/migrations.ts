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
    `CREATE OR REPLACE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS $body$ BEGIN ${body} RETURN NULL; END $body$`,
    `DROP TRIGGER IF EXISTS ${name} ON evolink_orders`,
    `CREATE TRIGGER ${when} EXECUTE FUNCTION ${name}()`,
  ];
}

const VERSION = 1;
const NAMES = ["entries", "orders", "tags", "budgets", "migrations"].map(
  (name) => `'evolink_${name}'`,
);

/** How many of the tables exist. */
const COUNT_TABLES = {
  postgres: `SELECT COUNT(to_regclass(name)) AS count FROM unnest(ARRAY[${NAMES}]) AS name`,
  sqlite: `SELECT COUNT(*) AS count FROM sqlite_master WHERE type = 'table' AND name IN (${NAMES})`,
};

/** Some hosts open every new table to their public roles. Only a table's owner can close it again. */
const REVOKE = `DECLARE leak record; BEGIN FOR leak IN
    SELECT DISTINCT c.oid::regclass AS name, COALESCE(quote_ident(r.rolname), 'PUBLIC') AS role
    FROM pg_class c CROSS JOIN aclexplode(c.relacl) acl LEFT JOIN pg_roles r ON r.oid = acl.grantee
    WHERE c.oid IN (SELECT to_regclass(name) FROM unnest(ARRAY[${NAMES}]) AS name)
      AND pg_has_role(c.relowner, 'USAGE') AND acl.grantee <> c.relowner
      AND (acl.grantee = 0 OR r.rolname IN ('anon', 'authenticated'))
  LOOP EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', leak.name, leak.role); END LOOP; END`;

/** Every statement can be repeated. On PostgreSQL they run as one, under a lock. */
export async function migrate(
  dialect: Dialect,
  run: (sql: string) => Promise<JsonObject[]>,
): Promise<void> {
  const statements = (await isCurrent(dialect, run))
    ? []
    : [
        VERSIONS,
        ...TABLES,
        ...trigger(dialect, "insert"),
        ...trigger(dialect, "update"),
        `INSERT INTO evolink_migrations VALUES (${VERSION}) ON CONFLICT DO NOTHING`,
      ];
  if (dialect === "sqlite") {
    for (const sql of statements) await run(sql);
    return;
  }
  const isDone = `(${COUNT_TABLES.postgres}) = ${NAMES.length}`;
  // Another worker may have done it meanwhile, and may be buying by now.
  const create =
    statements.length > 0 ? `IF NOT ${isDone} THEN ${statements.join(";\n")}; END IF;` : "";
  await run(
    `DO $step$ BEGIN PERFORM pg_advisory_xact_lock(7301946582); ${create} ${REVOKE}; END $step$`,
  );
}

/** It only reads, so that a role without CREATE can start on current tables. */
async function isCurrent(
  dialect: Dialect,
  run: (sql: string) => Promise<JsonObject[]>,
): Promise<boolean> {
  const [tables] = await run(COUNT_TABLES[dialect]);
  if (Number(tables?.count) < NAMES.length) return false;
  const [row] = await run("SELECT MAX(version) AS version FROM evolink_migrations");
  const version = Number(row?.version ?? 0);
  if (version <= VERSION) return version === VERSION;
  throw new EvoLinkError(
    `The journal's tables are of version ${version}, which is newer than this SDK.`,
    {
      code: "journal_damaged",
      next_step: "Upgrade evolink-sdk.",
    },
  );
}
