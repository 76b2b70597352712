import { onAbort } from "../core/abort.js";
import { setOutsideTimer } from "../core/clock.js";
import type { Deadline } from "../core/deadline.js";
import { sleep } from "../core/deadline.js";
import { EvoLinkError, isEvoLinkError, messageOf, toEvoLinkError } from "../core/errors.js";
import type { Context } from "../http/call.js";

/**
 * Durable storage of strings by key, sync or async: a `Map`, Redis, Workers KV, `fileJournal`.
 * With one, a paid request is remembered across crashes and processes.
 */
export interface Journal {
  /** The stored value, or `null` or `undefined` if there is none. Throw if it cannot be read. */
  get(key: string): string | null | undefined | PromiseLike<string | null | undefined>;
  /** Stores a value. Settle only once it is durable. */
  set(key: string, value: string): unknown;
  /** Atomically stores a value if the key has none, and says if it did. Needed between workers. */
  setIfAbsent?(key: string, value: string): boolean | PromiseLike<boolean>;
}

/** After a call is stopped, its journal still gets this long to answer. */
const GRACE_MS = 1000;
/** The time limit of one operation. */
const OPERATION_MS = 30_000;
/** The pauses before a failed write is tried again. */
const RETRY_PAUSES_MS = [100, 300, 600, 1200, 2000];

/** The key of an entry. It never changes, or a later release would not find what was bought. */
export function entryKey(
  { baseUrl, accountId = "" }: Pick<Context, "baseUrl" | "accountId">,
  id: string,
  name: string,
): string {
  return `evolink/${[baseUrl, accountId, id].map(encodeURIComponent).join("/")}/${name}`;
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
