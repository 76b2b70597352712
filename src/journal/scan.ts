import * as z from "zod/mini";
import type { JournalCall } from "./journal.js";
import { Entry, entryKey } from "./journal.js";
import type { StoredRow } from "./storage.js";
import { pagesOf } from "./table.js";

/** Version 1 of the entry that says where the next scan begins. */
const cursorSchema = z.object({ version: z.literal(1), before: z.string() });

const PAGE_SIZE = 200;

/**
 * Visits every row that has one of the tags, a page at a time, beginning where the last scan stopped.
 * The place is kept in the journal, so scans that are all cut short still reach every row in turn.
 */
export async function scanFromCursor(
  call: JournalCall,
  anyOf: string[],
  visit: (rows: StoredRow[]) => Promise<void>,
): Promise<void> {
  const { value: newest = [] } = await pagesOf(call, { anyOf }, PAGE_SIZE).next();
  // A row that has two of the tags takes two places on a page.
  if (newest.length < PAGE_SIZE / 2) return visit(newest);

  // Losing the place only costs fairness, so neither reading nor writing it throws.
  const key = entryKey(call, call.account.scopes[0], "", `turn/${anyOf.at(-1)}`);
  const cursor = new Entry(call, key, cursorSchema);
  const moveTo = (before: string): Promise<unknown> =>
    cursor.write({ version: 1, before }).catch(() => undefined);
  const start = (await cursor.read().catch(() => undefined))?.before;
  let finished: string | undefined;
  for (const range of start ? [{ before: start }, { from: start }] : [{}]) {
    for await (const rows of pagesOf(call, { anyOf, ...range }, PAGE_SIZE)) {
      const end = rows.at(-1)?.position;
      if (!end) continue;
      // Written first, so that a page which stalls until the process is killed is passed next time.
      await moveTo(end);
      try {
        await visit(rows);
      } catch (error) {
        if (finished) await moveTo(finished);
        throw error;
      }
      finished = end;
    }
  }
}
