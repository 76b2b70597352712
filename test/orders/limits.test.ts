import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { order } from "../support/order-contract.js";
import { component, document, row } from "../support/rules.js";
import { batchOf, failure, IMAGE, virtualSetup } from "../support/setup.js";

test.each([1, 2600, 54_000, 123_457])(
  "a limit copied from an estimate of %i UC passes, and 1% less does not",
  async (uc) => {
    const rules = document(row(IMAGE.model, "image", [], [component("image", uc, 1)]));
    const { evolink } = virtualSetup({ rules }, { journal: memoryJournal() });
    const { usd } = (await evolink.pricing.estimate(IMAGE)).total;
    const submit = (id, terms) => evolink.tasks.submit(order(id, terms));
    const less = Number(usd) * 0.99;
    expect((await failure(submit("a", { max_cost_usd: less }))).code).toBe("cost_exceeds_cap");
    expect((await failure(submit("a", { budgets: [{ id: "b", limit_usd: less }] }))).code).toBe(
      "budget_exceeded",
    );
    await submit("a", { max_cost_usd: usd, budgets: [{ id: "b", limit_usd: usd }] });
  },
);

test("metadata named __proto__ is kept, and found, like any other", async () => {
  const { tasks, orders } = virtualSetup({}, { journal: memoryJournal() }).evolink;
  const metadata = JSON.parse('{"__proto__":"x"}');
  await tasks.submit(order("a", { metadata }));
  await tasks.submit(order("b"));
  const found = (await orders.list({ metadata })).orders;
  expect(found.map((one) => JSON.stringify(one.metadata))).toEqual(['{"__proto__":"x"}']);
});

const shared = Array.from({ length: 30 }).reduce((inner) => ({ a: inner, b: inner }), {});
const many = Object.fromEntries(Array.from({ length: 200_000 }, (_, n) => [`k${n}`, n]));

test.each([
  ["client_request_id", ({ orders }) => orders.get("a\ud800")],
  ["item_ids", ({ tasks }) => tasks.submitBatch(batchOf(1, { item_ids: Array(1e6).fill(7) }))],
  ["metadata", ({ tasks }) => tasks.submit(order("a", { metadata: many }))],
  ["inputs", ({ tasks }) => tasks.submitBatch(batchOf(1, { inputs: Array(1e8) }))],
  ["inputs", ({ pricing }) => pricing.estimate({ model: IMAGE.model, inputs: Array(1e8) })],
  ["budgets", ({ tasks }) => tasks.submit(order("a", { budgets: Array(1e8) }))],
  ["input", ({ tasks }) => tasks.submit(order("a", { input: { prompt: "a", shared } }))],
])("huge or broken %s gets one clear refusal", async (path, call) => {
  const { evolink } = virtualSetup({}, { journal: memoryJournal() });
  expect(await failure(call(evolink))).toMatchObject({
    code: "invalid_input",
    problems: [{ path }],
  });
});
