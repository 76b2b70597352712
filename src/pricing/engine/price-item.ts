import { unknownName } from "../../core/arguments.js";
import { InvalidInputError } from "../../core/errors.js";
import { own } from "../../core/json.js";
import { toMoney } from "../../core/money.js";
import { type Charges, chargeRule, variablesOf } from "./charge.js";
import { clipWarnings } from "./clips.js";
import type { ItemEstimate, ReferenceUsage } from "./estimate.js";
import type { Scalar, Variables } from "./expression.js";
import type { Family, TokenBilling } from "./families/family.js";
import { familyOf } from "./families/index.js";
import type { InputItem } from "./item.js";
import { declared, isUsage, resolveParameters, sameText } from "./parameters.js";
import type { PricingRule } from "./rule.js";
import { priceSearches, type SearchCharge } from "./search.js";
import { Unpriceable } from "./unpriceable.js";

/** The price of one input. */
export interface ItemPrice extends Charges {
  status: ItemEstimate["status"];
  warnings: string[];
  searches: SearchCharge[];
  /** The parameters whose value is only a guess, and may turn out higher. */
  guesses: string[];
  /** The `pricing_parameters` that changed something. Only those bind a quote. */
  hints: Variables;
  usage?: ReferenceUsage;
}

/** Prices one input under a rule. Throws `Unpriceable` if the rule cannot, and `InvalidInputError` for bad hints. */
export function priceItem(rule: PricingRule, given: InputItem): ItemPrice {
  const family = familyOf(given.model);
  const tokens = family.tokens && hasTokenShape(rule, family.tokens) ? family.tokens : undefined;
  checkHintNames(rule, given.hints);
  const item = tokens ? { ...given, hints: {} } : given;

  const { variables, warnings, guesses } = resolveParameters(rule, item, family);
  warnings.push(...clipWarnings(item));
  const searches = priceSearches(rule, item, variables);
  const charges = tokens ? chargeReservation(rule, item, tokens) : chargeRule(rule, variables);
  for (const search of searches)
    if (search.expected_count === null) charges.missing.add(search.count_parameter);
  if (charges.uc === 0n) doubtZero(rule, item, family, charges);

  const complete = tokens ? "token_billed" : "estimated";
  const incomplete = charges.lines.length > 0 ? "partial" : "needs_input";
  const status = charges.missing.size === 0 ? complete : incomplete;
  return {
    status,
    warnings,
    searches,
    guesses: tokens ? [] : guesses,
    hints: effectiveHints(rule, item, family),
    ...charges,
  };
}

function checkHintNames(rule: PricingRule, hints: Variables): void {
  const unknown = Object.keys(hints).filter((name) => !declared(rule, name));
  if (unknown.length === 0) return;
  const known = rule.parameters?.map(({ name }) => name) ?? [];
  const problems = unknown.map((name) => unknownName(`pricing_parameters.${name}`, name, known));
  throw new InvalidInputError(problems, { code: "unsupported_quote_parameter" });
}

/** A reservation fits only the rules that it was worked out for. Any other is priced the ordinary way. */
function hasTokenShape(rule: PricingRule, { parameters, roles }: TokenBilling): boolean {
  const reads = ([role, count]: [string, string]): boolean =>
    rule.components.some(
      (part) =>
        part.role === role &&
        part.pricing_status === "available" &&
        variablesOf(part).includes(count),
    );
  const declaresOnlyCounts = (rule.parameters ?? []).every(({ name }) => parameters.test(name));
  return (
    rule.settlement_basis === "actual_usage" &&
    declaresOnlyCounts &&
    Object.entries(roles).every(reads)
  );
}

function chargeReservation(
  rule: PricingRule,
  item: InputItem,
  tokens: TokenBilling,
): Charges & { usage?: ReferenceUsage } {
  const reservation = tokens.reserve(item);
  if (!reservation) return { uc: 0n, lines: [], missing: new Set(["media_seconds"]) };
  tokens.confirm?.(rule, reservation);
  const { counts, images = 1, byInputResolution } = reservation;
  const fill = (some: Variables): Variables =>
    Object.fromEntries(
      (rule.parameters ?? []).map(({ name }): [string, Scalar] => [name, own(some, name) ?? 0]),
    );

  const usage: ReferenceUsage = { tokens: fill(counts), images };
  if (byInputResolution) {
    usage.input_resolution_prices = byInputResolution.map(([input_resolution, variant]) => ({
      input_resolution,
      total: toMoney(`${chargeRule(rule, fill(variant)).uc}`),
    }));
  }
  return { ...chargeRule(rule, usage.tokens, images), usage };
}

/** No generation is free: a total of 0 means that usage is missing, or that the rule is no good. */
function doubtZero(
  rule: PricingRule,
  { hints }: InputItem,
  family: Family,
  charges: Charges,
): void {
  for (const name of rule.components.flatMap(variablesOf)) {
    if (isUsage(name, family) && Number(own(hints, name)) === 0) charges.missing.add(name);
  }
  charges.lines = [];
  if (charges.missing.size === 0)
    throw new Unpriceable("The rule prices this request at zero.", "pricing_rules_unavailable");
}

function effectiveHints(rule: PricingRule, item: InputItem, family: Family): Variables {
  const hints = Object.entries(item.hints);
  if (hints.length === 0) return {};
  try {
    const { variables } = resolveParameters(
      rule,
      { ...item, hints: {}, measured: undefined },
      family,
    );
    return Object.fromEntries(
      hints.filter(([name, value]) => !sameText(value, own(variables, name))),
    );
  } catch {
    return item.hints;
  }
}
