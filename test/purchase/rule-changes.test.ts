// A batch whose model's rule changes while it is being sent.
import { expect, test } from "vitest";
import { ledgerSetup } from "../support/ledger.js";
import { component, document, row, variable } from "../support/rules.js";
import { batchOf, IMAGE, STILL } from "../support/setup.js";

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
  const { sandbox, client } = ledgerSetup(
    { ...STILL, submitMs: 61_000, quirks: { accountPrices: false } },
    options,
  );
  const fetch = (request, init) =>
    request.url.includes("catalog") &&
    request.url.includes("pricing-rules") &&
    sandbox.ledger.length > 0
      ? Response.json(PARTIAL)
      : sandbox.fetch(request, init);
  const { stopped } = await client({ fetch }).tasks.submitBatch(batchOf(3), {
    concurrency: 1,
    startWindowMs: Number.POSITIVE_INFINITY,
  });
  expect([stopped?.code, sandbox.ledger.length]).toEqual([code, bought]);
});
