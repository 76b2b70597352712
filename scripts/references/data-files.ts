// Reads and writes the bundled references: one file for each kind, one line for each parameter or rule.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MEDIA_TYPES, type ModelReference } from "../../src/catalog/reference.js";

export function readReferences(folder: string): ModelReference[] {
  return MEDIA_TYPES.flatMap((kind) =>
    JSON.parse(readFileSync(join(folder, `${kind}.json`), "utf8")),
  );
}

export function writeReferences(folder: string, references: ModelReference[]): void {
  for (const kind of MEDIA_TYPES) {
    const ofKind = references.filter((reference) => reference.kind === kind);
    writeFileSync(join(folder, `${kind}.json`), `${format(ofKind, 0)}\n`);
  }
}

/** Down to the parameters each member has a line, and below them none has. */
function format(value: unknown, depth: number): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const isList = Array.isArray(value);
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(
      ([name, member]) =>
        `${isList ? "" : `${JSON.stringify(name)}: `}${format(member, depth + 1)}`,
    );
  const [open, close] = isList ? "[]" : "{}";
  const hasObjects = Object.values(value).some((member) => typeof member === "object");
  if (members.length === 0) return `${open}${close}`;
  if (depth > 2 || !hasObjects)
    return isList ? `[${members.join(", ")}]` : `{ ${members.join(", ")} }`;
  const indent = "  ".repeat(depth);
  return `${open}\n${members.map((member) => `${indent}  ${member}`).join(",\n")}\n${indent}${close}`;
}
