import { invalid } from "../../core/errors.js";
import { own } from "../../core/json.js";
import { clipSeconds, SLACK_SECONDS } from "./clips.js";
import type { Scalar, Variables } from "./expression.js";
import type { Family } from "./families/family.js";
import { isDerivedForOthers } from "./families/index.js";
import { compare, fromDecimal, isPlainDecimal, plainText } from "./fraction.js";
import { documented, type InputItem, isFilled, readField } from "./item.js";
import type { PricingRule, RuleParameter } from "./rule.js";
import { searchesOn } from "./search.js";
import { Unpriceable } from "./unpriceable.js";

/** One parameter of a rule, with all that its value may come from. */
interface Slot {
  parameter: RuleParameter;
  name: string;
  /** The input fields that stand for it. */
  fields: string[];
  /** Measured after the fact, rather than set by the request. */
  usage: boolean;
  item: InputItem;
  rule: PricingRule;
  family: Family;
  clips: ReturnType<typeof clipSeconds>;
}

type Origin = "input" | "measured" | "pricing_parameters" | "media_seconds" | "manual" | "rule";
type Source = [origin: Origin, find: (slot: Slot) => unknown];

/** Ends the search for a value: the parameter stays unknown. */
const UNSET = Symbol("unset");

const ALIASES: Record<string, string[]> = {
  duration_seconds: ["duration"],
  output_seconds: ["duration"],
  image_count: ["n", "count"],
  video_count: ["n", "count"],
  resolution: ["quality"],
  quality: ["resolution"],
};

/** In order of precedence: the first that finds something decides. */
const SOURCES: Source[] = [
  ["input", ({ name, item, family }) => own(family.override?.(item), name)],
  ["input", fromFields],
  ["input", ({ name, item, family }) => own(family.derive?.(item), name)],
  ["input", ({ name, item }) => (name === "input_images" ? countImages(item) : undefined)],
  ["input", pinnedSetting],
  ["measured", (slot) => (slot.clips.isMeasured ? withinBounds(slot, fromClips(slot)) : undefined)],
  ["pricing_parameters", ({ name, item }) => own(item.hints, name)],
  ["manual", (slot) => (isWanLength(slot) ? slot.parameter.default : undefined)],
  ["media_seconds", fromClips],
  ["rule", (slot) => (isLeftToModel(slot) ? UNSET : undefined)],
  ["manual", (slot) => (slot.usage ? undefined : documentedDefault(slot))],
  [
    "manual",
    ({ name, item }) => (searchesOn(item).some(({ count }) => count === name) ? "0" : undefined),
  ],
  ["rule", (slot) => (slot.usage && !hasUsableDefault(slot) ? UNSET : undefined)],
  ["manual", ({ name, family }) => own(family.assumed, name)],
  ["rule", ({ parameter }) => parameter.default],
];

/** Turns a request into the values of a rule's parameters. What cannot be known is left out. */
export function resolveParameters(
  rule: PricingRule,
  item: InputItem,
  family: Family,
): { variables: Variables; warnings: string[]; guesses: string[] } {
  const parameters = rule.parameters ?? [];
  const variables: Record<string, Scalar> = {};
  const warnings: string[] = [];
  const guesses: string[] = [];
  const clips = clipSeconds(item);
  for (const parameter of parameters) {
    const { name } = parameter;
    const aliases = own(family.aliases, name) ?? own(ALIASES, name) ?? [];
    const fields = [name, ...aliases.filter((alias) => !declared(rule, alias))];
    const slot = {
      parameter,
      name,
      fields,
      usage: isUsage(name, family),
      item,
      rule,
      family,
      clips,
    };
    const [origin, value] = findValue(slot);
    if (value === UNSET) continue;
    checkAgreement(slot, origin, value);
    variables[name] = checkValue(parameter, origin, value);
    const isSetting = fields.some((field) => documented(item, field));
    if (origin === "rule" && standsInForLength(slot, value)) {
      // For a setting, the rule's default is the length that the service makes.
      if (!isSetting && !sameText(value, parameter.maximum)) guesses.push(name);
      warnings.push(
        `The request does not give ${name}, so the rule's default of ${value} was priced. The real length decides the charge.`,
      );
    } else if (
      origin === "rule" &&
      !isSetting &&
      parameter.maximum !== "1" &&
      isDerivedForOthers(name, item)
    ) {
      warnings.push(
        `The SDK cannot work out ${name} for this model, so the rule's default of ${value} was assumed. Pass pricing_parameters.${name} if it differs.`,
      );
    }
  }
  return { variables, warnings, guesses };
}

export function isUsage(name: string, family: Family): boolean {
  return (
    /(tokens|input_seconds|output_seconds|first_input_video_seconds|search_count)$/.test(name) ||
    name === family.usage
  );
}

export function declared(rule: PricingRule, name: string): RuleParameter | undefined {
  return rule.parameters?.find((parameter) => parameter.name === name);
}

/** What is wrong with a value for a parameter, if anything. */
export function faultOf(parameter: RuleParameter, value: unknown): string | undefined {
  if (!isScalar(value)) return "a short string, a finite number or a boolean";
  const { type, minimum, maximum, values = parameter.enum } = parameter;
  const text = plainText(value);
  if (type === "boolean" && typeof value !== "boolean") return "true or false";
  if (type === "integer" || type === "decimal") {
    if (!isPlainDecimal(text)) return "a number";
    if (type === "integer" && text.includes(".")) return "a whole number";
    if (minimum && compare(fromDecimal(text), fromDecimal(minimum)) < 0n)
      return `at least ${minimum}`;
    if (maximum && compare(fromDecimal(text), fromDecimal(maximum)) > 0n)
      return `at most ${maximum}`;
  }
  return values && !values.some((allowed) => plainText(allowed) === text)
    ? `one of ${values.join(", ")}`
    : undefined;
}

export function sameText(a: unknown, b: unknown): boolean {
  return isScalar(a) && isScalar(b) && plainText(a) === plainText(b);
}

function findValue(slot: Slot): [Origin, unknown] {
  for (const [origin, find] of SOURCES) {
    const value = find(slot);
    if (value !== undefined) return [origin, value];
  }
  if (!slot.parameter.required) return ["rule", UNSET];
  throw new Unpriceable(
    `The rule needs ${slot.name}. Give it in the input or in pricing_parameters.`,
    "input_outside_rule",
  );
}

function fromFields(slot: Slot): unknown {
  const values = slot.fields
    .map((field) => interpret(slot, readField(slot.item, field)))
    .filter((value) => value !== undefined);
  if (values.length > 1 && values.some((value) => !sameText(value, values[0]))) {
    throw new Unpriceable(
      `The rule reads ${slot.fields.join(" and ")} as one value, and they differ.`,
      "input_outside_rule",
    );
  }
  return values[0];
}

function interpret({ family, parameter }: Slot, value: unknown): unknown {
  return family.interpret ? family.interpret(parameter, value) : value;
}

function countImages({ input }: InputItem): number {
  return Array.isArray(input.image_urls)
    ? input.image_urls.length
    : Number(typeof input.image_url === "string");
}

/** A hint cannot change a setting: left out of the input, the setting still takes its default. */
function pinnedSetting(slot: Slot): unknown {
  const { usage, item, name, fields, parameter } = slot;
  if (
    usage ||
    own(item.hints, name) === undefined ||
    !fields.some((field) => documented(item, field))
  )
    return undefined;
  return documentedDefault(slot) ?? parameter.default;
}

function documentedDefault(slot: Slot): unknown {
  const defaults = slot.fields.map((field) => documented(slot.item, field)?.default);
  return interpret(
    slot,
    defaults.find((value) => value !== undefined),
  );
}

function isOutputLength(name: string): boolean {
  return name === "duration_seconds" || name === "output_seconds";
}

function isWanLength({ name, item }: Slot): boolean {
  return name === "output_seconds" && item.model.startsWith("wan");
}

function fromClips(slot: Slot): string | undefined {
  const { name, item, rule, family, clips } = slot;
  if (name === "input_seconds") return clips.total;
  if (name === "first_input_video_seconds") return clips.first;
  if (!isOutputLength(name) || !item.reference || family.mostSeconds || isWanLength(slot))
    return undefined;
  return item.reference.params.duration || declared(rule, "duration") ? undefined : clips.first;
}

/** A measured length that is barely outside the rule's bounds is priced at the bound. */
function withinBounds(
  { parameter: { minimum, maximum, type } }: Slot,
  length: string | undefined,
): string | undefined {
  if (length === undefined) return undefined;
  const seconds = type === "integer" ? Math.ceil(Number(length)) : Number(length);
  const isBarely = (by: number): boolean =>
    by > 0 && by <= (type === "integer" ? 1 : SLACK_SECONDS + 1e-9);
  if (isBarely(seconds - Number(maximum))) return maximum;
  return isBarely(Number(minimum) - seconds) ? minimum : plainText(seconds);
}

function isLeftToModel({ name, item, rule, family }: Slot): boolean {
  if (family.mostSeconds) return isOutputLength(name);
  const duration = name === "duration_seconds" && declared(rule, "duration");
  if (!duration) return false;
  return sameText(
    item.input.duration ??
      item.hints.duration ??
      documented(item, "duration")?.default ??
      duration.default,
    -1,
  );
}

function hasUsableDefault({ name, parameter, item: { input } }: Slot): boolean {
  if (parameter.required || parameter.default === undefined || name.endsWith("tokens"))
    return false;
  const hasVideos = Array.isArray(input.video_urls) && input.video_urls.length > 0;
  if (hasVideos || isFilled(input.video_url) || isFilled(input.source_task_id)) return false;
  return !(name === "search_count" && input.web_search === true);
}

function standsInForLength({ name, rule }: Slot, value: unknown): boolean {
  // Where the rule has both, duration_seconds counts only when the model chooses the length.
  if (name === "duration_seconds" && declared(rule, "duration")) return false;
  return (
    name.endsWith("_seconds") && !sameText(value, 0) && rule.settlement_basis !== "request_only"
  );
}

function checkAgreement({ name, item, clips }: Slot, origin: Origin, value: unknown): void {
  const conflict = (path: string): Error =>
    invalid(
      path,
      `Differs from the ${name} that the request will run with (${value}).`,
      "conflicting_quote_parameter",
    );
  const hint = own(item.hints, name);
  if (origin === "input" && hint !== undefined && !sameText(hint, value))
    throw conflict(`pricing_parameters.${name}`);
  const isOther = clips.total !== undefined && !sameText(clips.total, value);
  if (name === "input_seconds" && origin !== "measured" && isOther) throw conflict("media_seconds");
}

/** A bad hint is the caller's mistake. A value of the input that the rule does not cover only leaves it without a price. */
function checkValue(parameter: RuleParameter, origin: Origin, value: unknown): Scalar {
  const fault = faultOf(parameter, value);
  if (!fault) return value as Scalar;
  const message = `The rule takes ${parameter.name} as ${fault}, not ${JSON.stringify(value)}.`;
  if (origin === "media_seconds") throw invalid(origin, message, "invalid_quote_parameter");
  if (origin === "pricing_parameters")
    throw invalid(`${origin}.${parameter.name}`, message, "invalid_quote_parameter");
  throw new Unpriceable(message, "input_outside_rule");
}

function isScalar(value: unknown): value is Scalar {
  return (
    typeof value === "boolean" ||
    Number.isFinite(value) ||
    (typeof value === "string" && value.length <= 128)
  );
}
