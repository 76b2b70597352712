// What an order holds on its budgets.
import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { fits, order } from "../support/order-contract.js";
import { batchOf, failure, HOUR, tally, virtualSetup } from "../support/setup.js";

const ROOMY = { id: "all", limit_usd: 100 };
const DEAR = { model: "mj-v7" };

function setup(settings) {
  const journal = memoryJournal();
  const context = virtualSetup({ taskSeconds: 1e6, ...settings }, { journal, maxRetries: 0 });
  const held = async (budget) => Number((await context.evolink.budgets.status(budget)).held.uc);

  /** A worker that shares the entries, and knows nothing of orders. */
  const plain = context.client({ journal: { ...journal, orderStore: undefined } });
  return { ...context, journal, held, plain };
}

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

test("a hold is free while a refused request waits to be retried", async () => {
  const { sandbox, client, clock, held } = setup();
  sandbox.inject("submit", "rate_limit_retry_after");
  const sending = client({ maxRetries: 1 }).tasks.submit(order("a", { budgets: [ROOMY] }));
  await clock.sleep(500);
  expect([await held(ROOMY), await sending.then(() => held(ROOMY))]).toEqual([0, 2600]);
});
