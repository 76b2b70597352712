import { messageOf } from "../core/errors.js";
import type { ClientCall } from "../ledger/context.js";
import { entryKey, setIfAbsent, useJournal } from "./journal.js";
import type { Acceptance, Attempt, Payload, RecordName, RecordOf } from "./records.js";
import { parseNamed, toAttempt } from "./records.js";

/** What is known of the attempts under one id. */
export interface RequestHistory {
  accepted?: Acceptance;
  /** Attempts that may have made a task, oldest first. */
  open: Attempt[];
  /** The number for the next attempt. */
  next: number;
  /** Nothing may be sent under the id again. */
  isRetired?: boolean;
}

/** The journal's records for one id. A fact is written only if absent, so no worker undoes another's. */
export class RequestLog {
  /** What could not be recorded, and must be told to the caller. */
  readonly warnings: string[] = [];
  /** Entries that this call has read or written. Without a journal, they are all there is. */
  readonly #known = new Map<string, object>();
  readonly #call: ClientCall;
  readonly #resumed: RequestLog | undefined;

  /** Entries that only `resumed` holds are copied from it as they are read. */
  constructor(
    call: ClientCall,
    readonly id: string,
    resumed?: RequestLog,
  ) {
    this.#call = call;
    this.#resumed = resumed;
  }

  /** The history of an id that has no task. */
  async readAttempts(): Promise<RequestHistory> {
    const history: RequestHistory = { open: [], next: 0 };
    for (; ; history.next++) {
      const attempt = await this.#attempt(history.next);
      if (!attempt) break;
      if (attempt.kind === "retired") history.isRetired = true;
      else if (attempt.kind !== "void" && !(await this.get(`outcome/${attempt.number}`)))
        history.open.push(attempt);
    }
    return history;
  }

  /** Every attempt, closed ones too. */
  async attempts(): Promise<Attempt[]> {
    const attempts: Attempt[] = [];
    for (let next = await this.#attempt(0); next; next = await this.#attempt(attempts.length))
      attempts.push(next);
    return attempts;
  }

  /** The account that last sent under the id, if the journal can tell. */
  async owner(): Promise<string | undefined> {
    return (await this.attempts()).findLast(({ account }) => account !== "")?.account;
  }

  /** Blanks the bodies that will never be sent again. */
  async dropBodies(): Promise<void> {
    const isAccepted = await this.get("accepted");
    for (const { kind: _kind, number, ...attempt } of await this.attempts())
      if ("body" in attempt && (isAccepted || (await this.get(`outcome/${number}`))))
        await this.overwrite(`attempt/${number}`, { ...attempt, body: "" });
  }

  /** Records that these attempts made no task. */
  async close(attempts: { number: number }[], state: "refused" | "abandoned"): Promise<void> {
    for (const { number } of attempts) await this.add(`outcome/${number}`, { version: 1, state });
  }

  /** Takes an attempt's number, so that no worker can send under it. False if one already has. */
  takeNumber(number: number, is_last?: true): Promise<boolean> {
    const blank = { request_hash: "", account: "", approved: null };
    const started_at = this.#call.clock.now();
    return this.add(`attempt/${number}`, {
      version: 2,
      is_void: true,
      is_last,
      ...blank,
      started_at,
    });
  }

  /** Records a task. If the id has another already, both are kept and the caller is warned. */
  async accept(acceptance: Acceptance): Promise<void> {
    if (!this.#known.has("accepted") && (await this.add("accepted", acceptance))) return;
    const { task_id } = acceptance;
    const first = await this.get("accepted");
    if (!first || first.task_id === task_id) return;
    await this.#note(`duplicate/${task_id}`, acceptance);
    this.warnings.push(
      `The service made two tasks for ${this.id}, ${first.task_id} and ${task_id}, and may charge for both.`,
    );
  }

  /** Tells other workers that an attempt is alive, or that it has ended. It does not throw. */
  async beat(number: number, ended: boolean): Promise<void> {
    const entry = { version: 1, at: this.#call.clock.now(), ended } as const;
    await this.overwrite(`heartbeat/${number}`, entry).catch(() => undefined);
  }

  async get<N extends RecordName>(name: N): Promise<RecordOf<N> | undefined> {
    const entry = this.#known.get(name) ?? (await this.#load(name)) ?? (await this.#resume(name));
    if (entry && !name.startsWith("heartbeat")) this.#known.set(name, entry);
    return entry as RecordOf<N> | undefined;
  }

  /** False if the entry was there already. */
  async add<N extends RecordName>(name: N, entry: RecordOf<N>): Promise<boolean> {
    const { journal } = this.#call;
    const isNew =
      !journal ||
      (await useJournal(this.#call, "written", () =>
        setIfAbsent(journal, this.#keyOf(name), JSON.stringify(entry)),
      ));
    if (isNew) this.#known.set(name, entry);
    return isNew;
  }

  /** Adds a record that is true whether or not it can be written. A failure is a warning. */
  async #note<N extends RecordName>(name: N, record: RecordOf<N>): Promise<void> {
    await this.add(name, record).catch((error: unknown) => {
      this.warnings.push(notRecorded("task_id" in record ? record.task_id : undefined, error));
      this.#known.set(name, record);
    });
  }

  async #attempt(number: number): Promise<Attempt | undefined> {
    const stored = await this.get(`attempt/${number}`);
    return stored && toAttempt(stored, number);
  }

  #keyOf(name: RecordName): string {
    return entryKey(this.#call, this.id, name);
  }

  async overwrite<N extends RecordName>(name: N, entry: RecordOf<N>): Promise<void> {
    await useJournal(this.#call, "written", () =>
      this.#call.journal?.set(this.#keyOf(name), JSON.stringify(entry)),
    );
  }

  async #resume(name: RecordName): Promise<object | undefined> {
    const entry = await this.#resumed?.get(name);
    if (entry) await this.#note(name, entry);
    return entry;
  }

  async #load(name: RecordName): Promise<object | undefined> {
    const { journal } = this.#call;
    if (!journal) return undefined;
    const key = this.#keyOf(name);
    const stored = await useJournal(this.#call, "read", () => journal.get(key));
    return stored === undefined || stored === null ? undefined : parseNamed(name, key, stored);
  }
}

export function notRecorded(taskId: string | undefined, error: unknown): string {
  const fact = taskId ? `Task ${taskId} was accepted` : "An attempt was made";
  return `${fact} but not recorded, so keep its id. ${messageOf(error)}`;
}

/** The bytes of an unresolved attempt. They are sent again with no new approval or upload. */
export function recordedPayload({ open }: RequestHistory): Payload | undefined {
  return open.find((attempt) => attempt.kind === "sent");
}
