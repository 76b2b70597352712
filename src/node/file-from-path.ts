import { openAsBlob } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { isAbsolute, relative, sep } from "node:path";
import { invalid, messageOf } from "../core/errors.js";
import { typeOfName } from "../files/media-file.js";
import { toPath } from "./write-whole.js";

/** A file on disk as a Blob, for `input` or `files.upload`. It is read when needed, and must not change until then. */
export async function fileFromPath(path: string | URL): Promise<Blob> {
  const name = toPath(path);
  const stats = await stat(name).catch((error: unknown) => {
    throw invalid("path", `Cannot be read: ${messageOf(error)}`);
  });
  if (!stats.isFile()) throw invalid("path", `${name} is not a file.`);
  // Every image type is known by its bytes, so there an extension proves nothing. Some audio and video has only its name.
  const type = typeOfName(name);
  return openAsBlob(name, { type: type?.startsWith("image/") ? "" : (type ?? "") });
}

/**
 * Opens files inside the given folders only, for the `openFile` option of `createTools`. It refuses relative paths,
 * `..`, and symbolic links that lead out.
 */
export function allowedFolders(
  folders: readonly (string | URL)[],
): (path: string) => Promise<Blob> {
  const resolve = (path: string | URL): Promise<string | undefined> =>
    realpath(path).catch(() => undefined);
  return async (path) => {
    if (!isAbsolute(path) || path.split(/[\\/]/).includes(".."))
      throw invalid("file_path", "Must be an absolute path without `..`.");
    const [real, ...roots] = await Promise.all([path, ...folders].map(resolve));
    if (real && roots.some((root) => root && isInside(root, real))) return fileFromPath(real);
    // One answer for both cases, so that it tells nothing of what lies outside.
    throw invalid(
      "file_path",
      `Does not exist, or is outside the allowed folders (${folders.map(toPath).join(", ")}).`,
    );
  };
}

function isInside(root: string, path: string): boolean {
  const way = relative(root, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
