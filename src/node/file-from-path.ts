import { openAsBlob } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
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
    const [real, ...roots] = await Promise.all([findAsSeen(path), ...folders.map(resolve)]);
    if (real && roots.some((root) => root && isInside(root, real))) return fileFromPath(real);
    // One answer for both cases, so that it tells nothing of what lies outside.
    throw invalid(
      "file_path",
      `Does not exist, or is outside the allowed folders (${folders.map(toPath).join(", ")}).`,
    );
  };
}

/** The real path of the one file that looks like this. A screenshot's name has a space that nobody can type. */
async function findAsSeen(path: string): Promise<string | undefined> {
  const real = await realpath(path).catch(() => undefined);
  const folder = real || dirname(path) === path ? undefined : await findAsSeen(dirname(path));
  if (!folder) return real;
  const asSeen = (name: string): string =>
    name
      .normalize("NFKC")
      .replace(/\p{Cf}/gu, "")
      .replace(/\s/g, " ");
  const names = await readdir(folder).catch(() => []);
  const [match, other] = names.filter((name) => asSeen(name) === asSeen(basename(path)));
  return match && !other ? realpath(join(folder, match)).catch(() => undefined) : undefined;
}

function isInside(root: string, path: string): boolean {
  const way = relative(root, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}
