import { dirname } from "node:path";
import { CsvError, parse } from "csv-parse/sync";
import {
  errorFromJSON,
  isEvoLinkError,
  type JsonObject,
  type ParameterReference,
} from "evolink-sdk";
import { locateFiles, schemaOf, toInput } from "./parameters.js";
import { readObjects, readText, UsageError } from "./read-json.js";

/** Reads a batch's inputs from CSV, a JSON array or JSON Lines. */
export function readRows(model: string, path: string): JsonObject[] {
  const schema = schemaOf(model);
  const text = readText(path);
  const isJson = /\.jsonl?$/i.test(path) || /^\s*([[{]|$)/.test(text);
  const rows = isJson ? readObjects(path) : readCsv(schema, text, path);
  return locateFiles({ items: schema }, rows, [dirname(path), "."]) as JsonObject[];
}

/** Throws the error with rows in place of inputs. The SDK counts its inputs from 0, and people their rows from 1. */
export function nameRow(error: unknown, indexOf = (input: number): number => input): never {
  if (!isEvoLinkError(error)) throw error;
  const text = JSON.stringify(error).replace(
    /inputs\[(\d+)\]\.?/g,
    (_path, at) => `row ${indexOf(Number(at)) + 1}, `,
  );
  throw errorFromJSON(text);
}

function readCsv(schema: ParameterReference, text: string, path: string): JsonObject[] {
  const [header = [], ...records] = parseCells(text, path);
  const twice = header.find(
    (name, index) =>
      name && header.findIndex((other) => other.toLowerCase() === name.toLowerCase()) !== index,
  );
  if (twice) throw new UsageError(`${path} has two columns named "${twice}".`);
  if (records.length === 0)
    throw new UsageError(`${path} needs a header of parameter names, and a row for each input.`);
  return records.map((record, row) => {
    const cells = record
      .map((cell, column): [string, string] => [header[column] ?? "", cell])
      .filter(([, cell]) => cell !== "");
    const stray = cells.find(([name]) => name === "");
    if (stray)
      throw new UsageError(
        `${path}, row ${row + 1}: "${stray[1]}" is in a column that has no name.`,
      );
    return toInput(schema, cells);
  });
}

function parseCells(text: string, path: string): string[][] {
  // Excel may name its separator in a first line. Otherwise the header shows it, since no name holds one.
  const body = text.replace(/^"?sep=."?\r?\n/i, "").replace(/\r\n?/g, "\n");
  const header = /^.*\w.*$/m.exec(body)?.[0] ?? "";
  const delimiter = /[,;\t]/.exec(header)?.[0] ?? "\0";
  try {
    const options = {
      delimiter,
      relax_column_count: true,
      relax_quotes: true,
      trim: true,
      skip_records_with_empty_values: true,
    };
    return parse(body, options).map((record) => record.map((cell) => cell.trim()));
  } catch (error) {
    throw error instanceof CsvError ? new UsageError(`${path}: ${error.message}`) : error;
  }
}
