import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileJournal } from "evolink-sdk/node";
import { expect, test } from "vitest";
import { JOB, jobsSetup } from "../support/jobs.js";
import { fits, order, testOrderJournal } from "../support/order-contract.js";
import { failure, HOUR, temporaryFolder, virtualSetup } from "../support/setup.js";

const open = (folder) => fileJournal(folder, { orders: true });

testOrderJournal(() => open(temporaryFolder()));

test("prune erases prompts from the disk, and a process that has slept through it loses nothing", async () => {
  const folder = temporaryFolder();
  const { sandbox, client, evolink, jobs, syncEvery } = jobsSetup(
    {},
    { journal: open(folder), budgets: [fits(2)] },
  );
  const sleeper = client({ journal: open(folder) });
  await sleeper.orders.list();
  await jobs.start(JOB);
  await syncEvery(HOUR);
  await evolink.orders.prune({ before: "1m" });
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".json"));
  expect(files.map((name) => readFileSync(join(folder, name), "utf8")).join()).not.toMatch(
    /lighthouse|results\//,
  );
  await sleeper.tasks.submit(order("b"));
  expect((await failure(client({ journal: open(folder) }).tasks.submit(order("c")))).code).toBe(
    "budget_exceeded",
  );
  expect(sandbox.ledger).toHaveLength(2);
});

test("a gap in the numbers is damage", async () => {
  const folder = temporaryFolder();
  const { evolink, client } = virtualSetup({}, { journal: open(folder) });
  await evolink.tasks.run(order("a"));
  rmSync(join(folder, "orders/2.json"));
  expect(await failure(client({ journal: open(folder) }).tasks.submit(order("b")))).toMatchObject({
    code: "journal_damaged",
    message: expect.stringContaining("2.json"),
  });
});

test("what version 1 wrote, a snapshot and the writes after it, still opens", async () => {
  const folder = temporaryFolder();
  cpSync("test/fixtures/stored/orders-v1", folder, { recursive: true });
  const { evolink } = virtualSetup({}, { journal: open(folder) });
  expect((await evolink.orders.list()).orders).toMatchObject([
    { state: "running" },
    { state: "completed" },
  ]);
  expect(await evolink.budgets.status(fits(2))).toMatchObject({
    held: { uc: "2600" },
    spent: { uc: "2600" },
  });
});

test("fileJournal refuses options that it does not know", () => {
  expect(() => fileJournal(temporaryFolder(), true)).toThrow("options");
});
