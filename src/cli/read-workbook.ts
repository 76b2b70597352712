import { readFileSync } from "node:fs";
import { unzipSync } from "fflate";
import type { Sheet as Worksheet } from "hucre";
import { readXlsx } from "hucre/xlsx";
import { format } from "numfmt";
import { tell } from "./output.js";
import { UsageError } from "./read-json.js";

/** A workbook's cell that is more than text. As text it is what the person sees. */
export class ShownCell {
  constructor(
    readonly shown: string,
    /** Its number, or its time as hours and minutes, for a parameter that takes one. */
    readonly plain?: string,
    /** Why it cannot be used. */
    readonly fault?: string,
  ) {}

  toString(): string {
    return this.shown;
  }
}

export type Cell = string | ShownCell;

const MOST_BYTES = { cells: 50e6, all: 500e6 };
const DAY_MS = 86_400_000;
/** Day 0 of a spreadsheet, on Windows and on older Macs. */
const EPOCHS = { 1900: Date.UTC(1899, 11, 30), 1904: Date.UTC(1904, 0, 1) };

/** One sheet as it is shown, row by row. A hidden row is empty, and a hidden column is not there. */
export async function readWorkbook(path: string, name: string | undefined): Promise<Cell[][]> {
  const { sheets, dateSystem } = await open(path);
  const sheet = chooseSheet(sheets, path, name);
  const width = sheet.rows[0]?.length ?? 0;
  const all = Array.from({ length: width }, (_, column) => column);
  const isShown = (column: number): boolean =>
    !sheet.columns?.[column]?.hidden && sheet.columns?.[column]?.width !== 0;
  const cells = sheet.rows.map((_values, row) =>
    all.map((column) => cellAt(sheet, row, column, dateSystem === "1904")),
  );
  const isFilled = (cell: Cell | undefined): boolean =>
    cell instanceof ShownCell ? Boolean(cell.shown || cell.fault) : Boolean(cell?.trim());
  const hiddenColumns = all.filter(
    (column) => !isShown(column) && cells.some((row) => isFilled(row[column])),
  );
  spreadMerges(sheet, cells, isFilled);
  let hiddenRows = 0;
  const shown = cells.map((row, at) => {
    const { hidden, height } = sheet.rowDefs?.get(at) ?? {};
    if (!hidden && height !== 0) return row.filter((_cell, column) => isShown(column));
    hiddenRows += Number(row.some(isFilled));
    return [];
  });
  if (hiddenRows > 0)
    tell(`${hiddenRows} hidden ${hiddenRows === 1 ? "row is" : "rows are"} left out.`);
  if (hiddenColumns.length > 0)
    tell(
      `${hiddenColumns.length} hidden ${hiddenColumns.length === 1 ? "column is" : "columns are"} left out: ${hiddenColumns.map((column) => cells.find((row) => isFilled(row[column]))?.[column]).join(", ")}.`,
    );
  return shown;
}

/** The sizes that the archive states are checked first. The reader then holds each part to its own. */
async function open(path: string): ReturnType<typeof readXlsx> {
  try {
    const [bytes, total] = [readFileSync(path), { cells: 0, all: 0 }];
    const filter = ({
      name,
      size,
      originalSize,
    }: {
      name: string;
      size: number;
      originalSize: number;
    }): boolean => {
      const unpacked = originalSize === 0 && size > 16 ? Number.POSITIVE_INFINITY : originalSize;
      total.all += unpacked;
      total.cells += /\.(xml|rels)$/i.test(name) ? unpacked : 0;
      if (total.cells > MOST_BYTES.cells || total.all > MOST_BYTES.all)
        throw new UsageError(
          `${path} unpacks to more than the limit of 50 MB of cells, or 500 MB in all. Copy the rows to buy into a new workbook.`,
        );
      return false;
    };
    unzipSync(bytes, { filter });
    return await readXlsx(bytes, { readStyles: true });
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `${path} cannot be read as a workbook: ${Object(error).message}. Save it again as .xlsx, with no password.`,
    );
  }
}

function chooseSheet(sheets: Worksheet[], path: string, name: string | undefined): Worksheet {
  const hasData = ({ rows, cells }: Worksheet): boolean =>
    rows.some((row) => row.some((value) => `${value ?? ""}`.trim())) ||
    [...(cells?.values() ?? [])].some(({ formula }) => formula);
  const filled = sheets.filter(hasData);
  const shown = filled.filter(({ hidden, veryHidden }) => !hidden && !veryHidden);
  const [sheet, other] =
    name === undefined
      ? shown
      : filled.filter((one) => one.name.trim().toLowerCase() === name.trim().toLowerCase());
  const listed = (some: Worksheet[]): string =>
    some.map((one) => JSON.stringify(one.name)).join(", ");
  if (filled.length === 0) throw new UsageError(`${path} is empty.`);
  if (!sheet || other)
    throw new UsageError(
      `${path} has data on the sheets ${listed(other ? shown : filled)}. Choose one with --sheet.`,
    );
  const hidden = filled.filter((one) => !shown.includes(one));
  if (name === undefined && hidden.length > 0)
    tell(`Hidden sheets are left out: ${listed(hidden)}.`);
  return sheet;
}

function cellAt({ rows, cells }: Worksheet, row: number, column: number, is1904: boolean): Cell {
  const value = rows[row]?.[column] ?? null;
  const { type, formula, style } = cells?.get(`${row},${column}`) ?? {};
  const pattern = style?.numFmt ?? "General";
  if (type === "error")
    return new ShownCell(`${value}`, undefined, `Is ${value}, which is a spreadsheet's error.`);
  if (value === null && formula !== undefined)
    return new ShownCell(
      "",
      undefined,
      "Is a formula with no saved value. Open the file in a spreadsheet, and save it.",
    );
  if (value === null) return "";
  const [days, plain] =
    value instanceof Date
      ? fromDate(value, is1904)
      : [value, typeof value === "number" ? `${value}` : undefined];
  // A long whole number is shortened only where its column is narrow.
  if (/^general$/i.test(pattern) && (typeof value === "string" || Number.isSafeInteger(value)))
    return `${value}`;
  try {
    const shown = format(pattern, days).trim();
    return shown && new ShownCell(shown, plain);
  } catch {
    return new ShownCell(
      `${value}`,
      plain,
      `Has the format ${pattern}, which cannot be read. Give it a simpler one.`,
    );
  }
}

/** A time, which is what a spreadsheet makes of 16:9, is a moment of its first days. */
function fromDate(date: Date, is1904: boolean): [days: number, plain: string | undefined] {
  const days = (date.getTime() - EPOCHS[1900]) / DAY_MS;
  // Before March 1900, spreadsheets count one day fewer.
  const own = is1904 ? (date.getTime() - EPOCHS[1904]) / DAY_MS : days - Number(days < 61);
  return own < 5 ? [own, format("[h]:mm", own)] : [days, undefined];
}

/** A merged cell is shown beside each of its rows. A row that has nothing else is only a part of the one above. */
function spreadMerges(
  { merges = [] }: Worksheet,
  cells: Cell[][],
  isFilled: (cell: Cell) => boolean,
): void {
  const spans = merges.map(({ startRow, endRow, startCol, endCol }) => {
    const [rows, value] = [cells.slice(startRow, endRow + 1), cells[startRow]?.[startCol] ?? ""];
    for (const row of rows) row.fill("", startCol, endCol + 1);
    rows[0]?.fill(value, startCol, startCol + 1);
    return { rows, value, startCol };
  });
  const own = new Set(cells.filter((row) => row.some(isFilled)));
  for (const { rows, value, startCol } of spans)
    for (const row of rows) if (own.has(row)) row[startCol] = value;
}
