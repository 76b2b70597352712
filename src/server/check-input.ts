import { isGiven } from "../catalog/input-rules.js";
import { InvalidInputError, MAX_PROBLEMS, QuoteError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { FieldProblem } from "../core/public.js";
import type { OfferField } from "./form.js";

/** The most files in one field, where its model states no limit. */
const MOST_FILES = 30;

/** What is wrong with a browser's input, as far as the form can tell. A missing field is left to the caller. */
export function checkInput(fields: OfferField[], input: JsonObject): FieldProblem[] {
  return Object.entries(input)
    .slice(0, MAX_PROBLEMS)
    .flatMap(([name, value]) => {
      const field = fields.find((one) => one.name === name);
      const message = field
        ? isBlank(value) || faultOf(field, value)
        : "Is not a field of this offer.";
      return typeof message === "string" ? { field: name.slice(0, 100), message } : [];
    });
}

/** As a form leaves a control that nobody has touched, or has only typed spaces in. */
export function isBlank(value: unknown): boolean {
  return value === null || !isGiven(typeof value === "string" ? value.trim() : value);
}

function faultOf(
  { control, options = [], min, max, isInteger }: OfferField,
  value: unknown,
): string | undefined {
  const outside = (size: number, unit: string, most = max): string | undefined => {
    if (min !== undefined && size < min) return `Must be at least ${min}${unit}.`;
    return most !== undefined && size > most ? `Must be at most ${most}${unit}.` : undefined;
  };
  switch (control) {
    case "checkbox":
      return typeof value === "boolean" ? undefined : "Must be true or false.";
    case "select":
      return options.includes(value as string)
        ? undefined
        : `Must be one of ${options.join(", ")}.`;
    case "number":
      if (isInteger && !Number.isSafeInteger(value)) return "Must be a whole number.";
      return Number.isFinite(value) ? outside(value as number, "") : "Must be a number.";
    case "text":
      return typeof value === "string" ? outside(value.length, " characters") : "Must be text.";
    case "file":
      return typeof value === "string" ? undefined : "Must be a file_id.";
    default:
      if (!Array.isArray(value) || value.some((id) => typeof id !== "string"))
        return "Must be a list of file_ids.";
      return outside(value.length, " files", max ?? MOST_FILES);
  }
}

/** The SDK's refusal of an input, in words that name no model, price, link or fixed value. */
export function toFieldProblems(
  error: unknown,
  fields: OfferField[],
  input: JsonObject,
): FieldProblem[] | undefined {
  if (error instanceof InvalidInputError && INPUT_FAULTS.test(error.code)) {
    const problems = error.problems.flatMap(({ path, message }) => {
      const field = fields.find(({ name }) => path.replace(/\[\d+\]$/, "") === `input.${name}`);
      return field
        ? {
            field: field.name,
            message: SAFE_WORDS.exec(message)?.[0] ?? "Cannot be used with the other settings.",
          }
        : [];
    });
    return problems.length > 0
      ? problems
      : blameSettings(fields, input, "These settings cannot be used together.");
  }
  if (!(error instanceof QuoteError) || error.retryable) return undefined;
  const isTooDear = error.code === "cost_exceeds_cap";
  return blameSettings(
    fields,
    input,
    isTooDear
      ? "These settings cost more than this offer allows."
      : "These settings have no price.",
  );
}

const INPUT_FAULTS = /^(invalid_input|no_model_fits|\w+_quote_parameter)$/;
const SAFE_WORDS =
  /^(Is required\.|Takes \w+, but the file is [\w/+.-]+|(The file has|Is|Adds up to) [\d.]+ (bytes|s)\b.*)$/;

/** Names the settings that differ from their defaults, since one of those is at fault. */
export function blameSettings(
  fields: OfferField[],
  input: JsonObject,
  message: string,
): FieldProblem[] {
  const changed = fields.filter(
    (field) =>
      field.control !== "text" &&
      !isBlank(input[field.name]) &&
      input[field.name] !== field.default,
  );
  return (changed.length > 0 ? changed : [{ name: "input" }]).map(({ name }) => ({
    field: name,
    message,
  }));
}
