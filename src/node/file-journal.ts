import { link, mkdir, open, readFile, rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import { hashText } from "../core/hash.js";
import type { Journal } from "../ledger/journal.js";
import { codeOf, toPath, writeWhole } from "./write-whole.js";

/**
 * A journal in a folder, one file to an entry. Writes are atomic and flushed, and several processes may share it.
 * The folder is made when first needed. Entries hold prompts, so only their owner can read them.
 */
export function fileJournal(directory: string | URL): Required<Journal> {
  const folder = resolve(toPath(directory));
  const pathOf = (key: string): string => join(folder, journalFileName(key));

  const write = async (key: string, value: string, publish: typeof link): Promise<void> => {
    await mkdir(folder, { recursive: true });
    await writeWhole(pathOf(key), (file) => file.writeFile(value), publish, 0o600);
    // The new name is only durable once its folder is. Windows cannot open a folder, and has no need to.
    if (process.platform === "win32") return;
    const handle = await open(folder);
    await handle.sync().finally(() => handle.close());
  };

  return {
    get: (key) => readFile(pathOf(key), "utf8").catch(onCode("ENOENT", undefined)),
    set: (key, value) => write(key, value, rename),
    // Unlike a rename, a hard link fails if the name is taken.
    setIfAbsent: (key, value) => write(key, value, link).then(() => true, onCode("EEXIST", false)),
  };
}

/** The key's tail, for people, and its hash, which is safe on any file system. Stored journals depend on this. */
function journalFileName(key: string): string {
  const tail = key
    .split("/")
    .slice(3)
    .join("_")
    .replace(/[^\w-]/g, "_")
    .slice(-60);
  return `${tail}-${hashText(key).slice(0, 32)}.json`;
}

function onCode<T>(code: string, value: T): (error: unknown) => T {
  return (error) => {
    if (codeOf(error) === code) return value;
    throw error;
  };
}
