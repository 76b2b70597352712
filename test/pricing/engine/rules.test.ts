import { estimateCost, parsePricingRules, priceUsage } from "evolink-sdk/pricing";
import { describe, expect, test } from "vitest";
import { component, document, op, price, row, rule, variable } from "../../support/rules.js";

const good = (id) => row(id, "image", [], [component("image", 100, 1)]);
const lineOf = (part) => priceUsage(rule("m", "image", [], [part]), {}).lines[0];

describe("parsing", () => {
  test("a bad row is dropped and named, and the rest stay", () => {
    const wrongRate = row(
      "wrong-rate",
      "image",
      [],
      [component("image", 100, 1, { rate: { uc: "100", credits: "0.01", usd: "1" } })],
    );
    const noFormula = row(
      "no-formula",
      "image",
      [],
      [component("image", 100, 1, { quantity_rule: undefined })],
    );
    const rules = parsePricingRules(
      `\ufeff${JSON.stringify(document(good("a"), wrongRate, null, noFormula, good("b")))}`,
    );
    expect(rules.models.map(({ model_id }) => model_id)).toEqual(["a", "b"]);
    expect(rules.rejected_models).toEqual(["wrong-rate", "#2", "no-formula"]);
    expect(rules.warnings[0]).toContain("components[0].rate");
  });

  test.each([
    ["2 MiB", " ".repeat(2 * 1024 * 1024 + 1)],
    ["deeper than 64", `${"[".repeat(70)}${"]".repeat(70)}`],
    ["100000 values", Array(100_001).fill(0)],
    ["1000", document(...Array(1001).fill(0))],
    ["not JSON", "<html>"],
    ["meta.schema_version", { meta: { ...document().meta, schema_version: "3" }, models: [] }],
  ])("a document is refused whole: %s", (words, given) =>
    expect(() => parsePricingRules(given)).toThrow(words),
  );
});

describe("charging", () => {
  const tier = { when: op("eq", 1, 1), multiplier: "2", ...price(10_880) };

  test.each([
    ["a tier's rate holds its multiplier", component("c", 5440, 1.75, { tiers: [tier] }), "19040"],
    ["a tie rounds up", component("c", 5, 0.5), "3"],
    [
      "ceil on the subtotal",
      component("c", 100, op("divide", 4, 3), {
        rounding: { point: "per_component_subtotal", mode: "ceil" },
      }),
      "134",
    ],
    [
      "per_quantity rounds the billed quantity",
      component("c", 5440, 1.75, {
        tiers: [tier],
        rounding: { point: "per_quantity", mode: "ceil" },
      }),
      "21760",
    ],
    [
      "per_tier rounds the rate",
      component("c", 1102.5, 4, { rounding: { point: "per_tier", mode: "floor" } }),
      "4408",
    ],
    ["a minimum holds at a quantity of 0", component("c", 100, 0, price(100, 250)), "250"],
    [
      "a false condition has no minimum",
      component("c", 100, 1, { ...price(100, 250), condition: op("eq", 1, 2) }),
      undefined,
    ],
  ])("%s", (_what, part, uc) => expect(lineOf(part)?.subtotal_uc).toBe(uc));

  test.each([
    ["Several tiers", component("c", 1, 1, { tiers: [tier, tier] })],
    ["negative", component("c", 1, -1)],
    ["whole number", component("c", 3, 0.5, { rounding: { point: "per_tier", mode: "ceil" } })],
    ["without declaring", component("c", 1, variable("ghost"))],
  ])("a faulty rule gives no amount: %s", (words, part) =>
    expect(() => lineOf(part)).toThrow(words),
  );

  test("a text model is priced by its usage, and what is missing is named", () => {
    const parts = ["input", "output"].map((side) =>
      component(side, 3000, op("divide", variable(`${side}_tokens`), 1000)),
    );
    const text = rule("chat", "text", [], parts, { policy_source: "legacy_text_adapter" });
    expect(priceUsage(text, { input_tokens: 1500, output_tokens: 10 }).total.uc).toBe("4530");
    expect(priceUsage(text, { input_tokens: 1500 })).toMatchObject({
      total: null,
      subtotal: { uc: "4500" },
      missing_usage: ["output_tokens"],
    });
  });
});

describe("parameters", () => {
  const seconds = { name: "duration_seconds", type: "integer", maximum: "15", default: "8" };
  const video = rule(
    "clip",
    "video",
    [seconds],
    [component("c", 1000, variable("duration_seconds"))],
    {
      settlement_basis: "request_then_actual",
    },
  );
  const reference = {
    id: "clip",
    kind: "video",
    params: { duration: { type: "integer", default: 4 } },
  };
  const estimate = (request, options) => estimateCost(video, request, { now: 0, ...options });

  test("the input beats the documented default, which beats the rule's", () => {
    expect(estimate({ input: { duration: 6 } }, { reference }).total.uc).toBe("6000");
    expect(estimate({ input: {} }, { reference }).total.uc).toBe("4000");
    expect(estimate({ input: {} })).toMatchObject({
      total: { uc: "8000" },
      warnings: [expect.stringContaining("default of 8")],
    });
  });

  test("a hint cannot change what the request will do", () => {
    expect(() =>
      estimate({ input: {}, pricing_parameters: { duration_seconds: 1 } }, { reference }),
    ).toThrow("Differs");
    expect(() => estimate({ input: {}, pricing_parameters: { duration_secs: 1 } })).toThrow(
      'Did you mean "duration_seconds"',
    );
  });

  test("an input outside the rule has no price, and is not invalid", () => {
    expect(estimate({ input: { duration: 20 } })).toMatchObject({
      status: "no_price",
      reason_code: "input_outside_rule",
    });
  });

  test("a total of zero is no price", () =>
    expect(estimate({ input: { duration: 0 } }).status).toBe("no_price"));

  test("a batch is summed in UC, under one quote that lasts 24 hours", () => {
    expect(estimate({ inputs: [{ duration: 1 }, { duration: 2 }] })).toMatchObject({
      items: [{ total: { uc: "1000" } }, { total: { uc: "2000" } }],
      pricing_quote: { total_uc: "3000", batch_items: 2, expires_at: "1970-01-02T00:00:00.000Z" },
    });
  });
});
