import { existsSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { stringify } from "csv-stringify/sync";
import { EXIT, inFlagWords, print } from "./output.js";
import { type Details, sha256, storeDetails } from "./purchases.js";
import { toFileName } from "./results.js";
import type { Row } from "./rows.js";

/** Writes and prints what became of every row, and sets the exit code. */
export async function reportRows(
  id: string,
  rows: Row[],
  folder: string,
  details: Details,
): Promise<void> {
  const { source, tables = {} } = details;
  const items = rows.map(({ index, result }) => {
    const { task_id, files = [], cost = null, error, result_data } = result ?? {};
    return { index, task_id, files, cost, error: error && inFlagWords(error), result_data };
  });
  const records = items.map(({ index, files, cost, error, task_id, result_data }) => {
    const { number, cells = [] } = source?.rows[index] ?? {};
    return [
      index + 1,
      files.join("|") || JSON.stringify(result_data),
      cost?.usd,
      error?.message,
      task_id,
      number,
      ...cells,
    ];
  });
  const header = [
    "row",
    "file",
    "cost",
    "error",
    "task_id",
    "sheet_row",
    ...(source?.columns ?? []),
  ];
  // A spreadsheet would run a cell that begins like a formula, also where it splits the lines at another sign.
  const cast = {
    string: (cell: string): string => cell.replace(/([;\t\n][ "]*)(?=[=+@-])/g, "$1'"),
  };
  const text = stringify([header, ...records], { bom: true, escape_formulas: true, cast });
  const table = tablePath(id, folder, (now, path) => now === text || sha256(now) === tables[path]);
  await mkdir(folder, { recursive: true });
  await writeFile(table, text);
  await storeDetails(id, { ...details, tables: { ...tables, [table]: sha256(text) } });

  const errors = items.flatMap(({ error }) => error ?? []);
  if (errors.length > 0)
    process.exitCode = errors.every(({ retry }) => retry === "new_id")
      ? EXIT.failed
      : EXIT.unfinished;
  const lines = items.map(
    ({ index, error, task_id }) =>
      `${index + 1}  ${error?.message ?? (records[index]?.[1] || task_id)}`,
  );
  print({ client_request_id: id, table, items }, ...lines, table);
}

/** `<id>.csv`, unless a file of that name holds anything but what was written there for this id. */
function tablePath(
  id: string,
  folder: string,
  isOwn: (text: string, path: string) => boolean,
): string {
  const isFree = (path: string): boolean =>
    !existsSync(path) || isOwn(readFileSync(path, "utf8"), path);
  const stem = resolve(folder, toFileName(id) || "_");
  for (let copy = 0; ; copy++) {
    const path = `${stem}${copy > 0 ? "-results" : ""}${copy > 1 ? `-${copy}` : ""}.csv`;
    if (isFree(path)) return path;
  }
}
