import { isObject, own, toText } from "../../core/json.js";
import * as exact from "./fraction.js";
import { Unpriceable } from "./unpriceable.js";
import { spend, withWorkLimit } from "./work.js";

/** A node of a pricing rule's formula. */
export interface Expression {
  /** The operator, such as `multiply` or `lookup`. */
  op: string;
  /** The name of a `variable`. */
  name?: string;
  /** The text of a `constant`. */
  value?: string;
  /** The operands. */
  args?: Expression[];
  /** What a `lookup` looks up. */
  key?: Expression;
  /** The table of a `lookup`. */
  values?: Record<string, string>;
}

/** A value that a rule's parameter can take. */
export type Scalar = string | number | boolean;

/** Values of a rule's parameters, by name. */
export type Variables = Readonly<Record<string, Scalar>>;

type Value = boolean | string | exact.Fraction;
type Operator = [
  fewest: number,
  most: number,
  apply: (node: Expression, variables: Variables) => Value,
];

const MAX_DEPTH = 32;
const MAX_NODES = 10_000;

/** Evaluation reached a variable that has no value. */
export class UnsetVariable extends Unpriceable {}

const OPERATORS: Record<string, Operator> = {
  constant: [
    0,
    0,
    ({ value = "" }) => (value === "true" || value === "false" ? value === "true" : value),
  ],
  variable: [0, 0, variable],
  lookup: [0, 0, lookup],
  add: fold(exact.add, 32),
  multiply: fold(exact.multiply, 32),
  min: fold(exact.min, 32),
  max: fold(exact.max, 32),
  subtract: fold(exact.subtract, 2),
  divide: fold(exact.divide, 2),
  clamp: [3, 3, clamp],
  ceil: [1, 1, (node, variables) => exact.ceil(evaluateNumber(operand(node, 0), variables))],
  floor: [1, 1, (node, variables) => exact.floor(evaluateNumber(operand(node, 0), variables))],
  lt: comparison((checked) => checked < 0n),
  lte: comparison((checked) => checked <= 0n),
  gt: comparison((checked) => checked > 0n),
  gte: comparison((checked) => checked >= 0n),
  eq: [2, 2, equal],
  neq: [2, 2, (node, variables) => !equal(node, variables)],
  and: [2, 32, ({ args = [] }, variables) => args.every((arg) => evaluateTest(arg, variables))],
  or: [2, 32, ({ args = [] }, variables) => args.some((arg) => evaluateTest(arg, variables))],
  not: [1, 1, (node, variables) => !evaluateTest(operand(node, 0), variables)],
  if: [
    3,
    3,
    (node, variables) =>
      evaluate(operand(node, evaluateTest(operand(node, 0), variables) ? 1 : 2), variables),
  ],
};

/**
 * Evaluates one expression exactly. A number comes back as text: `"1.75"`, or `"4/3"` where no decimal is exact.
 *
 * @throws An `EvoLinkError` with the code `invalid_pricing_expression` for a malformed expression or an unset variable.
 */
export function evaluateExpression(
  expression: Expression,
  variables: Variables = {},
): string | boolean {
  checkExpression(expression);
  return withWorkLimit(1, () => {
    const value = evaluate(expression, variables ?? {});
    return typeof value === "object" ? exact.toExactText(value) : value;
  });
}

/** Checks every branch, taken or not, and returns the variables that the expression names. */
export function checkExpression(root: Expression): string[] {
  const names: string[] = [];
  let nodes = 0;
  const visit = (node: Expression, depth: number): void => {
    if (depth > MAX_DEPTH)
      throw new Unpriceable(`An expression is nested deeper than ${MAX_DEPTH}.`);
    if (++nodes > MAX_NODES)
      throw new Unpriceable(`An expression has more than ${MAX_NODES} nodes.`);
    checkNode(node);
    if (node.op === "variable") names.push(node.name ?? "");
    if (node.key) visit(node.key, depth + 1);
    for (const arg of node.args ?? []) visit(arg, depth + 1);
  };
  visit(root, 0);
  return names;
}

export function evaluateNumber(node: Expression, variables: Variables): exact.Fraction {
  return toNumber(evaluate(node, variables));
}

export function evaluateTest(node: Expression, variables: Variables): boolean {
  const value = evaluate(node, variables);
  if (typeof value !== "boolean")
    throw new Unpriceable(`The rule needs true or false from "${node.op}".`);
  return value;
}

function checkNode(node: Expression): void {
  if (typeof node?.op !== "string" || (node.args !== undefined && !Array.isArray(node.args)))
    throw new Unpriceable("An expression must be an object with an op, and a list as its args.");
  const { op, args = [], name, value, key, values } = node;
  const operator = own(OPERATORS, op);
  if (!operator)
    throw new Unpriceable(`The rule uses the operator "${op}", which this SDK does not know.`);
  const [fewest, most] = operator;
  if (args.length < fewest || args.length > most) {
    throw new Unpriceable(`The operator "${op}" cannot take ${args.length} arguments.`);
  }
  const incomplete =
    (op === "constant" && typeof value !== "string") ||
    (op === "variable" && !(name && typeof name === "string")) ||
    (op === "lookup" && !(key && isObject(values)));
  if (incomplete) throw new Unpriceable(`A "${op}" in the rule is incomplete.`);
}

// From here on the expression has been checked, so its operators and operands exist.
function evaluate(node: Expression, variables: Variables): Value {
  spend(1);
  return (OPERATORS[node.op] as Operator)[2](node, variables);
}

function operand(node: Expression, index: number): Expression {
  return node.args?.[index] as Expression;
}

function toNumber(value: Value): exact.Fraction {
  return typeof value === "object" ? value : exact.fromDecimal(String(value));
}

function variable({ name = "" }: Expression, variables: Variables): Value {
  const value = own(variables, name);
  if (value === undefined) throw new UnsetVariable(`The variable "${name}" has no value.`);
  if (!["string", "number", "boolean"].includes(typeof value))
    throw new Unpriceable(`The variable "${name}" must be a string, a number or a boolean.`);
  return typeof value === "number" ? exact.fromDecimal(exact.plainText(value)) : value;
}

function lookup(node: Expression, variables: Variables): Value {
  const key = evaluate(node.key as Expression, variables);
  const text = typeof key === "object" ? exact.toRatio(key) : String(key);
  const entry = own(node.values, text);
  if (entry === undefined) throw new Unpriceable(`The rule has no rate for "${text}".`);
  return exact.fromDecimal(toText(entry));
}

function fold(
  combine: (a: exact.Fraction, b: exact.Fraction) => exact.Fraction,
  most: number,
): Operator {
  return [
    2,
    most,
    ({ args = [] }, variables) => args.map((arg) => evaluateNumber(arg, variables)).reduce(combine),
  ];
}

function comparison(holds: (checked: bigint) => boolean): Operator {
  const side = (node: Expression, index: number, variables: Variables): exact.Fraction =>
    evaluateNumber(operand(node, index), variables);
  return [
    2,
    2,
    (node, variables) => holds(exact.compare(side(node, 0, variables), side(node, 1, variables))),
  ];
}

function clamp(node: Expression, variables: Variables): Value {
  const value = evaluateNumber(operand(node, 0), variables);
  const low = evaluateNumber(operand(node, 1), variables);
  const high = evaluateNumber(operand(node, 2), variables);
  if (exact.compare(low, high) > 0n) throw new Unpriceable("The bounds of a clamp are reversed.");
  return exact.min(exact.max(value, low), high);
}

function equal(node: Expression, variables: Variables): boolean {
  const a = evaluate(operand(node, 0), variables);
  const b = evaluate(operand(node, 1), variables);
  if (typeof a === "boolean" || typeof b === "boolean") return a === b;
  const asText =
    typeof a === "string" &&
    typeof b === "string" &&
    !(exact.isPlainDecimal(a) && exact.isPlainDecimal(b));
  return asText ? a === b : exact.compare(toNumber(a), toNumber(b)) === 0n;
}
