// What `orders.sync` settles, and in which order.
import { createRouter } from "evolink-sdk/router";
import { expect, test } from "vitest";
import { bucket, never, wrapJournal } from "../support/journals.js";
import { fits, order } from "../support/order-contract.js";
import { budgetSetup as setup, standing } from "../support/orders.js";
import { batchOf, collect, failure, HOUR, IMAGE, withMembers } from "../support/setup.js";

const ALL = { startWindowMs: Number.POSITIVE_INFINITY };

test("under a rate limit every order gets its turn, and a 429 ends the run", async () => {
  const taskSeconds = ({ input }) => (Number(input.prompt.slice(5)) < 500 ? 1 : 1e6);
  const { sandbox, evolink, client, sent } = setup({ taskSeconds });
  await evolink.tasks.submitBatch(batchOf(1000), ALL);
  sandbox.settings.readLimit = { requests: 6 };
  for (let run = 1; run <= 5; run++) {
    sandbox.advance(61_000);
    const { warnings } = await client().orders.sync();
    expect(warnings).toEqual([expect.stringContaining("The next run goes on")]);
    expect(sent("tasks").length + sent("task").length).toBeLessThanOrEqual(10 * run);
  }
  expect(await standing(evolink)).toEqual({ held: 500 * 2600, spent: 500 * 2600 });
});

test("a store that stalls on the newest results keeps no other waiting, though every run is cut short", async () => {
  const { evolink, client } = setup();
  const { items } = await evolink.tasks.submitBatch(batchOf(12), { concurrency: 1 });
  await evolink.orders.sync();
  const { keys, store } = bucket();
  for (let run = 0; run < 2; run++) {
    const stop = new AbortController();
    const stalling = (file) => {
      if (items.slice(0, 8).some(({ task_id }) => file.key.startsWith(task_id))) return store(file);
      setTimeout(() => stop.abort(), 100);
      return never();
    };
    await client({ store: stalling })
      .orders.sync({ signal: stop.signal })
      .catch(() => {});
  }
  expect(new Set(keys).size).toBe(8);
});

test("one damaged order stops no other", async () => {
  const journal = wrapJournal(async (name, run) => {
    const result = await run();
    if (name !== "find") return result;
    return result.map((row) => (row.data.includes('2026.150"') ? { ...row, data: "{" } : row));
  });
  const { evolink } = setup({}, { journal });
  await evolink.tasks.submitBatch(batchOf(300));
  expect(await evolink.orders.sync()).toEqual({
    checked: 299,
    warnings: [expect.stringContaining("damaged")],
  });
  expect(await standing(evolink)).toEqual({ held: 2600, spent: 299 * 2600 });
});

test("where batch reads do not refresh, slow tasks hold up no finished one", async () => {
  const taskSeconds = ({ input }) => (input.prompt === "quick" ? 1 : 1200);
  const { sandbox, evolink } = setup({ taskSeconds, quirks: { batchReadRefreshes: false } });
  await evolink.tasks.submitBatch(batchOf(40));
  await evolink.tasks.submit(order("quick", { input: { prompt: "quick" } }));
  sandbox.advance(5000);
  await evolink.orders.sync();
  expect((await evolink.orders.get("quick")).state).toBe("completed");
});

test("an unknown outcome is named in a warning, and is not paid for", async () => {
  const { sandbox, evolink, sent } = setup();
  sandbox.inject("submit", "drop_before");
  await failure(evolink.tasks.submit(order("order-42")));
  expect((await evolink.orders.sync()).warnings).toEqual([
    expect.stringMatching(/order-42.*Repeat its request/),
  ]);
  sandbox.advance(24 * HOUR);
  expect((await evolink.orders.sync()).warnings).toEqual([
    expect.stringMatching(/order-42.*tasks.resolve/),
  ]);
  expect(sent("submit")).toHaveLength(1);
});

test("50 calls at a full budget share one settling", async () => {
  const { sandbox, evolink } = setup({ taskSeconds: 1e6 }, { budgets: [fits(1000)] });
  await evolink.tasks.submitBatch(batchOf(1000), ALL);
  const before = sandbox.requests.length;
  const errors = await Promise.all(
    Array.from({ length: 50 }, (_, n) => failure(evolink.tasks.submit(order(`late ${n}`)))),
  );
  expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(["budget_exceeded"]));
  expect(sandbox.requests.length - before).toBeLessThanOrEqual(150);
});

test("a task that is no longer shown counts as spent after a day, if its own key cannot see it", async () => {
  const { sandbox, evolink, client } = setup({ quirks: { taskRetentionHours: 1 } });
  await evolink.tasks.submit(order("a"));
  sandbox.advance(23 * HOUR);
  await evolink.orders.sync();
  sandbox.advance(2 * HOUR);
  await client({ apiKey: "sk-another-key" }).orders.sync();
  expect(await standing(evolink)).toEqual({ held: 2600, spent: 0 });
  expect((await evolink.orders.sync()).warnings).toEqual([
    expect.stringContaining("counts as spent"),
  ]);
  expect(await standing(evolink)).toEqual({ held: 0, spent: 2600 });

  sandbox.quirks.taskRetentionHours = 100;
  await evolink.tasks.get(sandbox.ledger[0].task_id);
  expect((await evolink.orders.get("a")).state).toBe("completed");
});

test("a failed task that was charged is spent until its refund, and the router buys no other", async () => {
  const { sandbox, client } = setup({ outcome: () => "failed" });
  const billing = { charge_status: "charged", refund_status: "pending" };
  const evolink = client({ fetch: withMembers(sandbox, { billing }) });
  const job = {
    type: "image",
    input: IMAGE.input,
    models: [IMAGE.model, "krea-2-turbo"],
    client_request_id: "a",
  };
  const error = await failure(createRouter(evolink).run(job));
  expect(error).toMatchObject({
    charge: "accepted",
    next_step: expect.stringContaining("has charged"),
  });
  expect(sandbox.ledger).toHaveLength(1);
  expect(await standing(evolink)).toEqual({ held: 0, spent: 2600 });
  billing.refund_status = "completed";
  await evolink.orders.sync();
  expect(await standing(evolink)).toEqual({ held: 0, spent: 0 });
});

test("settling takes the bill, and never the reservation", async () => {
  const { sandbox, client } = setup();
  for (const [id, usage] of [
    ["billed", { credits_used: 1, credits_reserved: 5 }],
    ["unbilled", { credits_reserved: 5 }],
  ])
    await client({ fetch: withMembers(sandbox, { usage }) }).tasks.run(order(id));
  const orders = await collect(client().orders.iterate({ limit: 1 }));
  expect(orders.map(({ cost }) => cost?.uc)).toEqual([undefined, "10000"]);
  expect(await standing(client())).toEqual({ held: 0, spent: 12_600 });
});
