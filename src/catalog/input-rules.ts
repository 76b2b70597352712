import { type JsonObject, valueAt } from "../core/json.js";
import type { FieldTest, Finding, InputRule } from "./reference.js";

type Tests = Readonly<Record<string, FieldTest>>;

const PHRASES: Record<keyof FieldTest, (limit: never) => string> = {
  present: (present: boolean) => (present ? "given" : "absent"),
  in: (values: unknown[]) => values.join(" or "),
  notIn: (values: unknown[]) => `none of ${values.join(", ")}`,
  min: (limit: number) => `at least ${limit}`,
  max: (limit: number) => `at most ${limit}`,
  minItems: (limit: number) => `a list of at least ${limit}`,
  maxItems: (limit: number) => `a list of at most ${limit}`,
  maxLength: (limit: number) => `at most ${limit} characters`,
};

/** The breaches of one condition between parameters. */
export function checkRule(
  { from, when = {}, then = {}, atLeastOne, atMostOne }: InputRule,
  input: JsonObject,
): Finding[] {
  const soft = from === "prose";
  const given = (paths: readonly string[]): string[] =>
    paths.filter((path) => isGiven(valueAt(input, path)));
  if (atLeastOne && given(atLeastOne).length === 0) {
    return [
      {
        path: atLeastOne[0] ?? "",
        message: `Give at least one of ${atLeastOne.join(", ")}.`,
        soft,
      },
    ];
  }
  const second = atMostOne && given(atMostOne)[1];
  if (second)
    return [{ path: second, message: `Give at most one of ${atMostOne.join(", ")}.`, soft }];

  if (!holds(when, input)) return [];
  return Object.entries(then)
    .filter(([path, test]) => !passes(test, valueAt(input, path), true))
    .map(([path, test]) => ({
      path,
      message: `Must be ${describe(test)}${describeCondition(when)}.`,
      soft,
    }));
}

export function holds(tests: Tests, input: JsonObject): boolean {
  return Object.entries(tests).every(([path, test]) => passes(test, valueAt(input, path), false));
}

/** `otherwise` is the verdict on a value that a test cannot measure: an absent one, or a word where a number is tested. */
function passes(test: FieldTest, value: unknown, otherwise: boolean): boolean {
  if (value === undefined) return test.present === undefined ? otherwise : !test.present;
  if (test.present === false || test.in?.includes(value) === false || test.notIn?.includes(value))
    return false;
  const length = Array.isArray(value) || typeof value === "string" ? value.length : undefined;
  const within = (size: unknown, least?: number, most?: number): boolean => {
    if (least === undefined && most === undefined) return true;
    return typeof size === "number" ? size >= (least ?? size) && size <= (most ?? size) : otherwise;
  };
  return (
    within(value, test.min, test.max) &&
    within(length, test.minItems, test.maxItems ?? test.maxLength)
  );
}

export function isGiven(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : value !== undefined && value !== "";
}

function describe(test: FieldTest): string {
  return Object.entries(test)
    .map(([name, limit]) => PHRASES[name as keyof FieldTest](limit as never))
    .join(" and ");
}

function describeCondition(when: Tests): string {
  const conditions = Object.entries(when).map(([path, test]) => `${path} is ${describe(test)}`);
  return conditions.length > 0 ? ` when ${conditions.join(" and ")}` : "";
}
