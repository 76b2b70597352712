// The TypeScript types of the models' inputs, made from their references.
import { writeFileSync } from "node:fs";
import type { ModelReference, ParameterReference } from "../src/catalog/reference.js";

/** The manual files these under a "-beta" name, and the service also knows them without it. */
export const ALSO_WITHOUT_BETA = /^(suno-|grok-imagine-|veo3\.1-).*-beta$/;

const HEADER = `// Generated from data/*.json by \`npm run generate\`. Do not edit.

/** A link that the service can fetch, a data URL, or a file that the SDK uploads first. */
export type MediaInput = string | URL | Blob | Uint8Array | ArrayBuffer;
`;

function typeOf(schema: ParameterReference, indent: string): string {
  const { type, anyOf, items, properties, reference, pattern } = schema;
  const values = schema.enum?.flatMap((value) =>
    schema.anyCase ? [value, `${value}`.toLowerCase(), `${value}`.toUpperCase()] : [value],
  );
  if (values) return [...new Set(values.map((value) => JSON.stringify(value)))].join(" | ");
  if (anyOf) return [...new Set(anyOf.map((branch) => typeOf(branch, indent)))].join(" | ");
  if (properties) return membersOf(properties, indent);
  if (type === "array") return `ReadonlyArray<${typeOf({ reference, ...items }, indent)}>`;
  const isMedia = reference !== undefined && reference !== "task";
  if (type === "object") return `Readonly<Record<string, ${isMedia ? "MediaInput" : "unknown"}>>`;
  if (isMedia) return "MediaInput";
  if (pattern?.includes("×")) return `\`\${number}\${"x" | "×"}\${number}\``;
  if (pattern?.includes("+x")) return `\`\${number}x\${number}\``;
  return [type ?? "unknown"]
    .flat()
    .map((name) => (name === "integer" ? "number" : name))
    .join(" | ");
}

function membersOf(properties: ModelReference["params"], indent: string): string {
  const inner = `${indent}  `;
  const members = Object.entries(properties).map(
    ([name, schema]) =>
      `${inner}/** ${commentOf(name, schema)} */\n${inner}${/^[a-z_]\w*$/i.test(name) ? name : JSON.stringify(name)}${schema.required ? "" : "?"}: ${typeOf(schema, inner)};\n`,
  );
  return `{\n${members.join("")}${indent}}`;
}

function commentOf(name: string, schema: ParameterReference): string {
  const bounded = schema.anyOf?.find((branch) => branch.minimum !== undefined) ?? schema;
  const media = Object.entries(schema.media ?? {}).map(
    ([limit, value]) => `${limit} ${[value].flat().join("/")}`,
  );
  const facts = [
    schema.hint ?? name.replaceAll("_", " "),
    range(bounded.minimum, bounded.maximum, ""),
    range(schema.minLength, schema.maxLength, " characters"),
    range(schema.minItems, schema.maxItems, " items"),
    media.join(", "),
    schema.default === undefined ? "" : `default: \`${JSON.stringify(schema.default)}\``,
  ];
  const sentences = facts
    .filter(Boolean)
    .map((fact) => `${fact[0]?.toUpperCase()}${fact.slice(1)}.`);
  return sentences
    .join(" ")
    .replace(/[@<>{}]/g, "\\$&")
    .replaceAll("*/", "*\\/");
}

function range(least: number | undefined, most: number | undefined, unit: string): string {
  if (least === undefined) return most === undefined ? "" : `at most ${most}${unit}`;
  return most === undefined ? `at least ${least}${unit}` : `${least} to ${most}${unit}`;
}

/** A name keeps the compiler's messages short: it prints that in place of the members. */
function nameOf(id: string): string {
  return `${id.replace(/(?:^|[^a-zA-Z\d]+)(.?)/g, (_all, first: string) => first.toUpperCase())}Input`;
}

export function inputTypes(references: ModelReference[]): string {
  const ids = new Set(references.map(({ id }) => id));
  if (new Set([...ids].map(nameOf)).size < references.length)
    throw new Error("Two ids give one type name.");
  const inputs = references.map(
    ({ id, params }) =>
      `/** The input of ${id}. @inline */\ntype ${nameOf(id)} = ${membersOf(params, "")};\n`,
  );
  const models = references.flatMap(({ id, kind, family = id, operations = [kind], docs = "" }) => {
    const plain = ALSO_WITHOUT_BETA.test(id) ? [id.replace(/-beta$/, "")] : [];
    return [id, ...plain.filter((name) => !ids.has(name))].map(
      (name) =>
        `  /** ${family}: ${operations.join(", ")}. ${docs} */\n  ${JSON.stringify(name)}: ${nameOf(id)};\n`,
    );
  });
  const table = `/** The input of every bundled model, by id. */\nexport interface ModelInputs {\n${models.join("")}}\n`;
  return [HEADER, table, ...inputs].join("\n");
}

export function writeInputTypes(references: ModelReference[], path: string | URL): void {
  writeFileSync(path, inputTypes(references));
}
