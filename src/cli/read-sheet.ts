import { readFileSync, statSync } from "node:fs";
import { CsvError, parse } from "csv-parse/sync";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { readSheet as readFirstSheet } from "read-excel-file/universal";
import { readObjects, readText, UsageError } from "./read-json.js";

/** A table as it was saved. The cells of CSV and of a workbook are text; those of JSON are as typed there. */
export interface Sheet {
  columns: string[];
  rows: { /** As the spreadsheet numbers it. */ number: number; cells: unknown[] }[];
  isJson: boolean;
}

type IsColumn = (name: string) => boolean;

const MOST_BYTES = 200e6;
/** How far down a header may be, below a title. */
const HEADER_ROWS = 20;
/** Day 0 of a spreadsheet, on Windows and on older Macs. */
const EPOCHS = [Date.UTC(1899, 11, 30), Date.UTC(1904, 0, 1)];

/** Reads CSV, a workbook's first sheet, a JSON array or JSON Lines. The header is the first row with a column that `isKnown`. */
export async function readSheet(path: string, isKnown: IsColumn): Promise<Sheet> {
  if (statSync(path).size > MOST_BYTES)
    throw new UsageError(`${path} is larger than the limit of 200 MB.`);
  if (/\.xls[xm]$/i.test(path)) return toSheet(await readWorkbook(path), isKnown, path);
  if (/\.(xls|ods|numbers)$/i.test(path))
    throw new UsageError(`${path} cannot be read. Save it as .xlsx or as "CSV UTF-8".`);
  const text = readText(path);
  const isJson = /\.jsonl?$/i.test(path) || /^\s*(\[\s*[{\]]|\{|$)/.test(text);
  if (!isJson) return toSheet(parseCsv(text, isKnown, path), isKnown, path);
  const objects = readObjects(path);
  const columns = [...new Set(objects.flatMap(Object.keys))];
  const rows = objects.map((object, index) => {
    const members = new Map(Object.entries(object));
    return { number: index + 1, cells: columns.map((name) => members.get(name)) };
  });
  return { columns, rows, isJson };
}

function toSheet(records: string[][], isKnown: IsColumn, path: string): Sheet {
  const filled = records
    .map((record, index) => ({ number: index + 1, cells: record.map((cell) => cell.trim()) }))
    // A table that is copied from a chat comes between fences.
    .filter(({ cells }) => !/^(```\w*)?$/.test(cells.join("")));
  const start = Math.max(
    0,
    filled.slice(0, HEADER_ROWS).findIndex(({ cells }) => cells.some(isKnown)),
  );
  const [header, ...rows] = filled.slice(start);
  if (!header || rows.length === 0)
    throw new UsageError(`${path} needs a header of parameter names, and a row for each input.`);
  const last = rows.at(-1);
  if (
    rows.length > 1 &&
    last?.cells.length !== 1 &&
    /^(grand )?totals?:?$/i.test(last?.cells[0] ?? "")
  )
    throw new UsageError(
      `${path} ends with a row of totals (row ${last?.number} of the sheet). Remove it.`,
    );
  return { columns: header.cells, rows, isJson: false };
}

function parseCsv(text: string, isKnown: IsColumn, path: string): string[][] {
  // Excel may name its separator in a first line. Otherwise the header shows it.
  const [line = "", named] = /^"?sep=(.)"?\r?\n/i.exec(text) ?? [];
  const body = text.slice(line.length).replace(/\r\n?/g, "\n");
  const lines = body.split("\n", 10 * HEADER_ROWS).filter((one) => /[\p{L}\d]/u.test(one));
  const header =
    lines.slice(0, HEADER_ROWS).find((one) => one.split(/[,;\t"]/).some(isKnown)) ?? lines[0] ?? "";
  const delimiter = named ?? /[,;\t]/.exec(header.replace(/"[^"]*"/g, ""))?.[0] ?? "\0";
  const options = { delimiter, relax_column_count: true, relax_quotes: true };
  let failure: unknown;
  // `trim` allows spaces after a closing quote, but refuses a cell that only begins with a quoted word.
  for (const trimming of [{ trim: true }, { ltrim: true }]) {
    try {
      return parse(body, { ...options, ...trimming });
    } catch (error) {
      failure = error;
    }
  }
  throw failure instanceof CsvError ? new UsageError(`${path}: ${failure.message}`) : failure;
}

async function readWorkbook(path: string): Promise<string[][]> {
  try {
    let bytes = 0;
    const filter = ({ name, originalSize }: { name: string; originalSize: number }): boolean => {
      bytes += /\.(xml|rels)$/.test(name) ? originalSize : 0;
      if (bytes > MOST_BYTES) throw new Error("it holds more than the limit of 200 MB");
      return /\.(xml|rels)$/.test(name);
    };
    const parts = unzipSync(readFileSync(path), { filter });
    // The reader gives an error cell as an empty one, which would be bought as the default. As text it is refused.
    for (const [name, part] of Object.entries(parts))
      if (name.includes("worksheets/"))
        parts[name] = strToU8(
          strFromU8(part).replace(/(<(?:\w+:)?c\s[^>]*\bt=["'])e(["'])/g, "$1str$2"),
        );
    const rows = await readFirstSheet(new Blob([zipSync(parts, { level: 0 }) as BlobPart]));
    return rows.map((row) => row.map(toCellText));
  } catch (error) {
    throw new UsageError(
      `${path} cannot be read as a workbook: ${Object(error).message}. Save it again as .xlsx.`,
    );
  }
}

function toCellText(value: unknown): string {
  if (!(value instanceof Date)) return String(value ?? "").replace(/\r\n?/g, "\n");
  // A time, which is what a spreadsheet makes of 16:9, is a moment of its first days.
  const minutes = EPOCHS.map((epoch) => Math.round((value.getTime() - epoch) / 60_000)).find(
    (one) => one >= 0 && one < 100 * 60,
  );
  if (minutes === undefined) return value.toISOString().replace(/T00:00:00.000Z$/, "");
  return `${Math.floor(minutes / 60)}:${`${minutes % 60}`.padStart(2, "0")}`;
}
