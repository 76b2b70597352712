// Orders when their database, or a store, fails.
import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { bucket, diesAfterClaim, down, never, wrapJournal } from "../support/journals.js";
import { fits, order } from "../support/order-contract.js";
import { BUDGET, budgetSetup as setup, standing } from "../support/orders.js";
import { batchOf, failure, HOUR, STILL } from "../support/setup.js";

/** Moves the clock on while a call waits for something that never answers. */
async function whileTimePasses(sandbox, work) {
  const timer = setInterval(() => sandbox.advance(10_000), 1);
  return work.finally(() => clearInterval(timer));
}

test.each([
  [2000, 0],
  [20_000, 60],
])("a database that is down for %i ms at acceptance ends settled", async (ms, taskSeconds) => {
  let downUntil = 0;
  const journal = wrapJournal((_name, run) => (clock.now() < downUntil ? down() : run()));
  const faults = ({ route }) => {
    if (route === "submit") downUntil = clock.now() + ms;
  };
  const { evolink, clock } = setup({ faults, taskSeconds }, { journal });
  const task = await evolink.tasks.run(order("a"));
  expect(await evolink.orders.get("a")).toMatchObject({ state: "completed", task_id: task.id });
  expect(await evolink.budgets.status(BUDGET)).toMatchObject({
    held: { uc: "0" },
    spent: { uc: "2600" },
  });
});

test.each([
  ["tasks.get", (web, { task_id }) => web.tasks.get(task_id)],
  ["account.usage", (web) => web.account.usage()],
  ["a refused budget", (web) => failure(web.tasks.submit(order("b", { budgets: [fits(1)] })))],
  ["prune", (web) => web.orders.sync().then(() => web.orders.prune({ before: "1m" }))],
])("results are stored though a client with no store saw them first, in %s", async (_how, see) => {
  const { keys, store } = bucket();
  const { sandbox, evolink, client } = setup();
  const submission = await evolink.tasks.submit(order("a"));
  sandbox.advance(2 * HOUR);
  await see(evolink, submission);
  const { orders } = client({ store });
  expect(await orders.sync()).toEqual({ checked: 1, warnings: [] });
  expect(await orders.sync()).toEqual({ checked: 0, warnings: [] });
  expect(keys).toEqual([`${submission.task_id}-1.png`]);
  expect((await orders.get("a")).results[0].stored_url).toContain(keys[0]);
});

test("a store that never returns has a time limit, and the other orders go on", async () => {
  const { sandbox, client } = setup();
  const { items } = await client().tasks.submitBatch(batchOf(9));
  const { keys, store } = bucket();
  const stuck = (file) => (file.key.startsWith(items[8].task_id) ? never() : store(file));
  const { orders, tasks } = client({ store: stuck });
  const { warnings } = await whileTimePasses(sandbox, orders.sync());
  expect(warnings).toEqual([expect.stringContaining("store did not return within")]);
  expect(keys).toHaveLength(8);
  const task = await whileTimePasses(sandbox, tasks.wait(items[8].task_id));
  expect(task.warnings).toEqual([expect.stringContaining("was not stored")]);
});

test("a query that never returns has a time limit", async () => {
  const { sandbox, evolink } = setup({}, { journal: wrapJournal(never) });
  for (const call of [() => evolink.tasks.run(order("a")), () => evolink.orders.get("a")])
    expect(await whileTimePasses(sandbox, failure(call()))).toMatchObject({
      code: "journal_unavailable",
      message: expect.stringContaining("could not be read: it did not answer within 30 s"),
    });
  expect(sandbox.ledger).toEqual([]);
});

test("a second worker on a batch is not refused for the first one's holds", async () => {
  const journal = memoryJournal();
  const { sandbox, client } = setup({ taskSeconds: 1000 }, { journal, budgets: [fits(20)] });
  let first = null;
  const late = wrapJournal(async (name, run) => {
    if (name === "totals") {
      first ??= client().tasks.submitBatch(batchOf(20));
      await first;
    }
    return run();
  }, journal);
  expect(await client({ journal: late }).tasks.submitBatch(batchOf(20))).toMatchObject({
    complete: true,
  });
  expect(sandbox.ledger).toHaveLength(20);
});

test("a passing failure of the price rules, under a budget, is retryable and has its cause", async () => {
  const { sandbox, evolink } = setup();
  sandbox.outage(1000);
  expect(await failure(evolink.tasks.submit(order("a", { skip_estimate: true })))).toMatchObject({
    retryable: true,
    charge: "none",
    cause: { status: 503 },
  });
});

const isAcceptance = (name, row) => name === "put" && row.data.includes('"task_id"');

test.each([
  ["reads it", ({ tasks }, task_id) => tasks.get(task_id)],
  ["syncs", ({ orders }) => orders.sync()],
  ["repeats it", ({ tasks }) => tasks.run(order("a"))],
])("a task that could not be recorded is settled when its client %s", async (_how, see) => {
  let isDown = true;
  const journal = wrapJournal((name, run, row) =>
    isDown && isAcceptance(name, row) ? down() : run(),
  );
  const { evolink, sent } = setup({}, { journal });
  const { task_id, warnings } = await evolink.tasks.submit(order("a"));
  expect(warnings).toEqual([expect.stringContaining(`${task_id} was accepted but not recorded`)]);
  isDown = false;
  await see(evolink, task_id);
  expect(await standing(evolink)).toEqual({ held: 0, spent: 2600 });
  expect(sent("submit")).toHaveLength(1);
});

test("a write that stalls is tried twice, and one that can never succeed once", async () => {
  const triesOf = async (write) => {
    let tries = 0;
    const journal = wrapJournal((name, run, key) =>
      isAcceptance(name, key) && ++tries ? write(sandbox) : run(),
    );
    const { evolink, sandbox } = setup(STILL, { journal });
    await evolink.tasks.submit(order("a"));
    return tries;
  };
  const stall = (sandbox) => sandbox.advance(30_000) ?? never();
  const refuse = () => setup().evolink.orders.get("");
  expect([await triesOf(stall), await triesOf(refuse), await triesOf(down)]).toEqual([2, 1, 6]);
});

test("a rival that is for ever sending is waited for 15 minutes, and nothing is sent", async () => {
  const journal = memoryJournal();
  const { sandbox, client, clock, sent } = setup(STILL, { journal });
  sandbox.inject("submit", "drop_before");
  await failure(client({ journal: diesAfterClaim(journal) }).tasks.submit(order("a")));
  const beating = wrapJournal((name, run, key) => {
    if (name !== "get" || !key.includes("heartbeat")) return run();
    sandbox.advance(5000);
    return JSON.stringify({ version: 1, at: clock.now(), ended: false });
  }, journal);
  expect(await failure(client({ journal: beating }).tasks.submit(order("a")))).toMatchObject({
    code: "timeout",
    charge: "possible",
    message: "Another worker has been sending this request for 15 minutes.",
    next_step: "Repeat the call later.",
  });
  expect([Math.floor((clock.now() - STILL.now()) / 60_000), sent("submit").length]).toEqual([
    15, 1,
  ]);
});

test("a client keeps apart the tasks that it could not record", async () => {
  let isDown = false;
  const journal = wrapJournal((name, run) => (isDown && name !== "get" ? down() : run()));
  const faults = ({ route }) => {
    isDown ||= route === "submit";
  };
  const { evolink, sandbox } = setup({ faults }, { journal });
  for (const id of "ab") {
    await evolink.tasks.submit(order(id));
    isDown = false;
  }
  await evolink.tasks.get(sandbox.ledger[0].task_id);
  expect((await evolink.orders.list()).orders).toMatchObject([
    { client_request_id: "b", state: "outcome_unknown" },
    { client_request_id: "a", state: "completed" },
  ]);
});

test("an item that only a report had in doubt stays in doubt for a later call with no report", async () => {
  const { sandbox, client } = setup();
  sandbox.inject("submit", "drop_after");
  const resume = await client({ journal: undefined, budgets: [] }).tasks.submitBatch(batchOf(1));
  sandbox.advance(25 * HOUR);
  for (const options of [{ resume }, {}])
    expect((await client().tasks.submitBatch(batchOf(1), options)).items[0].state).toBe(
      "outcome_unknown",
    );
  expect(sandbox.ledger).toHaveLength(1);
});
