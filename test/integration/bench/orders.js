// A hold, a page of orders and their totals on PostgreSQL, by the number of orders in the tables.
import pg from "pg";
import { startPostgres } from "../postgres.js";
import { mediansInTurn } from "./own.js";
import { median } from "./peers.js";
import { createSandbox, EvoLink, sqlJournal } from "./sdk.js";

/** Copies the first order, and its tags, under older positions. The triggers are off meanwhile, for speed. */
const GROW = (count) => `
  SET session_replication_role = replica;
  WITH first AS (SELECT * FROM evolink_orders WHERE data LIKE '%"client_request_id"%' ORDER BY place DESC LIMIT 1),
    copies AS (
      INSERT INTO evolink_orders
      SELECT md5(n::text), 1, lpad(n::text, 29, '0'), tags, budgets, 0, 0, data
      FROM first, generate_series(1, ${count}) n RETURNING id, place)
  INSERT INTO evolink_tags SELECT key, copies.place, copies.id FROM first, json_each(first.tags::json), copies;
  SET session_replication_role = DEFAULT;
  ANALYZE`;

/** A server of its own with so many orders, and the means to buy and to list on it. */
async function withOrders(count, method = "submit") {
  const server = await startPostgres();
  const database = new pg.Client(server.url);
  await database.connect();
  const holds = [];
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
    fetch: createSandbox({ taskSeconds: 0 }).fetch,
    journal,
    budgets,
  });
  const metadata = { user: "7" };
  const buy = () =>
    evolink.tasks[method]({
      model: "z-image-turbo",
      input: { prompt: "a" },
      client_request_id: crypto.randomUUID(),
      metadata,
    });
  await buy();
  await database.query(GROW(count));
  await database.query("CHECKPOINT");
  const list = () => evolink.orders.list({ metadata, state: "running" });
  return { evolink, count, holds, buy, list, stop: () => database.end().then(server.stop) };
}

export async function orders() {
  const sizes = [await withOrders(10_000), await withOrders(1_000_000)];
  await mediansInTurn(
    300,
    sizes.map(({ buy }) => buy),
  );
  const pages = await mediansInTurn(
    300,
    sizes.map(({ list }) => list),
  );
  for (const { stop } of sizes) await stop();
  return sizes.map(({ count, holds }, index) => ({
    orders: count,
    "hold, ms": Number(median(holds).toFixed(2)),
    "page of 50, ms": Number(pages[index].toFixed(2)),
  }));
}

export async function totals() {
  const { evolink, stop } = await withOrders(100_000, "run");
  const add = async () => {
    const [{ count }] = await evolink.orders.totals({ by: ["metadata.user", "model", "day"] });
    if (count !== 100_001) throw new Error(`It counted ${count} orders.`);
  };
  const [ms] = await mediansInTurn(5, [add]);
  const live = () => globalThis.gc() ?? process.memoryUsage().heapUsed;
  const before = live();
  let most = before;
  const sampling = setInterval(() => {
    most = Math.max(most, live());
  }, 100);
  await add();
  clearInterval(sampling);
  await stop();
  return `${(ms / 1000).toFixed(1)} s, with at most ${Math.round((most - before) / 1e6)} MB more on the heap`;
}
