import { readFile, rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import * as z from "zod/mini";
import { parseArguments } from "../core/arguments.js";
import { hashText } from "../core/hash.js";
import type { Journal, OrderJournal } from "../journal/storage.js";
import { FileRowStore } from "./file-row-store.js";
import { onCode, toPath, writeDurably, writeIfAbsent } from "./write-whole.js";

/** With `orders`, it can also list its orders, and keeps budgets and jobs. That suits up to about 10,000 orders. */
export function fileJournal(directory: string | URL, options: { orders: true }): OrderJournal;
/**
 * A journal in a folder. Writes are atomic and flushed, and several processes may share it.
 * The folder is made when first needed. Its files hold prompts, so only their owner can read them.
 */
export function fileJournal(
  directory: string | URL,
  options?: { orders?: false },
): Required<Journal>;
export function fileJournal(directory: string | URL, options: unknown = {}): Required<Journal> {
  const { orders } = parseArguments(
    z.strictObject({ orders: z.optional(z.boolean()) }),
    options,
    "options",
  );
  const folder = resolve(toPath(directory));
  const pathOf = (key: string): string => join(folder, journalFileName(key));
  const store = new FileRowStore(join(folder, "orders"));
  const journal: Required<Journal> & Partial<OrderJournal> = {
    get: (key) => readFile(pathOf(key), "utf8").catch(onCode("ENOENT", undefined)),
    set: (key, value) => writeDurably(pathOf(key), value, rename),
    setIfAbsent: (key, value) => writeIfAbsent(pathOf(key), value),
    // Once a folder keeps orders, they are the only record of what was bought.
    get orderStore() {
      return orders || store.isUsed ? store : undefined;
    },
  };
  return journal;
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
