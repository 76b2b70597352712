import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import pg from "pg";
import { folder, isLive } from "./settings.js";

const { DATABASE_URL: connectionString } = process.env;

/** PostgreSQL if `DATABASE_URL` is set, and otherwise an embedded one. */
const database: { query: (sql: string, params?: unknown[]) => Promise<{ rows: unknown[] }> } =
  connectionString
    ? new pg.Pool({ connectionString }).on("error", console.error)
    : new PGlite(join(folder, "database"));

export async function query<Row extends object = Record<string, unknown>>(
  sql: string,
  params?: unknown[],
): Promise<Row[]> {
  return (await database.query(sql, params)).rows as Row[];
}

/** The sandbox has tables of its own, so its credits never buy real work. The SDK keeps its own records apart. */
export function tableName(name: string): string {
  return isLive ? name : `sandbox_${name}`;
}
