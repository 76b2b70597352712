import type { JsonObject } from "../core/json.js";
import { own } from "../core/json.js";
import type { ModelReference, ParameterReference } from "./reference.js";

/** A field that carries a file or an earlier task. */
export interface ReferenceInput {
  /** Its path; `[]` stands for each item of a list. */
  field: string;
  /** `image`, `video`, `audio` or `task`. */
  kind: string;
  /** It must be given. */
  required: boolean;
  /** How many it takes, for a list with a limit. */
  max_items?: number;
  /** Accepted formats, size and length. */
  media?: Readonly<Record<string, unknown>>;
}

/** Every parameter at any depth, with its path, and whether it and all above it are required. */
export function flatten(
  properties: ModelReference["params"] = {},
  prefix = "",
  needed = true,
): [string, ParameterReference, boolean][] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const required = needed && schema.required === true;
    return [
      [prefix + name, schema, required],
      ...flatten(schema.properties, `${prefix}${name}.`, required),
      ...flatten(schema.items?.properties, `${prefix}${name}[].`, required),
      ...(schema.anyOf ?? []).flatMap((branch) =>
        flatten(branch.properties, `${prefix}${name}.`, false),
      ),
    ];
  });
}

export function referenceInputs(reference: ModelReference | undefined): ReferenceInput[] {
  return flatten(reference?.params).flatMap(
    ([field, { reference: kind, maxItems, media }, required]) => {
      if (!kind) return [];
      return [
        {
          field,
          kind,
          required,
          ...(maxItems ? { max_items: maxItems } : {}),
          ...(media ? { media } : {}),
        },
      ];
    },
  );
}

/** Standard JSON Schema for a parameter, or for a whole input. */
export function toJsonSchema(parameter: ParameterReference): JsonObject {
  const {
    required: _required,
    fromProse: _prose,
    reference: _kind,
    media: _media,
    means: _means,
    anyCase: _anyCase,
    hint,
    properties,
    items,
    anyOf,
    ...keywords
  } = parameter;
  const schema: JsonObject = hint ? { ...keywords, description: hint } : keywords;
  if (items) schema.items = toJsonSchema(items);
  if (anyOf) schema.anyOf = anyOf.map(toJsonSchema);
  if (!properties) return schema;
  const members = Object.entries(properties);
  return {
    ...schema,
    properties: Object.fromEntries(members.map(([name, member]) => [name, toJsonSchema(member)])),
    required: members.filter(([, member]) => member.required).map(([name]) => name),
    additionalProperties: false,
  };
}

/** Every link that an input holds in a field for a picture, sound or video. */
export function fileFields(
  params: ModelReference["params"] | undefined,
  input: JsonObject,
): { path: string; link: string; schema: ParameterReference }[] {
  const visit = (
    schema: ParameterReference | undefined,
    value: unknown,
    path: string,
  ): ReturnType<typeof fileFields> => {
    if (!schema || schema.reference === "task") return [];
    if (typeof value === "string") return schema.reference ? [{ path, link: value, schema }] : [];
    if (Array.isArray(value))
      return value.flatMap((item, index) =>
        visit(schema.reference ? schema : schema.items, item, `${path}[${index}]`),
      );
    return Object.entries(Object(value)).flatMap(([name, member]) =>
      visit(
        schema.reference ? schema : own(schema.properties, name),
        member,
        path ? `${path}.${name}` : name,
      ),
    );
  };
  return visit({ properties: params }, input, "");
}
