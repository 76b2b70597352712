import { existsSync } from "node:fs";
import { parse } from "node:path";
import { loadDetails } from "./purchases.js";
import { renameFiles } from "./results.js";
import { type Result, type Row, savedRecords } from "./rows.js";

/**
 * Gives the `makeWay` of `renameFiles`: it moves aside, as `<name>-old`, a file that was saved for
 * a row which the sheet no longer has. No other file is ever moved.
 */
export async function outdatedFiles(
  id: string,
  formerIds: string[],
  rows: Row[],
): Promise<(path: string) => Promise<void>> {
  const current = new Set(rows.map(({ name }) => `${id}.${name}`));
  const owners = new Map<string, [key: string, result: Result]>();
  for (const one of new Set([...formerIds, id])) {
    for (const item of Object.keys((await loadDetails(one)).prompts ?? {})) {
      const key = `${one}.${item.split("-", 2).join("-")}`;
      const result = current.has(key) ? undefined : await savedRecords.get(key);
      for (const file of result?.files ?? []) owners.set(file, [key, result as Result]);
    }
  }
  for (const file of rows.flatMap(({ earlier }) => earlier?.files ?? [])) owners.delete(file);
  return async (path) => {
    const [key, result] = owners.get(path) ?? [];
    if (!key || !result || !owners.delete(path) || !existsSync(path)) return;
    const [moved = path] = await renameFiles([path], `${parse(path).name}-old`);
    result.files = result.files.map((file) => (file === path ? moved : file));
    await savedRecords.set(key, { ...result, is_displaced: true });
  };
}
