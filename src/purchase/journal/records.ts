import * as z from "zod/mini";
import { MEDIA_TYPES } from "../../catalog/reference.js";

// Version 1 of the journal's records. docs/recovery.md describes it, and later releases must keep reading it.

const version = z.literal(1);

/** What an item was approved at; `null` if it was sent without a price. */
export const approvedSchema = z.nullable(
  z.object({
    status: z.enum(["estimated", "token_billed", "partial", "needs_input"]),
    uc: z.string().check(z.regex(/^\d+$/)),
  }),
);

/** Written before a call's first POST. It is open until it has an outcome, or the request is accepted. */
export const attemptSchema = z.object({
  version,
  request_hash: z.string(),
  account: z.string(),
  started_at: z.number(),
  type: z.enum(MEDIA_TYPES),
  body: z.string(),
  approved: approvedSchema,
});

/** Closes an attempt that made no task. */
export const outcomeSchema = z.object({ version, state: z.enum(["refused", "abandoned"]) });

export const acceptanceSchema = z.object({
  version,
  request_hash: z.string(),
  task_id: z.string(),
  reserved_uc: z.nullable(z.string()),
  approved: approvedSchema,
});

export const batchRecordSchema = z.object({ version, inputs_hash: z.string() });

export type Approved = z.output<typeof approvedSchema>;
export type Attempt = z.output<typeof attemptSchema>;
export type Outcome = z.output<typeof outcomeSchema>;
export type Acceptance = z.output<typeof acceptanceSchema>;
