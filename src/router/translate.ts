import { checkRule, holds } from "../catalog/input-rules.js";
import type { ModelReference, NeutralField, ParameterReference } from "../catalog/reference.js";
import { validateInput } from "../catalog/validate.js";
import { describeProblem } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { defined } from "../core/json.js";

/** A value that was rounded up to one that the model has. */
export interface Adjustment {
  /** Which. */
  field: "duration" | "resolution";
  /** As the job gave it. */
  from: number | string;
  /** As it will be sent. */
  to: number | string;
}

export type Translation = { input: JsonObject; adjustments: Adjustment[] } | { reason: string };

type Parameter = [name: string, schema: ParameterReference];

const LONGEST_SECONDS = 60;

/** Puts a neutral input in a model's own words, or says why that cannot be done. */
export function translate(
  reference: ModelReference,
  neutral: JsonObject,
  fit: "exact" | "at_least" = "exact",
): Translation {
  const exact = express(reference, neutral);
  if (typeof exact === "string") return { reason: exact };
  if (fit === "at_least")
    for (const larger of roundUp(reference, neutral)) {
      const input = express(reference, { ...neutral, ...larger }) as JsonObject;
      if (validateInput(reference, input).some(({ path }) => isRoundable(reference.params[path])))
        continue;
      const changed = Object.entries(larger).filter(
        ([field, to]) => `${to}`.toLowerCase() !== `${neutral[field]}`.toLowerCase(),
      );
      return {
        input,
        adjustments: changed.map(
          ([field, to]) => ({ field, from: neutral[field], to }) as Adjustment,
        ),
      };
    }
  return { input: exact, adjustments: [] };
}

/** The model's parameter for a neutral field. */
export function parameterFor({ params }: ModelReference, field: string): Parameter | undefined {
  return Object.entries(params).find(([, { means }]) => means?.includes(field as NeutralField));
}

/** A value as the parameter spells it. */
export function spell({ enum: allowed }: ParameterReference, value: unknown): unknown {
  const word = typeof value === "boolean" ? ["off", "on"][Number(value)] : value;
  if (typeof word !== "string") return value;
  return allowed?.find((one) => String(one).toLowerCase() === word.toLowerCase()) ?? value;
}

function express(reference: ModelReference, neutral: JsonObject): JsonObject | string {
  const { routing = {}, operations = [], params } = reference;
  if (routing.unroutable) return routing.unroutable;
  if (!parameterFor(reference, "prompt"))
    return "Its reference does not say what its parameters mean.";
  const lacking = Object.keys(neutral).filter((field) => !parameterFor(reference, field));
  if (lacking.length > 0) return `It takes no ${lacking.join(" or ")}.`;
  const [breach] = (routing.rules ?? []).flatMap((rule) => checkRule(rule, neutral));
  if (breach) return describeProblem(breach);

  const input: JsonObject = { ...routing.modes?.find(({ when }) => holds(when, neutral))?.set };
  let hasFile = false;
  for (const [name, schema] of Object.entries(params)) {
    const given = schema.means?.filter((field) => field in neutral) ?? [];
    if (given.length === 0) continue;
    const values = given.flatMap((field) => neutral[field]);
    hasFile ||= schema.reference !== undefined;
    if (given.includes("reference_images") && given.length > 1)
      return "It takes frames or reference_images, but not both.";
    if (schema.type === "array" && given[0] === "last_frame")
      return "It takes a last_frame only with a first_frame.";
    if (schema.type !== "array" && values.length > 1) return `It takes only one of ${given[0]}.`;
    input[name] = schema.type === "array" ? values : spell(schema, values[0]);
  }
  return hasFile || operations.some((name) => name.startsWith("text-to-"))
    ? input
    : "It needs a picture or a clip to start from.";
}

/** Every pair of a resolution and a duration that is at least what was asked, the least first. */
function* roundUp(
  reference: ModelReference,
  { resolution, duration }: JsonObject,
): Generator<JsonObject> {
  const offered = parameterFor(reference, "resolution")?.[1].enum ?? [];
  const resolutions = offered
    .filter((one) => linesOf(one) >= linesOf(resolution))
    .sort((a, b) => linesOf(a) - linesOf(b));
  const shortest = Math.ceil(Number(duration));
  const durations = Array.from(
    { length: Math.max(0, LONGEST_SECONDS + 1 - shortest) },
    (_, more) => shortest + more,
  );
  for (const lines of resolution === undefined ? [undefined] : resolutions)
    for (const seconds of duration === undefined ? [undefined] : durations)
      yield defined({ resolution: lines, duration: seconds });
}

function isRoundable(schema: ParameterReference | undefined): boolean {
  return schema?.means?.some((field) => field === "duration" || field === "resolution") ?? false;
}

function linesOf(resolution: unknown): number {
  return Number.parseFloat(String(resolution)) * (/k$/i.test(String(resolution)) ? 1024 : 1);
}
