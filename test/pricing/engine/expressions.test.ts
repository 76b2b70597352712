import {
  estimateCost,
  evaluateExpression,
  formatUsd,
  sumMoney,
  toMoney,
} from "evolink-sdk/pricing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { component, node, op, rule, variable } from "../../support/rules.js";

const holds = (...args) => fc.assert(fc.property(...args), { seed: 2026, numRuns: 300 });
const lookup = (key, values) => ({ op: "lookup", key: node(key), values });
const whole = fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n });
const positive = fc.bigInt({ min: 1n, max: 10n ** 12n });
const ratio = fc.tuple(whole, positive).map(([n, d]) => op("divide", n, d));
const same = (a, b) => void expect(evaluateExpression(a)).toBe(evaluateExpression(b));

describe("operators", () => {
  test.each([
    [node("true"), true],
    [variable("seconds"), "0.0000001"],
    [lookup(op("divide", 1, 2), { "1/2": "7" }), "7"],
    [op("add", 0.1, 0.2, 1), "1.3"],
    [op("multiply", 1.5, 2, 3), "9"],
    [op("subtract", 1, 2.25), "-1.25"],
    [op("divide", 4, 3), "4/3"],
    [op("min", 3, 2, 4), "2"],
    [op("max", 3, 2, 4), "4"],
    [op("clamp", 20, 3, 15), "15"],
    [op("ceil", -1.5), "-1"],
    [op("floor", -1.5), "-2"],
    [op("lt", 2, 2), false],
    [op("lte", 2, 2), true],
    [op("gt", 10, 9), true],
    [op("gte", 9, 10), false],
    [op("eq", "5.0", 5), true],
    [op("eq", "4K", "4k"), false],
    [op("neq", true, 1), true],
    [op("and", false, variable("unset")), false],
    [op("or", true, variable("unset")), true],
    [op("not", false), true],
    [op("if", true, "auto", variable("unset")), "auto"],
  ])("%j is %j", (expression, value) =>
    expect(evaluateExpression(expression, { seconds: 1e-7 })).toBe(value),
  );

  const nest = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, node("9".repeat(120)));
  test.each([
    ["divides by zero", op("divide", 1, 0)],
    ["reversed", op("clamp", 1, 3, 2)],
    ["no rate", lookup("5.0", { 5: "1" })],
    ["no rate", lookup("constructor", { a: "1" })],
    ["needs a number", op("add", 1, "1e3")],
    ["needs a number", op("eq", op("add", 1, 1), "auto")],
    ["true or false", op("not", 1)],
    ["no value", variable("toString")],
    ["cannot take 3", op("subtract", 1, 2, 3)],
    ["deeper than 32", nest(33, (inner) => op("ceil", inner))],
    ["10000 nodes", nest(14, (inner) => op("min", inner, inner))],
    ["4096 digits", nest(6, (inner) => op("multiply", inner, inner))],
  ])("a fault says: %s", (words, expression) =>
    expect(() => evaluateExpression(expression)).toThrow(words),
  );
});

describe("fractions are exact", () => {
  test("ceil(a / b * b) is a", () => {
    holds(whole, positive, (a, b) =>
      same(op("ceil", op("multiply", op("divide", a, b), b)), node(a)),
    );
  });

  test("subtraction undoes addition, and multiplication distributes", () => {
    holds(ratio, ratio, ratio, (a, b, c) => {
      same(op("subtract", op("add", a, b), b), a);
      same(
        op("multiply", a, op("add", b, c)),
        op("add", op("multiply", a, b), op("multiply", a, c)),
      );
    });
  });

  test("floor, ceil and order agree with whole-number arithmetic", () => {
    holds(whole, positive, whole, (n, d, other) => {
      const [floor, ceil] = ["floor", "ceil"].map((name) =>
        BigInt(evaluateExpression(op(name, op("divide", n, d)))),
      );
      expect([floor * d <= n, n < (floor + 1n) * d, ceil - floor]).toEqual([
        true,
        true,
        n % d === 0n ? 0n : 1n,
      ]);
      expect(evaluateExpression(op("lt", op("divide", n, d), other))).toBe(n < other * d);
    });
  });

  test("a number keeps its value on the way in and out", () => {
    holds(
      fc.double({ min: 1e-60, max: 1e60, noNaN: true }),
      fc.constantFrom(1, -1),
      (size, sign) => {
        expect(Number(evaluateExpression(variable("x"), { x: size * sign }))).toBe(size * sign);
      },
    );
  });

  test("a random formula gives what bigint gives", () => {
    const apply = {
      add: (a, b) => a + b,
      subtract: (a, b) => a - b,
      multiply: (a, b) => a * b,
      min: (a, b) => (a - b < 0n ? a : b),
      max: (a, b) => (a - b > 0n ? a : b),
    };
    const { tree } = fc.letrec((tie) => ({
      tree: fc.oneof(
        { maxDepth: 4 },
        whole.map((value) => [node(value), value]),
        fc
          .tuple(fc.constantFrom(...Object.keys(apply)), tie("tree"), tie("tree"))
          .map(([name, a, b]) => [op(name, a[0], b[0]), apply[name](a[1], b[1])]),
      ),
    }));
    holds(tree, ([expression, value]) => same(expression, node(value)));
  });
});

describe("money", () => {
  const amount = fc.bigInt({ min: 0n, max: 2n ** 53n });

  test("credits convert back exactly, and dollars round half up at 8 decimals", () => {
    holds(amount, (uc) => {
      const money = toMoney(`${uc}`);
      const [dollars, decimals = ""] = money.usd.split(".");
      expect(toMoney(money.credits, "credits")).toEqual(money);
      expect(BigInt(dollars + decimals.padEnd(8, "0"))).toBe(
        (2n * uc * 10n ** 8n + 680_000n) / 1_360_000n,
      );
    });
  });

  test("an estimate's total is the same amount as toMoney gives", () => {
    const round = fc.constantFrom(1n, 10_000n, 680_000n, 1_000_000n, 68_000_000n);
    holds(fc.oneof(round, fc.bigInt({ min: 1n, max: 10n ** 12n })), (uc) => {
      const priced = rule("m", "image", [], [component("image", 1, `${uc}`)]);
      expect(estimateCost(priced, { input: {} }, { now: 0 }).total).toEqual(toMoney(`${uc}`));
    });
  });

  test("a sum converts once", () => {
    holds(fc.array(amount), (list) => {
      expect(sumMoney(list.map((uc) => toMoney(`${uc}`)))).toEqual(
        toMoney(`${list.reduce((a, b) => a + b, 0n)}`),
      );
    });
  });

  test("the smallest amount is not shown as nothing", () => {
    expect(toMoney(1)).toEqual({ uc: "1", credits: "0.0001", usd: "0.00000147" });
    expect([1, 2600, 8_500_000].map((uc) => formatUsd(toMoney(uc)))).toEqual([
      "$0.00000147",
      "$0.00382",
      "$12.50",
    ]);
  });

  test.each(["", "1,5", "0x10", Number.NaN, null])("%j is no amount", (value) =>
    expect(() => toMoney(value)).toThrow("not a decimal"),
  );
});
