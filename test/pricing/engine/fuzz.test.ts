import { isEvoLinkError } from "evolink-sdk";
import {
  estimateCost,
  evaluateExpression,
  parsePricingRules,
  priceUsage,
} from "evolink-sdk/pricing";
import { createSandbox } from "evolink-sdk/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { component, op, rule } from "../../support/rules.js";

const OPTIONS = { seed: 11, numRuns: 2000 };
const OPS = "constant variable lookup add multiply divide min clamp ceil lt eq and not if".split(
  " ",
);
const leaf = fc.oneof(
  fc.jsonValue({ maxDepth: 1 }),
  fc.constantFrom("0", "-1", "2.5", "true", "x", "9".repeat(128)),
);

function givesResultOrOwnError(run) {
  try {
    run();
    return true;
  } catch (error) {
    if (!isEvoLinkError(error)) throw error;
    return false;
  }
}

test("any expression gives a result or an EvoLinkError", () => {
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      fc.record({ op: fc.constantFrom("constant", "variable"), value: leaf, name: leaf }),
      leaf,
      fc.record(
        {
          op: fc.constantFrom(...OPS),
          args: fc.oneof(fc.array(tie("node"), { maxLength: 3 }), leaf),
          key: tie("node"),
          values: fc.oneof(fc.dictionary(fc.constantFrom("0", "x"), leaf), leaf),
        },
        { requiredKeys: ["op"] },
      ),
    ),
  }));
  const results = fc
    .sample(fc.tuple(node, leaf), OPTIONS)
    .map(([expression, x]) => givesResultOrOwnError(() => evaluateExpression(expression, { x })));
  expect(new Set(results)).toEqual(new Set([true, false]));
});

test("a rule with any member replaced gives a result or an EvoLinkError", async () => {
  const url = "https://sandbox.invalid/v1/catalog/models/kling-v3-text-to-video/pricing-rules";
  const text = await (await createSandbox().fetch(url)).text();
  let members = 0;
  JSON.parse(text, (_name, value) => members++ && value);
  const results = fc
    .sample(fc.tuple(fc.nat(members), leaf), OPTIONS)
    .map(([target, replacement]) => {
      let at = 0;
      const changed = JSON.parse(text, (_name, value) => (at++ === target ? replacement : value));
      return givesResultOrOwnError(() => {
        for (const parsed of parsePricingRules(changed).models) {
          estimateCost(parsed, { input: { duration: 5, quality: "1080p" } }, { now: 0 });
          priceUsage(parsed, {});
        }
      });
    });
  expect(new Set(results)).toEqual(new Set([true, false]));
});

test("nested sums over a quotient of huge numbers meet the limit on work", () => {
  const huge = (seed) =>
    op(
      "multiply",
      ...Array.from({ length: 30 }, (_, index) => `${7n ** 150n + BigInt(seed + 2 * index)}`),
    );
  let sum = op("divide", huge(2), huge(100));
  for (let depth = 0; depth < 25; depth++) sum = op("add", sum, ...Array(31).fill(1));
  expect(() => evaluateExpression(sum)).toThrow("more work");
  const estimate = estimateCost(
    rule("m", "image", [], [component("image", 1, sum)]),
    { input: {} },
    { now: 0 },
  );
  expect(estimate).toMatchObject({
    status: "no_price",
    reason: expect.stringContaining("more work"),
  });
});
