import { describe, expect, test } from "vitest";
import { bucket, down, never, wrapJournal } from "../support/journals.js";
import { gate, order } from "../support/order-contract.js";
import { budgetSetup as setup } from "../support/orders.js";
import { batchOf, failure, HOUR, STILL, withMembers } from "../support/setup.js";

const NO_ORDERS = { journal: undefined, budgets: [] };
const storedUrls = ({ results }) => results.map(({ stored_url }) => stored_url);

test("of two workers, one stores while the other waits for it", async () => {
  const { keys, store } = bucket();
  const { client, clock } = setup(STILL);
  const { task_id } = await client().tasks.submit(order("a"));
  // The store is held up until a worker waits, and that worker sleeps until the other is done.
  const waited = gate();
  const options = {
    store: (file) => waited.promise.then(() => store(file)),
    clock: { ...clock, sleep: () => waited.resolve() ?? Promise.race(reads) },
  };
  const reads = [client(options).tasks.get(task_id), client(options).tasks.get(task_id)];
  expect((await Promise.all(reads)).map(storedUrls)).toEqual(
    Array(2).fill([`https://bucket.invalid/${keys[0]}`]),
  );
  expect(keys).toHaveLength(1);
});

test("a worker that has begun to store and gone is waited for 15 seconds", async () => {
  const { client, clock } = setup(STILL);
  const { task_id } = await client().tasks.submit(order("a"));
  await new Promise((begin) => {
    client({
      store: () => begin() ?? never(),
      clock: { now: clock.now, sleep: never, setTimer: () => () => {} },
    }).tasks.get(task_id);
  });
  const task = await client({ store: bucket().store }).tasks.get(task_id);
  expect(storedUrls(task)).toEqual([expect.any(String)]);
  expect((clock.now() - STILL.now()) / 1000).toBeCloseTo(15, -1);
});

test("a result that was not stored is named, and only it is stored later", async () => {
  const { keys, store } = bucket();
  const { client } = setup({ outcome: () => "songs" });
  const flaky = (file) => (file.key.includes("-2.") ? down() : store(file));
  const { warnings } = await client({ store: flaky }).tasks.run(order("a"));
  expect(warnings).toContainEqual(expect.stringMatching(/^Result 2 was not stored/));
  expect(storedUrls(await client({ store }).tasks.run(order("a")))).toEqual(
    Array(2).fill(expect.any(String)),
  );
  expect(keys).toHaveLength(2);
});

test("stored URLs that cannot be recorded are given with a warning", async () => {
  const { keys, store } = bucket();
  const journal = wrapJournal((name, run) => (name === "put" && keys.length > 0 ? down() : run()));
  const task = await setup({}, { journal, store }).evolink.tasks.run(order("a"));
  expect([storedUrls(task), task.warnings]).toEqual([
    [expect.any(String)],
    [expect.stringMatching(/^Where it is stored was not recorded.*down/)],
  ]);
});

test("without orders, each task has its own stored copy, and the account's history is not stored", async () => {
  const { keys, store } = bucket();
  const { evolink, client } = setup({}, { ...NO_ORDERS, store });
  await client().tasks.submit(order("other"));
  expect((await evolink.tasks.list()).tasks[0].results).toHaveLength(1);
  for (const id of "ab") {
    const task = await evolink.tasks.run(order(id));
    expect(storedUrls(task)).toEqual([expect.stringContaining(task.id)]);
  }
  expect(keys).toHaveLength(2);
});

test("account.usage stores nothing, though a task ends while it reads", async () => {
  const { keys, store } = bucket();
  const faults = ({ route }) => (route === "tasks" ? sandbox.advance(10_000) : undefined);
  const { evolink, sandbox } = setup({ taskSeconds: 10, faults }, { store });
  await evolink.tasks.submit(order("a"));
  await evolink.account.usage();
  expect([keys, (await evolink.orders.list()).orders[0].state]).toEqual([[], "completed"]);
});

test.each([
  ["with no order", {}, {}, 1],
  ["that has failed", { outcome: () => "failed" }, {}, 0],
  ["to a client with no store", {}, { store: undefined }, 0],
  ["to a client that keeps no orders", {}, { ...NO_ORDERS, store: () => undefined }, 0],
])("a callback for a task %s", async (_what, settings, options, count) => {
  const { client } = setup(settings, { store: bucket().store });
  const { task_id: id } = await client(NO_ORDERS).tasks.submit(order("a"));
  const { warnings = [] } = await client(options).tasks.fromCallback({ id });
  expect(warnings.filter((one) => !one.startsWith("Result"))).toEqual(
    Array(count).fill(expect.stringMatching(/^No order has this task/)),
  );
});

test("a callback for a task whose store fails does not blame a missing order", async () => {
  const { tasks } = setup({}, { store: down }).evolink;
  const { task_id: id } = await tasks.submit(order("a"));
  expect((await tasks.fromCallback({ id })).warnings).toEqual([expect.stringMatching(/^Result 1/)]);
});

describe("sync", () => {
  test("reads a task once, and leaves alone what was stored and then pruned", async () => {
    const { sandbox, evolink, sent } = setup({}, { store: bucket().store });
    await evolink.tasks.submit(order("a"));
    await evolink.orders.sync();
    sandbox.advance(2 * HOUR);
    await evolink.orders.prune({ before: "1m" });
    expect([await evolink.orders.sync(), sent("task").length]).toEqual([
      { checked: 0, warnings: [] },
      1,
    ]);
  });

  test.each([
    [
      "cannot be read",
      (sandbox) =>
        (...args) =>
          sandbox.inject("task", "server_error_before") ?? sandbox.fetch(...args),
    ],
    [
      "is shown as running again",
      (sandbox) => (request, init) =>
        (request.url.includes("/v1/tasks/")
          ? withMembers(sandbox, { status: "processing", results: [] })
          : sandbox.fetch)(request, init),
    ],
  ])("stores the recorded links of a task that %s", async (_what, fetchOf) => {
    const { keys, store } = bucket();
    const { sandbox, evolink, client } = setup();
    await evolink.tasks.run(order("a"));
    await client({ store, fetch: fetchOf(sandbox) }).orders.sync();
    expect(keys).toHaveLength(1);
  });

  test("reads no more after a 429, and passes over a task that it has only seen listed", async () => {
    const { sandbox, evolink, client, sent } = setup();
    await evolink.tasks.submit(order("a"));
    await evolink.account.usage();
    sandbox.inject("task", "rate_limit");
    const { warnings } = await client({ store: bucket().store }).orders.sync();
    expect([warnings, sent("task").length]).toEqual([[expect.stringMatching(/^The next run/)], 1]);
  });

  test("keeps half of its time for storing", async () => {
    const { evolink, client, sandbox, clock } = setup(STILL);
    await evolink.tasks.run(order("a"));
    await evolink.tasks.submit(order("b"));
    sandbox.inject("tasks", "stall_before");
    const storedAfter = [];
    const store = () => storedAfter.push(clock.now() - STILL.now()) && "/a.png";
    await client({ store }).orders.sync({ timeoutMs: 10_000 });
    expect(storedAfter).toEqual([5000]);
  });

  test.each([
    ["is kept", (run) => run(), 450],
    ["is lost", down, 200],
    ["is damaged", () => "{", 200],
  ])(
    "that is always cut short reaches every order if its place %s",
    async (_how, readPlace, reached) => {
      const journal = wrapJournal((name, run, key) =>
        name === "get" && key.includes("/turn/") ? readPlace(run) : run(),
      );
      const { evolink, client } = setup({ taskSeconds: 1e6 }, { journal });
      await evolink.tasks.submitBatch(batchOf(450), { startWindowMs: 1e9 });
      const read = new Set();
      for (let run = 0; run < 3; run++) {
        const stop = new AbortController();
        const fetch = (_request, init) => {
          for (const id of JSON.parse(init.body).task_ids) read.add(id);
          setImmediate(() => stop.abort());
          return never();
        };
        await failure(client({ fetch }).orders.sync({ signal: stop.signal }));
      }
      expect(read.size).toBe(reached);
    },
  );
});
