import { type JsonObject, valueAt } from "../core/json.js";
import { checkRule } from "./input-rules.js";
import type { ModelReference, ParameterReference } from "./reference.js";

const TEXT = "A paper lighthouse on a calm sea at dawn";

const LINKS = {
  image: "https://example.com/reference.png",
  video: "https://example.com/reference.mp4",
  audio: "https://example.com/reference.mp3",
  task: "task-unified-1790000000-example0",
};

/** The smallest input that the reference accepts, with placeholders for text and links. */
export function exampleInput({ params, operations = [], rules = [] }: ModelReference): JsonObject {
  const wanted = new Set(["prompt"]);
  // A model that cannot start from text alone needs a file, even where no one field is required.
  const fileFields = Object.entries(params).filter(([, { reference }]) => reference);
  const needsFile =
    !operations.some((name) => name.startsWith("text-")) &&
    !fileFields.some(([, { required }]) => required);
  if (needsFile && fileFields[0]) wanted.add(fileFields[0][0]);
  const build = (): JsonObject =>
    sample({ type: "object", properties: params }, "", wanted) as JsonObject;
  for (const rule of rules) {
    const input = build();
    for (const { path } of checkRule(rule, input))
      if (valueAt(input, path) === undefined) wanted.add(path);
  }
  return build();
}

export function sample(
  schema: ParameterReference,
  path: string,
  wanted = new Set<string>(),
): unknown {
  const { type, properties, items, anyOf, reference, minimum = 1, maxLength } = schema;
  const choice = schema.default ?? schema.enum?.[0];
  if (choice !== undefined && !reference) return choice;
  if (anyOf) return sample(anyOf.at(-1) ?? {}, path, wanted);
  if (type === "array") return [sample({ reference, ...items }, path, wanted)];
  if (type === "object") {
    const members = Object.entries(properties ?? {}).map(([name, member]) => ({
      name,
      member,
      at: path ? `${path}.${name}` : name,
    }));
    const needed = members.filter(({ member, at }) => member.required || wanted.has(at));
    const chosen = needed.length > 0 ? needed : members.slice(0, 1);
    return Object.fromEntries(
      chosen.map(({ name, member, at }) => [name, sample(member, at, wanted)]),
    );
  }
  if (reference) return LINKS[reference];
  if (type === "boolean") return false;
  if (type !== "string") return minimum;
  return /(name|id)$/.test(path) ? "example" : TEXT.slice(0, maxLength);
}
