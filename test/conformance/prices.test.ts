import { readdirSync } from "node:fs";
import { EvoLink } from "evolink-sdk";
import { findRule, parsePricingRules, priceUsage } from "evolink-sdk/pricing";
import { createRouter } from "evolink-sdk/router";
import { createSandbox } from "evolink-sdk/testing";
import { describe, expect, test } from "vitest";

import { DATA, read } from "./data.js";

const FILES = readdirSync(new URL("pricing-rules/", DATA));
const clients = new Map(
  FILES.map((file) => {
    const { fetch } = createSandbox({ rules: read(`pricing-rules/${file}`) });
    return [file, new EvoLink({ apiKey: "sk-conformance", fetch })];
  }),
);
const fileWith = (word) => FILES.find((file) => file.includes(word));

describe("captured rules", () => {
  test.each(FILES)("%s parses with no row dropped, alone and through the client", async (file) => {
    const text = read(`pricing-rules/${file}`);
    const rows = JSON.parse(text).models?.length ?? 1;
    for (const rules of [parsePricingRules(text), await clients.get(file).pricing.rules()]) {
      expect(rules.rejected_models).toEqual([]);
      expect(rules.models).toHaveLength(rows);
    }
  });

  test("z-image-turbo is 2600 UC", async () => {
    const estimate = await clients
      .get(fileWith("public"))
      .pricing.estimate({ model: "z-image-turbo", input: { prompt: "a" } });
    expect(estimate.total).toEqual({ uc: "2600", credits: "0.26", usd: "0.00382353" });
  });

  test("mj-v7 at turbo speed is 10.8 credits", async () => {
    const input = { prompt: "a", model_params: { speed: "turbo" } };
    expect(
      (await clients.get(fileWith("mj")).pricing.estimate({ model: "mj-v7", input })).total.credits,
    ).toBe("10.8");
  });

  test.each(["suno-v6", "suno-v6-beta", "SUNO-V6-Beta"])(
    "%s is both validated and priced",
    async (model) => {
      const { pricing } = clients.get(fileWith("public"));
      expect(await pricing.estimate({ model, input: { prompt: "a" } })).toMatchObject({
        status: "estimated",
        model: "suno-v6",
        warnings: [],
      });
      await expect(pricing.estimate({ model, input: { promt: "a" } })).rejects.toThrow(
        'Did you mean "prompt"',
      );
    },
  );

  test("a prompt and a first frame rank at least 27 models", async () => {
    const input = { prompt: "a", first_frame: "https://example.com/a.png" };
    const { ranked } = await createRouter(clients.get(fileWith("public"))).plan({
      type: "video",
      input,
    });
    expect(ranked.length).toBeGreaterThanOrEqual(27);
  });

  test("a text model's usage is priced, tiers included", () => {
    const rule = findRule(
      parsePricingRules(read(`pricing-rules/${fileWith("public")}`)).models,
      "claude-haiku-5-5",
    );
    const cacheHit = (prompt_tokens) =>
      priceUsage(rule, { prompt_tokens, cache_read_tokens: 10_000 }).lines[0].subtotal_uc;
    expect([cacheHit(99_999), cacheHit(100_000)]).toEqual(["70", "350"]);
  });

  test("the example of every priced model gets a price, or says what it needs", async () => {
    const client = clients.get(fileWith("public"));
    const { models } = await client.pricing.rules();
    const priced = models.filter(
      ({ modality, pricing_status }) => modality !== "text" && pricing_status === "available",
    );
    for (const { model_id } of priced) {
      const input = (await client.models.get(model_id)).example ?? {};
      const { status, reason } = await client.pricing.estimate({ model: model_id, input });
      expect(status, `${model_id}: ${reason}`).not.toBe("no_price");
    }
  });
});

async function outcomeOf({ rules, model, input, mediaSeconds, pricingParameters }) {
  const params = {
    model,
    input,
    media_seconds: mediaSeconds,
    pricing_parameters: pricingParameters,
  };
  const estimate = await clients
    .get(rules)
    .pricing.estimate(params)
    .catch((error) => ({ status: "refused", error: error.code, why: error.message }));
  const amount = estimate.total ?? estimate.subtotal;
  return {
    status: estimate.status === "no_price" ? "refused" : estimate.status,
    uc: amount?.uc,
    credits: amount?.credits,
    missingUsage: estimate.missing_usage,
    tokens: estimate.reference_usage?.tokens,
    error: estimate.error,
    why: estimate.why ?? estimate.reason,
  };
}

describe.each([
  ["price-cases.json", 41],
  ["price-cases-derived-v2.json", 578],
])("%s", (file, count) => {
  const cases = JSON.parse(read(file));

  test(`holds ${count} cases`, () => expect(cases).toHaveLength(count));

  test.each(cases.map((one, index) => [index, one.name ?? one.model, one]))(
    "%i %s",
    async (_index, _name, one) => {
      const outcome = await outcomeOf(one);
      expect(outcome, outcome.why).toMatchObject(one.expect);
    },
  );
});
