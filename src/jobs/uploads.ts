import * as z from "zod/mini";
import type { AccountCall } from "../client/context.js";
import { isObject, parseJson } from "../core/json.js";
import type { Measured } from "../files/probe.js";
import { Entry, entryKey } from "../journal/journal.js";
import { storeOf, Table } from "../journal/table.js";

// The record of a file that a user has uploaded through the handler. Version 1 has no tag, owner or file_id, and counts itself.
const recordSchema = z.object({
  version: z.literal([1, 2]),
  /** Its user and the id that they know it by, as JSON. Empty once it is deleted. */
  id: z.string(),
  account: z.optional(z.string()),
  created_at: z.number(),
  /** The key of the budget that counts a user's uploads in a day, and how many this record stands for. */
  counter: z.optional(z.string()),
  count: z.optional(z.int()),
  file: z.optional(
    z.object({
      link: z.string(),
      file_id: z.nullish(z.string()),
      uploaded_at: z.number(),
      measured: z.custom<Measured>(isObject),
    }),
  ),
});

export type UploadRecord = z.output<typeof recordSchema>;

export function uploadTable(call: AccountCall): Table<UploadRecord> {
  return new Table(call, {
    kind: "upload",
    schema: recordSchema,
    upgrade: (json) => json,
    index: ({ id, counter, count = 1 }, table) => ({
      tags: id ? [table.tag("upload user", JSON.parse(id)[0])] : [],
      budgets: counter ? [counter] : [],
      spent: count,
    }),
  });
}

export function uploadId(user: string, fileId: string): string {
  return JSON.stringify([user, fileId]);
}

/** Gives the uploads of version 1 their tags, once for each scope, so that they can be found by their user. */
export async function tagEarlierUploads(call: AccountCall): Promise<void> {
  const uploads = uploadTable(call);
  const done = new Entry(
    call,
    entryKey(call, call.account.scopes[0], "", "uploads-tagged"),
    z.object({ version: z.literal(1) }),
  );
  if (await done.read()) return;
  for await (const row of storeOf(call).dump?.(true) ?? []) {
    if (!("data" in row) || row.tags.length > 0) continue;
    const { id } = Object(parseJson(row.data));
    const { records } = await uploads.read(
      id && row.key === uploads.tag("upload", id) ? [row] : [],
    );
    for (const upload of records) await uploads.update(upload, (old) => ({ ...old, version: 2 }));
  }
  await done.write({ version: 1 });
}
