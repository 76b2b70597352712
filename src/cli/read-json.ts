import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** A mistake in what the user typed or saved. */
export class UsageError extends Error {}

/** The user said no to a price. */
export class Declined extends UsageError {}

/** Reads one JSON value, a JSON array, or JSON Lines, as a list of objects. */
export function readObjects(path: string): object[] {
  const text = readText(path);
  const lines = text
    .split(/\r\n?|\n/)
    .map((line, index) => ({ line, at: `${path}, line ${index + 1}` }));
  const filled = lines.filter(({ line }) => line.trim());
  if (filled.length === 0) throw new UsageError(`${path} is empty.`);
  // In JSON Lines the first line is a whole object, and more follow.
  const isLines = filled.length > 1 && /^\s*\{.*\}\s*$/.test(filled[0]?.line ?? "");
  if (isLines) return filled.map(({ line, at }) => parseObject(line, at));

  try {
    return [JSON.parse(text)]
      .flat()
      .map((value, index) => asObject(value, `${path}, item ${index + 1}`));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new UsageError(`${path}: ${error.message}`);
  }
}

export function readObject(path: string): object {
  const [first, ...more] = readObjects(path);
  if (!first || more.length > 0) throw new UsageError(`${path} must hold one JSON object.`);
  return first;
}

export function readText(path: string): string {
  const bytes = readFileSync(path);
  const text = legacyHookDecode(bytes, "utf-8");
  if (!text.includes("\0") && (isUtf8(bytes) || !text.includes("\ufffd"))) return text;
  throw new UsageError(
    `${path} is not UTF-8 text. Save it as UTF-8, in a spreadsheet as "CSV UTF-8" or as .xlsx.`,
  );
}

export function parseObject(text: string, at: string): object {
  try {
    return asObject(JSON.parse(text), at);
  } catch (error) {
    throw error instanceof SyntaxError ? new UsageError(`${at}: ${error.message}`) : error;
  }
}

function asObject(value: unknown, at: string): object {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  throw new UsageError(`${at}: Expected a JSON object.`);
}
