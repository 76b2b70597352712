import { statSync } from "node:fs";
import { CsvError, type Options, parse } from "csv-parse/sync";
import { tell } from "./output.js";
import { readObjects, readText, UsageError } from "./read-json.js";
import { type Cell, readWorkbook, ShownCell } from "./read-workbook.js";

/** A table as it was saved. The cells of JSON are as typed there, and all others are a `Cell`. */
export interface Sheet {
  columns: string[];
  rows: { /** As the spreadsheet numbers it. */ number: number; cells: unknown[] }[];
  isJson: boolean;
}

type IsColumn = (name: string) => boolean;

const MOST_BYTES = 200e6;
/** How far down a header may be, below a title. */
const HEADER_ROWS = 20;
const MOST_ROWS = 10_000;

/** Reads CSV, a sheet of a workbook, a JSON array or JSON Lines. The header is the first row with a column that `isKnown`. */
export async function readSheet(path: string, isKnown: IsColumn, name?: string): Promise<Sheet> {
  if (statSync(path).size > MOST_BYTES)
    throw new UsageError(`${path} is larger than the limit of 200 MB.`);
  if (/\.xls[xm]$/i.test(path)) return toSheet(await readWorkbook(path, name), isKnown, path);
  if (name !== undefined) throw new UsageError("--sheet is for an .xlsx workbook.");
  if (/\.(xls|ods|numbers)$/i.test(path))
    throw new UsageError(`${path} cannot be read. Save it as .xlsx or as "CSV UTF-8".`);
  const text = readText(path);
  const isJson = /\.jsonl?$/i.test(path) || /^\s*(\[\s*[{\]]|\{|$)/.test(text);
  if (!isJson) return toSheet(parseCsv(text, isKnown, path), isKnown, path);
  const objects = readObjects(path);
  checkCount(objects.length, path);
  const columns = [...new Set(objects.flatMap(Object.keys))];
  const rows = objects.map((object, index) => {
    const members = new Map(Object.entries(object));
    return { number: index + 1, cells: columns.map((name) => members.get(name)) };
  });
  return { columns, rows, isJson };
}

function toSheet(records: Cell[][], isKnown: IsColumn, path: string): Sheet {
  const filled = records
    .map((record, index) => ({
      number: index + 1,
      cells: record.map((cell) =>
        cell instanceof ShownCell ? cell : cell.replace(/\r\n?/g, "\n").trim(),
      ),
    }))
    // A table that is copied from a chat comes between fences.
    .filter(
      ({ cells }) =>
        !/^(```\w*)?$/.test(cells.join("")) || cells.some((cell) => Object(cell).fault),
    );
  const start = Math.max(
    0,
    filled.slice(0, HEADER_ROWS).findIndex(({ cells }) => cells.some((cell) => isKnown(`${cell}`))),
  );
  const [header, ...rows] = filled.slice(start);
  if (!header || rows.length === 0)
    throw new UsageError(`${path} needs a header of parameter names, and a row for each input.`);
  checkCount(rows.length, path);
  const last = rows.at(-1);
  if (
    rows.length > 1 &&
    last?.cells.length !== 1 &&
    /^(grand )?totals?:?$/i.test(`${last?.cells[0]}`)
  )
    throw new UsageError(
      `${path} ends with a row of totals (row ${last?.number} of the sheet). Remove it.`,
    );
  const columns = header.cells.map(String);
  // pandas writes its index as a first column with no name, and reads that back as "Unnamed: 0".
  const isIndex = /^(Unnamed: 0)?$/.test(columns[0] ?? "") && rows.some(({ cells }) => cells[0]);
  if (!isIndex) return { columns, rows, isJson: false };
  tell("The first column has no name, and is left out.");
  const rest = rows.map(({ number, cells }) => ({ number, cells: cells.slice(1) }));
  return {
    columns: columns.slice(1),
    rows: rest.filter(({ cells }) => cells.some(Boolean)),
    isJson: false,
  };
}

function checkCount(rows: number, path: string): void {
  if (rows > MOST_ROWS) throw new UsageError(`${path} has more than the limit of 10,000 rows.`);
}

function parseCsv(text: string, isKnown: IsColumn, path: string): string[][] {
  // Excel may name its separator in a first line. Otherwise the header shows it.
  const [line = "", named] = /^"?sep=(.)"?\r?\n/i.exec(text) ?? [];
  const body = text.slice(line.length).replace(/\r\n?/g, "\n");
  const lines = body.split("\n", 10 * HEADER_ROWS).filter((one) => /[\p{L}\d]/u.test(one));
  const header =
    lines.slice(0, HEADER_ROWS).find((one) => one.split(/[,;\t"]/).some(isKnown)) ?? lines[0] ?? "";
  const delimiter = named ?? /[,;\t]/.exec(header.replace(/"[^"]*"/g, ""))?.[0] ?? "\0";
  let [nextLine, filled] = [0, 0];
  const strayQuote = (cause = ""): UsageError =>
    new UsageError(
      `${path}, line ${nextLine}: A cell begins with a quote that runs on into other rows. Double each quote in it, and put the cell between quotes. ${cause}`.trim(),
    );
  const on_record = ({ record, raw }: { record: string[]; raw: string }): string[] => {
    if (record.some((cell) => cell.includes("\n")) && !isOneRow(raw, record, delimiter))
      throw strayQuote();
    nextLine += raw.split("\n").length - 1;
    filled += Number(record.some(Boolean));
    checkCount(filled - 2 * HEADER_ROWS, path);
    return record;
  };
  const options = { delimiter, relax_column_count: true, relax_quotes: true, raw: true, on_record };
  let failure: unknown;
  // `trim` allows spaces after a closing quote, but refuses a cell that only begins with a quoted word.
  for (const trimming of [{ trim: true }, { ltrim: true }]) {
    [nextLine, filled] = [line ? 2 : 1, 0];
    try {
      return parse(body, { ...options, ...trimming } as unknown as Options);
    } catch (error) {
      failure = error;
    }
  }
  throw failure instanceof CsvError ? strayQuote(failure.message) : failure;
}

/** A row of several lines must be quoted by the rules. Between tabs, a cell that also holds a tab has taken in other rows. */
function isOneRow(raw: string, record: string[], delimiter: string): boolean {
  try {
    parse(raw, { delimiter, trim: true });
  } catch {
    return false;
  }
  return delimiter !== "\t" || !record.some((cell) => cell.includes("\n") && cell.includes("\t"));
}
