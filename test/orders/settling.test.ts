// What an order takes from each sight of its task, and what a budget makes of it.
import { memoryJournal } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { atEachStep, down, watchedJournal, wrapJournal } from "../support/journals.js";
import { fits, order } from "../support/order-contract.js";
import { budgetSetup as setup, standing } from "../support/orders.js";
import { batchOf, failure, HOUR, STILL, withMembers } from "../support/setup.js";

const CHARGED = { charge_status: "charged", charged_credits: 1 };
const SIGHTS = {
  read: {},
  listed: {},
  "read with no results": { results: [] },
  "read with new links": { results: ["https://example.com/new.png"] },
  "read with no bill": { usage: {} },
  "read with a bill": { usage: { credits_used: 2 } },
  "read as charged": { billing: CHARGED },
  "read as refunded": { billing: { ...CHARGED, refund_status: "completed" } },
};

test.each([
  // The task, its sights; then the order's cost and results, what is spent, and whether sync reads it again.
  ["completed", ["read"], "2600", 1, 2600, false],
  ["completed", ["read as charged"], "2600", 1, 2600, false],
  ["completed", ["listed"], "2600", 0, 2600, true],
  ["completed", ["listed", "read"], "2600", 1, 2600, false],
  ["completed", ["read with no results", "read"], "2600", 1, 2600, false],
  ["completed", ["read", "read with no results"], "2600", 1, 2600, false],
  ["completed", ["read", "read with new links"], "2600", 1, 2600, false],
  ["completed", ["read with no bill"], undefined, 1, 2600, true],
  ["completed", ["read with no bill", "read with a bill"], "20000", 1, 20_000, false],
  ["completed", ["read", "read with a bill"], "2600", 1, 2600, false],
  ["failed", ["read with a bill"], undefined, 0, 0, false],
  ["failed", ["listed"], undefined, 0, 0, true],
  ["failed", ["listed", "read as charged"], "10000", 0, 10_000, true],
  ["failed", ["read as charged", "listed"], "10000", 0, 10_000, true],
  ["failed", ["read as charged", "read as refunded"], undefined, 0, 0, false],
  ["cancelled", ["listed"], undefined, 0, 2600, false],
])("a %s task that is %j", async (state, sights, cost, results, spent, isDue) => {
  const ended = [];
  const onEvent = ({ type, status }) => type === "ended" && ended.push(status);
  const { sandbox, evolink, client } = setup({ outcome: () => state }, { onEvent });
  const { task_id } = await evolink.tasks.submit(order("a"));
  for (const sight of sights) {
    const { tasks, account } = client({ fetch: withMembers(sandbox, SIGHTS[sight]) });
    await (sight === "listed" ? account.usage() : tasks.get(task_id));
  }
  const [kept] = (await evolink.orders.list()).orders;
  expect([kept.state, kept.cost?.uc, kept.results.map(({ url }) => url), ended]).toEqual([
    state,
    cost,
    Array(results).fill(expect.stringContaining(task_id)),
    [state],
  ]);
  expect(await standing(evolink)).toEqual({ held: 0, spent });
  expect((await evolink.orders.sync()).checked).toBe(Number(isDue));
});

test("a repeat gives the recorded task with the bill that came later", async () => {
  const { sandbox, evolink, client } = setup();
  const seeing = (members) => client({ fetch: withMembers(sandbox, members) }).tasks;
  const { id } = await seeing({ usage: {} }).run(order("a"));
  await seeing({ billing: CHARGED }).get(id);
  await seeing({ usage: {} }).get(id);
  expect(await evolink.tasks.run(order("a"))).toMatchObject({
    cost: { uc: "2600" },
    billing: CHARGED,
  });
});

test("a running task is read with no query, and a settled one with no write", async () => {
  const { journal, during } = watchedJournal();
  const { evolink, sandbox } = setup({ taskSeconds: 10 }, { journal });
  const { task_id } = await evolink.tasks.submit(order("a"));
  const read = () => during(() => evolink.tasks.get(task_id));
  expect(await read()).toEqual({ reads: 0, writes: 0 });
  sandbox.advance(10_000);
  expect((await read()).writes).toBe(1);
  expect((await read()).writes).toBe(0);
});

test("of two clients that see a task end, one tells of it", async () => {
  const ended = [];
  const { evolink, client } = setup(
    {},
    { onEvent: ({ type }) => type === "ended" && ended.push(type) },
  );
  const { task_id } = await evolink.tasks.submit(order("a"));
  await Promise.all([client().tasks.get(task_id), client().tasks.get(task_id)]);
  expect(ended).toHaveLength(1);
});

test.each([
  ["is down", down, "The journal could not be read: down"],
  ["is damaged", async (run) => (await run()).map((row) => ({ ...row, data: "{" })), "damaged"],
])("a task is given with a warning if its journal %s", async (_what, find, words) => {
  let isBought = false;
  const journal = wrapJournal((name, run) => (isBought && name === "find" ? find(run) : run()));
  const onSubmit = () => {
    isBought = true;
  };
  const { warnings } = await setup({}, { journal }).evolink.tasks.run(order("a"), { onSubmit });
  expect(warnings).toEqual([expect.stringMatching(`^Its order was not settled.*${words}`)]);
});

test("a bill is looked for during an hour", async () => {
  const { sandbox, evolink, sent } = setup({ ...STILL, billDelaySeconds: 1e6 });
  await evolink.tasks.run(order("a"));
  const readsAfter = async (ms) => {
    sandbox.advance(ms);
    await evolink.orders.sync();
    return sent("task").length;
  };
  const before = await readsAfter(0);
  expect(await readsAfter(HOUR - 1000)).toBe(before + 1);
  expect(await readsAfter(2000)).toBe(before + 2);
  expect(await readsAfter(1000)).toBe(before + 2);
});

describe("a task that a batch read has missed for a day", () => {
  const NOT_FOUND = [expect.stringMatching(/^Task \S+ was not found with this key\.$/)];
  const missing = (sandbox) => (request, init) =>
    request.url.endsWith("/batch") ? Response.json({ data: [] }) : sandbox.fetch(request, init);

  test.each([
    ["has completed", {}, undefined, "completed", []],
    ["still runs", { taskSeconds: 1e6 }, undefined, "running", []],
    ["cannot be read", {}, "server_error_before", "running", [expect.stringMatching(/503/)]],
  ])(
    "is not lost if it %s when it is read alone",
    async (_what, settings, fault, state, warnings) => {
      const { sandbox, evolink, client } = setup(settings);
      for (const id of "ab") await evolink.tasks.submit(order(id));
      sandbox.advance(25 * HOUR);
      sandbox.inject("task", fault, fault);
      expect((await client({ fetch: missing(sandbox) }).orders.sync()).warnings).toEqual(warnings);
      expect((await evolink.orders.list()).orders[0].state).toBe(state);
    },
  );

  test("is not lost if a rival has just seen it fail", async () => {
    const { sandbox, evolink, client } = setup({ outcome: () => "failed" });
    const { task_id } = await evolink.tasks.submit(order("a"));
    sandbox.advance(25 * HOUR);

    const fetch = async (request, init) => {
      if (request.url.endsWith(task_id)) {
        await evolink.tasks.get(task_id);
        sandbox.quirks.taskRetentionHours = 1;
      }
      return missing(sandbox)(request, init);
    };
    expect((await client({ fetch }).orders.sync()).warnings).toEqual(NOT_FOUND);
    expect(await standing(evolink)).toEqual({ held: 0, spent: 0 });
  });
});

describe("sync", () => {
  test("warns of a read that fails, and of a journal that does", async () => {
    let isDown = false;
    const journal = wrapJournal((_name, run) => (isDown ? down() : run()));
    const { sandbox, evolink } = setup({}, { journal });
    await evolink.tasks.submit(order("a"));
    sandbox.inject("task", "server_error_before");
    expect((await evolink.orders.sync()).warnings).toEqual([
      expect.stringMatching(/^EvoLink answered 503/),
    ]);
    isDown = true;
    expect((await evolink.orders.sync()).warnings).toEqual([
      expect.stringContaining("could not be read: down"),
    ]);
  });

  test("reads alone the tasks that are overdue, until ten have not ended", async () => {
    const taskSeconds = ({ input }) => (input.prompt === "quick" ? 1 : 1200);
    const { sandbox, evolink, sent } = setup({
      taskSeconds,
      quirks: { batchReadRefreshes: false },
    });
    for (const id of "abc") await evolink.tasks.submit(order(id, { input: { prompt: "quick" } }));
    await evolink.tasks.submitBatch(batchOf(20));
    sandbox.advance(6000);
    await evolink.orders.sync();
    expect([(await standing(evolink)).spent, sent("task").length]).toEqual([3 * 2600, 3]);
    sandbox.settings.faults = ({ route }) => (route === "task" ? "unknown_status" : undefined);
    sandbox.advance(HOUR);
    await evolink.orders.sync();
    expect(sent("task")).toHaveLength(13);
  });

  test("says until when an unknown outcome can be repeated", async () => {
    const { sandbox, evolink } = setup(STILL);
    sandbox.inject("submit", "drop_before");
    await failure(evolink.tasks.submit(order("a")));
    expect((await evolink.orders.sync()).warnings).toEqual([
      "The outcome of order a is unknown. Repeat its request before 2026-11-01T23:00:00.000Z.",
    ]);
  });
});

describe("a full budget", () => {
  /** Two tasks fill it, and fail after ten seconds. */
  async function fill() {
    const context = setup(
      { ...STILL, taskSeconds: 10, outcome: () => "failed" },
      { budgets: [fits(2)] },
    );
    const slowly = async (request, init) => {
      if (request.url.endsWith("/batch")) await context.clock.sleep(1000, init.signal);
      return context.sandbox.fetch(request, init);
    };
    const { tasks } = context.client({ fetch: slowly });
    const buy = (id, options) =>
      tasks.submit(order(id), options).then(
        () => "bought",
        ({ code }) => code,
      );
    for (const id of "ab") await buy(id);
    return { ...context, buy };
  }

  test("is settled again after a refusal, and two calls share that", async () => {
    const { sandbox, buy, sent } = await fill();
    expect(await buy("c")).toBe("budget_exceeded");
    sandbox.advance(10_000);
    const [reads, from] = [sent("tasks").length, sandbox.clock.now()];
    expect(await Promise.all([buy("c"), buy("d")])).toEqual(["bought", "bought"]);
    expect([sent("tasks").length - reads, sandbox.clock.now() - from < 2000]).toEqual([1, true]);
  });

  test("is settled though another is being settled too", async () => {
    const { sandbox, evolink } = setup({ taskSeconds: 10, outcome: () => "failed" });
    const buy = (id, user) => evolink.tasks.submit(order(id, { budgets: [fits(1, { id: user })] }));
    await Promise.all([buy("a", "ann"), buy("b", "bob")]);
    sandbox.advance(10_000);
    await Promise.all([buy("c", "ann"), buy("d", "bob")]);
    expect(sandbox.ledger).toHaveLength(4);
  });

  test("is settled by the second call if the first gives up", async () => {
    const { sandbox, buy } = await fill();
    sandbox.advance(10_000);
    expect(await Promise.all([buy("c", { timeoutMs: 500 }), buy("d")])).toEqual([
      "timeout",
      "bought",
    ]);
  });
});

test("prune leaves a refused order alone if it is bought after prune has found it", async () => {
  for (const fault of ["drop_after", undefined]) {
    await atEachStep(async (meet) => {
      const journal = memoryJournal();
      const { sandbox, evolink, client } = setup({}, { journal });
      sandbox.inject("submit", "key_expired", fault);
      await failure(evolink.tasks.submit(order("a")));
      sandbox.advance(HOUR);
      const buy = () => evolink.tasks.run(order("a")).catch(() => {});
      const pruning = client({ journal: meet(journal, (run) => buy().then(run)) });
      await pruning.orders.prune({ before: "1m" });
      await buy();
      await buy();
      expect(await evolink.orders.get("a")).toMatchObject({ state: "completed" });
      expect(sandbox.ledger).toHaveLength(1);
    });
  }
});
