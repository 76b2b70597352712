import * as z from "zod/mini";
import type { AccountCall } from "../client/context.js";
import { withinLimit } from "../core/deadline.js";
import { ApiError, type EvoLinkError } from "../core/errors.js";
import type { Alert } from "../core/events.js";
import { meaningOf } from "../http/codes.js";
import { persist } from "../journal/journal.js";
import { Table } from "../journal/table.js";

// Version 1 of an alert's record. Its id is only in its key, as a hash.
const recordSchema = z.object({
  version: z.literal(1),
  created_at: z.number(),
  /** When a worker last began to raise it, and whether `onAlert` then returned. */
  raised_at: z.number(),
  is_told: z.boolean(),
});

const ON_ALERT_MS = 30_000;
const HOUR_MS = 3_600_000;

/**
 * Tells the owner once for a job, or else for an order, across all workers. One that concerns neither
 * comes at most hourly for each `topic`. False if it is still to be told. It does not throw.
 */
export async function raiseAlert(
  call: AccountCall,
  {
    code,
    message,
    job_id = null,
    client_request_id = null,
  }: Partial<Alert> & Pick<Alert, "code" | "message">,
  topic: string = code,
): Promise<boolean> {
  const alerts = new Table(call, {
    kind: "alert",
    schema: recordSchema,
    upgrade: (json) => json,
    index: () => ({ tags: [] }),
  });
  const isHourly = job_id === null && client_request_id === null;
  const id = JSON.stringify([topic, call.account.owners?.[0], job_id ?? [client_request_id]]);
  const now = call.clock.now();
  try {
    const { record, result } = await alerts.upsert(id, (old) => {
      const told = isHourly ? HOUR_MS : Number.POSITIVE_INFINITY;
      const isDue = !old || Math.abs(now - old.raised_at) >= (old.is_told ? told : ON_ALERT_MS);
      return isDue ? { version: 1, created_at: now, raised_at: now, is_told: false } : undefined;
    });
    if (!record || result !== "stored") return record?.is_told === true;
    await withinLimit(call, ON_ALERT_MS, "onAlert", () =>
      call.onAlert({ code, message, job_id, client_request_id }),
    );
    await persist(call, () => alerts.update(record, (old) => ({ ...old, is_told: true })));
    return true;
  } catch {
    return false;
  }
}

/** Whether only the owner can mend it: the key, its caps or the balance. */
export function isOwnersFault(error: EvoLinkError): boolean {
  if (!(error instanceof ApiError)) return /^(missing|invalid)_api_key$/.test(error.code);
  const { key, general } = meaningOf(error);
  return key === "free" && general === true;
}

/** Tells the owner of an error, if it is theirs to mend. */
export async function alertIfOwners(call: AccountCall, error: EvoLinkError): Promise<void> {
  if (isOwnersFault(error))
    await raiseAlert(
      call,
      { code: error.code, message: `${error.message} ${error.next_step}` },
      "account",
    );
}
