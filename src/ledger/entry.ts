import { messageOf } from "../core/errors.js";
import { limitsOf } from "./budget.js";
import type { ClientCall } from "./context.js";
import { SILENCE_MS, waitWhileAlive, withHeartbeat } from "./heartbeat.js";
import type { OrderTerms } from "./holds.js";
import { holdFor, modelOf, newOrder, withHold, withoutHold, withTask } from "./holds.js";
import { entryKey, persist } from "./journal.js";
import type { KeptOrder, OrderRecord } from "./order-record.js";
import { orderTable } from "./order-record.js";
import type { Acceptance, Attempt, Payload } from "./records.js";
import { toAttempt } from "./records.js";
import type { RequestHistory } from "./request-log.js";
import { notRecorded, RequestLog } from "./request-log.js";
import { isTooOld, startTime } from "./resend.js";
import type { Change, Table, Update } from "./table.js";
import { isForeign } from "./tenants.js";

/** The answer to a claim. `taken` means that another worker came first, so the entry must be read again. */
export type Claim =
  | { type: "claimed"; attempt: Attempt }
  | { type: "taken" }
  | { type: "over_budget"; needed_uc: number };

/** How an attempt ended. A refusal that the service `replayed` speaks for earlier attempts too. */
export type AttemptOutcome =
  | { type: "accepted"; task_id: string; reserved_uc: string | null }
  | { type: "refused"; replayed: boolean }
  | { type: "unknown" };

/** How long a client remembers a task that it could not record. */
const UNRECORDED_MS = 7 * 86_400_000;

/**
 * What has happened under one id. It is stored twice, as journal records and as an order. This
 * class shows the two as one state, and mends whichever knows less.
 */
export class Entry {
  history: RequestHistory = { open: [], next: 0 };
  order: KeptOrder | undefined;
  /** Another tenant's key has used the id. */
  isForeign = false;
  readonly log: RequestLog;
  readonly #call: ClientCall;
  readonly #orders: Table<OrderRecord>;
  /** The latest attempt that this call has made. */
  #own: Attempt | undefined;
  #isHolding = false;

  constructor(
    call: ClientCall,
    readonly id: string,
    resumed?: RequestLog,
  ) {
    this.#call = call;
    this.#orders = orderTable(call);
    this.log = new RequestLog(call, id, resumed);
  }

  /** What could not be recorded, and must be told to the caller. */
  get warnings(): string[] {
    return this.log.warnings;
  }

  /** Whether its budgets already count it. */
  get isCounted(): boolean {
    const { accepted, open } = this.history;
    return accepted !== undefined || open.length > 0 || this.order?.state === "outcome_unknown";
  }

  /** The models that were sent under the id, the latest first. */
  async models(): Promise<string[]> {
    const sent = (await this.log.attempts()).map((attempt) =>
      "body" in attempt ? modelOf(attempt.body) : null,
    );
    const held = this.isCounted && this.history.open.length === 0 ? [this.order?.model] : [];
    return [
      ...new Set([...held, ...sent.reverse(), this.order?.model].flatMap((model) => model ?? [])),
    ];
  }

  async refresh(): Promise<this> {
    const [inLog, order] = await Promise.allSettled([
      this.log.get("accepted"),
      this.#orders.get(this.id),
    ]);
    if (order.status === "fulfilled") this.order = order.value ?? this.order;
    const accepted =
      (inLog.status === "fulfilled" ? inLog.value : undefined) ??
      this.#call.cache.get<Acceptance>(this.#unrecordedName, UNRECORDED_MS) ??
      acceptanceOn(this.order);
    // The form that cannot be read may be the only one that knows of a task.
    for (const read of [inLog, order])
      if (read.status === "rejected" && !accepted) throw read.reason;
    this.history = accepted ? { accepted, open: [], next: 0 } : await this.log.readAttempts();
    if (this.#call.isTenant) this.isForeign = await isForeign(this.#call, () => this.log.owner());
    return this;
  }

  /** Whether some worker's POST is in flight, as far as one look can tell. */
  async isBeingSent(): Promise<boolean> {
    const latest = this.history.open.at(-1);
    if (!latest) return false;
    const beat = await this.log.get(`heartbeat/${latest.number}`);
    return !beat?.ended && this.#call.clock.now() - (beat?.at ?? latest.started_at) < SILENCE_MS;
  }

  /** Waits while another worker's attempt is alive. False if the entry has changed meanwhile. */
  async waitForRival(): Promise<boolean> {
    const { accepted, open, next } = this.history;
    const latest = open.at(-1);
    if (accepted || latest?.kind !== "sent" || latest.number !== next - 1) return true;
    if (latest.number === this.#own?.number || isTooOld(this.#call, latest)) return true;
    if (!(await waitWhileAlive(this.#call, this.log, latest))) return false;
    // The rival may have put its task on the order alone.
    return (await this.refresh()).history.next === next && !this.history.accepted;
  }

  /** Takes the hold and records an attempt, or says why not. Only a claimed attempt may be sent. */
  async claim({ type, body, approved }: Payload, terms: OrderTerms): Promise<Claim> {
    const { request_hash, account, metadata } = terms;
    const now = this.#call.clock.now();
    const wanted = {
      ...newOrder(this.id, now, { ...terms, body, approved }),
      hold_uc: holdFor(approved),
    };
    const limits = limitsOf(this.#call, terms.budgets);
    const result = await this.#update((old) => withHold(old, wanted, this.history, limits));
    if (result === "unchanged") return { type: "taken" };
    if (result === "over_budget") {
      const rival = this.order?.state === "outcome_unknown" ? this.order.hold_uc : 0;
      return { type: "over_budget", needed_uc: Math.max(wanted.hold_uc, rival) };
    }
    this.#isHolding = true;
    const { open, next } = this.history;
    const sent = { request_hash, account, type, body, approved, metadata };
    const stored = { version: 1, ...sent, ...startTime(this.#call) } as const;
    if (!(await this.log.add(`attempt/${next}`, stored))) return { type: "taken" };
    this.#own = toAttempt(stored, next);
    this.history = { open: [...open, this.#own], next: next + 1 };
    return { type: "claimed", attempt: this.#own };
  }

  /** Runs the claimed attempt's POST, and shows other workers meanwhile that it is alive. */
  whileSending<T extends { type: string }>(post: () => Promise<T>): Promise<T> {
    return withHeartbeat(this.#call, this.log, this.history.next - 1, post);
  }

  /** Frees a hold that was taken for an attempt which then could not be recorded. It does not throw. */
  async releaseUnused(): Promise<void> {
    if (!this.#isHolding || this.order?.state !== "outcome_unknown") return;
    await this.refresh()
      .then(() => this.mend(0))
      .catch(() => undefined);
  }

  /** Records how the claimed attempt ended. It does not throw. */
  async record(outcome: AttemptOutcome): Promise<void> {
    const own = this.#own as Attempt;
    if (outcome.type === "accepted") {
      const { task_id, reserved_uc } = outcome;
      const { request_hash, approved } = own;
      this.#call.cache.noteBought(task_id);
      await this.accept({ version: 1, request_hash, task_id, reserved_uc, approved });
    } else if (outcome.type === "refused") {
      const closed = outcome.replayed ? this.history.open : [own];
      // If this fails, the attempt stays open or its hold stays taken, which is the safe side.
      await persist(this.#call, () => this.close(closed, "refused")).catch(() => undefined);
    }
  }

  /** Records a task in both forms. It does not throw: what cannot be written becomes a warning. */
  async accept(accepted: Acceptance): Promise<void> {
    const { task_id } = accepted;
    const { cache } = this.#call;
    this.history = { ...this.history, accepted };
    const [inLog, onOrder] = await Promise.allSettled([
      persist(this.#call, () => this.log.accept(accepted)),
      persist(this.#call, () => this.#recordTask(accepted)),
    ]);
    if (inLog.status === "rejected") this.warnings.push(notRecorded(task_id, inLog.reason));
    if (onOrder.status === "rejected") {
      const reason = messageOf(onOrder.reason);
      this.warnings.push(
        `The order of task ${task_id} was not updated; orders.sync will do it. ${reason}`,
      );
    }
    if (inLog.status === "fulfilled" && onOrder.status === "fulfilled") return;
    cache.set(this.#unrecordedName, accepted);
    cache.set(unrecordedTaskName(this.#call, task_id), this.id);
  }

  /** Records that these attempts made no task, and releases the hold if no other may have. */
  async close(attempts: Attempt[], state: "refused" | "abandoned"): Promise<void> {
    await this.log.close(attempts, state);
    const open = this.history.open.filter((attempt) => !attempts.includes(attempt));
    this.history = { ...this.history, open };
    await this.mend();
  }

  /** Bars every further attempt. False if the id has a task, or an attempt that may make one. */
  async retire(): Promise<boolean> {
    const { accepted, open, next, isRetired } = this.history;
    if (accepted || open.length > 0) return false;
    // It competes for the next attempt's number, so either it wins or a worker that sends does.
    if (!isRetired && !(await this.log.takeNumber(next, true))) return false;
    this.history = { open, next: isRetired ? next : next + 1, isRetired: true };
    await this.mend();
    return true;
  }

  /**
   * Brings the two forms in step, which a failed write or a dead worker may have left apart. A hold
   * whose attempt was never recorded is released once it is `orphanAfterMs` old.
   */
  async mend(orphanAfterMs = Number.POSITIVE_INFINITY): Promise<void> {
    const { order, history } = this;
    if (history.accepted) {
      await Promise.all([this.log.accept(history.accepted), this.#recordTask(history.accepted)]);
      return;
    }
    if (order?.state !== "outcome_unknown" || history.open.length > 0) return;
    const lastEnded = await this.#lastEndedAttempt(order, orphanAfterMs);
    await this.#update((old) => withoutHold(old, lastEnded));
  }

  async #lastEndedAttempt(order: OrderRecord, orphanAfterMs: number): Promise<number> {
    const { next, isRetired } = this.history;
    if (isRetired) return Number.POSITIVE_INFINITY;
    if (order.attempt < next) return next - 1;
    if (this.#call.clock.now() - order.held_at < orphanAfterMs) return next - 1;
    // Taking the attempt's number keeps a worker that is only slow from sending without a hold.
    return (await this.log.takeNumber(next)) ? next : next - 1;
  }

  async #recordTask(accepted: Acceptance): Promise<void> {
    if (this.order?.task_id) return;
    const sent = this.#own ?? (await this.log.attempts()).findLast(({ kind }) => kind === "sent");
    const bought = newOrder(this.id, this.#call.clock.now(), { ...sent, ...accepted });
    await this.#update((old) => withTask(old, bought, accepted));
  }

  async #update(
    change: (old: KeptOrder | undefined) => Change<OrderRecord> | undefined,
  ): Promise<Update<OrderRecord>["result"]> {
    const { record, result } = await this.#orders.update(this.id, this.order, change);
    this.order = record;
    return result;
  }

  get #unrecordedName(): string {
    return entryKey(this.#call, this.id, "unrecorded");
  }
}

/** The entry of a task that this client has bought and could not record. */
export async function openUnrecorded(call: ClientCall, taskId: string): Promise<Entry | undefined> {
  const id = call.cache.get<string>(unrecordedTaskName(call, taskId), UNRECORDED_MS);
  return id === undefined ? undefined : new Entry(call, id).refresh();
}

function unrecordedTaskName(call: ClientCall, taskId: string): string {
  return entryKey(call, taskId, "unrecorded-task");
}

/** A task on the order is an acceptance, whether or not the journal has recorded one. */
function acceptanceOn(order: OrderRecord | undefined): Acceptance | undefined {
  if (!order?.task_id) return undefined;
  const { request_hash, task_id, estimate_uc: uc } = order;
  const approved = uc === null ? null : ({ status: "estimated", uc } as const);
  return { version: 1, request_hash, task_id, reserved_uc: null, approved };
}
