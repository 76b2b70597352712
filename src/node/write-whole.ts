import { type FileHandle, link, mkdir, open, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { invalid } from "../core/errors.js";
import { randomId } from "../core/hash.js";

export function toPath(path: string | URL): string {
  return path instanceof URL ? fileURLToPath(path) : path;
}

export function codeOf(error: unknown): unknown {
  return Object(error).code;
}

/** Writes under a temporary name, flushes, and only then lets `publish` give the file its own, so none is ever seen in part. */
export async function writeWhole(
  path: string,
  write: (file: FileHandle) => Promise<void>,
  publish: (temporary: string, path: string) => Promise<void>,
  mode?: number,
): Promise<void> {
  const temporary = join(dirname(path), `.${basename(path).slice(0, 150)}.${randomId()}.part`);
  try {
    const file = await open(temporary, "wx", mode);
    try {
      await write(file);
      await file.sync();
    } finally {
      await file.close();
    }
    await publish(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}

export function onCode<T>(code: string, value: T): (error: unknown) => T {
  return (error) => {
    if (codeOf(error) === code) return value;
    throw error;
  };
}

/** Writes a file that only its owner can read, and that is there after a power cut. */
export async function writeDurably(
  path: string,
  text: string,
  publish: typeof link,
): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeWhole(path, (file) => file.writeFile(text), publish, 0o600);
  // The new name is only durable once its folder is. Windows cannot open a folder, and has no need to.
  if (process.platform === "win32") return;
  const handle = await open(dirname(path));
  await handle.sync().finally(() => handle.close());
}

/** False if the file was there already: unlike a rename, a hard link fails if the name is taken. */
export function writeIfAbsent(path: string, text: string): Promise<boolean> {
  const publish: typeof link = (from, to) =>
    link(from, to).catch((error: unknown) => {
      if (!/^E(PERM|NOTSUP|OPNOTSUPP|NOSYS|ISDIR)$/.test(`${codeOf(error)}`)) throw error;
      throw invalid(
        "journal",
        `${dirname(path)} is on a disk with no hard links, which keep processes from buying twice. Choose another folder, or sqlJournal.`,
      );
    });
  return writeDurably(path, text, publish).then(() => true, onCode("EEXIST", false));
}
