// Each of these fails if one check that protects money is taken out.
import { describe, expect, test, vi } from "vitest";
import { component, document, row } from "../support/rules.js";
import { failure, HOUR, IMAGE, onFakeClock, prompts, setup } from "../support/setup.js";

const ORDER = { ...IMAGE, client_request_id: "order-42" };
const BATCH = { model: IMAGE.model, inputs: prompts(2), client_request_id: "set-7" };

describe("without a journal", () => {
  test(
    "a retry is not sent once 23 hours have passed since the first attempt",
    onFakeClock(async () => {
      const { sandbox, evolink, sent } = setup();
      sandbox.inject("submit", "drop_after");
      setTimeout(() => vi.setSystemTime(Date.now() + 25 * HOUR), 100);
      expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
        code: "resend_window_expired",
        charge: "possible",
        retry: "reconcile",
      });
      expect(sent("submit")).toHaveLength(1);
    }),
  );

  test(
    "a resumed item in doubt is not sent after 23 hours",
    onFakeClock(async () => {
      const { sandbox, evolink } = setup({}, { maxRetries: 0 });
      sandbox.inject("submit", "drop_after");
      const resume = await evolink.tasks.submitBatch(BATCH);
      vi.setSystemTime(Date.now() + 25 * HOUR);
      const { items } = await evolink.tasks.submitBatch(BATCH, { resume });
      expect(items[0]).toMatchObject({
        state: "outcome_unknown",
        error: { code: "resend_window_expired" },
      });
      expect(sandbox.ledger).toHaveLength(2);
    }),
  );

  test.each([
    ["other inputs", { inputs: prompts(3) }],
    ["another order", { inputs: prompts(2).toReversed() }],
    ["another id", { client_request_id: "set-8" }],
  ])("a report does not resume a batch with %s", async (_what, change) => {
    const { sandbox, evolink } = setup();
    const resume = await evolink.tasks.submitBatch(BATCH);
    expect(
      await failure(evolink.tasks.submitBatch({ ...BATCH, ...change }, { resume })),
    ).toMatchObject({
      code: "idempotency_conflict",
      charge: "accepted",
    });
    expect(sandbox.ledger).toHaveLength(2);
  });
});

describe("with a journal", () => {
  test(
    "of two workers with other inputs under one id, the second does not get the first one's task",
    onFakeClock(async () => {
      const { sandbox, client } = setup({ submitMs: 100 }, { journal: new Map() });
      const results = await Promise.allSettled(
        prompts(2).map((input) => client().tasks.submit({ ...ORDER, input })),
      );
      expect(results).toMatchObject([
        { value: { task_id: sandbox.ledger[0].task_id } },
        { reason: { code: "idempotency_conflict", retry: "reconcile" } },
      ]);
    }),
  );

  test("another callback_url is another request", async () => {
    const { evolink } = setup({}, { journal: new Map() });
    await evolink.tasks.submit({ ...ORDER, callback_url: "https://example.com/a" });
    const error = await failure(
      evolink.tasks.submit({ ...ORDER, callback_url: "https://example.com/b" }),
    );
    expect(error.code).toBe("idempotency_conflict");
  });
});

describe("a quote", () => {
  test("is bound to media_seconds, even where less would cost less", async () => {
    const { evolink } = setup();
    const input = { prompt: "a", video_urls: ["https://example.com/a.mp4"] };
    const request = { model: "seedance-2.0-reference-to-video", input, media_seconds: 10 };
    const { pricing_quote } = await evolink.pricing.estimate(request);
    const error = await failure(
      evolink.tasks.submit({ ...request, media_seconds: 3, pricing_quote }),
    );
    expect(error.code).toBe("quote_input_changed");
  });

  test("does not cover a rise of 1 UC", async () => {
    const at = (uc) =>
      setup({ rules: document(row(IMAGE.model, "image", [], [component("image", uc, 1)])) })
        .evolink;
    const { pricing_quote } = await at(2600).pricing.estimate(IMAGE);
    expect((await failure(at(2601).tasks.submit({ ...IMAGE, pricing_quote }))).code).toBe(
      "price_changed",
    );
    expect((await at(2600).tasks.submit({ ...IMAGE, pricing_quote })).replayed).toBe(false);
  });
});
