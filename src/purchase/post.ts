import * as z from "zod/mini";
import { lenient } from "../core/arguments.js";
import { ApiError, type EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { creditsOrNull } from "../core/money.js";
import { attempt } from "../http/attempt.js";
import type { Call } from "../http/call.js";
import { meaningOf } from "../http/codes.js";
import { isRefusal, toApiError } from "../http/refusal.js";
import { readAnswer } from "../http/request.js";
import type { Payload } from "../orders/record.js";
import type { Outcome } from "./outcome.js";
import { isReplayed } from "./outcome.js";

export interface Receipt {
  task_id: string;
  reserved_uc: string | null;
  replayed: boolean;
}

const SUBMIT_TIMEOUT_MS = 180_000;

const receiptSchema = z.object({
  id: z.string().check(z.regex(/^[A-Za-z0-9._:-]{1,128}$/)),
  usage: lenient(z.object({ credits_reserved: z.optional(z.unknown()) })),
});

/** The one paid POST. It does not throw. */
export async function post(
  call: Call,
  idempotencyKey: string,
  key: string,
  { type, body }: Payload,
): Promise<Outcome<Receipt>> {
  try {
    const answer = await attempt(call, {
      url: `${call.baseUrl}/v1/${type}s/generations`,
      method: "POST",
      body,
      key,
      headers: { "idempotency-key": idempotencyKey },
      timeoutMs: SUBMIT_TIMEOUT_MS,
    });
    const replayed = answer.headers.get("idempotency-replayed")?.toLowerCase() === "true";
    if (isRefusal(answer)) throw toApiError(answer, replayed ? { replayed } : {});
    const { id: task_id, usage } = readAnswer(answer, receiptSchema);
    const reserved_uc = creditsOrNull(usage?.credits_reserved)?.uc ?? null;
    return { type: "accepted", value: { task_id, reserved_uc, replayed } };
  } catch (thrown) {
    const error = toEvoLinkError(thrown);
    return { type: provesNoTask(error) ? "refused" : "unknown", error };
  }
}

export function provesNoTask(error: EvoLinkError): boolean {
  if (!(error instanceof ApiError)) return error.code === "connection_failed";
  const { key } = meaningOf(error);
  if (error.status >= 500) return key === "free" && !isReplayed(error);
  return error.status >= 400 && key !== "possible";
}
