// Writes the input types from the catalog's data. With --check, fails if they are stale instead.
import { readFileSync, writeFileSync } from "node:fs";
import type { ModelReference, ParameterReference } from "../src/catalog/reference.js";
import { loadReferences } from "../src/catalog/references.js";

const TARGET = new URL("../src/catalog/inputs.generated.ts", import.meta.url);

const HEADER = `// Generated from data/*.json by \`npm run generate\`. Do not edit.

/** A link that the service can fetch, a data URL, or a file that the SDK uploads first. */
export type MediaInput = string | URL | Blob | Uint8Array | ArrayBuffer;
`;

function typeOf(schema: ParameterReference, indent: string): string {
  const { type, anyOf, items, properties, reference, pattern } = schema;
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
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
      `${inner}/** ${commentOf(name, schema)} */\n${inner}${name}${schema.required ? "" : "?"}: ${typeOf(schema, inner)};\n`,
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
  return `${id.replace(/(?:^|[-.])(.)/g, (_all, first: string) => first.toUpperCase())}Input`;
}

const references = [...loadReferences().values()];
const inputs = references.map(
  ({ id, params }) =>
    `/** The input of ${id}. @inline */\ntype ${nameOf(id)} = ${membersOf(params, "")};\n`,
);
const models = references.map(
  ({ id, family, operations = [], docs }) =>
    `  /** ${family}: ${operations.join(", ")}. ${docs} */\n  ${JSON.stringify(id)}: ${nameOf(id)};\n`,
);
const table = `/** The input of every bundled model, by id. */\nexport interface ModelInputs {\n${models.join("")}}\n`;
const source = [HEADER, table, ...inputs].join("\n");
if (new Set(references.map(({ id }) => nameOf(id))).size < references.length)
  throw new Error("Two ids give one type name.");

if (!process.argv.includes("--check")) writeFileSync(TARGET, source);
else if (readFileSync(TARGET, "utf8") !== source)
  throw new Error("The input types are stale. Run `npm run generate`.");
