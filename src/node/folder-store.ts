import { createReadStream } from "node:fs";
import { type FileHandle, mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Readable } from "node:stream";
import { invalid } from "../core/errors.js";
import { typeOfName } from "../files/media-file.js";
import type { ResultStore } from "../files/store-result.js";
import { onCode, toPath, writeWhole } from "./write-whole.js";

/** Files are written here first, so that a delete finds the unfinished ones without listing all the others. */
const PARTS = ".parts";

/**
 * A store of private files in a folder, which is made when first needed. Only its owner can read them.
 *
 * @example
 * ```ts
 * const client = new EvoLink({ store: folderStore("results") });
 * ```
 */
export function folderStore(directory: string | URL): Required<ResultStore> {
  const folder = resolve(toPath(directory));
  const pathOf = (key: string): string => {
    if (!/^\w[\w.-]*$/.test(key)) throw invalid("key", "Must be a plain file name.");
    return join(folder, key);
  };
  return {
    put: async ({ key, body }) => {
      await mkdir(join(folder, PARTS), { recursive: true, mode: 0o700 });
      const copy = async (file: FileHandle): Promise<void> => {
        for await (const piece of body) await file.writeFile(piece);
      };
      const path = pathOf(key);
      await writeWhole(join(folder, PARTS, key), copy, (part) => rename(part, path), 0o600);
    },

    get: async (key, { range } = {}) => {
      const size = (await stat(pathOf(key)).catch(onCode("ENOENT", undefined)))?.size;
      if (size === undefined) return null;
      const [start, end] = parseRange(range, size) ?? [];
      const headers = new Headers({
        "accept-ranges": "bytes",
        "content-length": `${(end ?? size - 1) + 1 - (start ?? 0)}`,
      });
      headers.set(
        "content-type",
        typeOfName(key) ?? (key.endsWith(".svg") ? "image/svg+xml" : "application/octet-stream"),
      );
      if (start !== undefined && start > Number(end))
        return new Response(null, { status: 416, headers: { "content-range": `bytes */${size}` } });
      if (start !== undefined) headers.set("content-range", `bytes ${start}-${end}/${size}`);
      const body = Readable.toWeb(createReadStream(pathOf(key), { start, end })) as ReadableStream;
      return new Response(body, { status: start === undefined ? 200 : 206, headers });
    },

    delete: async (key) => {
      // A process that died may have left a part of it.
      const names = await readdir(join(folder, PARTS)).catch(onCode("ENOENT", []));
      const parts = names
        .filter((name) => name.startsWith(`.${key}.`))
        .map((name) => join(folder, PARTS, name));
      for (const path of [pathOf(key), ...parts]) await rm(path, { force: true });
    },
  };
}

/** The first and last byte of a single range. Any other header is ignored, as HTTP allows. */
function parseRange(header: string | undefined, size: number): [number, number] | undefined {
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(header?.trim() ?? "") ?? [];
  if (!from) return to ? [Math.max(0, size - Number(to)), size - 1] : undefined;
  return [Number(from), Math.min(to ? Number(to) : size, size - 1)];
}
