import { dirname, resolve } from "node:path";
import {
  errorFromJSON,
  isEvoLinkError,
  type JsonObject,
  type ParameterReference,
} from "evolink-sdk";
import { type Flags, settingsOf } from "./flags.js";
import { locateFiles, schemaOf, toInput } from "./parameters.js";
import { UsageError } from "./read-json.js";
import { readSheet, type Sheet } from "./read-sheet.js";
import { type Cell, ShownCell } from "./read-workbook.js";

/** Where a batch's inputs came from, for its file names and its table. */
export interface Source {
  path: string;
  columns: string[];
  rows: { number: number; cells: string[]; fileName?: string }[];
}

const PLACEHOLDER = /\{\{|\}\}|\{([^{}]*)\}/g;
/** Columns that would be taken for settings, so that `--keep all` does not drop them in silence. */
const SETTINGS =
  /^(aspect_ratio|negative_prompt|resolution|duration|seed|generate_audio|(first|last)_frame|reference_(images|videos|audio))$/;
const CELL_ERROR =
  /^#(N\/A|(REF|VALUE|DIV\/0|NUM|NULL|SPILL|CALC|ERROR|FIELD|BLOCKED|WERT|BEZUG)!|NAME\?|NV)$/;

/** Reads a batch's inputs from a sheet, with what the flags add to every row. */
export async function readRows(
  model: string,
  path: string,
  flags: Flags,
): Promise<{ inputs: JsonObject[]; source: Source }> {
  const schema = schemaOf(model);
  const forAll = settingsOf(flags).map(([name, text]) => ({
    name,
    text,
    keys: isJson(text) ? undefined : placeholdersIn(text),
  }));
  const inSettings = forAll.flatMap(({ keys = [] }) => keys);
  const templated = [...[flags.prompt, flags.name].flatMap(placeholdersIn), ...inSettings];
  const kept = flags.keep?.split(",").map(toKey).filter(Boolean) ?? [];
  const mentioned = [...templated, ...kept.filter((name) => name !== "all")];
  const sheet = await readSheet(
    path,
    (name) => mentioned.includes(toKey(name)) || isParameter(schema, name),
    flags.sheet,
  );
  const { columns, rows } = sheet;
  checkColumns(sheet, path, mentioned);
  const isSent = (name: string): boolean => {
    if ([...kept, ...inSettings].includes(toKey(name))) return false;
    return schema.properties
      ? isParameter(schema, name)
      : !templated.includes(toKey(name)) && !kept.includes("all");
  };
  const isUnknown = (name: string, at: number): boolean =>
    !isSent(name) &&
    !mentioned.includes(toKey(name)) &&
    rows.some(({ cells }) => isFilled(cells[at]));
  const unknown = columns.filter(isUnknown);
  const setting = unknown.find((name) => SETTINGS.test(toKey(name)));
  if (setting) {
    const [own] =
      Object.entries(schema.properties ?? {}).find(([, { means }]) =>
        means?.some((field) => field === toKey(setting)),
      ) ?? [];
    throw new UsageError(
      `${path} has a column "${setting}", which ${model} does not take. ${own ? `To send it, pass --set "${own}={${toKey(setting)}}". ` : ""}To leave it out, name it in --keep.`,
    );
  }
  if (unknown.length > 0 && !kept.includes("all"))
    throw new UsageError(
      `${path} has columns that ${model} does not take: ${unknown.map((name) => `"${name}"`).join(", ")}. Use them in --prompt or --name, or list them in --keep.`,
    );

  const read = (
    { number, cells }: Sheet["rows"][number],
    index: number,
  ): { input: JsonObject; fileName?: string } => {
    const refuse = (message: string): never => {
      throw new UsageError(`${path}, row ${index + 1}, ${message}${sheetRow(number)}`);
    };
    const cellAt = (at: number): unknown => {
      const cell = cells[at];
      const fault = CELL_ERROR.test(textOf(cell))
        ? `Is ${cell}, which is a spreadsheet's error.`
        : cell instanceof ShownCell && cell.fault;
      return fault ? refuse(`${columns[at]}: ${fault}`) : cell;
    };
    const cellOf = (key: string): Cell =>
      toCell(cellAt(columns.findIndex((name) => toKey(name) === key)));
    const cellNamed = (key: string): string => `${cellOf(key)}`;
    // A template that is one cell alone gives that cell, so that a number keeps its value.
    const settings = forAll.flatMap(({ name, text, keys }): [string, Cell][] => {
      if (!keys) return [[name, text]];
      if (keys.length > 0 && !keys.some(cellNamed)) return [];
      return [
        [name, keys[0] && /^\{[^{}]*\}$/.test(text) ? cellOf(keys[0]) : fill(text, cellNamed)],
      ];
    });
    const names = placeholdersIn(flags.prompt);
    if (names.length > 0 && !names.some(cellNamed))
      refuse(`${names.join(", ")}: Is empty, so --prompt has nothing to fill in.`);
    const sent = columns.flatMap((name, at) =>
      isSent(name) && isFilled(cells[at], sheet.isJson) ? [[name, cellAt(at)] as const] : [],
    );
    const own = sheet.isJson
      ? []
      : sent.map(([name, cell]): [string, Cell] => [toParameterName(schema, name), toCell(cell)]);
    const prompt: [string, string][] =
      flags.prompt === undefined ? [] : [["prompt", fill(flags.prompt, cellNamed)]];
    return {
      input: toInput(
        schema,
        [...own, ...settings, ...prompt],
        sheet.isJson ? Object.fromEntries(sent) : {},
      ),
      fileName: flags.name && fill(flags.name, cellNamed),
    };
  };
  const made = rows.map(read);
  return {
    inputs: locateFiles(
      { items: schema },
      made.map(({ input }) => input),
      [dirname(path), "."],
    ) as JsonObject[],
    source: {
      path: resolve(path),
      columns: columns.filter(Boolean),
      rows: rows.map(({ number, cells }, index) => ({
        number,
        cells: columns.flatMap((name, at) => (name ? textOf(cells[at]) : [])),
        fileName: made[index]?.fileName,
      })),
    },
  };
}

/** Throws the error with rows in place of inputs. The SDK counts its inputs from 0, and people their rows from 1. */
export function nameRow(error: unknown, rows: { index: number; number?: number }[]): never {
  if (!isEvoLinkError(error)) throw error;
  const rename = (text: string): string =>
    text.replace(/inputs\[(\d+)\]\.?(.*)/g, (_line, at, rest) => {
      const { index = Number(at), number } = rows[Number(at)] ?? {};
      return `row ${index + 1}, ${rest}${rest.includes(":") ? sheetRow(number) : ""}`;
    });
  throw errorFromJSON(
    JSON.stringify(error, (_name, value) => (typeof value === "string" ? rename(value) : value)),
  );
}

function sheetRow(number: number | undefined): string {
  return number === undefined ? "" : ` (row ${number} of the sheet)`;
}

function checkColumns({ columns, rows }: Sheet, path: string, mentioned: string[]): void {
  const keys = columns.map(toKey);
  const twice = columns.find((name, at) => name && keys.indexOf(toKey(name)) !== at);
  if (twice) throw new UsageError(`${path} has two columns named "${twice}".`);
  const absent = mentioned.find((key) => !key || !keys.includes(key));
  if (absent !== undefined)
    throw new UsageError(
      `${path} has no column "${absent}". It has: ${columns.filter(Boolean).join(", ")}. In a template, write {{ for a brace.`,
    );
  for (const [index, { number, cells }] of rows.entries()) {
    const stray = cells.find((cell, at) => isFilled(cell) && !columns[at]);
    if (stray)
      throw new UsageError(
        `${path}, row ${index + 1}: "${stray}" is in a column that has no name.${sheetRow(number)}`,
      );
  }
}

/** A column's name as it is compared, so that `Aspect Ratio` is `aspect_ratio`. */
function toKey(name: string): string {
  return name
    .normalize()
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, "_");
}

function isParameter({ properties = { prompt: {} } }: ParameterReference, name: string): boolean {
  return (
    name.trim() === "model" ||
    Object.keys(properties).some((known) => toKey(known) === toKey(name).split(".")[0])
  );
}

function toParameterName({ properties }: ParameterReference, name: string): string {
  return properties ? toKey(name) : name;
}

function placeholdersIn(template: string | undefined): string[] {
  return [...(template ?? "").matchAll(PLACEHOLDER)].flatMap(([, name]) =>
    name === undefined ? [] : toKey(name),
  );
}

/** One pass, so that a brace in a cell stays text. */
function fill(template: string, cellNamed: (key: string) => string): string {
  return template.replace(PLACEHOLDER, (brace, name?: string) =>
    name === undefined ? brace.slice(1) : cellNamed(toKey(name)),
  );
}

/** An empty cell is left out. In JSON, only an absent member is. */
function isFilled(cell: unknown, inJson = false): boolean {
  return cell !== undefined && (inJson || cell !== "");
}

function textOf(cell: unknown): string {
  return `${toCell(cell)}`;
}

function toCell(cell: unknown): Cell {
  if (cell instanceof ShownCell) return cell;
  return typeof cell === "object" && cell !== null ? JSON.stringify(cell) : String(cell ?? "");
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}
