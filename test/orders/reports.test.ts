// orders.totals and orders.audit.
import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { JOB, jobsSetup } from "../support/jobs.js";
import { order } from "../support/order-contract.js";
import { batchOf, failure, HOUR, STILL, virtualSetup, withTasks } from "../support/setup.js";

const setup = (settings) => virtualSetup({ ...STILL, ...settings }, { journal: memoryJournal() });
const rowsOf = (totals) =>
  totals.map(({ group, count, cost, unbilled }) => [
    ...Object.values(group),
    count,
    cost.uc,
    unbilled,
  ]);

test("totals add up bills, and estimates where there is none, by user, model and day", async () => {
  const { evolink, sandbox } = setup({
    billFactor: 2,
    outcome: ({ input }) => (input.prompt === "fails" ? "failed" : undefined),
  });
  const run = (id, user, more) =>
    evolink.tasks.run(order(id, { metadata: user && { user }, ...more })).catch(() => {});
  await run("a", "ann");
  await run("b", "ann", { input: { prompt: "fails" } });
  await run("c", undefined, { model: "krea-2-turbo" });
  sandbox.advance(30 * HOUR);
  await run("d", "ann");
  sandbox.settings.billDelaySeconds = 1e6;
  await run("e", "ann");
  const totals = (params) => evolink.orders.totals(params).then(rowsOf);
  expect(await totals({ by: ["metadata.user", "model", "day"] })).toEqual([
    ["ann", "z-image-turbo", "2026-11-01", 1, "5200", 0],
    ["ann", "z-image-turbo", "2026-11-02", 2, "7800", 1],
    [null, "krea-2-turbo", "2026-11-01", 1, "60000", 0],
  ]);
  expect(
    await totals({ by: ["day"], metadata: { user: "ann" }, time_zone: "America/Los_Angeles" }),
  ).toEqual([
    ["2026-10-31", 1, "5200", 0],
    ["2026-11-01", 2, "7800", 1],
  ]);
  expect(await totals({ since: "1d" })).toEqual([[2, "7800", 1]]);
  expect(await totals({ until: "1d" })).toEqual([[2, "65200", 0]]);
  expect(await totals({ metadata: { user: "nobody" } })).toEqual([]);
  for (const bad of [{ by: ["user"] }, { time_zone: "Mars" }, { since: "soon" }])
    expect(await failure(totals(bad))).toMatchObject({ code: "invalid_input" });
});

test("an audit lists unknown and missing tasks, takes over late bills, and buys nothing", async () => {
  const budget = { id: "all", limit_usd: 5 };
  const { evolink, client, jobs, sandbox, sent } = jobsSetup(
    { billFactor: 2, billDelaySeconds: 7200, quirks: { taskRetentionHours: 48 } },
    { budgets: [budget] },
  );
  await evolink.tasks.run(order("forgotten"));
  sandbox.advance(47 * HOUR);
  await jobs.start(JOB);
  await jobs.wait(JOB.id);
  const stranger = await client({ journal: undefined, budgets: undefined }).tasks.submit(
    order("x"),
  );
  await evolink.withOptions({ accountId: "bob" }).tasks.submit(order("bob's"));
  sandbox.advance(3 * HOUR);
  const [{ client_request_id }] = (await evolink.orders.list()).orders;
  expect(await evolink.orders.audit({ since: "7d" })).toMatchObject({
    matched: 1,
    unexplained: [{ id: stranger.task_id }],
    missing: ["forgotten"],
    corrected: [client_request_id],
    is_complete: true,
  });
  expect((await jobs.get(JOB.id)).cost.uc).toBe("5200");
  expect(await evolink.budgets.status(budget)).toMatchObject({ spent: { uc: "7800" } });
  expect((await evolink.orders.audit({ since: "7d" })).corrected).toEqual([]);
  expect(sent("submit")).toHaveLength(4);
});

test("an audit that cannot read all of the history calls no order missing that it has not looked for", async () => {
  const { evolink, client, sandbox } = setup({ quirks: { maxPageSize: 5 } });
  for (let at = 0; at < 3; at++) {
    await evolink.tasks.submitBatch(batchOf(4, { client_request_id: `batch ${at}` }));
    sandbox.advance(HOUR);
  }
  sandbox.inject("list", undefined, "server_error_before");
  const audit = () => client({ maxRetries: 0 }).orders.audit({ since: "1d" });
  expect(await audit()).toMatchObject({ matched: 5, missing: [], is_complete: false });
  expect(await audit()).toMatchObject({ matched: 12, missing: [], is_complete: true });
  sandbox.inject("list", "server_error_before");
  expect((await failure(audit())).retryable).toBe(true);
});

test("a bill that tasks.get sees hours later reaches the order and its job", async () => {
  const { evolink, jobs, sandbox, syncEvery } = jobsSetup({ billDelaySeconds: 3 * 3600 });
  await jobs.start(JOB);
  const { task_id, cost } = await syncEvery(HOUR, 2);
  sandbox.advance(2 * HOUR);
  await evolink.tasks.get(task_id);
  expect([cost, (await jobs.list()).jobs[0].cost.uc]).toEqual([null, "2600"]);
});

test("an audit keeps to its period", async () => {
  const { evolink, client, sandbox } = setup();
  const stranger = client({ journal: undefined });
  for (const id of ["before", "first", "last", "after"]) {
    await Promise.all([evolink.tasks.run(order(id)), stranger.tasks.run(order(`other ${id}`))]);
    sandbox.advance(30_000);
  }
  const [since, until] = [30_000, 60_000].map((ms) => new Date(STILL.now() + ms));
  const audit = (options) => client(options).orders.audit({ since, until });
  expect(await audit()).toMatchObject({ matched: 2, unexplained: { length: 2 }, missing: [] });
  const timeless = withTasks(sandbox, ["list"], (row) => ({
    ...row,
    created: null,
    created_at: null,
  }));
  expect((await audit({ fetch: timeless })).matched).toBe(4);
  expect((await failure(evolink.orders.audit({}))).message).toContain("since: Is required");
});

test("an audit calls no order missing whose task the service dates a little earlier, or that is bought meanwhile", async () => {
  const { evolink, client, sandbox, clock } = setup();
  await client({ clock: { ...clock, now: () => clock.now() + 30_000 } }).tasks.submit(order("a"));
  sandbox.advance(HOUR);
  const fetch = async (...args) => {
    const answer = await sandbox.fetch(...args);
    sandbox.advance(1000);
    await evolink.tasks.submit(order("meanwhile"));
    return answer;
  };
  expect(
    await client({ fetch }).orders.audit({ since: new Date(STILL.now() + 20_000) }),
  ).toMatchObject({ missing: [], corrected: [] });
});

test("an audit that meets a row which it cannot read calls only newer orders missing", async () => {
  const { evolink, client, sandbox } = setup({ quirks: { maxPageSize: 3 } });
  for (let at = 0; at < 9; at++)
    await evolink.tasks.submit(order(`${at}`)).then(() => sandbox.advance(HOUR));
  const rowAs = (row) =>
    ({ 7: { ...row, id: "task-unified-1-x" }, 4: { status: 5 } })[row.id.at(-1)] ?? row;
  expect(
    await client({ fetch: withTasks(sandbox, ["list"], rowAs) }).orders.audit({ since: "1d" }),
  ).toMatchObject({
    is_complete: false,
    missing: ["7"],
    corrected: [],
  });
});

test("an audit takes over a bill that has changed, and keeps one that the history lacks", async () => {
  const { evolink, client, sandbox } = setup();
  await evolink.tasks.run(order("a"));
  const costAfter = async (members) => {
    const fetch = withTasks(sandbox, ["list"], (row) => JSON.parse(JSON.stringify(row, members)));
    await client({ fetch }).orders.audit({ since: "1d" });
    return [(await evolink.orders.get("a")).cost.uc, (await evolink.tasks.run(order("a"))).cost.uc];
  };
  const billed = (change) => (name, value) =>
    /credits|cost/.test(name) && typeof value === "number" ? change(value) : value;
  expect(await costAfter(billed(() => undefined))).toEqual(["2600", "2600"]);
  expect(await costAfter(billed((value) => value * 2))).toEqual(["5200", "5200"]);
});

test.each(["totals", "audit"])("orders.%s needs a journal that keeps orders", async (name) => {
  const { orders } = virtualSetup({}, { journal: new Map() }).evolink;
  expect((await failure(orders[name]({ since: "1d" }))).message).toContain(`For orders.${name},`);
});
