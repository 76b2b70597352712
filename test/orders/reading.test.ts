import { expect, test } from "vitest";
import { wrapJournal } from "../support/journals.js";
import { order } from "../support/order-contract.js";
import { BUDGET, budgetSetup as setup } from "../support/orders.js";
import { collect, failure, IMAGE, STILL } from "../support/setup.js";

const START = STILL.now() / 1000;

test("since and until take whole seconds, and a cursor does not widen them", async () => {
  const { sandbox, evolink } = setup(STILL);
  for (const id of "abcd") {
    await evolink.tasks.submit(order(id, { metadata: { all: "yes", id } }));
    sandbox.advance(1000);
  }
  const list = async (params) =>
    (await evolink.orders.list(params)).orders.map(
      (one) => `${one.client_request_id}${one.created_at - START}`,
    );
  const { next_cursor: cursor } = await evolink.orders.list({ limit: 1 });
  expect(await list({ since: START + 1, until: START + 2 })).toEqual(["c2", "b1"]);
  expect(await list({ until: START + 1, cursor })).toEqual(["b1", "a0"]);
  expect(await list({ metadata: { all: "yes", id: "b" } })).toEqual(["b1"]);
  expect(await collect(evolink.orders.iterate({ since: START + 3 }))).toHaveLength(1);
});

test("iterate reads 200 at a time, and leaves no timer behind", async () => {
  const limits = [];
  const journal = wrapJournal((_name, run, { limit }) => limits.push(limit) && run());
  const timers = new Set();
  const setTimer = (fire) => timers.add(fire) && (() => timers.delete(fire));
  const { client, clock } = setup({}, { journal });
  const { orders } = client({ clock: { now: clock.now, sleep: clock.sleep, setTimer } });
  await orders.list();
  limits.length = 0;
  await collect(orders.iterate({}, { timeoutMs: 1000 }));
  expect([limits, timers.size]).toEqual([[201], 0]);
});

test("on a plain journal, an order's state is its task's", async () => {
  const { sandbox, evolink } = setup(
    { taskSeconds: 10, billDelaySeconds: 1e6 },
    { journal: new Map(), budgets: [] },
  );
  await evolink.tasks.submit(order("a"));
  expect(await evolink.orders.get("a")).toMatchObject({ state: "running" });
  sandbox.advance(10_000);
  expect(await evolink.orders.get("a")).toMatchObject({ state: "completed", cost: null });

  sandbox.inject("submit", "key_expired");
  await failure(evolink.tasks.submit(order("b")));
  await evolink.tasks.resolve("b", { retire: true });
  expect(await evolink.orders.get("b")).toMatchObject({ state: "refused", model: IMAGE.model });

  const stop = new AbortController();
  sandbox.settings.faults = () => stop.abort();
  expect((await failure(evolink.orders.get("a", { signal: stop.signal }))).code).toBe("aborted");
});

test("budgets.list gives a copy", () => {
  const { budgets } = setup().evolink;
  budgets.list()[0].limit_usd = 1e6;
  expect(budgets.list()).toEqual([BUDGET]);
});

test.each([
  ["journal: orders.get needs a client with a journal.", ({ orders }) => orders.get("a")],
  ["journal: For orders.list, ", ({ orders }) => orders.list()],
  ["journal: For orders.sync, ", ({ orders }) => orders.sync()],
  ["journal: For orders.prune, ", ({ orders }) => orders.prune({ before: "1d" })],
  ["journal: For budgets, ", ({ budgets }) => budgets.status(BUDGET)],
  ["before: Is required", ({ orders }) => orders.prune({ before: undefined })],
  ["before: Must be", ({ orders }) => orders.prune({ before: "soon" })],
  ["budget.limit_usd: ", ({ budgets }) => budgets.status({ id: "a" })],
])("a call is refused with %j", async (words, call) => {
  const { evolink } = setup({}, { journal: undefined, budgets: [] });
  expect((await failure(call(evolink))).message).toContain(words);
});
