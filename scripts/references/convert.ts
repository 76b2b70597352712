// Turns OpenAPI documents into references. Only what a schema states is taken, and no description.
import type {
  FieldTest,
  InputRule,
  MediaType,
  ModelReference,
  ParameterReference,
} from "../../src/catalog/reference.js";
import { defined, valueAt } from "../../src/core/json.js";
import type { Source } from "./read-documents.js";

type Schema = Omit<ParameterReference, "required" | "properties" | "items" | "anyOf"> & {
  required?: string[];
  const?: unknown;
  properties?: Record<string, Schema>;
  not?: Schema;
} & { [K in "items" | "if" | "then"]?: Schema } & { [K in "anyOf" | "oneOf" | "allOf"]?: Schema[] };

export const KEYWORDS = [
  "type",
  "enum",
  "default",
  "minimum",
  "maximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "pattern",
  "format",
] as const;

/** One reference for each model. Where several pages list a model, the one that lists fewest counts. */
export function toReferences(sources: Source[]): ModelReference[] {
  const pages = sources.map(modelsOn).sort((a, b) => b.length - a.length);
  return [
    ...new Map(pages.flat().map((reference) => [reference.id.toLowerCase(), reference])).values(),
  ];
}

function modelsOn({ name, document }: Source): ModelReference[] {
  return Object.entries(Object(document).paths ?? {}).flatMap(([path, item]) => {
    const kind = /\/(image|video|audio)s\/generations$/.exec(path)?.[1] as MediaType | undefined;
    const body = valueAt(item, "post.requestBody.content.application/json.schema") as
      | Schema
      | undefined;
    if (!kind || !body) return [];
    const { model, callback_url: _callback, ...params } = toParameter(body).properties ?? {};
    const rules = toRules(body);
    return (model?.enum ?? [model?.default]).flatMap((id) =>
      typeof id === "string"
        ? defined({
            id,
            kind,
            docs: name.startsWith("https:") ? name : undefined,
            params,
            rules: rules[0] && rules,
          })
        : [],
    );
  });
}

function toParameter(given: Schema, inheritedType?: Schema["type"]): ParameterReference {
  const schema = joinParts(given);
  const type = schema.type ?? inheritedType;
  const stated = Object.fromEntries(KEYWORDS.map((keyword) => [keyword, schema[keyword]]));
  // Branches that only say which members are required are rules.
  const branches = (schema.anyOf ?? schema.oneOf)?.filter(
    (branch) => !schema.properties || branch.type,
  );
  const members = Object.entries(schema.properties ?? {}).map(([name, member]) => [
    name,
    { ...toParameter(member), ...(schema.required?.includes(name) && { required: true }) },
  ]);
  return defined({
    ...stated,
    type,
    enum: valuesOf(schema),
    anyOf: branches?.[0] && branches.map((branch) => toParameter(branch, type)),
    items: schema.items && toParameter(schema.items),
    properties: schema.properties && Object.fromEntries(members),
  });
}

/** The parts of an `allOf` that are not conditions all describe the same value. */
function joinParts(schema: Schema): Schema {
  const parts = [...(schema.allOf ?? []).filter((part) => !part.if), schema];
  const properties = parts.some((part) => part.properties)
    ? Object.assign({}, ...parts.map((part) => part.properties))
    : undefined;
  return Object.assign({}, ...parts, {
    properties,
    required: parts.flatMap((part) => part.required ?? []),
  });
}

function toRules({ allOf = [], anyOf = [] }: Schema): InputRule[] {
  const rules = allOf.flatMap((part): InputRule[] => {
    const [when, then] = [part.if && toTests(part.if), part.then && toTests(part.then)];
    return when && then ? [{ when, then, from: "schema" }] : [];
  });
  const atLeastOne = anyOf.flatMap(({ required = [] }) => (required.length === 1 ? required : []));
  const isChoice = atLeastOne.length > 1 && atLeastOne.length === anyOf.length;
  return isChoice ? [...rules, { atLeastOne, from: "schema" }] : rules;
}

/** Gives nothing for a condition that a rule cannot express, since half of one would refuse good input. */
function toTests(schema: Schema, prefix = ""): Record<string, FieldTest> | undefined {
  const { required = [], properties = {}, not } = schema;
  if (
    schema.anyOf ||
    schema.oneOf ||
    schema.allOf ||
    (not && not.required?.length !== 1) ||
    not?.properties
  )
    return undefined;
  const tests: Record<string, FieldTest> = {};
  for (const name of not?.required ?? []) tests[prefix + name] = { present: false };
  for (const name of required) tests[prefix + name] = { present: true };
  for (const [name, member] of Object.entries(properties)) {
    const { minimum: min, maximum: max, minItems, maxItems, maxLength } = member;
    const limits = {
      in: valuesOf(member),
      notIn: valuesOf(member.not),
      min,
      max,
      minItems,
      maxItems,
      maxLength,
    };
    const test = defined(limits);
    const inner =
      member.properties || member.required ? toTests(member, `${prefix}${name}.`) : undefined;
    if (!inner && Object.keys(test).length === 0) return undefined;
    Object.assign(tests, inner ?? { [prefix + name]: { ...tests[prefix + name], ...test } });
  }
  return Object.keys(tests).length > 0 ? tests : undefined;
}

function valuesOf(schema: Schema | undefined): readonly unknown[] | undefined {
  return schema?.const === undefined ? schema?.enum : [schema.const];
}
