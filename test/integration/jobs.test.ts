// Jobs on a real PostgreSQL and on disk, in processes that are killed.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { EvoLink } from "evolink-sdk";
import { createJobs, JobRefusal, resultOf } from "evolink-sdk/jobs";
import { fileJournal } from "evolink-sdk/node";
import { sqlJournal } from "evolink-sdk/sql";
import { createSandbox } from "evolink-sdk/testing";
import pg from "pg";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { seeded } from "../support/clock.js";
import { start } from "../support/process.js";
import { ROOT } from "../support/programs.js";
import { serve } from "../support/serve.js";
import { IMAGE, pause, temporaryFolder, virtualSetup } from "../support/setup.js";
import { CONSUMER } from "./consumer.js";
import { startPostgres } from "./postgres.js";

const server = await startPostgres();
const pool = new pg.Pool({ connectionString: server.url });
const query = async (sql, params) => (await pool.query(sql, params)).rows;
const postgres = sqlJournal({ dialect: "postgres", query });
await postgres.migrate();
afterAll(async () => {
  await pool.end();
  server.stop();
});

/** Four processes start `count` jobs, and are killed at random until all have had `onEnd`. */
async function runUnderKills(sandbox, { count, kills, ...terms }) {
  const service = await serve(sandbox.fetch);
  const folder = temporaryFolder();
  const random = seeded(7);
  const unstarted = new Set(Array.from({ length: count }, (_, id) => id));
  const launch = (share) => {
    const ids = [...unstarted].filter((id) => Math.floor(id / 2) % 4 === share);
    const args = ["job-worker.js", JSON.stringify({ ...terms, folder, ids })];
    const worker = start(process.execPath, args, { cwd: CONSUMER, env: service.env });
    worker.child.stdout.on("data", (text) => {
      for (const id of text.match(/\d+(?=\n)/g) ?? []) unstarted.delete(Number(id));
    });
    return worker;
  };
  const workers = [0, 1, 2, 3].map(launch);
  const kill = async ({ child, ended }) => {
    child.kill("SIGKILL");
    expect((await ended).stderr).toBe("");
  };
  onTestFinished(service.close);
  try {
    await vi.waitUntil(() => sandbox.ledger.length > 0, 60_000);
    for (let killed = 0; killed < kills; killed++) {
      await pause(500 + random() * 1500);
      const share = Math.floor(random() * 4);
      await kill(workers[share]);
      workers[share] = launch(share);
    }
    const ended = () => readdirSync(folder).filter((name) => name.endsWith(".ended")).length;
    await vi.waitFor(() => expect(ended()).toBe(count), { timeout: 400_000, interval: 1000 });
  } finally {
    await Promise.all(workers.map(kill));
  }
  const { EVOLINK_API_KEY: apiKey, EVOLINK_BASE_URL: baseUrl } = service.env;
  return { folder, files: new Set(readdirSync(folder)), options: { apiKey, baseUrl } };
}

async function allJobs(evolink) {
  const all = [];
  for (let cursor = null; all.length === 0 || cursor; ) {
    const page = await createJobs(evolink).list({ limit: 200, cursor });
    all.push(...page.jobs);
    cursor = page.next_cursor;
  }
  return all;
}

const chargedTasks = ({ ledger }) =>
  ledger
    .filter(({ state }) => state !== "refunded")
    .map(({ input, task_id }) => `${input.prompt} ${task_id}`)
    .sort();

test("four processes on PostgreSQL finish 1,000 jobs under a rate limit and kills, each bought once and stored", async () => {
  const sandbox = createSandbox({
    submitLimit: { requests: 30, periodMs: 1000 },
    outcome: ({ model, input }) =>
      model === "mj-v7" && input.prompt.endsWith("3") ? "failed" : undefined,
  });
  const { files, options } = await runUnderKills(sandbox, {
    place: server.url,
    count: 1000,
    kills: 20,
  });
  const jobs = await allJobs(new EvoLink({ ...options, journal: postgres }));
  expect(jobs.filter(({ state }) => state === "completed")).toHaveLength(1000);
  expect(chargedTasks(sandbox)).toEqual(jobs.map(({ id, task_id }) => `${id} ${task_id}`).sort());
  expect(jobs.filter(({ results }) => !files.has(results[0].stored_url))).toEqual([]);
  expect(sandbox.ledger.filter(({ state }) => state === "refunded")).toHaveLength(100);
});

test("four processes on PostgreSQL run 100 films under a rate limit and kills, on a budget that fits 90", async () => {
  const failedOnce = new Set();
  const outcome = ({ input: { prompt } }) => {
    if (/7 still3$/.test(prompt)) return "content_failure";
    return /3 clip2$/.test(prompt) && !failedOnce.has(prompt) && failedOnce.add(prompt)
      ? "failed"
      : undefined;
  };
  const sandbox = createSandbox({
    submitLimit: { requests: 30, periodMs: 1000 },
    balanceCredits: 1e6,
    outcome,
  });
  await query("CREATE TABLE paid (job text PRIMARY KEY, is_paid boolean)");
  const budget = { id: "films", limit_usd: 90 * 2.54 };
  const terms = { place: server.url, films: true, budgets: [budget], count: 100, kills: 20 };
  const { folder, files, options } = await runUnderKills(sandbox, terms);
  const evolink = new EvoLink({ ...options, journal: postgres });
  const films = await allJobs(evolink);
  expect(new Set(films.map(({ error }) => error?.code))).toEqual(
    new Set([undefined, "content_policy_violation", "budget_exceeded"]),
  );

  const made = films.flatMap(({ id, steps }) =>
    Object.entries(steps).flatMap(([name, step]) =>
      step.state === "completed" ? { ...step, name: `${id} ${name}` } : [],
    ),
  );
  expect(chargedTasks(sandbox)).toEqual(
    made.map(({ name, task_id }) => `${name} ${task_id}`).sort(),
  );
  expect(made.filter(({ results }) => !files.has(results[0].stored_url))).toEqual([]);
  for (const { id, state } of films)
    expect(new Set(readFileSync(join(folder, `${id}.ended`), "utf8").match(/\w+/g))).toEqual(
      new Set([state]),
    );
  const completed = films.filter(({ state }) => state === "completed").map(({ id }) => id);
  expect((await query("SELECT job FROM paid WHERE is_paid")).map(({ job }) => job).sort()).toEqual(
    completed.sort(),
  );
  const spent = sandbox.ledger.reduce(
    (sum, { state, amount }) => sum + (state === "refunded" ? 0 : Number(amount.uc)),
    0,
  );
  const status = await evolink.budgets.status(budget);
  expect(status).toMatchObject({ spent: { uc: `${spent}` }, held: { uc: "0" } });
  expect([spent <= Number(status.limit.uc), completed.length > 70, failedOnce.size > 0]).toEqual([
    true,
    true,
    true,
  ]);
});

test("four processes on one folder keep to one budget under kills", async () => {
  const sandbox = createSandbox();
  const [place, budget] = [temporaryFolder(), { id: "all", limit_usd: 5 }];
  const { options } = await runUnderKills(sandbox, {
    place,
    budgets: [budget],
    count: 300,
    kills: 15,
  });
  const evolink = new EvoLink({ ...options, journal: fileJournal(place, { orders: true }) });
  const jobs = await allJobs(evolink);
  const bought = jobs.filter(({ state }) => state === "completed");
  expect(new Set(jobs.map(({ error }) => error?.code))).toEqual(
    new Set([undefined, "budget_exceeded"]),
  );
  expect(chargedTasks(sandbox)).toEqual(bought.map(({ id, task_id }) => `${id} ${task_id}`).sort());
  const spent = sandbox.ledger.reduce((sum, { amount }) => sum + Number(amount.uc), 0);
  const status = await evolink.budgets.status(budget);
  expect(status).toMatchObject({ spent: { uc: `${spent}` }, held: { uc: "0" } });
  expect(spent).toBeLessThanOrEqual(Number(status.limit.uc));
});

/** The code of the docs that holds `marker`, run with these names in scope. It gives the value of `result`. */
function runDocs(page, marker, scope, result) {
  const blocks = readFileSync(join(ROOT, page), "utf8").split(/^```\w*$/m);
  const source = blocks.find((block, at) => at % 2 === 1 && block.includes(marker));
  if (!scope) return source;
  const { code } = transformSync(source.replace(/^import .*$/gm, ""), { loader: "ts" });
  const AsyncFunction = (async () => {}).constructor;
  return new AsyncFunction(...Object.keys(scope), `${code}; return ${result}`)(
    ...Object.values(scope),
  );
}

test("the documented recipe for credits is exact, however its hooks repeat and race", async () => {
  await pool.query(runDocs("docs/jobs.md", "CREATE TABLE accounts"));
  const hooks = await runDocs(
    "docs/jobs.md",
    "INSERT INTO charges",
    { pool, JobRefusal, evolink: null, createJobs: (_, given) => given },
    "jobs",
  );
  await query("INSERT INTO accounts VALUES ('ann', 1000), ('bob', 10)");
  const balances = async () =>
    (await query("SELECT credits FROM accounts ORDER BY id")).map(({ credits }) => credits);
  const random = seeded(3);
  const races = Array.from({ length: 200 }, (_, index) => {
    const job = {
      id: `race-${index}`,
      state: index < 50 ? "completed" : "failed",
      metadata: { user: "ann", price: "3" },
    };
    return [hooks.onStart, hooks.onStart, hooks.onEnd, hooks.onEnd].map((hook) =>
      pause(random() * 5).then(() => hook(job)),
    );
  });
  await Promise.all(races.flat());
  expect(await balances()).toEqual([850, 10]);

  const { client, clock } = virtualSetup({
    outcome: ({ input }) => (input.prompt === "0" ? "failed" : undefined),
  });
  const jobs = createJobs(client({ journal: postgres }), hooks);
  for (const id of ["0", "1", "2"])
    await jobs.start({
      ...IMAGE,
      id,
      input: { prompt: id },
      metadata: { user: "bob", price: "4" },
    });
  await clock.sleep(5000);
  await jobs.sync();
  const { jobs: ended } = await jobs.list({ metadata: { user: "bob" } });
  expect(
    Object.fromEntries(ended.map(({ id, state, error }) => [id, error?.code ?? state])),
  ).toEqual({ 0: "service_error", 1: "completed", 2: "out_of_credits" });
  expect(await balances()).toEqual([850, 6]);
});

test("the documented film buys each of its steps once", async () => {
  const { client, sandbox } = virtualSetup();
  const jobs = createJobs(client({ journal: fileJournal(temporaryFolder(), { orders: true }) }));
  const scope = { jobs, resultOf, console: { log: () => undefined } };
  expect(await runDocs("docs/steps.md", "resultOf(", scope, "job.state")).toBe("completed");
  expect(sandbox.ledger).toHaveLength(3);
});
