import * as z from "zod/mini";
import { parseRecord, setIfAbsent } from "./journal.js";
import type { MemoryStore } from "./memory.js";
import type { Journal, RowStore, StoredRow } from "./storage.js";

// Version 1 of a row's revision in a key-value journal.
const revisionSchema = z.object({ version: z.literal(1), position: z.string(), data: z.string() });

/**
 * Rows in an app's own `{ get, set, setIfAbsent }`. Each revision has a key of its own, so only one
 * of two racing writes gets through. It can find and total only the rows that are in `memory`.
 */
export function keyValueStore(journal: Journal, memory: MemoryStore): RowStore {
  return {
    get: (key) => readRevisions(journal, key),
    put: async (row) => {
      const { key, revision, position, data } = row;
      if (!memory.fits(row)) return "over_budget";
      // It counts from now, so that calls which write at the same time cannot all fit.
      const undo = memory.apply(row);
      let isStored = false;
      try {
        const value = JSON.stringify({ version: 1, position, data });
        isStored = await setIfAbsent(journal, revisionKey(key, revision), value);
        return isStored ? "stored" : "stale";
      } finally {
        if (!isStored) undo();
      }
    },
    find: (query) => memory.find(query),
    totals: (budgetKey) => memory.totals(budgetKey),
  };
}

export function revisionKey(key: string, revision: number): string {
  return `evolink/rows/1/${key}/${revision}`;
}

export async function readRevisions(journal: Journal, key: string): Promise<StoredRow | undefined> {
  let latest: StoredRow | undefined;
  for (let revision = 1; ; revision++) {
    const name = revisionKey(key, revision);
    const stored = await journal.get(name);
    if (typeof stored !== "string") return latest;
    latest = { ...parseRecord(revisionSchema, name, stored), key, revision };
  }
}

/** For a row that is now kept elsewhere. Each revision keeps its place, so that a reader finds it damaged and never absent. */
export async function blankRevisions(journal: Journal, key: string): Promise<void> {
  for (
    let revision = 1;
    typeof (await journal.get(revisionKey(key, revision))) === "string";
    revision++
  )
    await journal.set(
      revisionKey(key, revision),
      JSON.stringify({ version: 1, position: "", data: "" }),
    );
}
