// A hold and a page of orders on PostgreSQL, with 10,000 orders in the tables and with 1,000,000.
import pg from "pg";
import { EvoLink } from "../../../dist/index.js";
import { sqlJournal } from "../../../dist/sql.js";
import { createSandbox } from "../../../dist/testing.js";
import { startPostgres } from "../postgres.js";
import { medianMs } from "./own.js";
import { median } from "./peers.js";

/** Copies the first order, and its tags, under older positions. The triggers are off meanwhile, for speed. */
const GROW = (from, to) => `
  SET session_replication_role = replica;
  WITH first AS (SELECT * FROM evolink_orders WHERE revision = 2 ORDER BY place DESC LIMIT 1),
    copies AS (
      INSERT INTO evolink_orders
      SELECT md5(n::text), 1, lpad(n::text, 29, '0'), tags, budgets, 0, 0, data
      FROM first, generate_series(${from}, ${to}) n RETURNING id, place)
  INSERT INTO evolink_tags SELECT key, copies.place, copies.id FROM first, json_each(first.tags::json), copies;
  SET session_replication_role = DEFAULT;
  ANALYZE`;

export async function orders() {
  const server = await startPostgres();
  const database = new pg.Client(server.url);
  await database.connect();
  let holds = [];
  const query = async (sql, params) => {
    const from = performance.now();
    const { rows } = await database.query(sql, params);
    if (sql.startsWith("INSERT INTO evolink_orders")) holds.push(performance.now() - from);
    return rows;
  };
  const journal = sqlJournal({ dialect: "postgres", query });
  await journal.migrate();
  const budgets = [
    { id: "all", limit_usd: 1e6 },
    { id: "user", limit_usd: 1e6, per: "day" },
  ];
  const evolink = new EvoLink({
    apiKey: "sk-bench",
    fetch: createSandbox().fetch,
    journal,
    budgets,
  });
  const metadata = { user: "7" };
  const buy = () =>
    evolink.tasks.submit({
      model: "z-image-turbo",
      input: { prompt: "a" },
      client_request_id: crypto.randomUUID(),
      metadata,
    });
  await buy();

  const rows = [];
  for (const [from, count] of [
    [1, 10_000],
    [10_001, 1_000_000],
  ]) {
    await database.query(GROW(from, count));
    await database.query("CHECKPOINT");
    holds = [];
    await medianMs(300, buy);
    const pageMs = await medianMs(300, () => evolink.orders.list({ metadata, state: "running" }));
    rows.push({
      orders: count,
      "hold, ms": Number(median(holds).toFixed(2)),
      "page of 50, ms": Number(pageMs.toFixed(2)),
    });
  }
  await database.end();
  server.stop();
  return rows;
}
