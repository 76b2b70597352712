// Approval where the price is skipped, incomplete, or changes during a batch.
import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { fits, order } from "../support/order-contract.js";
import { component, document, row, variable } from "../support/rules.js";
import { batchOf, failure, IMAGE, tally, virtualSetup } from "../support/setup.js";

const LONG = { startWindowMs: Number.POSITIVE_INFINITY, concurrency: 1 };
const COUNTS = ["input_tokens", "output_tokens"];
const byCounts = (model) =>
  document(
    row(
      model,
      "image",
      COUNTS.map((name) => ({ name, type: "integer", source: "usage" })),
      COUNTS.map((name) => component(name, 10, variable(name))),
    ),
  );
const down = (fault) => ({ faults: ({ route }) => (route.endsWith("rules") ? fault : undefined) });

test.each([
  [null, {}],
  ["none", { skip_estimate: true }],
  ["none", { skip_estimate: true, max_cost_usd: 1 }],
])("the reason for skipping the estimate is %s, given %j", async (reason, more) => {
  expect(await virtualSetup().evolink.tasks.submit({ ...IMAGE, ...more })).toMatchObject({
    estimate_skipped: reason !== null,
    estimate_skip_reason: reason,
  });
});

test.each([
  ["needs_input", { rules: byCounts(IMAGE.model) }],
  ["no_published_rule", { rules: byCounts("another") }],
  ["rules_unavailable", down("server_error_before")],
  ["rules_rate_limited", down("rate_limit")],
])("a quote that cannot be checked is skipped as %s", async (reason, settings) => {
  const { pricing_quote } = await virtualSetup().evolink.pricing.estimate(IMAGE);
  const { evolink } = virtualSetup(settings, { maxRetries: 0 });
  const submission = await evolink.tasks.submit({ ...IMAGE, pricing_quote, skip_estimate: true });
  expect(submission.estimate_skip_reason).toBe(reason);
});

test("a price with no known part cannot be held, and every missing count is named", async () => {
  const { evolink } = virtualSetup({ rules: byCounts(IMAGE.model) }, { journal: memoryJournal() });
  for (const [code, more] of [
    ["quote_usage_required", {}],
    ["uncheckable_budget", { skip_estimate: true, budgets: [fits(99)] }],
  ]) {
    const error = await failure(evolink.tasks.submit({ ...IMAGE, ...more }));
    expect(error.code).toBe(code);
    expect(error.message).toMatch(
      /on input_tokens, output_tokens\. .*input_tokens\. Pass .*output_tokens\./,
    );
  }
});

test("a cap cannot be checked if an earlier item was sent at a partial price", async () => {
  const { evolink, client } = virtualSetup();
  const resume = await evolink.tasks.submitBatch(batchOf(2));
  resume.items[0].approved.status = "partial";
  resume.items[1] = { ...resume.items[1], state: "not_submitted", task_id: undefined };
  const error = await failure(
    client().tasks.submitBatch(batchOf(2, { max_cost_usd: 1 }), { resume }),
  );
  expect(error.message).toContain("The price of z-image-turbo also depends on unknown usage.");
});

test("a long batch with no price, and no amounts in its answers, runs to its end", async () => {
  const { sandbox, evolink } = virtualSetup({ submitMs: 10_000 }, { journal: memoryJournal() });
  sandbox.inject("submit", "id_only");
  const report = await evolink.tasks.submitBatch(batchOf(3, { skip_estimate: true }), LONG);
  expect([tally(report), report.stopped]).toEqual([{ accepted: 3 }, undefined]);
  expect((await evolink.orders.list()).orders.map(({ estimate }) => estimate)).toEqual([
    null,
    null,
    null,
  ]);
});

test("a price rise stops new items, but not the repeat of an item in doubt", async () => {
  const { sandbox, evolink } = virtualSetup({}, { journal: new Map(), maxRetries: 0 });
  const batch = batchOf(3, { max_cost_usd: 0.02 });
  sandbox.inject("submit", "drop_before", "drop_before", "key_expired");
  await evolink.tasks.submitBatch(batch, LONG);
  const onItem = () => {
    sandbox.settings.priceFactor = 10;
    sandbox.advance(70_000);
  };
  const { items, stopped } = await evolink.tasks.submitBatch(batch, { ...LONG, onItem });
  expect(items.map(({ state }) => state)).toEqual(["accepted", "accepted", "not_submitted"]);
  expect(stopped.code).toBe("cost_exceeds_cap");
});

test("an item in doubt from a report is resent, though it has no price and its budget is spent", async () => {
  const rules = document(row(IMAGE.model, "image", [], [component("image", 2600, 1)]));
  const { sandbox, client } = virtualSetup({ rules, taskSeconds: 1e6 }, { maxRetries: 0 });
  const batch = batchOf(1, { model: "mj-v7", skip_estimate: true });
  sandbox.inject("submit", "drop_after");
  const resume = await client().tasks.submitBatch(batch);
  const { tasks } = client({ journal: memoryJournal() });
  await tasks.submit(order("other", { budgets: [fits(1)] }));
  const report = await tasks.submitBatch({ ...batch, budgets: [fits(0)] }, { resume });
  expect(report.items).toMatchObject([{ state: "accepted", replayed: true }]);
});
