import { type FileHandle, open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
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
  const temporary = join(dirname(path), `.${randomId()}.part`);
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
