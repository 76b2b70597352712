// Where results go, and what they are called.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { dirname, extname, join, resolve } from "node:path";
import { type EvoLink, EvoLinkError, type Order, type Task } from "evolink-sdk";
import { UsageError } from "./read-json.js";

const MEDIA_EXTENSION =
  /\.(png|jpe?g|webp|gif|svg|heic|avif|tiff?|mp4|mov|webm|mp3|wav|m4a|ogg|flac)$/i;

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

/** Why a completed task that has no file is a failure. A voice or an element is only data. */
export function lackOfFiles({
  id,
  type,
  model,
  results,
  result_data,
}: Task): EvoLinkError | undefined {
  const isData =
    result_data && (!/^(image|video)$/.test(`${type}`) || model === "kling-custom-element");
  if (results.length > 0 || isData) return undefined;
  return new EvoLinkError(`Task ${id} completed, and was charged, but gave no file.`, {
    code: "no_result",
    charge: "accepted",
    retry: "new_id",
    task_id: id,
    next_step: "Look again later with `download`, or ask EvoLink's support for a refund.",
  });
}

/**
 * Gives saved files a row's own name. It never replaces a file: a name that is taken gets a number,
 * unless `makeWay` moves the file that has it.
 */
export async function renameFiles(
  files: string[],
  wanted: string | undefined,
  makeWay?: (path: string) => Promise<void>,
): Promise<string[]> {
  const stem = toFileName(wanted?.replace(MEDIA_EXTENSION, "") ?? "");
  if (!stem) return files;
  const renamed: string[] = [];
  for (const file of files) {
    for (let copy = 1; ; copy++) {
      const path = join(dirname(file), `${stem}${copy > 1 ? `-${copy}` : ""}${extname(file)}`);
      await makeWay?.(path);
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
export function toFileName(text: string): string {
  const plain = [...text.normalize().replace(/[\\/:*?"<>|\p{C}]+/gu, "_")].slice(0, 60).join("");
  return plain
    .replace(/^[\s.-]+/, "_")
    .replace(/[\s.]+$/, "")
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=$|\.)/i, "$1_");
}
