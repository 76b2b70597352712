// Where results go, and what they are called.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { dirname, extname, join, resolve } from "node:path";
import type { EvoLink, Order, Task } from "evolink-sdk";
import { UsageError } from "./read-json.js";

/** Throws unless results can be saved there, so that it is found before anything is bought. */
export function checkOutput(folder: string): void {
  let existing = resolve(folder);
  while (!existsSync(existing)) existing = dirname(existing);
  if (!statSync(existing).isDirectory())
    throw new UsageError(`--out takes a folder, but ${existing} is a file.`);
  accessSync(existing, constants.W_OK);
}

/** The completed task of an order, for a purchase whose input can no longer be put together. */
export async function collect(
  { tasks }: EvoLink,
  { task_id, state, results, cost, model }: Order,
): Promise<Task> {
  if (state !== "completed" || results.length === 0) return tasks.wait(task_id as string);
  return { id: task_id, status: state, results, cost, model } as Task;
}

/** Gives saved files a row's own name. It never replaces a file: a name that is taken gets a number. */
export async function renameFiles(files: string[], wanted: string | undefined): Promise<string[]> {
  const stem = toFileName(wanted ?? "");
  if (!stem) return files;
  const renamed: string[] = [];
  for (const file of files) {
    for (let copy = 1; ; copy++) {
      const path = join(dirname(file), `${stem}${copy > 1 ? `-${copy}` : ""}${extname(file)}`);
      if (existsSync(path)) continue;
      await copyFile(file, path, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      await rm(file);
      renamed.push(path);
      break;
    }
  }
  return renamed;
}

/** Text as a name that stays in its folder on any system. */
function toFileName(text: string): string {
  const plain = [...text.normalize().replace(/[\\/:*?"<>|\p{C}]+/gu, "_")].slice(0, 60).join("");
  return plain
    .replace(/^[\s.-]+/, "_")
    .replace(/[\s.]+$/, "")
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=$|\.)/i, "$1_");
}
