import { scheduleBatch } from "evolink-sdk/batch";
import { describe, expect, test } from "vitest";
import { batchOf, collect, failure, onFakeClock, pause, setup, tally } from "../support/setup.js";

/** A client whose POSTs are timed. */
function timedSetup(options) {
  const context = setup(options);
  const posts = { running: 0, most: 0, starts: [] };
  const from = Date.now();
  const fetch = async (request, init) => {
    if (request.method !== "POST")
      return pause(options.readMs ?? 0).then(() => context.sandbox.fetch(request, init));
    posts.starts.push(Date.now() - from);
    posts.most = Math.max(posts.most, ++posts.running);
    return context.sandbox.fetch(request, init).finally(() => posts.running--);
  };
  return { ...context, posts, evolink: context.client({ fetch }) };
}

describe("submitBatch", () => {
  test(
    "keeps exactly 10 in flight, and reports each id as it arrives",
    onFakeClock(async () => {
      const { sandbox, evolink, posts } = timedSetup({ submitMs: 200 });
      const madeByThen = [];
      const report = await evolink.tasks.submitBatch(batchOf(50), {
        onItem: () => madeByThen.push(sandbox.ledger.length),
      });
      expect([posts.most, posts.starts.at(-1), madeByThen[0], madeByThen.length]).toEqual([
        10, 800, 10, 50,
      ]);
      expect(report).toMatchObject({ complete: true, estimate: { total: { uc: "130000" } } });
      expect(sandbox.ledger[7]).toMatchObject({
        idempotency_key: "catalogue-shots-2026.07",
        task_id: report.items[7].task_id,
      });
    }),
  );

  test(
    "starts nothing later than 25 s after the call began, cuts nothing off, and is finished by calling again",
    onFakeClock(async () => {
      const { sandbox, evolink, posts, client } = timedSetup({ submitMs: 10_000, readMs: 6000 });
      const report = await evolink.tasks.submitBatch(batchOf(50));
      expect([...new Set(posts.starts)]).toEqual([6000, 16_000]);
      expect([report.complete, tally(report)]).toEqual([
        false,
        { accepted: 20, not_submitted: 30 },
      ]);

      sandbox.settings.submitMs = 0;
      expect((await client().tasks.submitBatch(batchOf(50))).complete).toBe(true);
      expect(sandbox.ledger).toHaveLength(50);
    }),
  );

  test(
    "an abort stops further starts, and no started item",
    onFakeClock(async () => {
      const controller = new AbortController();
      setTimeout(() => controller.abort(), 100);
      const report = await setup({ submitMs: 5000 }).evolink.tasks.submitBatch(batchOf(30), {
        signal: controller.signal,
      });
      expect(tally(report)).toEqual({ accepted: 10, not_submitted: 20 });
    }),
  );

  test("a refusal that holds for all stops further starts, and resume skips what was accepted", async () => {
    const { sandbox, evolink, sent } = setup({ balanceCredits: 0.26 * 3 });
    const report = await evolink.tasks.submitBatch(batchOf(20), { concurrency: 1 });
    expect(tally(report)).toEqual({ accepted: 3, rejected: 1, not_submitted: 16 });
    sandbox.settings.balanceCredits = 100;
    expect(
      (await evolink.tasks.submitBatch(batchOf(20), { resume: JSON.parse(JSON.stringify(report)) }))
        .complete,
    ).toBe(true);
    expect([sent("submit").length, sandbox.ledger.length]).toEqual([21, 20]);
  });

  test("an unknown outcome stays unknown until it is accepted", async () => {
    const { sandbox, evolink } = setup({}, { maxRetries: 0 });
    sandbox.inject("submit", "drop_after", "key_expired");
    const first = await evolink.tasks.submitBatch(batchOf(1));
    const second = await evolink.tasks.submitBatch(batchOf(1), { resume: first });
    const third = await evolink.tasks.submitBatch(batchOf(1), { resume: second });
    expect([first, second, third].map(tally)).toEqual([
      { outcome_unknown: 1 },
      { outcome_unknown: 1 },
      { accepted: 1 },
    ]);
    expect(sandbox.ledger).toHaveLength(1);
  });

  test.each([
    [batchOf(3, { max_cost_usd: 0.01 }), "below the estimate of $0.0115"],
    [batchOf(0, { inputs: [{ prompt: "a" }, { prompt: 1 }] }), "inputs[1].prompt"],
    [batchOf(10_001), "at most 10,000"],
    [batchOf(0), "inputs"],
  ])("is refused whole before anything is sent (%#)", async (batch, words) => {
    const { evolink, sent } = setup();
    expect(await failure(evolink.tasks.submitBatch(batch))).toMatchObject({
      charge: "none",
      message: expect.stringContaining(words),
    });
    expect(sent("submit")).toEqual([]);
  });

  test("with a journal, another list is refused, and a cap covers the earlier prices and today's", async () => {
    const { sandbox, client } = setup({ balanceCredits: 0.26 }, { journal: new Map() });
    await client().tasks.submitBatch(batchOf(2), { concurrency: 1 });
    Object.assign(sandbox.settings, { balanceCredits: 100, priceFactor: 2 });
    expect(await failure(client().tasks.submitBatch(batchOf(3)))).toMatchObject({
      code: "idempotency_conflict",
      charge: "accepted",
    });
    expect(
      (await failure(client().tasks.submitBatch(batchOf(2, { max_cost_usd: 7799 / 680_000 }))))
        .code,
    ).toBe("cost_exceeds_cap");
    expect(
      (await client().tasks.submitBatch(batchOf(2, { max_cost_usd: 7801 / 680_000 }))).complete,
    ).toBe(true);
  });
});

describe("runBatch", () => {
  test(
    "has no start window, and yields every item once",
    onFakeClock(async () => {
      const { sandbox, evolink } = setup({
        submitMs: 20_000,
        taskSeconds: 30,
        outcome: ({ input }) => (input.prompt === "shot 4" ? "failed" : undefined),
      });
      sandbox.inject("submit", { status: 400, code: "content_filter" });
      const results = (await collect(evolink.tasks.runBatch(batchOf(40)))).sort(
        (a, b) => a.index - b.index,
      );
      expect(results.map(({ index }) => index)).toEqual([...Array(40).keys()]);
      expect(results.filter(({ error }) => error)).toMatchObject([
        { index: 0, error: { code: "content_filter", charge: "none" } },
        { index: 4, error: { name: "TaskFailedError", retry: "new_id" } },
      ]);
    }),
  );

  test(
    "starts nothing more once the loop is left",
    onFakeClock(async () => {
      const { sandbox, evolink } = setup({ submitMs: 1000 });
      for await (const _first of evolink.tasks.runBatch(batchOf(100))) break;
      await pause(60_000);
      expect(sandbox.ledger).toHaveLength(20);
    }),
  );

  test("throws what refuses the whole batch", async () => {
    const error = await failure(
      collect(setup().evolink.tasks.runBatch(batchOf(3, { max_cost_usd: 0.001 }))),
    );
    expect(error).toMatchObject({ code: "cost_exceeds_cap", charge: "none" });
  });
});

test(
  "the scheduler alone accounts for every item, in order",
  onFakeClock(async () => {
    const send = (ms) => pause(ms).then(() => (ms === 1 ? Promise.reject("no") : ms));
    expect(
      await scheduleBatch([900, 1, 600, 5], send, { concurrency: 2, startWindowMs: 500 }),
    ).toEqual([
      { index: 0, status: "fulfilled", value: 900 },
      { index: 1, status: "rejected", reason: "no" },
      { index: 2, status: "fulfilled", value: 600 },
      { index: 3, status: "not_started", reason: "window_closed" },
    ]);
  }),
);
