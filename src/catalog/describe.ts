import type { JsonObject } from "../core/json.js";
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
