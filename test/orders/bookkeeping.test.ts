// Budget periods, and orders in numbers: their order, their pages and their pruning.
import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { fits, order } from "../support/order-contract.js";
import { batchOf, failure, prompts, virtualSetup } from "../support/setup.js";

const setup = (settings, journal = memoryJournal()) =>
  virtualSetup(settings, { journal, maxRetries: 0 });

test.each([
  ["day", "2027-01-11", "2027-02-11"],
  ["day", "2027-01-11", "2028-01-11"],
  ["day", "2027-01-11", "2027-11-01"],
  ["month", "2027-01-11", "2028-01-11"],
])("a budget by %s that was spent on %s is fresh on %s", async (per, first, second) => {
  const { sandbox, evolink } = setup({ now: () => Date.parse(first) });
  const budget = fits(1, { per });
  await evolink.tasks.submit(order("a", { budgets: [budget] }));
  sandbox.advance(Date.parse(second) - Date.parse(first));
  expect((await evolink.budgets.status(budget)).held.uc).toBe("0");
});

test("the key of a stored budget stays as it is, so that no release forgets what was spent", async () => {
  const journal = memoryJournal();
  const { evolink } = setup({ now: () => Date.UTC(2026, 10, 1) }, journal);
  await evolink.tasks.submit(order("a", { budgets: [fits(1, { per: "day" })] }));
  const totals = await journal.orderStore.totals("1aadc0672cfcc906246d5f86cea6e1d2");
  expect(totals).toEqual({ held: 2600, spent: 0 });
});

test("a batch that needs all of a daily budget can be sent tomorrow", async () => {
  const { evolink } = setup();
  const budgets = [{ id: "exact", limit_usd: 0.13, per: "day" }];
  await evolink.tasks.submit(order("a", { budgets }));
  const error = await failure(evolink.tasks.submitBatch(batchOf(34, { budgets })));
  expect(error).toMatchObject({ code: "budget_exceeded", retryable: true });
});

test("a batch that fits its budget reads no earlier task", async () => {
  const { evolink, sent } = setup();
  await evolink.tasks.submit(order("a", { budgets: [fits(9)] }));
  await evolink.tasks.submitBatch(batchOf(2, { budgets: [fits(9)] }));
  expect([...sent("tasks"), ...sent("task")]).toEqual([]);
});

test("an order that its budget refuses leaves no record", async () => {
  const { evolink } = setup({}, memoryJournal());
  await failure(evolink.tasks.submit(order("a", { budgets: [fits(0)] })));
  expect(await evolink.orders.get("a")).toBeNull();
});

test("orders of one millisecond, with full metadata, are listed newest first", async () => {
  const { evolink } = setup({ now: () => Date.UTC(2026, 10, 1) });
  const metadata = Object.fromEntries(prompts(16).map(({ prompt }) => [prompt, ""]));

  for (const id of "abcdef") await evolink.tasks.submit(order(id, { metadata }));
  const { orders } = await evolink.orders.list({ limit: 5 });
  expect(orders.map(({ client_request_id }) => client_request_id).join("")).toBe("fedcb");
});

test("sync settles more orders than fit on a page, and has none left to look at", async () => {
  const { evolink } = setup();
  await evolink.tasks.submitBatch(batchOf(203));
  expect((await evolink.orders.sync()).checked).toBe(203);
  expect((await evolink.orders.sync()).checked).toBe(0);
});
