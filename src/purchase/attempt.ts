import type { ClientCall } from "../client/context.js";
import type { Deadline } from "../core/deadline.js";
import { stopError, throwIfStopped } from "../core/deadline.js";
import { type EvoLinkError, toEvoLinkError, withFields } from "../core/errors.js";
import { emit, labelsOf } from "../core/events.js";
import { toMoney } from "../core/money.js";
import { requireKey } from "../http/connection.js";
import { payersOf } from "../orders/accounts.js";
import type { ScopedBudget } from "../orders/budget.js";
import { limitsOf } from "../orders/budget.js";
import type { AttemptOutcome, OrderHandle } from "../orders/handle.js";
import { withHeartbeat } from "../orders/heartbeat.js";
import { budgetExceeded, makeRoom } from "../orders/make-room.js";
import type { Approved, Attempt, Payload } from "../orders/record.js";
import { checkResend, lateResend } from "../orders/resend.js";
import type { OrderTerms } from "../orders/transitions.js";
import { holdFor } from "../orders/transitions.js";
import { findCandidates } from "../orders/twins.js";
import { backoffOf } from "./backoff.js";
import type { Outcome } from "./outcome.js";
import { isReplayed } from "./outcome.js";
import type { Receipt } from "./post.js";
import { post } from "./post.js";
import { idempotencyKey } from "./request.js";

export type Accepted = Receipt & { approved: Approved };

/** How a batch governs the POSTs of its items. */
export interface BatchGate {
  /** Fires when the batch stops, which ends any pause before a POST. */
  starting: Deadline;
  /** What a POST runs under. Nothing interrupts it. */
  posting: ClientCall;
  windowEndsAt: number;
  /** Throws if no POST may begin. */
  checkStart(order: OrderHandle): Promise<void>;
  /** Whether to send an item again after this error, without counting it as a retry. */
  waitsOut(error: EvoLinkError): boolean;
}

/** One try to send an order. */
export interface Sending {
  model: string;
  /** What to send, unless the order is in doubt and has bytes of its own. */
  payload: Payload;
  terms: Pick<OrderTerms, "request_hash" | "metadata" | "job_id" | "prepaid_uc">;
  /** The budgets that it must fit in, and the keys of those on which its job has made room. */
  budgets: ScopedBudget[];
  prepaidOn?: string[];
  /** How long it waits for its turn under a rate limit. */
  patienceMs: number;
  batch?: BatchGate;
  /** Runs beside the write that records the task. It must not throw. */
  onAccepted?: (taskId: string) => Promise<unknown>;
}

/**
 * The one way to a paid POST: it claims an attempt, sends it, and records its outcome. It does not throw.
 * `overtaken` has sent nothing, and the order must be read again.
 */
export async function attemptOrder(
  order: OrderHandle,
  sending: Sending,
): Promise<Outcome<Accepted> | { type: "overtaken" }> {
  const { call, open } = order;
  const { budgets, prepaidOn = [], batch } = sending;
  const payload = order.payload ?? sending.payload;
  let key: string;
  try {
    key = await requireKey(call);
    const patience = Math.min(call.clock.now() + sending.patienceMs, call.endsAt);
    await backoffOf(call, key, sending.model).turn(
      batch?.starting ?? call,
      batch?.windowEndsAt ?? patience,
    );
    await batch?.checkStart(order);
    await checkResend(order);
    throwIfStopped(call.signal);
    const limits = {
      ...Object.fromEntries(prepaidOn.map((name) => [name, null])),
      ...limitsOf(call, budgets),
    };
    const terms = {
      ...sending.terms,
      limits,
      tenant: call.account.tenant,
      payers: await payersOf(call, key),
    };
    const result = await order.claim(payload, terms);
    const needed = holdFor(payload.approved);
    const [shortage] = result === "over_budget" ? await makeRoom(call, budgets, needed) : [];
    if (shortage) throw budgetExceeded(shortage, needed);
    if (result !== "stored") return { type: "overtaken" };
  } catch (error) {
    return { type: "not_sent", error: toEvoLinkError(error) };
  }

  const attempt = order.own?.attempt as Attempt;
  const send = (): Promise<Outcome<Receipt>> =>
    post(batch?.posting ?? call, idempotencyKey(order.id, order.record?.tenant), key, payload);
  // The process may have been suspended at any await since the resend was checked.
  const error = call.signal.aborted ? stopError(call.signal) : lateResend(call, open);
  const outcome = error
    ? ({ type: "not_sent", error } as const)
    : await withHeartbeat(order, attempt, send);
  const failure = "error" in outcome ? outcome.error : undefined;
  backoffOf(call, key, sending.model).observe(failure, attempt.started_at, call.clock.now());
  await Promise.all([
    outcome.type === "accepted" && sending.onAccepted?.(outcome.value.task_id),
    order.finishAttempt(toAttemptOutcome(outcome)),
  ]);
  if (outcome.type !== "accepted") return outcome;
  call.cache.noteBought(outcome.value.task_id);
  return announce(order, { ...outcome.value, approved: payload.approved });
}

export function announce({ call, id, record }: OrderHandle, value: Accepted): Outcome<Accepted> {
  const { task_id, replayed, reserved_uc } = value;
  const reserved = reserved_uc === null ? null : toMoney(reserved_uc);
  emit(call, {
    type: "accepted",
    client_request_id: id,
    task_id,
    replayed,
    reserved,
    ...labelsOf(record),
  });
  return { type: "accepted", value };
}

/** An error that asks for review lists the tasks to look at, if the history can be read. */
export async function withCandidates(
  { call, record, open }: OrderHandle,
  error: EvoLinkError,
): Promise<EvoLinkError> {
  if (error.retry !== "reconcile" || error.candidates || !record || open.length === 0) return error;
  const found = await findCandidates({ ...call, maxRetries: 0 }, record).catch(() => undefined);
  return withFields(error, { candidates: found?.candidates.map(({ id }) => id) });
}

function toAttemptOutcome(outcome: Outcome<Receipt>): AttemptOutcome {
  if (outcome.type === "accepted") return { type: "accepted", ...outcome.value };
  if (outcome.type === "unknown") return { type: "unknown" };
  return { type: "refused", replayed: isReplayed(outcome.error) };
}
