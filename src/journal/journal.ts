import type * as z from "zod/mini";
import { onAbort } from "../core/abort.js";
import { firstIssue } from "../core/arguments.js";
import { setOutsideTimer } from "../core/clock.js";
import type { Deadline } from "../core/deadline.js";
import { sleep } from "../core/deadline.js";
import { EvoLinkError, isEvoLinkError, messageOf, toEvoLinkError } from "../core/errors.js";
import { parseJson } from "../core/json.js";
import type { MemoryJournal } from "./memory.js";
import type { Journal } from "./storage.js";

export interface JournalContext {
  /** The one that the app has chosen. */
  journal: Journal | undefined;
  /** The client's latest records, for what that journal cannot keep or find. */
  memory: MemoryJournal;
  /** Keeps the records of one service apart from those of another, and from the sandbox's. */
  service: string;
}

/** Where one account's records are. */
export interface Account {
  /** An `accountId`, or `""` for keys with no name. An id is looked for in each, and lists read the first. */
  scopes: [string, ...string[]];
  /** The hashes of its keys and its name. New records carry the first. Absent if any record may be read. */
  owners: string[] | undefined;
  budgetScope: string;
  /** Its name, if it shares a key with another account. */
  tenant?: string;
}

export type JournalCall = JournalContext & Deadline & { account: Account };

/** After a call is stopped, its journal still gets this long to answer. */
const GRACE_MS = 1000;
/** The time limit of one operation. */
const OPERATION_MS = 30_000;
/** The pauses before a failed write is tried again. */
const RETRY_PAUSES_MS = [100, 300, 600, 1200, 2000];

/** The key of an entry. It never changes, or a later release would not find what was bought. */
export function entryKey(
  { service }: JournalContext,
  scope: string,
  id: string,
  name: string,
): string {
  return `evolink/${[service, scope, id].map(encodeURIComponent).join("/")}/${name}`;
}

export function owns({ owners }: Account, record: { account?: string }): boolean {
  return !owners || !record.account || owners.includes(record.account);
}

/** One small value in the journal, as JSON. */
export class Entry<T> {
  constructor(
    readonly call: JournalContext & Deadline,
    readonly key: string,
    readonly schema: z.ZodMiniType<T>,
  ) {}

  async read(): Promise<T | undefined> {
    const stored = await useJournal(this.call, "read", () => this.#journal.get(this.key));
    return typeof stored === "string" ? parseRecord(this.schema, this.key, stored) : undefined;
  }

  async write(value: T): Promise<void> {
    await useJournal(this.call, "written", () =>
      this.#journal.set(this.key, JSON.stringify(value)),
    );
  }

  /** Writes it unless another worker has. Gives what is stored. */
  async writeOnce(value: T): Promise<T> {
    const isNew = await useJournal(this.call, "written", () =>
      setIfAbsent(this.#journal, this.key, JSON.stringify(value)),
    );
    return isNew ? value : ((await this.read()) ?? value);
  }

  get #journal(): Journal {
    return this.call.journal ?? this.call.memory;
  }
}

/** A record that cannot be read is an error, and never taken for absent. */
export function parseRecord<T>(schema: z.ZodMiniType<T>, key: string, stored: unknown): T {
  const json = typeof stored === "string" ? parseJson(stored) : stored;
  const record = schema.safeParse(json).data;
  if (record) return record;
  const reason = json === undefined ? "not JSON" : firstIssue(schema, json);
  throw new EvoLinkError(`The journal holds a damaged or newer record at ${key} (${reason})`, {
    code: "journal_damaged",
    next_step: "Repair the journal. Before you delete a record, look for its task in tasks.list.",
  });
}

export async function setIfAbsent(journal: Journal, key: string, value: string): Promise<boolean> {
  if (journal.setIfAbsent) return Boolean(await journal.setIfAbsent(key, value));
  // A synchronous store awaits nothing between the two steps, so they are atomic in this process.
  const stored = journal.get(key);
  if (stored && (await stored)) return false;
  await journal.set(key, value);
  return true;
}

/** Runs one operation on a journal, and reports its failure as `journal_unavailable`. */
export async function useJournal<T>(
  { signal, clock }: Deadline,
  action: "read" | "written",
  run: () => T | PromiseLike<T>,
): Promise<T> {
  const cleanUps: (() => void)[] = [];
  try {
    return await new Promise<T>((resolve, reject) => {
      const giveUpAfter = (ms: number, when: string): void => {
        const giveUp = (): void => reject(new Error(`it did not answer ${when}`));
        cleanUps.push(setOutsideTimer(clock, giveUp, ms));
      };
      giveUpAfter(OPERATION_MS, `within ${OPERATION_MS / 1000} s`);
      cleanUps.push(onAbort(signal, () => giveUpAfter(GRACE_MS, "before the call was stopped")));
      Promise.resolve(run()).then(resolve, reject);
    });
  } catch (error) {
    // The journals of this package know which failures will not pass.
    if (isEvoLinkError(error) && !error.retryable) throw error;
    throw new EvoLinkError(`The journal could not be ${action}: ${messageOf(error)}`, {
      code: "journal_unavailable",
      next_step: "Repair the journal, then call again with the same client_request_id.",
    });
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}

/** Writes a fact, and tries again for a few seconds if the journal fails. */
export async function persist<T>(deadline: Deadline, write: () => Promise<T>): Promise<T> {
  const startedAt = deadline.clock.now();
  for (const pause of RETRY_PAUSES_MS) {
    try {
      return await write();
    } catch (error) {
      const hasStalledTwice = deadline.clock.now() - startedAt >= 2 * OPERATION_MS;
      if (!toEvoLinkError(error).retryable || hasStalledTwice) throw error;
      await sleep(pause, deadline).catch(() => Promise.reject(error));
    }
  }
  return write();
}
