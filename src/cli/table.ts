import { existsSync, readFileSync, realpathSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { stringify } from "csv-stringify/sync";
import { EXIT, inFlagWords, print } from "./output.js";
import type { Source } from "./read-rows.js";
import type { Row } from "./rows.js";

/** Writes and prints what became of every row, and sets the exit code. */
export async function reportRows(
  id: string,
  rows: Row[],
  folder: string,
  source: Source | undefined,
): Promise<void> {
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
  const table = tablePath(id, folder, source);
  await mkdir(folder, { recursive: true });
  // A spreadsheet would run a cell that begins like a formula.
  await writeFile(table, stringify([header, ...records], { bom: true, escape_formulas: true }));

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

/** `<id>.csv`, unless that is the input, or another file that is no result table. */
function tablePath(id: string, folder: string, source: Source | undefined): string {
  const input = source && existsSync(source.path) ? realpathSync.native(source.path) : undefined;
  const isFree = (path: string): boolean =>
    !existsSync(path) ||
    (realpathSync.native(path) !== input &&
      /^\ufeff?row[,;]file[,;]cost[,;]error/.test(readFileSync(path, "utf8")));
  let stem = resolve(folder, id.replace(/[^\w-]+/g, "_").slice(0, 100));
  while (!isFree(`${stem}.csv`)) stem += "-results";
  return `${stem}.csv`;
}
