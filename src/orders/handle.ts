import pLimit from "p-limit";
import type { AccountCall } from "../client/context.js";
import type { ErrorJson } from "../core/errors.js";
import { messageOf, OutcomeUnknownError } from "../core/errors.js";
import { randomId } from "../core/hash.js";
import { modelOf } from "../core/json.js";
import { entryKey, persist } from "../journal/journal.js";
import type { Change, Lookup, Update } from "../journal/table.js";
import { inheritFrom, noteTask } from "./accounts.js";
import type { Attempt, KeptOrder, OrderRecord, Payload } from "./record.js";
import { isOpen, orderTable } from "./record.js";
import type { Acceptance, OrderTerms } from "./transitions.js";
import { accept, blankOrder, claim, leaveInDoubt, refuse, retire } from "./transitions.js";

/** How an attempt ended. A refusal that the service `replayed` speaks for earlier attempts too. */
export type AttemptOutcome =
  | { type: "accepted"; task_id: string; reserved_uc: string | null; replayed: boolean }
  | { type: "refused"; replayed: boolean }
  | { type: "unknown" };

/** What a verdict needs to know of an id. */
export interface IdHistory {
  /** The task of an accepted attempt. */
  task_id?: string;
  /** An attempt may have made a task, or the journal cannot tell. */
  isUnresolved?: boolean;
  /** The SDK made the id, so the same call, unchanged, would be a new purchase. */
  isGenerated?: boolean;
}

/** Journal reads at once. */
export const READS_AT_ONCE = 32;
/** How long a client remembers a task that it could not record. */
const UNRECORDED_MS = 7 * 86_400_000;

/** One call's view of the order under an id, and its way to change it. */
export class OrderHandle {
  /** What could not be recorded, and must be told to the caller. */
  readonly warnings: string[] = [];
  /** The latest attempt that this call has made, and what it sent. */
  own: { attempt: Attempt; sent: Omit<Acceptance, "task_id" | "reserved_uc"> } | undefined;
  #found: Lookup<OrderRecord> | undefined;
  /** A task that is the order's, though the journal has not taken it. */
  #unrecorded: Acceptance | undefined;

  constructor(
    readonly call: AccountCall,
    readonly id: string,
    record?: KeptOrder,
  ) {
    this.#found = record && { record };
    this.#recallUnrecorded();
  }

  /** As last read or written. */
  get record(): KeptOrder | undefined {
    return this.#found?.record;
  }

  /** Another account's order, where it leaves this one no room under the id. */
  get foreign(): OrderRecord | undefined {
    return this.#found?.freeKey ? undefined : this.#found?.foreign;
  }

  get accepted(): Acceptance | undefined {
    if (!this.record?.task_id) return this.#unrecorded;
    const { task_id, reserved_uc = null, request_hash, approved } = this.record;
    return { task_id, reserved_uc, request_hash, approved };
  }

  /** The attempts that leave it in doubt, oldest first. */
  get open(): Attempt[] {
    return this.accepted ? [] : (this.record?.attempts ?? []);
  }

  /** The bytes of those attempts. They are sent again with no new approval or upload. */
  get payload(): Payload | undefined {
    const { payload, approved = null } = this.record ?? {};
    return payload && { ...payload, approved };
  }

  /** Whether it has a task or may have one, so that its budgets count it. */
  get isCounted(): boolean {
    return this.accepted !== undefined || this.open.length > 0;
  }

  async refresh(): Promise<this> {
    const { call, id } = this;
    this.#recallUnrecorded();
    try {
      this.#found = await orderTable(call).lookUp(id);
    } catch (error) {
      if (!this.accepted) throw error;
    }
    const { foreign } = this.#found ?? {};
    return foreign && (await inheritFrom(call, foreign)) ? this.refresh() : this;
  }

  /** Takes the record that another write of this call has left. */
  adopt(record: KeptOrder): void {
    this.#found = { record };
  }

  /** Takes the hold and records an attempt, in one write. Only a stored attempt may be sent. */
  async claim(payload: Payload, terms: OrderTerms): Promise<Update<OrderRecord>["result"]> {
    const { clock, serviceTime } = this.call;
    const number = this.record?.attempt_count ?? 0;
    const token = randomId().slice(0, 12);
    const attempt = { number, token, started_at: clock.now(), skew_ms: serviceTime.aheadMs };
    const sent = {
      token,
      request_hash: terms.request_hash,
      approved: payload.approved,
      model: modelOf(payload.body),
    };
    try {
      const result = await this.change((old) => claim(old, attempt, payload, terms));
      // A store may call a write stale that has taken effect.
      if (result !== "stored" && !this.open.some((one) => one.token === token)) return result;
    } catch (error) {
      await this.refresh()
        .then(() => this.change((old) => refuse(old, (one) => one.token === token)))
        .catch(() => undefined);
      throw error;
    }
    this.own = { attempt, sent };
    return "stored";
  }

  /** Records how the claimed attempt ended. It does not throw. */
  async finishAttempt(outcome: AttemptOutcome): Promise<void> {
    const { attempt, sent } = this.own as NonNullable<OrderHandle["own"]>;
    if (outcome.type === "accepted")
      return this.accept({ ...sent, ...outcome, skew_ms: this.call.serviceTime.aheadMs });
    const isClosed = ({ token, number }: Attempt): boolean =>
      token === attempt.token ||
      (outcome.type === "refused" && outcome.replayed && number < attempt.number);
    const written =
      outcome.type === "unknown"
        ? this.change((old) => leaveInDoubt(old, attempt.token, this.call.clock.now()))
        : persist(this.call, () => this.change((old) => refuse(old, isClosed)));
    // If this fails, the attempt stays in doubt, which is the safe side.
    await written.catch(() => undefined);
  }

  /** Records a task. It does not throw: what cannot be written becomes a warning. */
  async accept(accepted: Acceptance): Promise<void> {
    const { call, id } = this;
    const { task_id } = accepted;
    this.#unrecorded = accepted;
    try {
      await persist(call, () => this.change((old) => accept(old, accepted, call.clock.now())));
      await noteTask(call, task_id);
    } catch (error) {
      this.warnings.push(
        `Task ${task_id} was accepted but not recorded, so keep its id. ${messageOf(error)}`,
      );
      call.cache.set(unrecordedName(call, id), accepted);
      call.cache.set(unrecordedName(call, task_id, "task"), id);
    }
    const first = this.record?.task_id ?? task_id;
    if (first !== task_id)
      this.warnings.push(
        `The service made two tasks for ${id}, ${first} and ${task_id}, and may charge for both.`,
      );
  }

  /** Writes the task that this client knows and the journal lacks, if there is one. */
  async catchUp(): Promise<this> {
    const accepted = this.#unrecorded;
    if (accepted && !this.record?.task_id)
      await this.change((old) => accept(old, accepted, this.call.clock.now()));
    return this;
  }

  /** Bars every further attempt. False if the id has a task, or an attempt that may make one. */
  async retire(error?: ErrorJson): Promise<boolean> {
    if (!this.#unrecorded) await this.change((old) => retire(old, error));
    return this.record?.retired !== undefined && !this.isCounted;
  }

  /** Applies a transition to the order as it is stored, by compare-and-set. */
  async change(
    transition: (old: OrderRecord) => Change<OrderRecord> | undefined,
  ): Promise<Update<OrderRecord>["result"]> {
    const { call, id } = this;
    const blank = blankOrder(id, call.account.owners?.[0] ?? "", call.clock.now());
    const { result, ...found } = await orderTable(call).upsert(
      id,
      (old) => transition(old ?? blank),
      this.#found,
    );
    this.#found = found;
    if (this.foreign) throw foreignId();
    return result;
  }

  #recallUnrecorded(): void {
    this.#unrecorded ??= this.call.cache.get(unrecordedName(this.call, this.id), UNRECORDED_MS);
  }
}

export function openOrder(call: AccountCall, id: string): Promise<OrderHandle> {
  return new OrderHandle(call, id).refresh();
}

/** The order of a task that this client has bought and could not record, which it records now. */
export async function recordUnrecorded(
  call: AccountCall,
  taskId: string,
): Promise<KeptOrder | undefined> {
  const id = call.cache.get<string>(unrecordedName(call, taskId, "task"), UNRECORDED_MS);
  if (id === undefined) return undefined;
  return (await persist(call, async () => (await openOrder(call, id)).catchUp())).record;
}

export function foreignId(): OutcomeUnknownError {
  return new OutcomeUnknownError(
    "This id was used with another account's API key. Nothing was sent.",
    {
      code: "credential_changed",
      next_step: "Call again with the original key, or give each account an accountId.",
    },
  );
}

/** What is known of some ids together, as of now. It stops at the first task, or when the journal fails. It does not throw. */
export async function historyOf(orders: OrderHandle[]): Promise<IdHistory> {
  const history: IdHistory = {};
  let isKnown = false;
  await pLimit(READS_AT_ONCE).map(orders, async (order) => {
    if (isKnown) return;
    const isRead = await order.refresh().then(Boolean, () => false);
    const { accepted, open, foreign } = order;
    history.task_id ??= accepted?.task_id;
    history.isUnresolved ||=
      !isRead || open.length > 0 || Boolean(foreign && (foreign.task_id ?? isOpen(foreign)));
    isKnown ||= accepted !== undefined || !isRead;
  });
  return history;
}

function unrecordedName(call: AccountCall, id: string, kind = "order"): string {
  const { scopes, owners } = call.account;
  return entryKey(call, scopes[0], id, `unrecorded ${kind} ${owners?.[0]}`);
}
