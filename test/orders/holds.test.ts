// Holds when workers stall, die or meet at the worst moment.
import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { fits, gate, order } from "../support/order-contract.js";
import { batchOf, failure, HOUR, tally, virtualSetup } from "../support/setup.js";

const ROOMY = { id: "all", limit_usd: 100 };
const DEAR = { model: "mj-v7" };
const DEAR_UC = 50_000;

function setup(settings) {
  const journal = memoryJournal();
  const context = virtualSetup({ taskSeconds: 1e6, ...settings }, { journal, maxRetries: 0 });
  const held = async (budget) => Number((await context.evolink.budgets.status(budget)).held.uc);

  /** Starts a submit, and stalls it before it writes an entry, or after that. */
  const stalled = async (request, entry = /attempt/, isAfter = false) => {
    const [stuck, woken] = [gate(), gate()];
    const setIfAbsent = async (key, value) => {
      const isNew = isAfter && journal.setIfAbsent(key, value);
      if (entry.test(key)) await Promise.resolve(stuck.resolve()).then(() => woken.promise);
      return isAfter ? isNew : journal.setIfAbsent(key, value);
    };
    const { tasks } = context.client({ journal: { ...journal, setIfAbsent } });
    const ended = tasks.submit(request).catch((error) => error);
    await stuck.promise;
    return () => Promise.resolve(woken.resolve()).then(() => ended);
  };

  /** Starts some work, and stalls it before its first write to an order. */
  const slowToHold = async (work) => {
    const [stuck, woken] = [gate(), gate()];
    const store = journal.orderStore;
    const orderStore = {
      get: (key) => store.get(key),
      find: (query) => store.find(query),
      totals: (key) => store.totals(key),
      put: (row) =>
        Promise.resolve(stuck.resolve())
          .then(() => woken.promise)
          .then(() => store.put(row)),
    };
    const ended = work(context.client({ journal: { ...journal, orderStore } }));
    await stuck.promise;
    return () => Promise.resolve(woken.resolve()).then(() => ended);
  };

  /** A worker that shares the entries, and knows nothing of orders. */
  const plain = context.client({ journal: { ...journal, orderStore: undefined } });
  return { ...context, journal, held, stalled, slowToHold, plain };
}

test("a cheaper rival under the same id does not shrink the hold of a worker that is about to send", async () => {
  const { evolink, held, stalled } = setup();
  const wakeDear = await stalled(order("a", { ...DEAR, budgets: [ROOMY] }));
  const wakeCheap = await stalled(order("a", { budgets: [fits(100)] }));
  expect([await held(ROOMY), await held(fits(100))]).toEqual([DEAR_UC, DEAR_UC]);
  const { task_id } = await wakeDear();
  expect((await wakeCheap()).code).toBe("idempotency_conflict");
  expect(await evolink.orders.get("a")).toMatchObject({
    ...DEAR,
    task_id,
    estimate: { uc: `${DEAR_UC}` },
  });
});

test("a repeat after a worker died before sending uses its hold, and is not refused", async () => {
  const { evolink, held, stalled } = setup();
  await stalled(order("a", { budgets: [fits(1)] }));
  await evolink.tasks.submit(order("a", { budgets: [fits(0)] }));
  expect(await held(fits(1))).toBe(2600);
});

test("a refused order holds afresh at its new price, and keeps its first time", async () => {
  const { sandbox, evolink, held } = setup();
  sandbox.inject("submit", "key_expired");
  await failure(evolink.tasks.submit(order("a", { ...DEAR, budgets: [ROOMY] })));
  const { created_at } = await evolink.orders.get("a");
  sandbox.advance(HOUR);
  await evolink.tasks.submit(order("a", { budgets: [fits(1)] }));
  expect([await held(ROOMY), await held(fits(1))]).toEqual([0, 2600]);
  expect(await evolink.orders.get("a")).toMatchObject({ created_at, model: "z-image-turbo" });
});

test("an attempt in doubt that has no order is held above the limit, and resent", async () => {
  const { sandbox, evolink, plain, held } = setup();
  sandbox.inject("submit", "drop_after");
  await failure(plain.tasks.submit(order("a")));
  await evolink.tasks.submit(order("a", { budgets: [fits(0)] }));
  expect([await held(fits(0)), sandbox.ledger.length]).toEqual([2600, 1]);
});

test("a refusal after a lost answer keeps the hold", async () => {
  const { sandbox, evolink, held } = setup();
  sandbox.inject("submit", "drop_after", "key_expired");
  for (const _call of [1, 2]) await failure(evolink.tasks.submit(order("a", { budgets: [ROOMY] })));
  expect(await held(ROOMY)).toBe(2600);
});

test("a slow release after a refusal leaves the hold of the next attempt alone", async () => {
  const { sandbox, evolink, held, stalled } = setup();
  const request = order("a", { budgets: [ROOMY] });
  sandbox.inject("submit", "key_expired", "drop_after");
  const wake = await stalled(request, /outcome/, true);
  await failure(evolink.tasks.submit(request));
  await wake();
  expect(await held(ROOMY)).toBe(2600);
});

test("a worker that finds the task of a rival leaves its order as it is", async () => {
  const { evolink, stalled } = setup();
  const wake = await stalled(order("a"));
  await evolink.tasks.submit(order("a"));
  await evolink.orders.sync();
  const before = await evolink.orders.get("a");
  expect([(await wake()).task_id, await evolink.orders.get("a")]).toEqual([before.task_id, before]);
});

test("a hold is released at once when its attempt cannot be recorded", async () => {
  const { client, journal, held } = setup();
  let writes = 0;
  const setIfAbsent = (key, value) =>
    writes++ === 0 ? Promise.reject(new Error("full")) : journal.setIfAbsent(key, value);
  const { tasks } = client({ journal: { ...journal, setIfAbsent } });
  await failure(tasks.submit(order("a", { budgets: [ROOMY] })));
  expect(await held(ROOMY)).toBe(0);
});

test.each([
  [9999, "budget_exceeded"],
  [10_000, undefined],
])("a hold with no attempt after %i ms gives the next order %s", async (laterMs, code) => {
  const { sandbox, evolink, stalled } = setup({ now: () => Date.UTC(2026, 10, 1) });
  await stalled(order("a", { budgets: [fits(1)] }));
  sandbox.advance(laterMs);
  const result = await evolink.tasks.submit(order("b", { budgets: [fits(1)] })).catch((e) => e);
  expect(result.code).toBe(code);
});

test("sync keeps the hold of a worker that records its attempt just before sync would", async () => {
  const { client, journal, held, stalled, sandbox } = setup();
  sandbox.inject("submit", "drop_after");
  const wake = await stalled(order("a", { budgets: [ROOMY] }));
  const setIfAbsent = (key, value) => wake().then(() => journal.setIfAbsent(key, value));
  await client({ journal: { ...journal, setIfAbsent } }).orders.sync();
  expect(await held(ROOMY)).toBe(2600);
});

test("a worker whose hold sync has released takes it again before it sends", async () => {
  const { evolink, held, stalled } = setup();
  const wake = await stalled(order("a", { budgets: [ROOMY] }));
  await evolink.orders.sync();
  expect([await held(ROOMY), (await wake()).replayed, await held(ROOMY)]).toEqual([0, false, 2600]);
});

test.each([
  ["accepted", undefined, "running", 2600],
  ["outcome", "key_expired", "refused", 0],
])("sync finishes an order whose worker died after writing %s", async (entry, fault, state, uc) => {
  const { sandbox, evolink, held, stalled } = setup();
  sandbox.inject("submit", fault);
  await stalled(order("a", { budgets: [ROOMY] }), new RegExp(entry), true);
  await evolink.orders.sync();
  expect([(await evolink.orders.list()).orders[0].state, await held(ROOMY)]).toEqual([state, uc]);
});

test("an order that cannot be updated after acceptance is a warning", async () => {
  const { evolink, journal } = setup();
  const { orderStore } = journal;
  const put = orderStore.put.bind(orderStore);
  orderStore.put = (row) => (row.revision > 1 ? Promise.reject(new Error("down")) : put(row));
  const { task_id, warnings } = await evolink.tasks.submit(order("a"));
  expect(warnings).toEqual([
    `The order of task ${task_id} was not updated; orders.sync will do it. The journal could not be written: down`,
  ]);
});

test("a task that was bought without orders gets one when it is repeated", async () => {
  const { evolink, plain } = setup();
  const { task_id } = await plain.tasks.submit(order("a"));
  await evolink.tasks.submit(order("a"));
  expect((await evolink.orders.list()).orders).toMatchObject([
    { task_id, state: "running", estimate: { uc: "2600" } },
  ]);
});

test.each([
  ["gpt-image-2", expect.anything()],
  ["gemini-3-pro-image-preview", null],
])("the order of %s has the estimate %j", async (model, estimate) => {
  const { evolink } = setup();
  await evolink.tasks.submit(order("a", { model }));
  expect((await evolink.orders.get("a")).estimate).toEqual(estimate);
});

test("a batch that fills a budget to the unit is sent, and its items in doubt need no more room", async () => {
  const { sandbox, evolink } = setup();
  const batch = batchOf(34, { budgets: [{ id: "exact", limit_usd: 0.13 }] });
  sandbox.inject("submit", "drop_after", "key_expired");
  const first = await evolink.tasks.submitBatch(batch, { concurrency: 1 });
  expect(tally(first)).toEqual({ outcome_unknown: 1, rejected: 1, not_submitted: 32 });
  expect((await evolink.tasks.submitBatch(batch)).complete).toBe(true);
});

test("a worker that comes to its hold after a rival has bought leaves the order as it is", async () => {
  const { evolink, slowToHold } = setup({ taskSeconds: 0 });
  const wake = await slowToHold(({ tasks }) => tasks.submit(order("a", { budgets: [fits(1)] })));
  await evolink.tasks.run(order("a", { budgets: [fits(1)] }));
  const before = await evolink.orders.get("a");
  expect([(await wake()).replayed, await evolink.orders.get("a")]).toEqual([true, before]);
});

test("a repeat takes no second hold, though a rival with other input wrote the order last", async () => {
  const { sandbox, evolink, held, stalled } = setup();
  const wakeDear = await stalled(order("a", DEAR));
  await stalled(order("a"));
  sandbox.inject("submit", "drop_after");
  await wakeDear();
  await evolink.tasks.submit(order("a", { ...DEAR, budgets: [fits(1)] }));
  expect(await held(fits(1))).toBe(0);
});

test("a slow release after a refusal leaves an order that has a task alone", async () => {
  const { sandbox, evolink, plain, held, stalled } = setup();
  sandbox.inject("submit", "key_expired");
  const wake = await stalled(order("a", { budgets: [ROOMY] }), /outcome/, true);
  await plain.tasks.submit(order("a"));
  await evolink.orders.sync();
  await wake();
  expect(await held(ROOMY)).toBe(2600);
});

test.each([
  ["before its attempt", /attempt/, false, undefined],
  ["after a refusal", /outcome/, true, "key_expired"],
])(
  "a slow sync for a worker that died %s leaves the next attempt's hold",
  async (_when, entry, isAfter, fault) => {
    const { sandbox, evolink, held, stalled, slowToHold } = setup();
    const request = order("a", { budgets: [ROOMY] });
    sandbox.inject("submit", ...(fault ? [fault] : []), "drop_after");
    await stalled(request, entry, isAfter);
    const wakeSync = await slowToHold(({ orders }) => orders.sync());
    await failure(evolink.tasks.submit(request));
    await wakeSync();
    expect(await held(ROOMY)).toBe(2600);
  },
);

test("the hold of a worker that died after a refusal makes room at once", async () => {
  const { sandbox, evolink, held, stalled } = setup();
  sandbox.inject("submit", "key_expired");
  await stalled(order("a", { ...DEAR, budgets: [fits(20)] }), /outcome/, true);
  await evolink.tasks.submit(order("b", { budgets: [fits(20)] }));
  expect(await held(fits(20))).toBe(2600);
});

test("a hold is free while a refused request waits to be retried", async () => {
  const { sandbox, client, clock, held } = setup();
  sandbox.inject("submit", "rate_limit_retry_after");
  const sending = client({ maxRetries: 1 }).tasks.submit(order("a", { budgets: [ROOMY] }));
  await clock.sleep(500);
  expect([await held(ROOMY), await sending.then(() => held(ROOMY))]).toEqual([0, 2600]);
});

test.each([
  ["a repeat", "running", ({ tasks }) => tasks.submit(order("a"))],
  ["one sync", "completed", ({ orders }) => orders.sync()],
])(
  "after a worker died with its task recorded, %s leaves the order %s",
  async (_what, state, finish) => {
    const { evolink, stalled } = setup({ taskSeconds: 0 });
    await stalled(order("a"), /accepted/, true);
    await finish(evolink);
    expect((await evolink.orders.list()).orders).toMatchObject([{ state, model: "z-image-turbo" }]);
  },
);

test("a worker whose id is retired just before it would send gives up its hold", async () => {
  const { evolink, held, stalled, sent } = setup();
  const wake = await stalled(order("a", { budgets: [ROOMY] }));
  await evolink.tasks.resolve("a", { retire: true });
  expect([(await wake()).code, await held(ROOMY), sent("submit")]).toEqual(["id_retired", 0, []]);
});

test("a repeat of an attempt that has been closed meanwhile needs room like any other", async () => {
  const { sandbox, evolink, held, slowToHold } = setup();
  const request = order("a", { budgets: [fits(1)] });
  sandbox.inject("submit", "drop_before");
  await failure(evolink.tasks.submit(request));
  const wake = await slowToHold(({ tasks }) => tasks.submit(request).catch((error) => error));
  await evolink.tasks.resolve("a", { abandon: true });
  await evolink.tasks.submit(order("b", { budgets: [fits(1)] }));
  expect([(await wake()).code, await held(fits(1))]).toEqual(["budget_exceeded", 2600]);
});

test("an attempt in doubt that is newer than its refused order is held above the limit", async () => {
  const { sandbox, evolink, plain, held } = setup();
  sandbox.inject("submit", "key_expired", "drop_after");
  for (const { tasks } of [evolink, plain]) await failure(tasks.submit(order("a")));
  await evolink.tasks.submit(order("a", { budgets: [fits(0)] }));
  expect(await held(fits(0))).toBe(2600);
});
