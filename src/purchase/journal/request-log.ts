import { messageOf } from "../../core/errors.js";
import type { ClientCall } from "../context.js";
import { setIfAbsent, useJournal } from "./journal.js";
import type { Acceptance, Attempt, Entry, EntryName } from "./records.js";
import { parseEntry } from "./records.js";

/** What is known of the attempts under one id. */
export interface RequestHistory {
  accepted?: Acceptance;
  /** Attempts that may have made a task, oldest first. */
  open: (Attempt & { number: number; isOwn?: boolean })[];
  /** The number for the next attempt. */
  next: number;
  /** Nothing may be sent under the id again. */
  isRetired?: boolean;
}

/** The entries for one `client_request_id`. Each is written once, so no worker undoes another's. */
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

  async read(): Promise<RequestHistory> {
    const history: RequestHistory = { accepted: await this.get("accepted"), open: [], next: 0 };
    for (; !history.accepted; history.next++) {
      const number = history.next;
      const attempt = await this.get(`attempt/${number}`);
      if (!attempt) break;
      if (attempt.version === 2 && attempt.is_void) {
        history.isRetired ||= attempt.is_last;
        continue;
      }
      if (!(await this.get(`outcome/${number}`))) history.open.push({ ...attempt, number });
    }
    return history;
  }

  /** Every attempt, closed ones too. */
  async attempts(): Promise<Attempt[]> {
    const attempts: Attempt[] = [];
    for (;;) {
      const attempt = await this.get(`attempt/${attempts.length}`);
      if (!attempt) return attempts;
      attempts.push(attempt);
    }
  }

  /** Blanks the bodies that will never be sent again. */
  async dropBodies(): Promise<void> {
    const isAccepted = await this.get("accepted");
    for (const [number, attempt] of (await this.attempts()).entries())
      if (attempt.version === 1 && (isAccepted || (await this.get(`outcome/${number}`))))
        await this.#overwrite(`attempt/${number}`, { ...attempt, body: "" });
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
    if (await this.note("accepted", acceptance)) return;
    const { task_id } = acceptance;
    const first = await this.get("accepted").catch(() => undefined);
    if (!first || first.task_id === task_id) return;
    await this.note(`duplicate/${task_id}`, acceptance);
    this.warnings.push(
      `The service made two tasks for ${this.id}, ${first.task_id} and ${task_id}, and may charge for both.`,
    );
  }

  /** Tells other workers that an attempt is alive, or that it has ended. It does not throw. */
  async beat(number: number, ended: boolean): Promise<void> {
    const entry = { version: 1, at: this.#call.clock.now(), ended } as const;
    await this.#overwrite(`heartbeat/${number}`, entry).catch(() => undefined);
  }

  async get<N extends EntryName>(name: N): Promise<Entry<N> | undefined> {
    const entry = this.#known.get(name) ?? (await this.#load(name)) ?? (await this.#resume(name));
    if (entry && !name.startsWith("heartbeat")) this.#known.set(name, entry);
    return entry as Entry<N> | undefined;
  }

  /** False if the entry was there already. */
  async add<N extends EntryName>(name: N, entry: Entry<N>): Promise<boolean> {
    const { journal } = this.#call;
    const isNew =
      !journal ||
      (await useJournal(this.#call, "written", () =>
        setIfAbsent(journal, this.#keyOf(name), JSON.stringify(entry)),
      ));
    if (isNew) this.#known.set(name, entry);
    return isNew;
  }

  /** Adds an entry that is true whether or not it can be recorded. A failure is a warning. */
  async note<N extends EntryName>(name: N, entry: Entry<N>): Promise<boolean> {
    return this.add(name, entry).catch((error: unknown) => {
      const fact =
        "task_id" in entry ? `Task ${entry.task_id} was accepted` : "An attempt was made";
      this.warnings.push(`${fact} but not recorded, so keep its id. ${messageOf(error)}`);
      this.#known.set(name, entry);
      return true;
    });
  }

  #keyOf(name: EntryName): string {
    const parts = [this.#call.baseUrl, this.#call.accountId ?? "", this.id];
    return `evolink/${parts.map(encodeURIComponent).join("/")}/${name}`;
  }

  async #overwrite<N extends EntryName>(name: N, entry: Entry<N>): Promise<void> {
    await useJournal(this.#call, "written", () =>
      this.#call.journal?.set(this.#keyOf(name), JSON.stringify(entry)),
    );
  }

  async #resume(name: EntryName): Promise<object | undefined> {
    const entry = await this.#resumed?.get(name);
    if (entry) await this.note(name, entry);
    return entry;
  }

  async #load(name: EntryName): Promise<object | undefined> {
    const { journal } = this.#call;
    if (!journal) return undefined;
    const key = this.#keyOf(name);
    const stored = await useJournal(this.#call, "read", () => journal.get(key));
    return stored === undefined || stored === null ? undefined : parseEntry(name, key, stored);
  }
}
