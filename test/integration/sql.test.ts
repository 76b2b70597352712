import { existsSync } from "node:fs";
import { join } from "node:path";
import { EvoLink } from "evolink-sdk";
import { sqlJournal } from "evolink-sdk/sql";
import { createSandbox } from "evolink-sdk/testing";
import { Miniflare } from "miniflare";
import pg from "pg";
import postgres from "postgres";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { fits, testOrderJournal } from "../support/order-contract.js";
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
    Object.values(JSON.parse(stdout)).map((url) => existsSync(new URL(url))),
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
