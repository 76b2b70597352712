// Jobs on PostgreSQL: the statements for one, and what a million ended ones do to a sync, a search and a delete.
import { setTimeout } from "node:timers/promises";
import pg from "pg";
import { startPostgres } from "../postgres.js";
import { mediansInTurn } from "./own.js";
import { createJobs, createSandbox, EvoLink, sqlJournal } from "./sdk.js";

/** Copies the ended job, and its tags, under older positions. The triggers are off meanwhile, for speed. */
const addEnded = (count) => `
  SET session_replication_role = replica;
  WITH first AS (SELECT * FROM evolink_orders WHERE data LIKE '%"id":"ended"%'),
    copies AS (
      INSERT INTO evolink_orders
      SELECT md5(n::text), 1, lpad(n::text, 29, '0'), tags, budgets, 0, 0, data
      FROM first, generate_series(1, ${count}) n RETURNING id, place)
  INSERT INTO evolink_tags SELECT key, copies.place, copies.id FROM first, json_each(first.tags::json), copies;
  SET session_replication_role = DEFAULT;
  ANALYZE`;

async function open() {
  const server = await startPostgres();
  const pool = new pg.Pool({ connectionString: server.url });
  const counted = { queries: 0, delayMs: 0 };
  const query = async (sql, params) => {
    counted.queries++;
    if (counted.delayMs) await setTimeout(counted.delayMs);
    return (await pool.query(sql, params)).rows;
  };
  const journal = sqlJournal({ dialect: "postgres", query });
  await journal.migrate();
  const sandbox = createSandbox({
    taskSeconds: ({ input }) => (input.prompt.startsWith("ended") ? 0 : 86_400),
  });
  const put = async ({ key }) => key;
  // The last release takes only a function.
  const store = createJobs(new EvoLink({ journal })).delete ? { put, delete() {} } : put;
  const options = {
    apiKey: "sk-bench",
    fetch: sandbox.fetch,
    journal,
    budgets: [{ id: "all", limit_usd: 1e4 }],
  };
  const evolink = new EvoLink({ ...options, store });
  const jobs = createJobs(evolink, { onStart() {}, onEnd() {} });
  const start = (id) => jobs.start({ id, model: "z-image-turbo", input: { prompt: id } });
  return { pool, sandbox, options, jobs, start, counted, stop: () => pool.end().then(server.stop) };
}

/** Each is done twice, and the second time counts. */
export async function statements() {
  const { options, jobs, start, counted, stop } = await open();
  const request = (id) => ({
    model: "z-image-turbo",
    input: { prompt: "ended" },
    client_request_id: id,
  });
  const { tasks } = new EvoLink(options);
  const counts = {};
  const count = async (name, step) => {
    counted.queries = 0;
    await step();
    counts[name] = counted.queries;
  };
  for (const round of [1, 2]) {
    await count("for a submit with a budget", () => tasks.submit(request(`submit ${round}`)));
    await count("for a run", () => tasks.run(request(`run ${round}`)));
    await jobs.sync();
    await count("to start a job", () => start(`ended ${round}`));
    await count("for the sync that ends it", () => jobs.sync());
    await count("for an idle sync", () => jobs.sync());
  }
  await stop();
  return Object.entries(counts)
    .map(([name, statements]) => `${statements} ${name}`)
    .join(", ");
}

export async function distantStart() {
  const { start, counted, stop } = await open();
  await start("first");
  counted.delayMs = 50;
  const [ms] = await mediansInTurn(11, [() => start(crypto.randomUUID())]);
  await stop();
  return `${Math.round(ms)} ms`;
}

export async function findAndDelete() {
  const rows = [];
  const servers = [];
  for (const count of [10_000, 1_000_000]) {
    const opened = await open();
    const { pool, jobs, start } = opened;
    await start("ended").then(() => jobs.sync());
    await pool.query(addEnded(count));
    const own = [];
    for (let at = 0; at < 201; at++) own.push(await start(`ended ${at}`));
    await jobs.sync();
    await pool.query("VACUUM ANALYZE");
    await pool.query("CHECKPOINT");
    servers.push({ ...opened, count, own });
  }
  const expectOne = (found) => {
    if (found !== true && found.length !== 1) throw new Error("The job was not there.");
  };
  const finds = await mediansInTurn(
    201,
    servers.map(
      ({ jobs, own }) =>
        () =>
          jobs.find(own[100].task_id).then(expectOne),
    ),
  );
  const deletes = await mediansInTurn(
    201,
    servers.map(
      ({ jobs, own }) =>
        () =>
          jobs.delete(own.pop().id).then(expectOne),
    ),
  );
  for (const [index, { count, stop }] of servers.entries()) {
    rows.push({
      jobs: count,
      "find, ms": Number(finds[index].toFixed(1)),
      "delete, ms": Number(deletes[index].toFixed(1)),
    });
    await stop();
  }
  return rows;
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
  if (hasEnded) await pool.query(addEnded(1_000_000));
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
