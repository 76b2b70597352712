import * as z from "zod/mini";
import { firstIssue, text } from "../../core/arguments.js";
import { isObject, parseJson } from "../../core/json.js";
import { UC_PER } from "../../core/money.js";
import type { Expression } from "./expression.js";
import * as exact from "./fraction.js";
import type { PricingRule, PricingRules } from "./rule.js";
import { Unpriceable } from "./unpriceable.js";

export const MAX_RULES_BYTES = 2 * 1024 * 1024;
const MAX_DEPTH = 64;
const MAX_NODES = 100_000;
const MAX_MODELS = 1000;

const decimal = z
  .string()
  .check(z.refine(exact.isPlainDecimal, { error: "Expected a decimal string", abort: true }));
const amount = decimal.check(z.regex(/^\d/, "Expected no negative amount"));
const scalar = z.union([z.string(), z.number(), z.boolean()]);

const money = z
  .looseObject({ uc: amount, credits: amount, cny: z.optional(amount), usd: amount })
  .check(z.refine(unitsAgree, "The units disagree at 68 credits per USD"));

// Operators and rounding modes are not listed here: an unknown one fails that model's estimate, with its name.
const expression: z.ZodMiniType<Expression> = z.looseObject({
  op: z.string(),
  name: z.optional(z.string()),
  value: z.optional(z.string()),
  get args(): z.ZodMiniOptional<z.ZodMiniArray<typeof expression>> {
    return z.optional(z.array(expression));
  },
  get key(): z.ZodMiniOptional<typeof expression> {
    return z.optional(expression);
  },
  values: z.optional(z.record(z.string(), decimal)),
});

const price = {
  sku_id: z.string(),
  rate: money,
  minimum_charge: money,
  pricing_status: z.string(),
};

const component = z.looseObject({
  ...price,
  id: z.string(),
  role: z.string(),
  unit: z.string(),
  billing_unit_size: z.optional(z.number()),
  condition: z.optional(expression),
  quantity_rule: z.optional(expression),
  rounding: z.optional(z.looseObject({ point: z.string(), mode: z.string() })),
  tiers: z._default(
    z
      .array(
        z.looseObject({ ...price, when: z.optional(expression), multiplier: z.optional(amount) }),
      )
      .check(z.maxLength(100)),
    [],
  ),
});

const parameter = z.looseObject({
  name: z.string(),
  type: z.string(),
  required: z.optional(z.boolean()),
  default: z.optional(scalar),
  values: z.optional(z.array(scalar)),
  enum: z.optional(z.array(scalar)),
  minimum: z.optional(decimal),
  maximum: z.optional(decimal),
});

const rule: z.ZodMiniType<PricingRule> = z.looseObject({
  model_id: text(1, 100),
  aliases: z.optional(z.array(z.string())),
  product_id: z.optional(z.string()),
  operation: z.optional(z.string()),
  modality: z.string(),
  lifecycle: z.optional(z.string()),
  pricing_status: z.string(),
  settlement_basis: z.string(),
  policy_source: z.string(),
  policy_checksum: z.optional(z.string()),
  parameters: z.optional(z.array(parameter).check(z.maxLength(100))),
  components: z.array(component).check(z.minLength(1), z.maxLength(200)),
});

const envelope = z.object({
  meta: z.object({
    schema_version: z.literal("2"),
    currency: z.literal("USD"),
    price_scope: z.enum(["account", "public_default"]),
    price_selection: z._default(z.string(), "configured_minimum"),
  }),
  models: z.optional(z.array(z.unknown()).check(z.maxLength(MAX_MODELS))),
  model: z.optional(z.unknown()),
});

/**
 * Reads an answer of a pricing-rules route, as text or parsed, for one model or many. A row that cannot be read is
 * dropped and named. `fresh_until` is not compared with any clock, so stored documents stay readable.
 *
 * @throws An `EvoLinkError` with the code `invalid_pricing_rules` for a bad `meta`, or past 2 MiB, 1,000 models, a depth of
 * 64 or 100,000 values.
 */
export function parsePricingRules(
  document: unknown,
  options: { view?: "summary" | "full" } = {},
): PricingRules {
  const json = typeof document === "string" ? fromText(document) : document;
  checkSize(json);
  const parsed = envelope.safeParse(json);
  if (!parsed.success) throw unreadable(firstIssue(envelope, json));
  const { meta, models, model } = parsed.data;
  if (!models && model === undefined) throw unreadable("they hold neither `models` nor `model`");

  const { price_scope, price_selection } = meta;
  const result: PricingRules = {
    models: [],
    rejected_models: [],
    warnings: [],
    price_scope,
    price_selection,
  };
  for (const [index, row] of (models ?? [model]).entries()) {
    const read = rule.safeParse(row).data;
    if (read && (options.view === "summary" || isComplete(read))) {
      result.models.push(read);
      continue;
    }
    const name = isObject(row) && typeof row.model_id === "string" ? row.model_id : `#${index}`;
    const reason = read
      ? "it lacks a quantity_rule, rounding or tier condition"
      : firstIssue(rule, row);
    result.rejected_models.push(name);
    result.warnings.push(`The rule of ${name} was dropped (${reason}). Its price is unknown.`);
  }
  return result;
}

/** The rule for a model's id or, failing that, for one of its aliases, in any case. */
export function findRule(rules: readonly PricingRule[], model: string): PricingRule | undefined {
  const name = model.trim().toLowerCase();
  const byId = rules.find(({ model_id }) => model_id === name);
  if (byId) return byId;
  const byAlias = rules.filter(({ aliases }) =>
    aliases?.some((alias) => alias.toLowerCase() === name),
  );
  return byAlias.length === 1 ? byAlias[0] : undefined;
}

export function rulesTooLarge(): Unpriceable {
  return unreadable("they are larger than 2 MiB");
}

function fromText(document: string): unknown {
  const tooLong =
    document.length > MAX_RULES_BYTES ||
    new TextEncoder().encode(document).length > MAX_RULES_BYTES;
  if (tooLong) throw rulesTooLarge();
  const json = parseJson(document.trimStart());
  if (json === undefined) throw unreadable("they are not JSON");
  return json;
}

function checkSize(json: unknown): void {
  let nodes = 0;
  const visit = (value: unknown, depth: number): void => {
    if (depth > MAX_DEPTH) throw unreadable(`they are nested deeper than ${MAX_DEPTH}`);
    if (++nodes > MAX_NODES) throw unreadable(`they hold more than ${MAX_NODES} values`);
    if (typeof value === "object" && value !== null)
      for (const child of Object.values(value)) visit(child, depth + 1);
  };
  visit(json, 0);
}

function isComplete({ components }: PricingRule): boolean {
  return components.every(
    ({ quantity_rule, rounding, tiers }) =>
      quantity_rule && rounding && tiers.every(({ when }) => when),
  );
}

/** Were the exchange rate to change, every dollar figure and cap would be wrong; better to have no price. */
function unitsAgree(amounts: { uc: string; credits: string; cny?: string; usd: string }): boolean {
  const isWithin = (unit: "credits" | "cny" | "usd", tolerance: exact.Fraction): boolean => {
    const stated = amounts[unit];
    if (stated === undefined) return true;
    const converted = exact.divide(
      exact.fromDecimal(amounts.uc),
      exact.fraction(BigInt(UC_PER[unit])),
    );
    const { n, d } = exact.subtract(exact.fromDecimal(stated), converted);
    return exact.compare({ n: n < 0n ? -n : n, d }, tolerance) <= 0n;
  };
  return (
    isWithin("credits", exact.ZERO) &&
    isWithin("cny", exact.ZERO) &&
    isWithin("usd", { n: 1n, d: 10n ** 8n })
  );
}

function unreadable(reason: string): Unpriceable {
  return new Unpriceable(`The pricing rules cannot be read: ${reason}.`, "invalid_pricing_rules");
}
