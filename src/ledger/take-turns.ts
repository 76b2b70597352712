import * as z from "zod/mini";
import { throwIfStopped } from "../core/deadline.js";
import type { EvoLinkError } from "../core/errors.js";
import { chunk, parseJson } from "../core/json.js";
import type { ClientCall } from "./context.js";
import { entryKey, useJournal } from "./journal.js";
import type { Stored, Table } from "./table.js";

/** Version 1 of the entry that says where the next run begins. */
const turnSchema = z.object({ version: z.literal(1), before: z.string() });

export interface Turns<R> {
  tag: string;
  /** The oldest position to visit. */
  from?: string;
  /** How many records are visited together. */
  groupSize: number;
  /** What it throws ends the run. */
  visit(group: Stored<R>[]): Promise<void>;
  onDamaged(error: EvoLinkError): void;
}

/**
 * Visits every record that has a tag, beginning where the last run stopped. The place is kept in
 * the journal, so runs that are all cut short still reach every record in turn.
 */
export async function takeTurns<R extends { created_at: number }>(
  table: Table<R>,
  { tag, from = "", groupSize, visit, onDamaged }: Turns<R>,
): Promise<void> {
  const newest = await table.find({ anyOf: [tag], from, limit: groupSize + 1 });
  if (!newest.next) {
    newest.damaged.forEach(onDamaged);
    return visit(newest.records);
  }
  const start = await readTurn(table.call, tag);
  const ranges = start > from ? [{ from, before: start }, { from: start }] : [{ from }];
  let finished: string | undefined;
  for (const range of ranges) {
    for await (const { records, damaged } of table.pages({ anyOf: [tag], ...range })) {
      damaged.forEach(onDamaged);
      for (const group of chunk(records, groupSize)) {
        throwIfStopped(table.call.signal);
        const end = group.at(-1)?.position as string;
        // Written first, so that a group which stalls until the process is killed is passed next time.
        await writeTurn(table.call, tag, end);
        try {
          await visit(group);
        } catch (error) {
          if (finished) await writeTurn(table.call, tag, finished);
          throw error;
        }
        finished = end;
      }
    }
  }
}

// Losing the place only costs fairness, so neither of these throws.

async function readTurn(call: ClientCall, tag: string): Promise<string> {
  const read = useJournal(call, "read", () => call.journal?.get(entryKey(call, "", `turn/${tag}`)));
  return turnSchema.safeParse(parseJson((await read.catch(() => "")) ?? "")).data?.before ?? "";
}

async function writeTurn(call: ClientCall, tag: string, before: string): Promise<void> {
  const write = (): unknown =>
    call.journal?.set(entryKey(call, "", `turn/${tag}`), JSON.stringify({ version: 1, before }));
  await useJournal(call, "written", write).catch(() => undefined);
}
