// Batches of the size that people run. load.test.ts has the same cases in small.
import { expect, test } from "vitest";
import { batchOf, collect, tally, virtualSetup } from "../support/setup.js";

const MINUTE = 60_000;
const LONG = { startWindowMs: Number.POSITIVE_INFINITY };
const finished = (results) => results.filter(({ task }) => task).length;

test.each([
  [{ submitLimit: { requests: 60, retryAfter: true } }, 4 * MINUTE],
  [{ submitLimit: { requests: 60, retryAfter: false } }, 4 * MINUTE],
  [{ runningLimit: { tasks: 20, retryAfter: true }, taskSeconds: 60 }, 15 * MINUTE],
  [{ runningLimit: { tasks: 20, retryAfter: false }, taskSeconds: 60 }, 15 * MINUTE],
])("runBatch finishes all 300: %j", async (settings, idealMs) => {
  const { evolink, clock, sent } = virtualSetup({ ...settings, submitMs: 100 });
  const from = clock.now();
  expect(finished(await collect(evolink.tasks.runBatch(batchOf(300))))).toBe(300);
  expect(clock.now() - from).toBeLessThan(1.3 * idealMs);
  expect(sent("submit").length - 300).toBeLessThanOrEqual((30 * idealMs) / MINUTE);
});

test("a batch of 1,000 stops after five unknown outcomes in a row", async () => {
  const { sandbox, evolink } = virtualSetup();
  sandbox.settings.faults = ({ route }) =>
    route === "submit" && sandbox.ledger.length >= 20 ? "server_error_before" : undefined;
  const report = await evolink.tasks.submitBatch(batchOf(1000), LONG);
  expect(tally(report).outcome_unknown).toBeLessThanOrEqual(20);
  expect(report.stopped).toMatchObject({ code: "outcome_unknown", retryable: true });
  sandbox.settings.faults = undefined;
  const again = await evolink.tasks.submitBatch(batchOf(1000), { ...LONG, resume: report });
  expect([again.complete, again.stopped, sandbox.ledger.length]).toEqual([true, undefined, 1000]);
});

test("a batch of 2,000 stops when what is really reserved passes the cap", async () => {
  const { sandbox, evolink } = virtualSetup();
  const onItem = ({ index }) =>
    Object.assign(sandbox.settings, index === 100 && { priceFactor: 10 });
  const report = await evolink.tasks.submitBatch(batchOf(2000, { max_cost_usd: 8 }), {
    ...LONG,
    onItem,
  });
  const reserved = report.items.reduce((sum, item) => sum + Number(item.reserved?.usd ?? 0), 0);
  expect([Math.floor(reserved * 2) / 2, report.complete]).toEqual([8, false]);
  expect(report.stopped).toMatchObject({ code: "cost_exceeds_cap", retryable: false });
  expect(report.items.at(-1).error).toMatchObject({
    retryable: false,
    message: expect.stringContaining("max_cost_usd 8"),
  });
});
