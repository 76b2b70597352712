import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import pg from "pg";

export type Query = <Row extends object = Record<string, unknown>>(
  sql: string,
  params?: unknown[],
) => Promise<Row[]>;

/** PostgreSQL if `DATABASE_URL` is set, and otherwise an embedded one in `folder`. */
export function openDatabase(folder: string): Query {
  const connectionString = process.env.DATABASE_URL;
  if (connectionString) {
    const pool = new pg.Pool({ connectionString }).on("error", console.error);
    return async (sql, params) => (await pool.query(sql, params)).rows;
  }
  const embedded = new PGlite(join(folder, "database"));
  return async (sql, params) => (await embedded.query<never>(sql, params)).rows;
}
