import type { ErrorJson } from "../core/errors.js";
import { modelOf } from "../core/json.js";
import { creditsOrNull } from "../core/money.js";
import type { Change } from "../journal/table.js";
import { TOKEN_MARGIN } from "../pricing/approval.js";
import type { Task } from "../tasks/service/task.js";
import { wasCharged } from "../tasks/service/task.js";
import type { Approved, Attempt, OrderRecord, Payload } from "./record.js";
import { isCharged, isOpen, lacksFile, twinsOf } from "./record.js";

// How an order changes. Each function is pure, and gives nothing where the order stays as it is.

/** What a request asks of its order. */
export interface OrderTerms
  extends Pick<OrderRecord, "request_hash" | "job_id" | "prepaid_uc" | "tenant" | "payers"> {
  metadata: OrderRecord["metadata"] | undefined;
  /** By budget key. `null` counts on a budget with no check, since the order's job has made room. */
  limits: Record<string, number | null>;
}

export interface Acceptance extends Pick<OrderRecord, "request_hash" | "approved"> {
  task_id: string;
  reserved_uc: string | null;
  /** The service gave the answer that it had stored for an earlier attempt. */
  replayed?: boolean;
  /** The attempt that was answered, if it is known, and its model. */
  token?: string;
  model?: string | null;
  /** How far the service's clock is ahead of the worker that was answered. */
  skew_ms?: number;
}

/** Where a task was seen. A `listed` one has no results or billing. Nor has one in an `audit`, whose bill replaces an earlier one. */
export type Source = "read" | "listed" | "audit";

/** How long `sync` looks for a late bill or refund, and for twins. */
const LOOKING_MS = 3_600_000;
/** How long a completed task that shows no link is read again. */
const LATE_LINK_MS = 600_000;

/** What to hold for an item: its price, or half as much again where tokens decide the bill. */
export function holdFor(approved: Approved): number {
  const margin = approved?.status === "estimated" ? 1 : TOKEN_MARGIN;
  return Math.ceil(Number(approved?.uc ?? 0) * margin);
}

/** An order for which nothing has been sent. */
export function blankOrder(id: string, account: string, now: number): OrderRecord {
  return {
    version: 2,
    client_request_id: id,
    writes: 0,
    account,
    request_hash: "",
    state: "refused",
    model: null,
    metadata: {},
    created_at: now,
    approved: null,
    budgets: [],
    hold_uc: 0,
    held_at: now,
    attempt_count: 0,
    attempts: [],
    refused_models: [],
  };
}

/** Records an attempt and takes its hold, unless another worker has used that number or ended the order. */
export function claim(
  old: OrderRecord,
  attempt: Attempt,
  { approved, ...payload }: Payload,
  { limits, metadata = {}, ...terms }: OrderTerms,
): Change<OrderRecord> | undefined {
  if (old.task_id || old.retired || old.attempt_count !== attempt.number) return undefined;
  const attempts = [...old.attempts, attempt];
  const sent = {
    ...old,
    attempts,
    attempt_count: attempt.number + 1,
    payload,
    type: payload.type,
    model: modelOf(payload.body),
  };
  const hold = { budgets: Object.keys(limits), hold_uc: holdFor(approved) };
  // An attempt in doubt may be charged whatever the limit, so its resend is never refused.
  if (old.state === "outcome_unknown")
    return {
      ...sent,
      ...(old.budgets.length === 0 && hold),
      payers: [...new Set([old.payers ?? [], terms.payers ?? []].flat())],
    };
  const state = "outcome_unknown";
  return {
    ...sent,
    ...terms,
    ...hold,
    state,
    metadata,
    approved,
    held_at: attempt.started_at,
    limits,
  };
}

/** An attempt has ended with no answer. */
export function leaveInDoubt(
  old: OrderRecord,
  token: string | undefined,
  now: number,
): OrderRecord | undefined {
  if (old.state !== "outcome_unknown") return undefined;
  const attempts = old.attempts.map((one) =>
    one.token === token ? { ...one, ended_at: now } : one,
  );
  return { ...old, attempts };
}

/** Drops attempts that made no task, and releases the hold if no other may have. */
export function refuse(
  old: OrderRecord,
  madeNoTask: (attempt: Attempt) => boolean,
): OrderRecord | undefined {
  const attempts = old.attempts.filter((attempt) => attempt.twin ?? !madeNoTask(attempt));
  if (attempts.length === old.attempts.length) return undefined;
  if (attempts.length > 0 || old.task_id) return { ...old, attempts };
  const refused_models = [...new Set([old.model ?? [], ...old.refused_models].flat())];
  return { ...old, attempts, state: "refused", payload: undefined, refused_models };
}

/** Records the task, and raises the hold to what the service has reserved. A second task is a twin. */
export function accept(
  old: OrderRecord,
  accepted: Acceptance,
  now: number,
): OrderRecord | undefined {
  const { task_id, reserved_uc, request_hash, approved, token, replayed, model } = accepted;
  const hold_uc = Math.max(old.hold_uc, Math.ceil(Number(reserved_uc ?? 0)));
  const others = old.attempts.filter((attempt) => !token || attempt.token !== token);
  const twins_until = now + LOOKING_MS;
  if (old.task_id) {
    if (old.task_id === task_id || twinsOf(old).includes(task_id)) return undefined;
    const twin = { task_id, uc: hold_uc, has_ended: false };
    return {
      ...old,
      attempts: [...others, { number: old.attempt_count, started_at: now, twin }],
      twins_until,
    };
  }
  // Unless this attempt made the task, one of the others did.
  const mayHaveTwin = others.length > (token && !replayed ? 0 : 1);
  return {
    ...old,
    request_hash,
    approved,
    model: model ?? old.model,
    state: "running",
    task_id,
    reserved_uc: reserved_uc ?? undefined,
    hold_uc,
    payload: undefined,
    attempts: mayHaveTwin ? others.map((one) => ({ ...one, later_skew_ms: accepted.skew_ms })) : [],
    twins_until: mayHaveTwin ? twins_until : undefined,
    // A worker that was only slow has sent it after all.
    retired: undefined,
    is_pruned: old.is_deleted,
  };
}

/** Bars every further attempt, unless the id has a task or an attempt that may make one. */
export function retire(old: OrderRecord, error?: ErrorJson): OrderRecord | undefined {
  return old.state === "refused" && !old.retired ? { ...old, retired: { error } } : undefined;
}

/** Bars every further attempt, and leaves the order as it is: a person has given up on its job. */
export function giveUp(old: OrderRecord): OrderRecord | undefined {
  return isOpen(old) && !old.retired ? { ...old, retired: {} } : undefined;
}

/** Records how the task has ended, which turns the hold into spending or frees it. */
export function settle(old: OrderRecord, seen: Task, source: Source, now: number): OrderRecord {
  const isFirst = old.state === "running" || old.is_lost;
  const hasBilling = source === "read" && seen.status === "failed";
  const is_charged = hasBilling ? wasCharged(seen) : old.is_charged;
  const bill = is_charged ? creditsOrNull(seen.billing?.charged_credits) : seen.cost;
  const cost_uc = source === "audit" ? (bill?.uc ?? old.cost_uc) : (old.cost_uc ?? bill?.uc);
  const order: OrderRecord = {
    ...old,
    ended_at: isFirst ? now : old.ended_at,
    state: isFirst ? (seen.status as OrderRecord["state"]) : old.state,
    model: old.model ?? seen.model,
    cost_uc: seen.status === "failed" && !is_charged ? undefined : cost_uc,
    task: source === "read" && !old.is_pruned ? recordedTask(old, seen) : old.task,
    is_charged: is_charged || undefined,
    is_lost: undefined,
  };
  // Its job spends what is prepaid at this moment, so that amount never changes afterwards.
  if (old.state === "running" && !isCharged(order)) order.prepaid_uc = undefined;
  const isLate = source === "read" && now - (order.ended_at ?? 0) >= LATE_LINK_MS;
  order.has_no_result = (lacksFile(order) && (old.has_no_result || isLate)) || undefined;
  if (order.task?.cost && cost_uc !== old.cost_uc && source === "audit")
    order.task = { ...order.task, cost: bill };
  const due_until = isFirst ? now + LOOKING_MS : old.due_until;
  return {
    ...order,
    due_until:
      awaitsBill(order) || (lacksFile(order) && !order.has_no_result) ? due_until : undefined,
  };
}

/** The first sight of a task is kept, so that links which are signed anew cause no write. */
function recordedTask({ task }: OrderRecord, seen: Task): Task {
  const hasGainedResults = task?.results.length === 0 && seen.results.length > 0;
  if (!task || hasGainedResults) return seen;
  return { ...task, cost: task.cost ?? seen.cost, billing: seen.billing ?? task.billing };
}

function awaitsBill({ state, cost_uc, task, is_pruned, is_charged }: OrderRecord): boolean {
  if (state === "cancelled") return false;
  if (!task && !is_pruned) return true;
  return state === "completed" ? cost_uc === undefined : is_charged === true;
}
