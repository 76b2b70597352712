import { readFile, rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import * as z from "zod/mini";
import { parseArguments } from "../core/arguments.js";
import { hashText } from "../core/hash.js";
import type { Journal } from "../ledger/journal.js";
import type { OrderJournal } from "../ledger/order-store.js";
import { FileOrderStore } from "./file-order-store.js";
import { onCode, toPath, writeDurably, writeIfAbsent } from "./write-whole.js";

/** With `orders`, it also keeps orders, budgets and jobs. It suits up to about 10,000 orders. */
export function fileJournal(directory: string | URL, options: { orders: true }): OrderJournal;
/** Unless `orders` is true, it keeps only the journal's entries. */
export function fileJournal(
  directory: string | URL,
  options?: { orders?: false },
): Required<Journal>;
/**
 * A journal in a folder, one file to an entry. Writes are atomic and flushed, and several processes may share it.
 * The folder is made when first needed. Entries hold prompts, so only their owner can read them.
 */
export function fileJournal(directory: string | URL): Required<Journal>;
export function fileJournal(directory: string | URL, options: unknown = {}): Required<Journal> {
  // `folders.map(fileJournal)` passes an index. That call needs the last signature above, too.
  const given = typeof options === "number" ? {} : options;
  const { orders } = parseArguments(
    z.strictObject({ orders: z.optional(z.boolean()) }),
    given,
    "options",
  );
  const folder = resolve(toPath(directory));
  const pathOf = (key: string): string => join(folder, journalFileName(key));
  return {
    get: (key) => readFile(pathOf(key), "utf8").catch(onCode("ENOENT", undefined)),
    set: (key, value) => writeDurably(pathOf(key), value, rename),
    setIfAbsent: (key, value) => writeIfAbsent(pathOf(key), value),
    ...(orders && { orderStore: new FileOrderStore(join(folder, "orders")) }),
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
