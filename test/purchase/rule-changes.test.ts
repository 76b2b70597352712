// A batch whose model's rule changes while it is being sent.
import { expect, test } from "vitest";
import { budgetSetup } from "../support/orders.js";
import { component, document, row, variable } from "../support/rules.js";
import { batchOf, IMAGE, STILL } from "../support/setup.js";

const ONE_BY_ONE = { concurrency: 1, startWindowMs: Number.POSITIVE_INFINITY };
const SEARCHES = [{ name: "search_count", type: "integer", source: "usage" }];
const PARTIAL = document(
  row(
    IMAGE.model,
    "image",
    SEARCHES,
    [component("image", 2600, 1), component("search", 100, variable("search_count"))],
    { settlement_basis: "request_and_usage" },
  ),
);

test.each([
  ["stops under a budget", {}, "uncheckable_budget", 1],
  ["goes on without one", { budgets: [] }, undefined, 3],
])("a batch whose price becomes partial %s", async (_what, options, code, bought) => {
  const { sandbox, client } = budgetSetup(
    { ...STILL, submitMs: 61_000, quirks: { accountPrices: false } },
    options,
  );
  const fetch = (request, init) =>
    request.url.includes("catalog") &&
    request.url.includes("pricing-rules") &&
    sandbox.ledger.length > 0
      ? Response.json(PARTIAL)
      : sandbox.fetch(request, init);
  const { stopped } = await client({ fetch }).tasks.submitBatch(batchOf(3), ONE_BY_ONE);
  expect([stopped?.code, sandbox.ledger.length]).toEqual([code, bought]);
});

test.each([
  ["are the same", undefined],
  ["cannot be read", { status: 400, code: "invalid_request" }],
])("a batch outlasts its quote if the rules %s", async (_what, fault) => {
  const faults = ({ route }) => (route.endsWith("rules") && sandbox.ledger[0] ? fault : undefined);
  const { sandbox, evolink } = budgetSetup({ ...STILL, submitMs: 61_000, faults });
  const batch = batchOf(4);
  const { pricing_quote } = await evolink.pricing.estimate({
    model: batch.model,
    inputs: batch.inputs,
  });
  pricing_quote.expires_at = new Date(STILL.now() + 90_000).toISOString();
  await evolink.tasks.submitBatch({ ...batch, pricing_quote }, ONE_BY_ONE);
  expect(sandbox.ledger).toHaveLength(4);
});
