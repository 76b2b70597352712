import { distance } from "fastest-levenshtein";
import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { InvalidInputError, MAX_PROBLEMS, type Problem } from "./errors.js";
import type { JsonObject } from "./json.js";

const { localeError } = /* @__PURE__ */ english();

/** Checks arguments strictly, and throws one error that lists every problem. */
export function parseArguments<S extends z.ZodMiniType>(
  schema: S,
  value: unknown,
  root = "",
): z.output<S> {
  const result = schema.safeParse(value, { error: localeError });
  if (result.success) return result.data;
  const known = schema instanceof z.ZodMiniObject ? Object.keys(schema.shape) : [];
  throw new InvalidInputError(
    result.error.issues.flatMap((issue) => toProblems(issue, root, known)),
  );
}

/** The first thing that is wrong with data which a schema refuses, as `path: message`. */
export function firstIssue(schema: z.ZodMiniType, value: unknown): string {
  const issue = schema.safeParse(value, { error: localeError }).error?.issues[0];
  return `${pathOf("", issue?.path ?? []) || "value"}: ${issue?.message}`;
}

/** The problem of a name that is not among `known`. */
export function unknownName(path: string, name: string, known: readonly string[]): Problem {
  const suggestion = nearestName(name, known);
  if (suggestion)
    return {
      path,
      message: `Unknown name. Did you mean "${suggestion}"?`,
      suggestion,
      allowed: known,
    };
  return { path, message: `Unknown name. Known: ${known.join(", ") || "none"}.`, allowed: known };
}

/** The known name that a misspelt one most likely stands for. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const squash = (text: string): string => text.toLowerCase().replace(/[\s._-]/g, "");
  const typed = squash(name.slice(0, 128));
  let nearest: string | undefined;
  let least = Math.max(2, typed.length / 3) + 0.5;
  for (const candidate of known) {
    const edits = distance(typed, squash(candidate));
    if (edits < least && edits < typed.length) [nearest, least] = [candidate, edits];
  }
  return (
    nearest ?? known.find((candidate) => typed.length > 3 && squash(candidate).startsWith(typed))
  );
}

/** A whole number from `min` to `max`. */
export function integer(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodMiniNumberFormat {
  return z.int().check(z.gte(min), z.lte(max));
}

/** A string of `min` to `max` characters. */
export function text(min: number, max: number): z.ZodMiniString<string> {
  return z.string().check(z.minLength(min), z.maxLength(max));
}

/** A string that can be part of a stored key, which half of a surrogate pair cannot. */
export function keyText(min: number, max: number): z.ZodMiniString<string> {
  return text(min, max).check(z.regex(/^\P{Surrogate}*$/u, "Must be valid Unicode"));
}

/** A list whose length is checked before its items, so that a huge one is refused at once. */
export function listOf<S extends z.ZodMiniType>(
  item: S,
  max: number,
  tooMany = (count: number): string => `Takes at most ${max} entries; this has ${count}.`,
): z.ZodMiniType<z.output<S>[]> {
  const isShort = (value: unknown): boolean => !Array.isArray(value) || value.length <= max;
  const short = z.custom(isShort, { error: ({ input }) => tooMany(Object(input).length) });
  return z.pipe(short as z.ZodMiniType<z.input<S>[]>, z.array(item) as never);
}

/** An object whose names are the user's own. Unlike `z.record`, it keeps one called `__proto__`. */
export function namedValues<T>(
  name: z.ZodMiniType<string>,
  value: z.ZodMiniType<T>,
  max: number,
): z.ZodMiniType<Record<string, T>> {
  const read = (given: JsonObject, { issues }: z.core.ParsePayload): Record<string, T> => {
    for (const [key, input] of Object.entries(given)) {
      const [issue] =
        (
          name.safeParse(key, { error: localeError }).error ??
          value.safeParse(input, { error: localeError }).error
        )?.issues ?? [];
      if (issue) issues.push({ code: "custom", path: [key], message: issue.message, input });
    }
    return { ...given } as Record<string, T>;
  };
  const isFew = (given: JsonObject): boolean => Object.keys(given).length <= max;
  return z.pipe(
    z
      .custom<JsonObject>(
        (given) => Object.prototype.toString.call(given) === "[object Object]",
        "Expected an object",
      )
      .check(z.refine(isFew, `At most ${max} entries`)),
    z.transform(read),
  );
}

/** A member of an answer that becomes `null` when it is absent or of another type. */
export function lenient<S extends z.ZodMiniType>(schema: S): z.ZodMiniType<z.output<S> | null> {
  return orElse(schema, () => null);
}

/** As `z.catch`, which would pull most of zod into a bundle. */
export function orElse<S extends z.ZodMiniType, F extends z.output<S> | null>(
  schema: S,
  fallback: () => F,
): z.ZodMiniType<z.output<S> | F> {
  const read = (value: unknown): z.output<S> | F =>
    (value === undefined || value === null ? undefined : schema.safeParse(value).data) ??
    fallback();
  return z.pipe(z.optional(z.unknown()), z.transform(read));
}

function toProblems(issue: z.core.$ZodIssue, root: string, known: string[]): Problem[] {
  if (issue.code === "unrecognized_keys" && issue.path.length === 0) {
    return issue.keys
      .slice(0, MAX_PROBLEMS)
      .map((name) => unknownName(pathOf(root, [name]), name, known));
  }
  const problem = { path: pathOf(root, issue.path) || "arguments", message: issue.message };
  return [issue.code === "invalid_value" ? { ...problem, allowed: issue.values } : problem];
}

function pathOf(root: string, steps: PropertyKey[]): string {
  const tail = steps.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`));
  return (root + tail.join("")).replace(/^\./, "");
}

/** An optional object that has these methods. */
export function withMethods(...names: string[]): z.ZodMiniType {
  const hasAll = (value: unknown): boolean =>
    names.every((name) => typeof Object(value)[name] === "function");
  return z.optional(z.custom(hasAll, `Expected ${names.join(" and ")}`));
}
