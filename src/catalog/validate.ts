import { unknownName } from "../core/arguments.js";
import { MAX_PROBLEMS } from "../core/errors.js";
import { isObject, type JsonObject, own } from "../core/json.js";
import { PENDING_FILE } from "../files/media-file.js";
import { checkRule } from "./input-rules.js";
import type { Finding, ModelReference, ParameterReference } from "./reference.js";

type Keyword = keyof ParameterReference;
type Check = (schema: ParameterReference, value: unknown) => string | false;

const TYPES: Record<string, (value: unknown) => boolean> = {
  string: (value) => typeof value === "string",
  boolean: (value) => typeof value === "boolean",
  number: (value) => typeof value === "number",
  integer: Number.isInteger,
  array: Array.isArray,
  object: isObject,
  null: (value) => value === null,
};

/** Each gives what the value must be, if it is not. */
const CHECKS: [Keyword, Check][] = [
  [
    "enum",
    ({ enum: allowed }, value) =>
      allowed?.includes(value) === false && `one of ${list(allowed)}, not ${shown(value)}`,
  ],
  [
    "minimum",
    ({ minimum = 0 }, value) =>
      typeof value === "number" && value < minimum && `at least ${minimum}`,
  ],
  [
    "maximum",
    ({ maximum = 0 }, value) =>
      typeof value === "number" && value > maximum && `at most ${maximum}`,
  ],
  [
    "minLength",
    ({ minLength = 0 }, value) =>
      typeof value === "string" && value.length < minLength && `at least ${minLength} characters`,
  ],
  [
    "maxLength",
    ({ maxLength = 0 }, value) =>
      typeof value === "string" && value.length > maxLength && `at most ${maxLength} characters`,
  ],
  [
    "pattern",
    ({ pattern = "" }, value) =>
      typeof value === "string" && !new RegExp(pattern).test(value) && `of the form ${pattern}`,
  ],
  [
    "minItems",
    ({ minItems = 0 }, value) =>
      Array.isArray(value) && value.length < minItems && `a list of at least ${minItems}`,
  ],
  [
    "maxItems",
    ({ maxItems = 0 }, value) =>
      Array.isArray(value) && value.length > maxItems && `a list of at most ${maxItems}`,
  ],
];

/** Everything about an input that breaches its model's reference. What the manual says only in prose is `soft`. */
export function validateInput(
  { params, rules = [] }: ModelReference,
  given: JsonObject,
): Finding[] {
  const input = Object.fromEntries(
    Object.entries(given).map(([name, value]) => [name, asListed(own(params, name), value)]),
  );
  return [...checkMembers(params, input, ""), ...rules.flatMap((rule) => checkRule(rule, input))];
}

/** A value as its parameter's `enum` spells it, where case does not matter. It is still sent as written. */
export function asListed(schema: ParameterReference | undefined, value: unknown): unknown {
  if (!schema?.anyCase || typeof value !== "string") return value;
  return schema.enum?.find((one) => `${one}`.toLowerCase() === value.toLowerCase()) ?? value;
}

function checkMembers(
  properties: ModelReference["params"],
  object: JsonObject,
  prefix: string,
): Finding[] {
  const findings: Finding[] = [];
  for (const [name, schema] of Object.entries(properties)) {
    const value = own(object, name);
    if (value !== undefined) {
      for (const finding of checkValue(schema, value, prefix + name)) findings.push(finding);
    } else if (schema.required)
      findings.push({
        path: prefix + name,
        message: "Is required.",
        soft: isSoft(schema, "required"),
      });
  }
  const unknown = Object.keys(object).filter((name) => !own(properties, name));
  return findings.concat(
    unknown.slice(0, MAX_PROBLEMS).map((name) => misplaced(properties, prefix + name, name)),
  );
}

function misplaced(properties: ModelReference["params"], path: string, name: string): Finding {
  if (own(properties.model_params?.properties, name))
    return { path, message: `Belongs in model_params.`, suggestion: `model_params.${name}` };
  // Another model's name for a file stands for this one's first field of that kind.
  const kind = /^(image|video|audio)(_?urls?|s)?$/.exec(name)?.[1];
  const known = Object.keys(properties);
  const fields = known.filter(
    (field) => kind && properties[field]?.reference === kind && !/end|last|mask/.test(field),
  );
  return unknownName(
    path,
    fields.find((field) => field.startsWith(name)) ?? fields[0] ?? name,
    known,
  );
}

function checkValue(schema: ParameterReference, value: unknown, path: string): Finding[] {
  if (!hasType(schema, value)) {
    const message = `Must be of type ${[schema.type].flat().join(" or ")}, not ${shown(value)}.`;
    return [{ path, message, soft: isSoft(schema, "type"), ...allowedOf(schema) }];
  }
  if (isFile(value))
    return schema.reference === "task" || !(schema.reference ?? schema.format)
      ? [{ path, message: "Takes no file." }]
      : [];

  if (schema.reference && schema.reference !== "task" && isPath(value))
    return [
      {
        path,
        message: `Must be a link, but ${shown(value)} is a path. For a file on disk, pass fileFromPath(path).`,
      },
    ];

  const findings: Finding[] = [];
  for (const [keyword, check] of CHECKS) {
    const demand = schema[keyword] !== undefined && check(schema, value);
    if (demand)
      findings.push({
        path,
        message: `Must be ${demand}.`,
        soft: isSoft(schema, keyword),
        ...allowedOf(schema),
      });
  }
  if (schema.anyOf) findings.push(...checkBranches(schema, value, path));
  if (schema.properties && isObject(value))
    findings.push(...checkMembers(schema.properties, value, `${path}.`));
  if (!schema.items || !Array.isArray(value)) return findings;
  const items = { reference: schema.reference, ...schema.items };
  return findings.concat(
    value.flatMap((item, index) => checkValue(items, item, `${path}[${index}]`)),
  );
}

function checkBranches(schema: ParameterReference, value: unknown, path: string): Finding[] {
  const branches = schema.anyOf ?? [];
  const results = branches
    .filter((branch) => hasType(branch, value))
    .map((branch) => checkValue(branch, value, path));
  if (results.some((findings) => findings.length === 0)) return [];
  const soft =
    isSoft(schema, "anyOf") ||
    results.some((findings) => findings.every((finding) => finding.soft));
  return [
    {
      path,
      message: `Must be ${branches.map(describeBranch).join(", or ")}; not ${shown(value)}.`,
      soft,
      ...allowedOf(schema),
    },
  ];
}

function describeBranch({
  type,
  enum: allowed,
  minimum,
  maximum,
  pattern,
  properties,
}: ParameterReference): string {
  if (allowed) return list(allowed);
  if (pattern) return `of the form ${pattern}`;
  if (properties) return `an object with ${Object.keys(properties).join(", ")}`;
  return minimum === undefined ? `${type}` : `from ${minimum} to ${maximum}`;
}

function hasType({ type }: ParameterReference, value: unknown): boolean {
  const fits = (name: string): boolean => TYPES[name]?.(value) ?? true;
  return typeof type === "string" ? fits(type) : (type?.some(fits) ?? true);
}

function allowedOf(schema: ParameterReference): Pick<Finding, "allowed"> {
  const allowed = [schema, ...(schema.anyOf ?? [])].flatMap((branch) => branch.enum ?? []);
  return allowed.length > 0 ? { allowed } : {};
}

function isSoft({ fromProse }: ParameterReference, keyword: Keyword): boolean {
  return keyword === "maxLength" || keyword === "pattern" || fromProse?.includes(keyword) === true;
}

/** Some fields also take a voice's id, or bare base64, which may begin with a slash. */
function isPath(value: unknown): boolean {
  if (typeof value !== "string" || value.length > 4096) return false;
  const text = value.trim();
  if (/^(file:|[a-z]:[\\/])/i.test(text)) return true;
  if (/^[a-z][\w+.-]*:/i.test(text) || /^(\/9j\/[\w+/=]*|[a-z\d+/=\s]{100,})$/i.test(text))
    return false;
  return /^[.~]{0,2}[\\/]|\.[a-z][a-z\d]{1,3}$/i.test(text);
}

function isFile(value: unknown): boolean {
  return typeof value === "string" && value.startsWith(PENDING_FILE);
}

function list(values: readonly unknown[]): string {
  return values.map((value) => JSON.stringify(value)).join(", ");
}

function shown(value: unknown): string {
  const text = isFile(value) ? "a file" : JSON.stringify(value);
  return text.length > 40 ? `${text.slice(0, 40)}…` : text;
}
