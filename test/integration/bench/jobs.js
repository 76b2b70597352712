// Jobs on PostgreSQL: a sync with and without a million ended ones, and the queries for one.
import pg from "pg";
import { EvoLink } from "../../../dist/index.js";
import { createJobs } from "../../../dist/jobs.js";
import { sqlJournal } from "../../../dist/sql.js";
import { createSandbox } from "../../../dist/testing.js";
import { startPostgres } from "../postgres.js";
import { mediansInTurn } from "./own.js";

/** Copies the ended job, and its tags, under older positions. The triggers are off meanwhile, for speed. */
const ADD_ENDED = `
  SET session_replication_role = replica;
  WITH first AS (SELECT * FROM evolink_orders WHERE data LIKE '%"id":"ended"%'),
    copies AS (
      INSERT INTO evolink_orders
      SELECT md5(n::text), 1, lpad(n::text, 29, '0'), tags, budgets, 0, 0, data
      FROM first, generate_series(1, 1000000) n RETURNING id, place)
  INSERT INTO evolink_tags SELECT key, copies.place, copies.id FROM first, json_each(first.tags::json), copies;
  SET session_replication_role = DEFAULT;
  ANALYZE`;

async function open() {
  const server = await startPostgres();
  const pool = new pg.Pool({ connectionString: server.url });
  const counted = { queries: 0 };
  const query = async (sql, params) => {
    counted.queries++;
    return (await pool.query(sql, params)).rows;
  };
  const journal = sqlJournal({ dialect: "postgres", query });
  await journal.migrate();
  const sandbox = createSandbox({
    taskSeconds: ({ input }) => (input.prompt === "ended" ? 0 : 86_400),
  });
  const store = async ({ key }) => key;
  const evolink = new EvoLink({
    apiKey: "sk-bench",
    fetch: sandbox.fetch,
    journal,
    store,
    budgets: [{ id: "all", limit_usd: 1e4 }],
  });
  const jobs = createJobs(evolink, { onStart() {}, onEnd() {} });
  const start = (id) => jobs.start({ id, model: "z-image-turbo", input: { prompt: id } });
  return { pool, sandbox, jobs, start, counted, stop: () => pool.end().then(server.stop) };
}

export async function queries() {
  const { jobs, start, counted, stop } = await open();
  const counts = [];
  for (const step of [() => start("ended"), () => jobs.sync(), () => jobs.sync()]) {
    counted.queries = 0;
    await step();
    counts.push(counted.queries);
  }
  await stop();
  return `${counts[0]} to start it and ${counts[1]} in the sync that ends it; an idle sync makes ${counts[2]}`;
}

/** A server of its own with 10,000 running jobs. */
async function withRunning(hasEnded) {
  const opened = await open();
  const { pool, jobs, start } = opened;
  await start("ended");
  await jobs.sync();
  let started = 0;
  const startMore = async () => {
    while (started < 10_000) await start(`job-${started++}`);
  };
  await Promise.all(Array.from({ length: 8 }, startMore));
  if (hasEnded) await pool.query(ADD_ENDED);
  await pool.query("VACUUM ANALYZE");
  await pool.query("CHECKPOINT");
  return opened;
}

export async function syncing() {
  const servers = [await withRunning(false), await withRunning(true)];
  const rows = servers.map(() => ({}));
  const syncOn =
    ({ jobs, sandbox }, index) =>
    async () => {
      const before = sandbox.requests.length;
      const { checked } = await jobs.sync();
      rows[index] = { checked, requests: sandbox.requests.length - before };
    };
  const times = await mediansInTurn(7, servers.map(syncOn));
  for (const [index, { pool, stop }] of servers.entries()) {
    const [{ count }] = (await pool.query("SELECT count(*) FROM evolink_orders")).rows;
    rows[index] = { rows: Number(count), ...rows[index], ms: Math.round(times[index]) };
    await stop();
  }
  return rows;
}
