import type { Money } from "../../core/amounts.js";
import { unknownName } from "../../core/arguments.js";
import { InvalidInputError } from "../../core/errors.js";
import { toMoney } from "../../core/money.js";
import { chargeRule, type PriceLine, variablesOf } from "./charge.js";
import type { Scalar, Variables } from "./expression.js";
import { declared, faultOf } from "./parameters.js";
import type { PricingRule } from "./rule.js";
import { Unpriceable } from "./unpriceable.js";
import { withWorkLimit } from "./work.js";

/** What some usage costs under a rule. */
export interface UsagePrice {
  /** `null` while `missing_usage` is not empty. */
  total: Money | null;
  /** The sum of `lines`. */
  subtotal: Money;
  /** The components that could be charged. */
  lines: PriceLine[];
  /** Variables that the other components need. */
  missing_usage: string[];
}

/**
 * Prices known usage under any rule, a text model's too. The rule's defaults fill what is left out, except for token
 * counts: give 0 for those that do not apply.
 *
 * @example
 * ```ts
 * const price = (rule: PricingRule) => priceUsage(rule, { duration_seconds: 5, quality: "720p" }).total;
 * ```
 */
export function priceUsage(rule: PricingRule, usage: Variables): UsagePrice {
  if (rule.pricing_status !== "available")
    throw new Unpriceable(`${rule.model_id} has no price now.`, "pricing_rules_unavailable");
  checkUsage(rule, usage);
  const defaults: Record<string, Scalar> = {};
  for (const { name, default: value } of rule.parameters ?? []) {
    if (value !== undefined && !name.endsWith("tokens")) defaults[name] = value;
  }
  const { uc, lines, missing } = withWorkLimit(1, () =>
    chargeRule(rule, { ...defaults, ...usage }),
  );
  const subtotal = toMoney(`${uc}`);
  return {
    total: missing.size === 0 ? subtotal : null,
    subtotal,
    lines,
    missing_usage: [...missing].sort(),
  };
}

function checkUsage(rule: PricingRule, usage: Variables): void {
  const known = [
    ...new Set([
      ...(rule.parameters ?? []).map(({ name }) => name),
      ...rule.components.flatMap(variablesOf),
    ]),
  ];
  const problems = Object.entries(usage).flatMap(([name, value]) => {
    // One usage report serves many text models, so a token count that this rule does not bill is no mistake.
    if (!known.includes(name))
      return name.endsWith("_tokens") ? [] : [unknownName(name, name, known)];
    const fault = faultOf(declared(rule, name) ?? { name, type: "any" }, value);
    return fault ? [{ path: name, message: `Must be ${fault}.` }] : [];
  });
  if (problems.length > 0)
    throw new InvalidInputError(problems, { code: "invalid_quote_parameter" });
}
