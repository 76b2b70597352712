import { existsSync } from "node:fs";
import { join } from "node:path";
import { EvoLink } from "evolink-sdk";
import { sqlJournal } from "evolink-sdk/sql";
import { createSandbox } from "evolink-sdk/testing";
import { Miniflare } from "miniflare";
import pg from "pg";
import postgres from "postgres";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { fits, order, testOrderJournal } from "../support/order-contract.js";
import { start } from "../support/process.js";
import { serve } from "../support/serve.js";
import { pause, temporaryFolder } from "../support/setup.js";
import { CONSUMER } from "./consumer.js";
import { startPostgres } from "./postgres.js";
import { bundle } from "./workers.js";

const server = await startPostgres();
const pool = new pg.Pool({ connectionString: server.url });
const sql = postgres(server.url, { onnotice: () => {} });
const worker = new Miniflare({
  modules: true,
  script: "export default {}",
  d1Databases: ["DB"],
  cf: false,
});
const d1 = await worker.getD1Database("DB");
afterAll(async () => {
  await Promise.all([pool.end(), sql.end(), worker.dispose()]);
  server.stop();
});

const DRIVERS = {
  pg: { dialect: "postgres", query: async (text, params) => (await pool.query(text, params)).rows },
  "postgres.js": { dialect: "postgres", query: (text, params) => sql.unsafe(text, params) },
  D1: {
    dialect: "sqlite",
    query: async (text, params) =>
      (
        await d1
          .prepare(text)
          .bind(...params)
          .all()
      ).results,
  },
};

describe.each(Object.keys(DRIVERS))("on %s", (name) => {
  test("several workers can migrate at once", async () => {
    await Promise.all([1, 2, 3, 4, 5, 6].map(() => sqlJournal(DRIVERS[name]).migrate()));
    expect([...(await DRIVERS[name].query("SELECT version FROM evolink_migrations", []))]).toEqual([
      { version: 1 },
    ]);
  });
  testOrderJournal(() => sqlJournal(DRIVERS[name]));
});

describe("on a PostgreSQL that is set up otherwise", () => {
  let databases = 0;
  /** A new database, after `setUp` has run in it. `as(role)` gives a journal and a pool. */
  async function database(setUp = "") {
    const name = `other_${++databases}`;
    await pool.query(`CREATE DATABASE ${name}`);
    const as = (role, options) => {
      const connectionString = server.url
        .replace("postgres@", `${role}@`)
        .replace(/postgres$/, name);
      const own = new pg.Pool({ connectionString, options, max: 20 });
      onTestFinished(() => own.end());
      const query = async (text, params) => (await own.query(text, params)).rows;
      return { query, journal: sqlJournal({ dialect: "postgres", query }) };
    };
    await as("postgres").query(setUp);
    return as;
  }
  const buy = (journal, id, budgets) =>
    new EvoLink({ apiKey: "sk-test", fetch: createSandbox().fetch, journal, budgets }).tasks.submit(
      order(id),
    );

  test("public roles lose the tables, new and existing, and an app's own role keeps them", async () => {
    const as =
      await database(`CREATE ROLE anon LOGIN; CREATE ROLE authenticated LOGIN; CREATE ROLE app LOGIN;
      ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, anon, authenticated, app`);
    const owner = as("postgres");
    for (const grantee of ["app", "PUBLIC, anon, authenticated"]) {
      await owner.query(`GRANT ALL ON ALL TABLES IN SCHEMA public TO ${grantee}`);
      await owner.journal.migrate();
      for (const role of ["anon", "authenticated"])
        await expect(as(role).query("SELECT * FROM evolink_entries")).rejects.toThrow(
          "permission denied",
        );
    }
    // This role has no CREATE.
    const { journal } = as("app");
    await journal.migrate();
    expect((await buy(journal, "a", [fits(1)])).replayed).toBe(false);
  });

  test.each(["", ", evolink_migrations"])(
    "tables that an ORM has dropped are made again%s",
    async (more) => {
      const { journal, query } = (await database())("postgres");
      await journal.migrate();
      await query(
        `DROP TABLE evolink_entries, evolink_orders, evolink_tags, evolink_budgets${more}`,
      );
      await journal.migrate();
      await buy(journal, "a", [fits(1)]);
      expect(await query("SELECT held FROM evolink_budgets")).toEqual([{ held: "2600" }]);
    },
  );

  test.each(["repeatable\\ read", "serializable"])(
    "200 buyers at one budget all pass under %s",
    async (level) => {
      const { journal, query } = (await database())(
        "postgres",
        `-c default_transaction_isolation=${level}`,
      );
      await Promise.all([journal.migrate(), journal.migrate()]);
      await Promise.all(
        Array.from({ length: 200 }, (_, n) => buy(journal, `order ${n}`, [fits(200)])),
      );
      expect(await query("SELECT held FROM evolink_budgets")).toEqual([{ held: `${200 * 2600}` }]);
    },
  );
});

test("an input that is too large for D1 is refused for good", async () => {
  const sandbox = createSandbox();
  const { tasks } = new EvoLink({
    apiKey: "sk-test",
    fetch: sandbox.fetch,
    journal: sqlJournal(DRIVERS.D1),
  });
  const input = { prompt: "a", image_urls: [`data:image/png;base64,${"A".repeat(2_400_000)}`] };
  await expect(
    tasks.submit(order("large", { model: "nano-banana-beta", input })),
  ).rejects.toMatchObject({
    message: expect.stringContaining("too large for the database"),
    retryable: false,
    charge: "none",
  });
});

test("four processes share one file through node:sqlite", async () => {
  const { sandbox, env } = await service();
  const node = process.env.NODE_22 ?? join(import.meta.dirname, ".work/node22/bin/node");
  const file = join(temporaryFolder(), "orders.db");
  const workers = ["a", "b", "c", "d"].map(
    (name) =>
      start(node, ["--no-warnings", "sqlite-worker.js", file, name], { cwd: CONSUMER, env }).ended,
  );
  expect((await Promise.all(workers)).map(({ stderr }) => stderr)).toEqual(["", "", "", ""]);
  expect(sandbox.ledger).toHaveLength(400);
});

async function service(options) {
  const sandbox = createSandbox(options);
  const { url, env, close } = await serve(sandbox.fetch);
  onTestFinished(close);
  return {
    sandbox,
    env,
    evolink: new EvoLink({
      apiKey: env.EVOLINK_API_KEY,
      baseUrl: url,
      journal: sqlJournal(DRIVERS.pg),
    }),
  };
}

test("four processes, some killed, race 2,000 orders at a budget that fits 500", async () => {
  const { sandbox, env, evolink } = await service({ taskSeconds: 0.5, submitMs: 20 });
  const budget = fits(500);
  const launch = (share) =>
    start(process.execPath, ["budget-worker.js", server.url, share, "0", JSON.stringify(budget)], {
      cwd: CONSUMER,
      env,
    });
  const workers = ["a", "b", "c", "d"].map(launch);
  const outputs = [];
  const killAt = [60, 180, 300, 420];
  let most = 0;
  while (workers.some(({ child }) => child.exitCode === null)) {
    const { held, spent } = await evolink.budgets.status(budget);
    most = Math.max(most, Number(held.uc) + Number(spent.uc));
    if (sandbox.ledger.length >= killAt[0]) {
      const victim = killAt.length - 1;
      killAt.shift();
      workers[victim].child.kill("SIGKILL");
      outputs.push(await workers[victim].ended);
      workers[victim] = launch("abcd"[victim]);
    }
    await pause(10);
  }
  const ended = await Promise.all(workers.map((one) => one.ended));
  const lines = [...outputs, ...ended].flatMap(({ stdout }) =>
    stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
  );
  expect([
    outputs.length,
    ended.map(({ stderr }) => stderr).join(""),
    new Set(lines.map(({ id }) => id)).size,
  ]).toEqual([4, "", 2000]);
  expect(
    lines.filter(
      ({ code, remaining }) => code && !(code === "budget_exceeded" && remaining < 2600),
    ),
  ).toEqual([]);
  expect([
    most,
    sandbox.ledger.length,
    new Set(sandbox.ledger.map(({ input }) => input.prompt)).size,
  ]).toEqual([500 * 2600, 500, 500]);

  sandbox.advance(1000);
  await evolink.orders.sync();
  const charged = sandbox.ledger.reduce((sum, { amount }) => sum + Number(amount.uc), 0);
  expect(await evolink.budgets.status(budget)).toMatchObject({
    spent: { uc: `${charged}` },
    held: { uc: "0" },
  });
});

test("the DBOS job, killed in each step, buys each once, and keeps to its user's budget", async () => {
  const { sandbox, env, evolink } = await service({ taskSeconds: 1 });
  const cwd = temporaryFolder();
  const outfile = join(CONSUMER, "dbos-job.mjs");
  bundle("examples/dbos-job/job.ts", {
    platform: "node",
    packages: "external",
    outfile,
    write: true,
  });
  const launch = (id) =>
    start(process.execPath, [outfile, id, "7", "a cup"], {
      cwd,
      env: { ...env, DATABASE_URL: server.url },
    });
  for (const bought of [1, 2]) {
    const { child, ended } = launch("job-1");
    // The first dies before it learns of its task, and the second while it waits for one.
    sandbox.settings.faults = ({ route }) =>
      route === "submit" && bought === 1 ? "stall_after" : undefined;
    await vi.waitUntil(() => sandbox.ledger.length === bought, 60_000);
    child.kill("SIGKILL");
    await ended;
  }
  // An outage outlasts the SDK's own retries, so that the step's are needed.
  sandbox.inject("result", ...Array(4).fill("server_error_before"));
  const { stdout, stderr } = await launch("job-1").ended;
  expect(
    Object.values(JSON.parse(stdout)).map((path) => existsSync(join(cwd, path))),
    stderr,
  ).toEqual([true, true]);
  expect(sandbox.ledger.map(({ model }) => model)).toEqual([
    "z-image-turbo",
    "kling-v3-image-to-video",
  ]);

  const { spent } = await evolink.budgets.status({ id: "user:7", limit_usd: 1, per: "day" });
  expect(spent.uc).toBe("402600");
  sandbox.settings.allowedModels = [];
  const refused = await launch("job-2").ended;
  expect([refused.code, sandbox.ledger.length, refused.stderr]).toEqual([
    1,
    2,
    expect.stringContaining("key_model_not_allowed"),
  ]);
});

test("the DBOS job, run again after a 402, finishes and buys its picture once", async () => {
  const { sandbox, env } = await service({ taskSeconds: 0, balanceCredits: 1 });
  const options = { cwd: temporaryFolder(), env: { ...env, DATABASE_URL: server.url } };
  const launch = () =>
    start(process.execPath, [join(CONSUMER, "dbos-job.mjs"), "job-3", "8", "a cup"], options).ended;
  expect((await launch()).stderr).toContain("insufficient_quota");
  sandbox.settings.balanceCredits = 1000;
  expect((await launch()).code).toBe(0);
  expect(sandbox.ledger.map(({ model }) => model)).toEqual([
    "z-image-turbo",
    "kling-v3-image-to-video",
  ]);
});
