// What every journal with orders must do. Each test has an accountId of its own, so they can share a database.

import { EvoLink } from "evolink-sdk";
import { createSandbox } from "evolink-sdk/testing";
import { expect, test } from "vitest";
import { batchOf, collect, failure, HOUR, IMAGE, KEY, prompts } from "./setup.js";

/** A budget that fits so many of the sandbox's 2,600 UC pictures. */
export const fits = (count, more) => ({
  id: "user:7",
  limit_usd: (count * 2600 + 1) / 680_000,
  ...more,
});
export const order = (client_request_id, more) => ({ ...IMAGE, client_request_id, ...more });

export function orderSetup(journal, sandboxOptions, clientOptions) {
  const sandbox = createSandbox({ taskSeconds: 0, ...sandboxOptions });
  // A database takes real time, so the client's pauses are only shortened.
  const clock = {
    now: sandbox.clock.now,
    sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms / 20)),
  };
  const common = {
    apiKey: KEY,
    fetch: (...args) => sandbox.fetch(...args),
    accountId: crypto.randomUUID(),
    journal,
    clock,
    maxRetries: 0,
  };
  const client = (options) => new EvoLink({ ...common, ...clientOptions, ...options });
  const evolink = client();
  const standing = async (budget) => {
    const { held, spent } = await evolink.budgets.status(budget);
    return { held: Number(held.uc), spent: Number(spent.uc) };
  };
  return { sandbox, client, evolink, standing };
}

export function testOrderJournal(openJournal) {
  const setup = async (...options) => orderSetup(await openJournal(), ...options);

  test("of many writers of one entry, one wins", async () => {
    const [journal, key] = [
      await openJournal(),
      `${crypto.randomUUID()}'); DROP TABLE evolink_entries; -- ?$1`,
    ];
    const wins = await Promise.all(
      prompts(8).map(({ prompt }) => journal.setIfAbsent(key, prompt)),
    );
    expect([wins.filter(Boolean).length, await journal.get(key)]).toEqual([
      1,
      `shot ${wins.indexOf(true)}`,
    ]);
    await journal.set(key, "other");
    expect(await journal.get(key)).toBe("other");
  });

  const rowAt = (number, more) => ({
    key: crypto.randomUUID(),
    revision: 1,
    position: `${number}`.padStart(29, "0"),
    tags: [],
    budgets: {},
    held: 0,
    spent: 0,
    data: `${number}`,
    ...more,
  });

  test("a row that is replaced frees what it held and what it spent", async () => {
    const { orderStore } = await openJournal();
    const row = rowAt(1, { budgets: { [crypto.randomUUID()]: 10 }, held: 4, spent: 6 });
    expect([
      await orderStore.put(row),
      await orderStore.put({ ...row, revision: 2, held: 5 }),
      await orderStore.put({ ...row, revision: 2, held: 0, spent: 10 }),
    ]).toEqual(["stored", "over_budget", "stored"]);
  });

  test("the newest rows of several tags are found first", async () => {
    const { orderStore } = await openJournal();
    const anyOf = [crypto.randomUUID(), crypto.randomUUID()];
    for (const number of [1, 2, 3, 4])
      await orderStore.put(rowAt(number, { tags: [anyOf[number % 2]] }));
    const found = await orderStore.find({ anyOf, limit: 3 });
    expect(found.map(({ data }) => data)).toEqual(["4", "3", "2"]);
  });

  test("what is spent counts against a budget, as what is held does", async () => {
    const { evolink, standing } = await setup({}, { budgets: [fits(1)] });
    await evolink.tasks.run(order("a"));
    expect(await standing(fits(1))).toEqual({ held: 0, spent: 2600 });
    expect(await failure(evolink.tasks.submit(order("b")))).toMatchObject({
      code: "budget_exceeded",
    });
  });

  test("orders that race for a budget fill it exactly", async () => {
    const { sandbox, client, standing } = await setup(
      { taskSeconds: 1e6 },
      { budgets: [fits(7), fits(9, { id: "all" })] },
    );
    const results = await Promise.allSettled(
      prompts(20).map(({ prompt }) => client().tasks.submit(order(prompt))),
    );
    expect(results.flatMap(({ reason }) => reason ?? [])).toMatchObject(
      Array(13).fill({
        name: "QuoteError",
        code: "budget_exceeded",
        charge: "none",
        budget: { id: "user:7", remaining: { uc: expect.stringMatching(/^[01]$/) } },
      }),
    );
    expect([sandbox.ledger.length, await standing(fits(9, { id: "all" }))]).toEqual([
      7,
      { held: 7 * 2600, spent: 0 },
    ]);
  });

  test.each([
    ["completed", undefined, { held: 0, spent: 2600 }],
    ["cancelled", undefined, { held: 0, spent: 2600 }],
    ["failed", undefined, { held: 0, spent: 0 }],
    ["refused", "key_expired", { held: 0, spent: 0 }],
    ["outcome_unknown", "drop_after", { held: 2600, spent: 0 }],
  ])("an order that ends as %s", async (state, fault, amounts) => {
    const { sandbox, evolink, standing } = await setup({
      outcome: () => (fault ? undefined : state),
    });
    sandbox.inject("submit", fault);
    await evolink.tasks.run(order("a", { budgets: [fits(1)] })).catch(() => {});
    sandbox.advance(1000 * HOUR);
    await evolink.orders.sync();
    expect([(await evolink.orders.get("a")).state, await standing(fits(1))]).toEqual([
      state,
      amounts,
    ]);
  });

  test("a repeat takes no second hold and is not refused, and a task is settled once", async () => {
    const events = [];
    const { sandbox, client, standing } = await setup(
      {},
      { budgets: [fits(1)], onEvent: ({ type }) => events.push(type) },
    );
    sandbox.inject("submit", "drop_after");
    await failure(client().tasks.submit(order("a")));
    await Promise.all([1, 2, 3].map(() => client({ budgets: [fits(0)] }).tasks.run(order("a"))));
    expect([await standing(fits(1)), events.filter((type) => type === "ended").length]).toEqual([
      { held: 0, spent: 2600 },
      1,
    ]);
  });

  test("the bill counts even above the limit, and a failed task makes room", async () => {
    const { sandbox, evolink, standing } = await setup(
      { taskSeconds: 100, outcome: () => "failed" },
      { budgets: [fits(1)] },
    );
    await evolink.tasks.submit(order("a"));
    sandbox.advance(HOUR);
    await evolink.pricing.estimate(IMAGE);
    Object.assign(sandbox.settings, { priceFactor: 3, outcome: undefined });
    await evolink.tasks.submit(order("b"));
    expect(await standing(fits(1))).toEqual({ held: 7800, spent: 0 });
    sandbox.advance(HOUR);
    await evolink.tasks.list();
    expect([await standing(fits(1)), (await evolink.budgets.status(fits(1))).remaining.uc]).toEqual(
      [{ held: 0, spent: 7800 }, "0"],
    );
  });

  test("orders are listed newest first, by any filter, a page at a time", async () => {
    const { sandbox, evolink } = await setup();
    const odd = "7' OR 1=1 -- \u0000?";
    await evolink.tasks.run(order("old", { model: "mj-v7", metadata: { user: odd } }));
    sandbox.advance(48 * HOUR);
    await evolink.tasks.submitBatch(
      batchOf(5, { client_request_id: "new", metadata: { user: odd, shop: "a" } }),
      { concurrency: 1 },
    );
    const ids = async (params) =>
      (await evolink.orders.list(params)).orders.map(({ client_request_id }) => client_request_id);
    const { next_cursor: cursor } = await evolink.orders.list({ limit: 3 });
    expect([await ids({ limit: 3 }), await ids({ cursor })]).toEqual([
      ["new.04", "new.03", "new.02"],
      ["new.01", "new.00", "old"],
    ]);
    expect((await evolink.orders.list({ cursor, limit: 3 })).next_cursor).toBeNull();
    for (const filter of [
      { state: "completed" },
      { model: "MJ-V7" },
      { until: "1d" },
      { metadata: { user: odd }, state: "completed" },
    ])
      expect(await ids(filter)).toEqual(["old"]);
    expect([
      (await ids({ since: "1d", metadata: { shop: "a", user: odd } })).length,
      await ids({ metadata: { user: "8" } }),
    ]).toEqual([5, []]);
  });

  test("a completed run is repeated with no request, and a pruned one is not bought again", async () => {
    const stored = [];
    const store = async ({ key, body }) =>
      stored.push((await new Response(body).blob()).size) && `https://cdn.test/${key}`;
    const { sandbox, client, evolink } = await setup(
      { quirks: { taskRetentionHours: 48 } },
      { store },
    );
    const tasks = await Promise.all(
      [1, 2].map(() => client().tasks.run(order("a", { metadata: { user: "7" } }))),
    );
    await collect(evolink.tasks.runBatch(batchOf(2)));
    sandbox.advance(100 * HOUR);
    const before = sandbox.requests.length;
    const { results, cost } = await client().tasks.run(order("a"));
    expect(
      (await collect(client().tasks.runBatch(batchOf(2)))).filter(
        ({ task }) => task.results[0].stored_url,
      ),
    ).toHaveLength(2);
    expect([results, stored.length, sandbox.requests.length]).toEqual([
      tasks[1].results,
      3,
      before,
    ]);
    expect(await evolink.orders.get("a")).toEqual({
      client_request_id: "a",
      state: "completed",
      model: IMAGE.model,
      task_id: tasks[0].id,
      estimate: cost,
      cost,
      results: [{ ...results[0], stored_url: `https://cdn.test/${tasks[0].id}-1.png` }],
      possible_twins: [],
      job_id: null,
      metadata: { user: "7" },
      created_at: expect.any(Number),
    });

    await evolink.tasks.run(order("recent"));
    expect([
      await evolink.orders.prune({ before: "1d" }),
      await evolink.orders.prune({ before: "1d" }),
    ]).toEqual([{ pruned: 3 }, { pruned: 0 }]);
    expect(await evolink.orders.get("a")).toMatchObject({
      results: [{ stored_url: results[0].stored_url }],
      cost,
    });
    expect([(await evolink.tasks.submit(order("a"))).task_id, sandbox.ledger.length]).toEqual([
      tasks[0].id,
      4,
    ]);
  });

  test("a worker that froze before its POST keeps its hold, and its task is the one that a repeat made", async () => {
    const { sandbox, client, evolink, standing } = await setup(
      { taskSeconds: 1e6 },
      { budgets: [fits(1)] },
    );
    const [stuck, woken] = [gate(), gate()];
    const fetch = async (request, init) => {
      if (request.url.endsWith("/generations"))
        await Promise.resolve(stuck.resolve()).then(() => woken.promise);
      return sandbox.fetch(request, init);
    };
    const clock = {
      now: () => Date.now() - 20_000,
      sleep: () => new Promise(() => {}),
      setTimer: () => () => {},
    };
    const slow = client({ fetch, clock }).tasks.submit(order("a"));
    await stuck.promise;
    expect((await failure(evolink.tasks.submit(order("b")))).code).toBe("budget_exceeded");
    const { task_id } = await evolink.tasks.submit(order("a"));
    woken.resolve();
    expect(await slow).toMatchObject({ task_id, warnings: [] });
    expect(await standing(fits(1))).toEqual({ held: 2600, spent: 0 });
  });
}

export function gate() {
  const parts = {};
  parts.promise = new Promise((resolve) => Object.assign(parts, { resolve }));
  return parts;
}
