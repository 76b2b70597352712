/**
 * EvoLink's pricing rules, evaluated exactly and with no I/O.
 *
 * @example
 * ```ts
 * const price = (text: string) =>
 *   estimateCost(parsePricingRules(text).models[0]!, { input: { prompt: "a paper lighthouse" } }, { now: Date.now() });
 * ```
 *
 * @module evolink-sdk/pricing
 */

export type { Money } from "../../core/amounts.js";
export { formatUsd, type MoneyUnit, sumMoney, toMoney } from "../../core/money.js";
export type { PriceLine } from "./charge.js";
export type { UsageHints } from "./checked-request.js";
export type * from "./estimate.js";
export { type CostOptions, type CostRequest, estimateCost } from "./estimate-cost.js";
export { type Expression, evaluateExpression, type Scalar, type Variables } from "./expression.js";
export { findRule, parsePricingRules } from "./parse-rules.js";
export { priceUsage, type UsagePrice } from "./price-usage.js";
export type * from "./rule.js";
export type { SearchCharge } from "./search.js";
export type { NoPriceCode } from "./unpriceable.js";
