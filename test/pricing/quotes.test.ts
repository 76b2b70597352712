import { describe, expect, test, vi } from "vitest";
import { bySeconds, component, document, op, row } from "../support/rules.js";
import { failure, HOUR, IMAGE, onFakeClock, pause, setup } from "../support/setup.js";
import { shopSetup } from "../support/shop.js";

const PARTIAL = { model: "gemini-3-pro-image-preview", input: { prompt: "a" } };
const TOKENS = { model: "gpt-image-2", input: { prompt: "a" } };
const NEEDS_INPUT = {
  model: "seedance-2.0-reference-to-video",
  input: { prompt: "a", video_urls: ["https://example.com/a.mp4"] },
};

const routes = (sandbox) => sandbox.requests.map(({ route }) => route);
const quoted = async (evolink, request) => ({
  ...request,
  pricing_quote: JSON.parse(
    JSON.stringify((await evolink.pricing.estimate(request)).pricing_quote),
  ),
});

describe("estimates", () => {
  test("each status says what is known, and an unknown total is null", async () => {
    const { pricing } = setup().evolink;
    expect(await pricing.estimate(IMAGE)).toMatchObject({
      status: "estimated",
      total: { uc: "2600" },
      total_known: true,
    });
    expect(await pricing.estimate(TOKENS)).toMatchObject({
      status: "token_billed",
      reference_usage: { images: 1 },
    });
    expect(await pricing.estimate(PARTIAL)).toMatchObject({
      status: "partial",
      total: null,
      subtotal: { uc: "80000" },
      missing_usage: ["input_tokens", "output_tokens"],
    });
    const open = await pricing.estimate(NEEDS_INPUT);
    expect(open).toMatchObject({
      status: "needs_input",
      total: null,
      usage_help: { input_seconds: expect.stringContaining("media_seconds") },
    });
    expect(open).not.toHaveProperty("pricing_quote");
    expect((await pricing.estimate({ ...NEEDS_INPUT, media_seconds: 2.5 })).total.uc).toBe(
      "720000",
    );
  });

  test("use the account's rates with a key, and the public ones without", async () => {
    const { evolink, client } = setup({ accountFactor: 0.5 });
    expect(await evolink.pricing.estimate(IMAGE)).toMatchObject({
      price_scope: "account",
      total: { uc: "1300" },
    });
    expect(await client({ apiKey: "" }).pricing.estimate(IMAGE)).toMatchObject({
      price_scope: "public_default",
      total: { uc: "2600" },
    });
  });

  test.each(["server_error_before", "key_expired", "html_after"])(
    "fall back to public rates on %s, and say so",
    async (fault) => {
      const { sandbox, evolink } = setup({ accountFactor: 0.5 });
      sandbox.inject("account_rules", fault);
      expect(await evolink.pricing.estimate(IMAGE)).toMatchObject({
        total: { uc: "2600" },
        warnings: [expect.stringContaining("public")],
      });
    },
  );

  test.each([
    ["operator", component("image", 100, op("power", 2, 3)), '"power"'],
    [
      "rounding mode",
      component("image", 100, 1, { rounding: { point: "per_tier", mode: "bankers" } }),
      '"bankers"',
    ],
    [
      "rounding point",
      component("image", 100, 1, { rounding: { point: "per_moon", mode: "ceil" } }),
      '"per_moon"',
    ],
    [
      "operator on a branch not taken",
      component("image", 100, op("if", true, 1, op("power", 2, 3))),
      '"power"',
    ],
  ])("an unknown %s leaves that model alone without a price", async (_what, odd, words) => {
    const rules = document(
      row("z-image-turbo", "image", [], [odd]),
      row("mj-v7", "image", [], [component("image", 100, 1)]),
    );
    const { evolink, sent } = setup({ rules });
    expect(await evolink.pricing.estimate(IMAGE)).toMatchObject({
      status: "no_price",
      total: null,
      reason: expect.stringContaining(words),
    });
    expect((await evolink.pricing.estimate({ ...IMAGE, model: "mj-v7" })).total.uc).toBe("100");
    expect((await failure(evolink.tasks.submit(IMAGE))).code).toBe("no_price");
    expect(sent("submit")).toEqual([]);
  });
});

describe("rules", () => {
  test(
    "are cached for 60 s, then revalidated by ETag",
    onFakeClock(async () => {
      const { sandbox, client } = setup();
      const statuses = [];
      const fetch = (...args) =>
        sandbox.fetch(...args).then((response) => statuses.push(response.status) && response);
      const { pricing } = client({ fetch });
      for (const ms of [59_000, 2000, 0]) await pricing.estimate(IMAGE).then(() => pause(ms));
      expect(statuses).toEqual([200, 304]);
    }),
  );

  test("stay readable when the local clock is years ahead", async () => {
    const { evolink } = setup({ now: () => Date.UTC(2001, 0) });
    expect((await evolink.pricing.estimate(IMAGE)).status).toBe("estimated");
  });

  test("are copies, so changing one changes no price", async () => {
    const { pricing } = setup().evolink;
    (await pricing.rules({ model: IMAGE.model })).models[0].components[0].rate.uc = "1";
    expect((await pricing.estimate(IMAGE)).total.uc).toBe("2600");
  });

  test("can be filtered", async () => {
    const { models } = await setup().evolink.pricing.rules({
      modality: "audio",
      price_scope: "public_default",
    });
    expect(new Set(models.map(({ modality }) => modality))).toEqual(new Set(["audio"]));
  });

  test.each([
    [IMAGE.model, true, ["account_rules"]],
    [IMAGE.model, false, ["account_rules", "rules"]],
    ["suno-v6-beta", false, ["catalog", "account_rules", "rules"]],
  ])(
    "a submit of %s (account prices: %s) reads %j cold, and nothing warm",
    async (model, accountPrices, reads) => {
      const { sandbox, evolink } = setup({ quirks: { accountPrices } });
      await evolink.tasks.submit({ ...IMAGE, model });
      await evolink.tasks.submit({ ...IMAGE, model });
      expect(routes(sandbox)).toEqual([...reads, "submit", "submit"]);
    },
  );
});

describe("a quote", () => {
  test.each([
    [
      "quote_input_changed",
      ({ request }) => Object.assign(request, { input: { prompt: "another" } }),
    ],
    ["quote_input_changed", ({ request }) => Object.assign(request, { model: "mj-v7" })],
    ["price_changed", ({ sandbox }) => Object.assign(sandbox.settings, { priceFactor: 1.001 })],
    ["quote_expired", () => vi.setSystemTime(Date.now() + 24 * HOUR)],
    ["quote_account_changed", ({ options }) => Object.assign(options, { apiKey: "sk-another" })],
  ])(
    "is refused with %s, unless the estimate is skipped",
    onFakeClock(async (code, change) => {
      const { sandbox, evolink, client } = setup();
      const [request, options] = [await quoted(evolink, IMAGE), {}];
      change({ sandbox, request, options });
      expect(await failure(client(options).tasks.submit(request))).toMatchObject({
        name: "QuoteError",
        code,
        charge: "none",
      });
      expect(sandbox.ledger).toEqual([]);
      expect(await client(options).tasks.submit({ ...request, skip_estimate: true })).toMatchObject(
        {
          estimate_skipped: true,
          estimate_skip_reason: code,
        },
      );
    }),
  );

  test("holds at a lower price, and under another key of the same accountId", async () => {
    const { sandbox, evolink, client } = setup({}, { accountId: "acme" });
    const request = await quoted(evolink, IMAGE);
    sandbox.settings.priceFactor = 0.5;
    expect((await client({ apiKey: "sk-another" }).tasks.submit(request)).reserved.uc).toBe("1300");
  });

  test("for one input approves no batch, and one for a batch no other order", async () => {
    const { evolink } = setup();
    const { input, ...single } = await quoted(evolink, IMAGE);
    const batch = await quoted(evolink, { model: IMAGE.model, inputs: [input, { prompt: "b" }] });
    for (const request of [
      { ...single, inputs: [input] },
      { ...batch, inputs: batch.inputs.toReversed() },
    ]) {
      expect((await failure(evolink.tasks.submitBatch(request))).code).toBe("quote_input_changed");
    }
  });
});

describe("a cap", () => {
  test("is compared exactly, and equality passes", async () => {
    const { tasks } = setup({
      rules: document(row(IMAGE.model, "image", [], [component("image", 6800, 1)])),
    }).evolink;
    await tasks.submit({ ...IMAGE, max_cost_usd: 0.01 });
    const { message } = await failure(
      tasks.submit({ ...IMAGE, max_cost_usd: "0.00999999999999999999" }),
    );
    expect(message).toBe(
      "max_cost_usd 0.00999999999999999999 is below the estimate of $0.01 for z-image-turbo. Nothing was sent.",
    );
  });

  test("leaves half again for a token-billed model", async () => {
    const { evolink } = setup();
    const usd = Number((await evolink.pricing.estimate(TOKENS)).total.usd);
    expect(
      (await failure(evolink.tasks.submit({ ...TOKENS, max_cost_usd: usd * 1.49 }))).code,
    ).toBe("cost_exceeds_cap");
    await evolink.tasks.submit({ ...TOKENS, max_cost_usd: usd * 1.51 });
  });

  test.each([PARTIAL, NEEDS_INPUT])(
    "cannot be checked against an incomplete price, even with skip_estimate",
    async (request) => {
      const error = await failure(
        setup().evolink.tasks.submit({ ...request, max_cost_usd: 100, skip_estimate: true }),
      );
      expect(error.code).toBe("uncheckable_cap");
    },
  );
});

describe("skip_estimate", () => {
  test("alone reads no prices, but still checks the input", async () => {
    const { sandbox, evolink } = setup();
    expect((await failure(evolink.tasks.submit(NEEDS_INPUT))).code).toBe("quote_usage_required");
    expect(await evolink.tasks.submit({ ...IMAGE, skip_estimate: true })).toMatchObject({
      estimate: null,
      estimate_skipped: true,
    });
    expect(
      (await failure(evolink.tasks.submit({ ...IMAGE, input: {}, skip_estimate: true }))).code,
    ).toBe("invalid_input");
    expect(routes(sandbox)).toEqual(["account_rules", "submit"]);
  });

  test("is the only way to spend while prices cannot be read", async () => {
    const { sandbox, evolink, client } = setup({}, { maxRetries: 0 });
    const request = await quoted(evolink, IMAGE);
    sandbox.settings.faults = ({ route }) => (route.endsWith("rules") ? "rate_limit" : undefined);
    expect(await failure(client().tasks.submit(request))).toMatchObject({
      code: "rate_limit_exceeded",
      charge: "none",
    });
    expect(
      (await failure(client().tasks.submit({ ...request, skip_estimate: true, max_cost_usd: 1 })))
        .code,
    ).toBe("uncheckable_cap");
    expect(
      (await client().tasks.submit({ ...request, skip_estimate: true })).estimate_skip_reason,
    ).toBe("rules_rate_limited");
  });
});

describe("compare", () => {
  test("ranks from one read of the price list, and only on the input as given", async () => {
    const { evolink, sent } = setup();
    const { ranked, excluded } = await evolink.pricing.compare({
      type: "video",
      operation: "text-to-video",
      input: { prompt: "a", duration: 5, quality: "720p" },
    });
    expect(ranked.slice(0, 2)).toMatchObject([
      { model: "wan2.6-text-to-video", total: { uc: "225000" } },
      { model: "kling-v3-text-to-video", total: { uc: "270000" } },
    ]);
    expect(excluded.find(({ model }) => model === "sora-2-pro-preview").reason).toContain(
      "4, 8, 12",
    );
    expect([...sent("account_rules"), ...sent("rules")]).toHaveLength(1);
  });

  test("keeps a partial price, an unknown model and a changed input out of the ranking", async () => {
    const { pricing } = setup().evolink;
    const images = await pricing.compare({
      models: [PARTIAL.model, "mj-v7", "no-such-model", IMAGE.model],
      input: IMAGE.input,
    });
    expect(images.ranked.map(({ model }) => model)).toEqual([IMAGE.model, "mj-v7"]);
    expect(images.excluded).toMatchObject([
      { model: PARTIAL.model, estimate: { status: "partial" } },
      { model: "no-such-model" },
    ]);
    const drafts = await pricing.compare({
      models: ["seedance-2.5-text-to-video"],
      input: { prompt: "a", draft: true },
    });
    expect(drafts.excluded[0].reason).toContain("quality");
  });
});

test("a length that is only guessed passes no cap and no budget, and is not sold", async () => {
  const { model, rules, references } = bySeconds({ name: "duration_seconds", default: "5" });
  const input = { prompt: "a", video_url: "https://example.com/a.mp4" };
  const offers = { edit: { model, fields: ["prompt"], fixed: { video_url: input.video_url } } };
  const { evolink, as, sandbox } = shopSetup(
    { rules },
    { offers, budgets: () => [] },
    {},
    { references, probe: undefined },
  );
  for (const limit of [{ max_cost_usd: 5 }, { budgets: [{ id: "all", limit_usd: 5 }] }])
    expect((await failure(evolink.tasks.submit({ model, input, ...limit }))).message).toContain(
      "The price depends on duration_seconds, which is only guessed.",
    );
  expect((await failure(as("ann").start("edit", { prompt: "a" }))).code).toBe("invalid_input");
  expect(sandbox.ledger).toEqual([]);
});
