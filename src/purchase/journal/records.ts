import * as z from "zod/mini";
import { MEDIA_TYPES } from "../../catalog/reference.js";
import { firstIssue } from "../../core/arguments.js";
import { EvoLinkError } from "../../core/errors.js";
import { parseJson } from "../../core/json.js";

// The journal's records. docs/recovery.md describes them, and every release must keep reading them.

const version = z.literal(1);

/** What an item was approved at; `null` if it was sent without a price. */
export const approvedSchema = z.nullable(
  z.object({
    status: z.enum(["estimated", "token_billed", "partial", "needs_input"]),
    uc: z.string().check(z.regex(/^\d+$/)),
  }),
);

const request = { request_hash: z.string(), approved: approvedSchema };
const attempt = {
  ...request,
  started_at: z.number(),
  account: z.string(),
  skew_ms: z.optional(z.number()),
};

const acceptance = z.object({
  ...request,
  version,
  task_id: z.string(),
  reserved_uc: z.nullable(z.string()),
});

const ENTRIES = {
  /** Written before a POST. It is open until it has an outcome, or the request is accepted. */
  attempt: z.union([
    z.object({
      ...attempt,
      version,
      type: z.enum(MEDIA_TYPES),
      body: z.string(),
      metadata: z.optional(z.record(z.string(), z.string())),
    }),
    // One without a body: only a batch report knew of it, or it is void and merely takes the number.
    z.object({
      ...attempt,
      version: z.literal(2),
      is_void: z.optional(z.boolean()),
      /** No attempt may follow it. */
      is_last: z.optional(z.boolean()),
    }),
  ]),
  /** Closes an attempt that made no task. */
  outcome: z.object({ version, state: z.enum(["refused", "abandoned"]) }),
  /** Rewritten while a POST is in flight, and once more if it ends with an unknown outcome. */
  heartbeat: z.object({ version, at: z.number(), ended: z.boolean() }),
  accepted: acceptance,
  /** A second task that the service made for the same id. */
  duplicate: acceptance,
  batch: z.object({ version, inputs_hash: z.string(), count: z.optional(z.int()) }),
};

type Kind = keyof typeof ENTRIES;

export type EntryName = Kind | `${Kind}/${string}`;
export type Entry<N extends EntryName> = z.output<
  (typeof ENTRIES)[N extends `${infer K extends Kind}/${string}` ? K : N & Kind]
>;
export type Approved = z.output<typeof approvedSchema>;
export type Attempt = Entry<"attempt">;
export type Acceptance = Entry<"accepted">;

export function parseEntry(name: EntryName, key: string, stored: string): object {
  return parseRecord<object>(ENTRIES[name.split("/")[0] as Kind], key, stored);
}

/** A record that cannot be read is an error, and never taken for absent. */
export function parseRecord<T>(schema: z.ZodMiniType<T>, key: string, stored: string): T {
  const json = parseJson(stored);
  const entry = schema.safeParse(json).data;
  if (entry) return entry;
  const reason = json === undefined ? "not JSON" : firstIssue(schema, json);
  throw new EvoLinkError(`The journal holds a damaged or newer record at ${key} (${reason})`, {
    code: "journal_damaged",
    next_step: "Repair the journal. Before you delete a record, look for its task in tasks.list.",
  });
}
