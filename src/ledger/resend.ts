import { OutcomeUnknownError } from "../core/errors.js";
import type { ClientCall } from "../ledger/context.js";
import type { Attempt } from "./records.js";

export const RECONCILE =
  "Look for the task in tasks.list, then record what you find with tasks.resolve. Do not send it under a new id before that.";

/** The service forgets an idempotency key after 24 hours, and would then charge again. */
export const RESEND_WINDOW_MS = 23 * 3_600_000;
/** How far clocks may differ before it is taken for a fault. */
const SKEW_MS = 30 * 60_000;

/** The time for an attempt's record, and how far the service's clock is from it if that is far. */
export function startTime({
  clock,
  serviceTime,
}: ClientCall): Pick<Attempt, "started_at" | "skew_ms"> {
  const { aheadMs } = serviceTime;
  return { started_at: clock.now(), skew_ms: Math.abs(aheadMs) > SKEW_MS ? aheadMs : undefined };
}

/** Whether the service may have forgotten an attempt. A record from the future is not trusted. */
export function isTooOld(call: ClientCall, { started_at, skew_ms }: Attempt): boolean {
  const now = startTime(call);
  const age = now.started_at - started_at;
  const byService = skew_ms === undefined ? age : age + (now.skew_ms ?? 0) - skew_ms;
  return Math.max(age, byService) >= RESEND_WINDOW_MS || byService < -SKEW_MS;
}

/** Refuses to repeat an attempt that the service might not recognise as a repeat. */
export function checkResend(call: ClientCall, earlier: Attempt, account: string): void {
  if (isTooOld(call, earlier))
    throw new OutcomeUnknownError(
      "An attempt made 23 hours ago or more, or by a clock that was wrong, may have created a task. A repeat could now be charged again.",
      { code: "resend_window_expired", next_step: RECONCILE },
    );
  if (earlier.account && earlier.account !== account)
    throw new OutcomeUnknownError(
      "An attempt under another API key may have created a task, and this key might be charged again for it.",
      {
        code: "credential_changed",
        next_step: `Call again with the original key. Otherwise: ${RECONCILE}`,
      },
    );
}
