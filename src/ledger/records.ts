import * as z from "zod/mini";
import type { MediaType } from "../catalog/reference.js";
import { MEDIA_TYPES } from "../catalog/reference.js";
import { firstIssue, namedValues } from "../core/arguments.js";
import { EvoLinkError } from "../core/errors.js";
import { parseJson } from "../core/json.js";

// The journal's records. Every release must keep reading them.

const version = z.literal(1);

/** What an item was approved at; `null` if it was sent without a price. */
export const approvedSchema = z.nullable(
  z.object({
    status: z.enum(["estimated", "token_billed", "partial", "needs_input"]),
    uc: z.string().check(z.regex(/^\d+$/)),
  }),
);

export const storedMetadata = namedValues(z.string(), z.string(), Number.POSITIVE_INFINITY);

const request = { request_hash: z.string(), approved: approvedSchema };
const attempt = {
  ...request,
  started_at: z.number(),
  account: z.string(),
  skew_ms: z.optional(z.number()),
};

export const acceptanceSchema = z.object({
  ...request,
  version,
  task_id: z.string(),
  reserved_uc: z.nullable(z.string()),
});

const RECORDS = {
  /** Written before a POST. It is open until it has an outcome, or the request is accepted. */
  attempt: z.union([
    z.object({
      ...attempt,
      version,
      type: z.enum(MEDIA_TYPES),
      body: z.string(),
      metadata: z.optional(storedMetadata),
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
  accepted: acceptanceSchema,
  /** A second task that the service made for the same id. */
  duplicate: acceptanceSchema,
  /** What a routed request asked for, whichever model took it. */
  routed: z.object({ version, input_hash: z.string() }),
  batch: z.object({ version, inputs_hash: z.string(), count: z.optional(z.int()) }),
};

type Kind = keyof typeof RECORDS;

export type RecordName = Kind | `${Kind}/${string}`;
export type RecordOf<N extends RecordName> = z.output<
  (typeof RECORDS)[N extends `${infer K extends Kind}/${string}` ? K : N & Kind]
>;
export type Approved = z.output<typeof approvedSchema>;

/** What to send for one request. Every attempt sends the same bytes. */
export interface Payload {
  type: MediaType;
  body: string;
  approved: Approved;
}

type StoredAttempt = RecordOf<"attempt">;

/**
 * `sent` may have reached the service. `resumed` may have too, but only a batch report knew of it.
 * `void` took a number and sent nothing. `retired` did the same, and no attempt may follow it.
 */
export type Attempt = { number: number } & (
  | ({ kind: "sent" } & Extract<StoredAttempt, { version: 1 }>)
  | ({ kind: "resumed" | "void" | "retired" } & Extract<StoredAttempt, { version: 2 }>)
);

export function toAttempt(stored: StoredAttempt, number: number): Attempt {
  if (stored.version === 1) return { ...stored, number, kind: "sent" };
  if (!stored.is_void) return { ...stored, number, kind: "resumed" };
  return { ...stored, number, kind: stored.is_last ? "retired" : "void" };
}

export type Acceptance = RecordOf<"accepted">;

export function parseNamed(name: RecordName, key: string, stored: string): object {
  return parseRecord<object>(RECORDS[name.split("/")[0] as Kind], key, stored);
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
