import type { JsonObject } from "../core/json.js";
import { defined, isObject, own, parseJson } from "../core/json.js";

type Schema = JsonObject & { type: "object" };

/** Arguments as agents really send them: `null` for one that is left out, and JSON text for an object, a number or a boolean. */
export function readArguments({ properties }: Schema, args: unknown): unknown {
  if (!isObject(args)) return args ?? {};
  const read = (value: unknown, schema: JsonObject): unknown => {
    const { type, items } = schema;
    const isJson = typeof value === "string" && (schema.anyOf ?? (type && type !== "string"));
    const parsed = isJson
      ? (parseJson(type === "boolean" ? value.toLowerCase() : value) ?? value)
      : value;
    if (Array.isArray(parsed)) return parsed.map((item) => read(item, Object(items)));
    return isObject(parsed) ? withoutNulls(parsed) : parsed;
  };
  const members = Object.entries(withoutNulls(args));
  return Object.fromEntries(
    members.map(([name, value]) => [name, read(value, Object(own(Object(properties), name)))]),
  );
}

/** Nothing is required, since an error has other members than a result. */
export function toOutputSchema(members: string): Schema {
  const properties = members.split(" ").map((member) => {
    const [name, types = ""] = member.split(":");
    return [
      name,
      types.includes("|") ? { anyOf: types.split("|").map((type) => ({ type })) } : { type: types },
    ];
  });
  return { type: "object", properties: Object.fromEntries(properties) };
}

/**
 * A schema in the subset that OpenAI's strict mode and Gemini share. Every argument is required but
 * may be `null`, a free-form object is JSON text, and the bounds move into the description.
 */
export function toStrictSchema({ properties, required }: Schema): Schema {
  const members = Object.entries(properties as Record<string, JsonObject>).map(([name, schema]) => {
    const { type, items, description, minimum, maximum, default: usual } = schema;
    const branches = ((schema.anyOf ?? [schema]) as JsonObject[]).map(plainType);
    const notes = [
      description,
      (type === "object" || Object(items).type === "object") && "Write an object as JSON text.",
      minimum !== undefined && maximum !== undefined && `From ${minimum} to ${maximum}.`,
      usual !== undefined && `Default: ${JSON.stringify(usual)}.`,
    ];
    if (!(Array.isArray(required) && required.includes(name))) branches.push({ type: "null" });
    return [
      name,
      {
        ...(branches.length > 1 ? { anyOf: branches } : branches[0]),
        description: notes.filter(Boolean).join(" "),
      },
    ];
  });
  return {
    type: "object",
    properties: Object.fromEntries(members),
    required: members.map(([name]) => name),
    additionalProperties: false,
  };
}

function plainType({ type, enum: allowed, items }: JsonObject): JsonObject {
  if (type === "array") return { type, items: plainType(Object(items)) };
  return type === "object" || type === undefined
    ? { type: "string" }
    : defined({ type, enum: allowed });
}

function withoutNulls(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));
}
