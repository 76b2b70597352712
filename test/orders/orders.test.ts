import { EvoLink, memoryJournal } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { fits, order, orderSetup, testOrderJournal } from "../support/order-contract.js";
import { batchOf, failure, HOUR, IMAGE, KEY, png, tally, virtualSetup } from "../support/setup.js";

describe("memoryJournal", () => testOrderJournal(memoryJournal));

const setup = (...options) => orderSetup(memoryJournal(), ...options);
const ROOMY = { id: "all", limit_usd: 100 };

describe("a budget", () => {
  test("stops a loop, with no id needed, and sends nothing after that", async () => {
    const { sandbox, evolink } = setup({}, { budgets: [{ id: "run", limit_usd: 0.01 }] });
    await evolink.tasks.run(IMAGE);
    await evolink.tasks.run({ ...IMAGE, skip_estimate: true });
    expect(
      await failure(evolink.tasks.run({ ...IMAGE, budgets: [{ id: "run", limit_usd: 99 }] })),
    ).toMatchObject({
      message:
        'The budget "run" has $0.00235 left of $0.01, and this needs $0.00382. Nothing was sent.',
      retry: "same_id",
      retryable: false,
    });
    expect(sandbox.ledger).toHaveLength(2);
  });

  test.each([
    ["day", "Europe/Berlin", "2026-10-24T22:30:00Z", "2026-10-25T23:00:00.000Z"],
    ["day", "America/Santiago", "2026-09-05T12:00:00Z", "2026-09-06T04:00:00.000Z"],
    ["month", "Asia/Kolkata", "2026-12-31T18:29:00Z", "2026-12-31T18:30:00.000Z"],
    ["month", undefined, "2026-01-01T00:00:00Z", "2026-02-01T00:00:00.000Z"],
  ])("by %s in %s, at %s, starts afresh at %s", async (per, time_zone, at, resets_at) => {
    const budget = fits(1, { per, time_zone });
    const { sandbox, evolink, standing } = setup(
      { now: () => Date.parse(at), taskSeconds: 1e9 },
      { budgets: [budget] },
    );
    await evolink.tasks.submit(IMAGE);
    sandbox.advance(Date.parse(resets_at) - Date.parse(at) - 1);
    expect(await failure(evolink.tasks.submit(IMAGE))).toMatchObject({
      retryable: true,
      budget: { resets_at },
    });
    sandbox.advance(1);
    await evolink.tasks.submit(IMAGE);
    sandbox.settings.taskSeconds = 0;
    expect(await standing(budget)).toEqual({ held: 2600, spent: 0 });
  });

  test.each(["gpt-image-2", "gemini-3-pro-image-preview"])(
    "holds half as much again for %s",
    async (model) => {
      const { evolink, standing } = setup({ taskSeconds: 99 }, { budgets: [ROOMY] });
      const { estimate } = await evolink.tasks.submit({ ...IMAGE, model });
      expect((await standing(ROOMY)).held).toBe(
        Math.ceil(1.5 * (estimate.total ?? estimate.subtotal).uc),
      );
    },
  );

  test.each([
    [
      "input_seconds",
      {
        model: "seedance-2.0-reference-to-video",
        input: { prompt: "a", video_urls: ["https://example.com/a.mp4"] },
      },
    ],
    [
      "search_count",
      {
        model: "seedance-2.0-text-to-video",
        input: { prompt: "a", model_params: { web_search: true } },
      },
    ],
    ["No pricing rule", { model: "next-year", type: "image", input: {} }],
    ["503", IMAGE],
  ])(
    "cannot be checked against an incomplete price, even with skip_estimate: %s",
    async (words, request) => {
      const { sandbox, evolink } = setup({}, { budgets: [ROOMY] });
      if (words === "503") sandbox.outage(HOUR, { routes: ["rules", "account_rules"] });
      expect(
        await failure(evolink.tasks.submit({ ...request, skip_estimate: true })),
      ).toMatchObject({
        code: "uncheckable_budget",
        message: expect.stringContaining(words),
      });
    },
  );

  test("refuses a batch whole, and later counts only what remains of it", async () => {
    const { sandbox, evolink } = setup();
    expect(
      (await failure(evolink.tasks.submitBatch(batchOf(5, { budgets: [fits(4)] })))).code,
    ).toBe("budget_exceeded");
    expect(sandbox.ledger).toEqual([]);
    sandbox.inject("submit", "drop_after", "connection_refused");
    await evolink.tasks.submitBatch(batchOf(5, { budgets: [fits(5)] }));
    expect((await evolink.tasks.submitBatch(batchOf(5, { budgets: [fits(5)] }))).complete).toBe(
      true,
    );
  });

  test("stops a batch when others take the room", async () => {
    const { evolink } = setup({ submitMs: 5 }, { budgets: [fits(6)] });
    const onItem = ({ index }) =>
      index === 0 && evolink.tasks.submit(IMAGE).then(() => evolink.tasks.submit(IMAGE));
    const report = await evolink.tasks.submitBatch(batchOf(6), { concurrency: 1, onItem });
    expect([tally(report), report.stopped.code]).toEqual([
      { accepted: 4, not_submitted: 2 },
      "budget_exceeded",
    ]);
  });

  test("keeps the hold of an unknown outcome until it is resolved", async () => {
    const { sandbox, evolink, standing } = setup({ taskSeconds: 99 }, { budgets: [ROOMY] });
    sandbox.inject("submit", "drop_before", "key_expired", "drop_after");
    for (const id of ["a", "a", "b"]) await failure(evolink.tasks.submit(order(id)));
    expect((await standing(ROOMY)).held).toBe(5200);
    await evolink.tasks.resolve("a", { abandon: true });
    await evolink.tasks.resolve("b", { task_id: sandbox.ledger[0].task_id });
    expect((await evolink.orders.list()).orders).toMatchObject([
      { state: "running" },
      { state: "refused" },
    ]);
    expect((await standing(ROOMY)).held).toBe(2600);
  });

  test("lets the hold stand in for a missing bill, and takes one that comes by the first look after an hour", async () => {
    const { sandbox, client, standing } = setup({}, { budgets: [ROOMY] });
    let credits_used = null;
    const fetch = async (...args) => {
      const body = await (await sandbox.fetch(...args)).text();
      return Response.json(
        JSON.parse(body, (name, value) => (name === "usage" ? { credits_used } : value)),
      );
    };
    const { tasks, orders } = client({ fetch });
    await tasks.run(order("late"));
    sandbox.advance(0.9 * HOUR);
    await tasks.run(order("in time"));
    expect([(await standing(ROOMY)).spent, (await orders.get("late")).cost]).toEqual([5200, null]);
    sandbox.advance(0.2 * HOUR);
    credits_used = 1;
    await orders.sync();
    expect([(await standing(ROOMY)).spent, (await orders.sync()).checked]).toEqual([20_000, 0]);
  });

  test("is settled by sync even if a batch read never refreshes a task", async () => {
    const { sandbox, evolink, standing } = setup(
      { taskSeconds: 9, quirks: { batchReadRefreshes: false } },
      { budgets: [ROOMY] },
    );
    await evolink.tasks.submitBatch(batchOf(5));
    sandbox.advance(HOUR);
    await evolink.orders.sync();
    expect(await standing(ROOMY)).toEqual({ held: 0, spent: 13_000 });
  });

  test.each([
    [{ id: "", limit_usd: 1 }, "budgets[0].id"],
    [{ id: "a", limit_usd: "$1" }, "budgets[0].limit_usd"],
    [{ id: "a", limit_usd: 1, per: "week" }, "budgets[0].per"],
    [{ id: "a", limit_usd: 1, time_zone: "Berlin" }, "Europe/Berlin"],
  ])("%j is refused", (budget, words) => {
    expect(() => new EvoLink({ journal: memoryJournal(), budgets: [budget] })).toThrow(words);
  });

  test("needs a journal that keeps orders, as do list, sync and prune", async () => {
    const { evolink, sandbox } = virtualSetup({}, { journal: new Map() });
    expect(() => new EvoLink({ budgets: [ROOMY] })).toThrow("memoryJournal()");
    const { tasks, orders, budgets } = evolink;
    for (const call of [
      () => tasks.submit(order("a", { budgets: [ROOMY] })),
      () => orders.list(),
      () => orders.sync(),
      () => orders.prune({ before: "1d" }),
      () => budgets.status(ROOMY),
    ])
      expect((await failure(call())).message).toContain("memoryJournal()");
    expect(sandbox.requests).toEqual([]);
  });
});

test("orders.get works on any journal", async () => {
  const { sandbox, evolink } = virtualSetup({}, { journal: new Map(), maxRetries: 0 });
  sandbox.inject("submit", "key_expired", "drop_after");
  for (const id of ["a", "b", "c"])
    await evolink.tasks.submit(order(id, { metadata: { id } })).catch(() => {});
  expect(await Promise.all(["a", "b", "c", "d"].map((id) => evolink.orders.get(id)))).toMatchObject(
    [
      { state: "refused", task_id: null },
      { state: "outcome_unknown", estimate: { uc: "2600" } },
      {
        state: "completed",
        model: IMAGE.model,
        cost: { uc: "2600" },
        results: [{ kind: "image" }],
        metadata: { id: "c" },
      },
      null,
    ],
  );
});

test("metadata has limits, and is never sent", async () => {
  const { sandbox, evolink } = setup();
  const many = Object.fromEntries([...Array(17).keys()].map((name) => [name, ""]));
  for (const metadata of [many, { user: 7 }, { user: "a".repeat(513) }])
    expect((await failure(evolink.tasks.submit({ ...IMAGE, metadata }))).message).toContain(
      "metadata",
    );
  await evolink.tasks.submit({ ...IMAGE, metadata: { user: "7" } });
  expect(sandbox.ledger[0].input).toEqual(IMAGE.input);
});

describe("store", () => {
  test("that fails leaves a warning, and sync tries again", async () => {
    const tries = [];
    const store = ({ key }) =>
      tries.push(key) === 1 ? Promise.reject(new Error("bucket full")) : key;
    const { evolink } = setup({}, { store });
    expect(await evolink.tasks.run(order("a"))).toMatchObject({
      status: "completed",
      warnings: [expect.stringContaining("bucket full")],
    });
    await evolink.orders.sync();
    await evolink.orders.sync();
    expect([(await evolink.orders.get("a")).results[0].stored_url, tries.length]).toEqual([
      tries[0],
      2,
    ]);
  });

  test("is not forgotten for a task that a refusal had settled", async () => {
    const { evolink } = setup({}, { store: ({ key }) => key, budgets: [fits(1)] });
    await evolink.tasks.submit(order("a"));
    await failure(evolink.tasks.submit(order("b")));
    await evolink.orders.sync();
    expect((await evolink.orders.get("a")).results[0].stored_url).toMatch(/\.png$/);
  });

  test("gets the size of a result that comes without one, with or without a journal", async () => {
    const { sandbox, client } = virtualSetup();
    const fetch = (request, init) =>
      request.url.includes("/results/")
        ? Promise.resolve(new Response(png()))
        : sandbox.fetch(request, init);
    const seen = [];
    const store = async ({ body, size, mime_type }) =>
      `stored-${seen.push([size, mime_type, (await new Response(body).blob()).size])}`;
    const { tasks } = client({ fetch, store });
    const { id } = await tasks.run(IMAGE);
    expect([(await tasks.get(id)).results[0].stored_url, seen]).toEqual([
      "stored-1",
      [[10, "image/png", 10]],
    ]);
  });
});

test("events tell the story, with no key or prompt, and a listener that throws changes nothing", async () => {
  const events = [];
  const onEvent = (event) => {
    if (events.push(event) % 2) throw new Error("listener");
    return Promise.reject(new Error("listener"));
  };
  const { sandbox, evolink } = virtualSetup({}, { onEvent });
  sandbox.inject("submit", "drop_before");
  const { id } = await evolink.tasks.run(order("a"));
  expect(events.filter(({ method }) => method !== "GET")).toMatchObject([
    { type: "approved", client_request_id: "a", estimate: { uc: "2600" } },
    { type: "request", route: "/v1/images/generations", status: null },
    { type: "retry", code: "connection_lost" },
    { type: "request", status: 200, milliseconds: expect.any(Number) },
    { type: "accepted", task_id: id, reserved: { uc: "2600" } },
    { type: "ended", task_id: id, status: "completed", cost: { uc: "2600" } },
  ]);
  expect(JSON.stringify(events)).not.toMatch(new RegExp(`${KEY}|lighthouse`));
});
