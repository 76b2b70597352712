import { own } from "../../core/json.js";
import {
  checkExpression,
  evaluateNumber,
  evaluateTest,
  UnsetVariable,
  type Variables,
} from "./expression.js";
import * as exact from "./fraction.js";
import type { PricingRule, RuleComponent } from "./rule.js";
import { Unpriceable } from "./unpriceable.js";
import { spend } from "./work.js";

/** What one component of a rule costs. */
export interface PriceLine {
  /** The component. */
  id: string;
  /** The rate that applied. */
  sku_id: string;
  /** What the quantity counts, such as `output_second`. */
  unit: string;
  /** Exact: `"1.75"`, or `"4/3"` where no decimal is. */
  quantity: string;
  /** The quantity times the tier's multiplier. */
  billed_quantity: string;
  /** The charge, in whole UC. */
  subtotal_uc: string;
  /** The charge is the component's minimum. */
  minimum_charge_applied: boolean;
}

export interface Charges {
  uc: bigint;
  lines: PriceLine[];
  /** Variables without which some component could not be charged. */
  missing: Set<string>;
}

type Round = (value: exact.Fraction) => exact.Fraction;
type RoundAt = (
  round: Round,
  quantity: exact.Fraction,
  rate: exact.Fraction,
  multiplier: exact.Fraction,
) => exact.Fraction;

const MODES: Record<string, Round> = {
  ceil: exact.ceil,
  floor: exact.floor,
  half_up: exact.halfUp,
};

// A tier's rate already contains its multiplier.
const POINTS: Record<string, RoundAt> = {
  per_component_subtotal: (round, quantity, rate) => round(exact.multiply(quantity, rate)),
  per_quantity: (round, quantity, rate, multiplier) =>
    exact.divide(exact.multiply(round(exact.multiply(quantity, multiplier)), rate), multiplier),
  per_tier: (round, quantity, rate) => exact.multiply(quantity, round(rate)),
};

/** Rules are read-only, so each rule and each component is checked once. */
const checkedRules = new WeakSet<PricingRule>();
const checked = new WeakMap<RuleComponent, string[]>();

const MAX_UC = 2n ** 53n - 1n;

/** Charges every component of a rule. Each is rounded for one copy, then multiplied by `copies`. */
export function chargeRule(rule: PricingRule, variables: Variables, copies = 1): Charges {
  if (!checkedRules.has(rule)) checkRule(rule);
  const charges: Charges = { uc: 0n, lines: [], missing: new Set() };
  for (const component of rule.components) {
    const names = variablesOf(component);
    spend(names.length + component.tiers.length + 1);
    try {
      const line = chargeComponent(component, variables, exact.fraction(BigInt(copies)));
      if (line) charges.lines.push(line);
      charges.uc += BigInt(line?.subtotal_uc ?? 0);
    } catch (error) {
      if (!(error instanceof UnsetVariable)) throw error;
      for (const name of names) if (own(variables, name) === undefined) charges.missing.add(name);
    }
  }
  if (charges.uc > MAX_UC) throw new Unpriceable("The total is too large to be a price.");
  return charges;
}

function checkRule(rule: PricingRule): void {
  const { components, parameters, policy_source } = rule;
  if (new Set(components.map(({ id }) => id)).size < components.length)
    throw new Unpriceable("Two components of the rule share an id.");
  const declared = new Set(parameters?.map(({ name }) => name));
  const undeclared = components.flatMap(variablesOf).find((name) => !declared.has(name));
  // The rules of text models read names that they do not declare.
  if (undeclared && policy_source === "published")
    throw new Unpriceable(`The rule reads "${undeclared}" without declaring it.`);
  checkedRules.add(rule);
}

/** Checks a component's expressions, and lists the variables that they name. */
export function variablesOf(component: RuleComponent): string[] {
  const { condition, quantity_rule, tiers } = component;
  const known = checked.get(component);
  if (known) return known;
  const names = [
    ...new Set(
      [condition, quantity_rule, ...tiers.map(({ when }) => when)].flatMap((expression) =>
        expression ? checkExpression(expression) : [],
      ),
    ),
  ];
  checked.set(component, names);
  return names;
}

function chargeComponent(
  component: RuleComponent,
  variables: Variables,
  copies: exact.Fraction,
): PriceLine | undefined {
  const { id, unit, condition, quantity_rule, rounding, tiers } = component;
  if (!quantity_rule || !rounding || tiers.some(({ when }) => !when)) {
    throw new Unpriceable(`The component "${id}" has no formula. Read the rules with view "full".`);
  }
  const round = own(MODES, rounding.mode) ?? unknownRounding("mode", rounding.mode);
  const roundAt = own(POINTS, rounding.point) ?? unknownRounding("point", rounding.point);
  if (condition && !evaluateTest(condition, variables)) return undefined;

  const [tier, rival] = tiers.filter(({ when }) => when && evaluateTest(when, variables));
  if (rival) throw new Unpriceable(`Several tiers of "${id}" apply at once.`);
  const price = tier ?? component;
  if (price.pricing_status !== "available") {
    throw new Unpriceable(`The rate for "${id}" is not available.`, "pricing_rules_unavailable");
  }

  const quantity = evaluateNumber(quantity_rule, variables);
  if (quantity.n < 0n) throw new Unpriceable(`The quantity of "${id}" is negative.`);
  const multiplier = tier?.multiplier ? exact.fromDecimal(tier.multiplier) : exact.ONE;
  const subtotal = roundAt(round, quantity, exact.fromDecimal(price.rate.uc), multiplier);
  const minimum = exact.fromDecimal(price.minimum_charge.uc);
  const charge = exact.max(subtotal, minimum);
  if (charge.d !== 1n) throw new Unpriceable(`The charge for "${id}" is not a whole number of UC.`);

  const units = exact.multiply(quantity, copies);
  return {
    id,
    sku_id: price.sku_id,
    unit,
    quantity: exact.toExactText(units),
    billed_quantity: exact.toExactText(exact.multiply(units, multiplier)),
    subtotal_uc: `${charge.n * copies.n}`,
    minimum_charge_applied: exact.compare(subtotal, minimum) < 0n,
  };
}

function unknownRounding(part: string, name: string): never {
  throw new Unpriceable(
    `The rule uses the rounding ${part} "${name}", which this SDK does not know.`,
  );
}
