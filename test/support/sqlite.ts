import { sqlJournal } from "evolink-sdk/sql";
import initSqlJs from "sql.js";

const { Database } = await initSqlJs();

/** A journal on a new database in memory. `statements` has all that it has run. */
export function connect(options) {
  const database = new Database();
  const statements = [];
  const query = (sql, params) => {
    statements.push(sql);
    const [{ columns, values } = { values: [] }] = database.exec(sql, params);
    return values.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]])));
  };
  return {
    database,
    statements,
    query,
    journal: sqlJournal({ dialect: "sqlite", query, ...options }),
  };
}

export async function migrated(options) {
  const connection = connect(options);
  await Promise.all([connection.journal.migrate(), connection.journal.migrate()]);
  return connection;
}

/** A database that has these rows, by table. */
export async function withRows(tables) {
  const connection = await migrated();
  for (const [table, rows] of Object.entries(tables))
    for (const row of rows)
      connection.query(
        `INSERT INTO evolink_${table} (${Object.keys(row)}) VALUES (${Object.keys(row).fill("?")})`,
        Object.values(row),
      );
  return connection;
}
