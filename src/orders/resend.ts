import type { ClientCall } from "../client/context.js";
import { OutcomeUnknownError } from "../core/errors.js";
import { owns } from "../journal/journal.js";
import type { OrderHandle } from "./handle.js";
import type { Attempt } from "./record.js";
import { findCandidates } from "./twins.js";

export const RECONCILE =
  "Look for the task in tasks.list, then record what you find with tasks.resolve. Do not send it under a new id before that.";

/** The service forgets an idempotency key after 24 hours, and would then charge again. */
export const RESEND_WINDOW_MS = 23 * 3_600_000;
/** How far clocks may differ before it is taken for a fault. */
const SKEW_MS = 30 * 60_000;

/** Whether the service may have forgotten an attempt. A record from the future is not trusted. */
export function isTooOld(
  { clock, serviceTime }: ClientCall,
  { started_at, skew_ms }: Attempt,
): boolean {
  const age = clock.now() - started_at;
  const byService = skew_ms === undefined ? age : age + (serviceTime.aheadMs ?? 0) - skew_ms;
  return Math.max(age, byService) >= RESEND_WINDOW_MS || byService < -SKEW_MS;
}

/** The refusal of a resend that comes too late for any of these attempts. */
export function lateResend(call: ClientCall, open: Attempt[]): OutcomeUnknownError | undefined {
  if (!open.some((attempt) => isTooOld(call, attempt))) return undefined;
  return new OutcomeUnknownError(
    "An attempt made 23 hours ago or more, or by a clock that was wrong, may have created a task. A repeat could now be charged again.",
    { code: "resend_window_expired", next_step: RECONCILE },
  );
}

/**
 * Refuses a resend that could be charged again. The first goes at once. Before a later one the history
 * must show no more tasks than there are orders in doubt, since some nodes may ignore idempotency keys.
 */
export async function checkResend({ call, open, record }: OrderHandle): Promise<void> {
  const late = lateResend(call, open);
  if (late) throw late;
  if (open.some((attempt) => !owns(call.account, attempt)))
    throw new OutcomeUnknownError(
      "An attempt under another API key may have created a task, and this key might be charged again for it.",
      {
        code: "credential_changed",
        next_step: `Call again with the original key. Otherwise: ${RECONCILE}`,
      },
    );
  if (!record || open.length < 2) return;
  const { candidates, inDoubt } = await findCandidates(call, record);
  if (candidates.length > Math.max(1, inDoubt.length))
    throw new OutcomeUnknownError(
      `The answers to this request were lost, and the history has ${candidates.length} tasks that it may have made. A repeat could be charged again.`,
      { code: "possible_twin", candidates: candidates.map(({ id }) => id), next_step: RECONCILE },
    );
}
