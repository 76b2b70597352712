// Keeps results in a folder on this machine.
import { randomUUID } from "node:crypto";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Store } from "evolink-sdk";

export function folderStore(folder: string): Store {
  return async ({ key, body }) => {
    const [path, part] = [resolve(folder, key), resolve(folder, `.${randomUUID()}.part`)];
    await mkdir(folder, { recursive: true });
    try {
      await writeFile(part, body);
      await rename(part, path);
    } finally {
      await rm(part, { force: true });
    }
    return pathToFileURL(path).href;
  };
}
