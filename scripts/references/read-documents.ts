// Finds OpenAPI documents: in a folder, or through the manual's index.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { dereference } from "@apidevtools/json-schema-ref-parser";
import pLimit from "p-limit";
import { messageOf } from "../../src/core/errors.js";

export interface Source {
  /** The file, or the page of the manual. */
  name: string;
  document: object;
}

const PAGE_LINK = /\]\(([^()\s]*\/en\/api-manual\/(?:image|video|audio)-series\/[^()\s]+)\.md\)/g;

/** A document that cannot be read is a problem, and stops no other. */
export async function readDocuments(
  where: string,
): Promise<{ sources: Source[]; problems: string[] }> {
  const isIndex = /^https?:\/\//.test(where);
  const names = isIndex ? await listPages(where) : await listFiles(where);
  if (names.length === 0) throw new Error(`${where} names no OpenAPI document.`);
  const problems: string[] = [];
  const sources = await pLimit(4).map(names, async (name) => {
    try {
      const text = isIndex
        ? await download(`${name}.json`)
        : new TextDecoder().decode(await readFile(name));
      // A $ref may only lead within its own document.
      const options = {
        resolve: { external: false },
        dereference: { circular: "ignore" },
      } as const;
      return [{ name, document: await dereference(JSON.parse(text), options) }];
    } catch (error) {
      problems.push(`${name}: ${messageOf(error)}`);
      return [];
    }
  });
  return { sources: sources.flat(), problems };
}

async function listFiles(folder: string): Promise<string[]> {
  const files = await readdir(folder, { recursive: true });
  return files
    .filter((file) => file.endsWith(".json"))
    .sort()
    .map((file) => join(folder, file));
}

/** Pages are read from the index's own host, so that a mirror of the manual can be used. */
async function listPages(index: string): Promise<string[]> {
  const links = [...(await download(index)).matchAll(PAGE_LINK)];
  const paths = links.map(([, link = ""]) => new URL(link, index).pathname);
  return [...new Set(paths)].map((path) => `${new URL(index).origin}${path}`);
}

async function download(url: string): Promise<string> {
  const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  return response.text();
}
