import type { Decimal } from "decimal.js";
import { type ReferenceInput, referenceInputs, toJsonSchema } from "../catalog/describe.js";
import { exampleInput } from "../catalog/example.js";
import type { InputRule, MediaType } from "../catalog/reference.js";
import { REFERENCES_VERSION } from "../catalog/references.js";
import type { Money } from "../core/amounts.js";
import type { JsonObject } from "../core/json.js";
import { Exact, parseAmount, toMoney } from "../core/money.js";
import { usageHelp } from "../pricing/engine/estimate-items.js";
import type { Expression } from "../pricing/engine/expression.js";
import { familyOf } from "../pricing/engine/families/index.js";
import { isUsage } from "../pricing/engine/parameters.js";
import type { RuleComponent } from "../pricing/engine/rule.js";
import type { Listing, Sources } from "./directory.js";

/** The base rate of one thing that a model bills for. It is not what a task costs: use `pricing.estimate` for that. */
export interface UnitPrice {
  /** What it pays for, such as `video_output`. */
  role: string;
  /** What the rate is per, such as `output_second`. */
  unit: string;
  /** In `prices`, before any multiplier for resolution or the like. */
  rate: Money;
}

/** A model in a list. */
export interface ModelSummary {
  /** Canonical. */
  id: string;
  /** What it makes. */
  type: MediaType;
  /** Other names that the service takes for it. */
  aliases: string[];
  /** Its product family or display name. */
  title: string;
  /** What it does, such as `image-to-video`. */
  operations: string[];
  /** Whether this caller can use it now; `null` if a read that would tell has failed. */
  available: boolean | null;
  /** `preview`, `active` or `deprecated`, as the live catalog says. */
  lifecycle: string | null;
  /** The SDK has a reference for its input. */
  documented: boolean;
  /** Its page in EvoLink's manual. */
  docs: string | null;
  /** Fields that take a file or an earlier task. */
  reference_inputs: ReferenceInput[];
  /** Its rate for output at the cheapest settings; `null` if unknown. */
  starting_price: UnitPrice | null;
}

/** All that is known of one model. */
export interface ModelDetails extends ModelSummary, Sources {
  /** JSON Schema of its input; `null` without a reference. */
  input_schema: JsonObject | null;
  /** Conditions between its parameters, which the schema does not hold. */
  input_rules: InputRule[];
  /** Where the schema comes from. */
  parameters_source: string | null;
  /** A valid input, with placeholder text and links. */
  example: JsonObject | null;
  /** Usage that its price may depend on and the input does not state, with how to give it. */
  billing_usage: { name: string; help: string }[];
  /** Every base rate. */
  prices: UnitPrice[];
}

export function titleOf({ id, reference, entry }: Listing): string {
  return reference?.family ?? entry?.display_name ?? id;
}

function availableComponents({ rule }: Listing): RuleComponent[] {
  const components = rule?.pricing_status === "available" ? rule.components : [];
  return components.filter(({ pricing_status }) => pricing_status === "available");
}

export function unitPrices(listing: Listing): UnitPrice[] {
  return availableComponents(listing).map(({ role, unit, rate }) => ({
    role,
    unit,
    rate: toMoney(rate.uc),
  }));
}

/** A rule makes a setting cheaper by a tier, or by a factor in its quantity. */
function lowestPrice({ role, unit, rate, tiers, quantity_rule }: RuleComponent): UnitPrice {
  const rates = tiers.flatMap((tier) => (tier.pricing_status === "available" ? tier.rate.uc : []));
  const lowest = Exact.min(rate.uc, ...rates).times(lowestFactor(quantity_rule));
  return { role, unit, rate: toMoney(lowest.toFixed()) };
}

function lowestFactor(node: Expression | undefined, isChoice = false): Decimal {
  const { op, args = [], value, values = {} } = node ?? {};
  const least = (factors: (Decimal | undefined)[]): Decimal =>
    factors.filter((factor) => factor?.gt(0)).sort((a, b) => a?.cmp(b ?? 0) ?? 0)[0] ??
    new Exact(1);
  if (op === "multiply")
    return args.reduce((product, arg) => product.times(lowestFactor(arg)), new Exact(1));
  if (op === "if") return least(args.slice(1).map((arg) => lowestFactor(arg, true)));
  if (op === "lookup") return least(Object.values(values).map(parseAmount));
  return least([op === "constant" && isChoice ? parseAmount(value) : undefined]);
}

export function summarise(listing: Listing): ModelSummary {
  const { id, type, aliases, reference, entry, available } = listing;
  const prices = availableComponents(listing)
    .map(lowestPrice)
    .sort((a, b) => Number(a.rate.uc) - Number(b.rate.uc));
  const forOutput = prices.filter(
    ({ role }) => /output|^(request|element)$/.test(role) && !role.startsWith("svg"),
  );
  const isOwnKind = ({ role }: UnitPrice): boolean => role.includes(type);
  const starting =
    forOutput.find(({ role, unit }) => role.includes("output") && !unit.includes("token")) ??
    forOutput.find(isOwnKind) ??
    forOutput.find(({ role }) => !role.includes("text")) ??
    forOutput[0];
  return {
    id,
    type,
    aliases: [...aliases],
    title: titleOf(listing),
    operations: [...(reference?.operations ?? [])],
    available,
    lifecycle: entry?.lifecycle ?? null,
    documented: reference !== undefined,
    docs: reference?.docs ?? null,
    reference_inputs: structuredClone(referenceInputs(reference)),
    starting_price: starting ?? null,
  };
}

export function detail(listing: Listing, sources: Sources): ModelDetails {
  const { reference } = listing;
  const unchecked = reference
    ? []
    : [`${listing.id} has no reference, so its parameters are unknown and will not be checked.`];
  return structuredClone({
    ...summarise(listing),
    input_schema: reference ? toJsonSchema({ type: "object", properties: reference.params }) : null,
    input_rules: [...(reference?.rules ?? [])],
    parameters_source: reference
      ? `reference for ${reference.id}, manual of ${REFERENCES_VERSION}`
      : null,
    example: reference ? exampleInput(reference) : null,
    billing_usage: usageNames(listing).map((name) => ({ name, help: usageHelp(name) })),
    prices: unitPrices(listing),
    missing_sources: sources.missing_sources,
    warnings: [...sources.warnings, ...unchecked],
  });
}

function usageNames({ id, type, rule, reference }: Listing): string[] {
  const family = familyOf(id.toLowerCase());
  if (family.tokens)
    return type === "video" && referenceInputs(reference).some(({ kind }) => kind === "video")
      ? ["media_seconds"]
      : [];
  const names = (rule?.parameters ?? []).map(({ name }) => name);
  // A model with no duration of its own makes what is as long as its input, or chooses.
  const isLengthOpen = reference !== undefined && !reference.params.duration;
  return names.filter(
    (name) => isUsage(name, family) || (isLengthOpen && name.endsWith("_seconds")),
  );
}
