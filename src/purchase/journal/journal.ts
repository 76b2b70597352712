import { onAbort } from "../../core/abort.js";
import { setTimer } from "../../core/clock.js";
import type { Deadline } from "../../core/deadline.js";
import { EvoLinkError, messageOf } from "../../core/errors.js";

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
  let cancel: (() => void) | undefined;
  let stopListening: (() => void) | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      const giveUp = (): void => reject(new Error("it did not answer before the call was stopped"));
      stopListening = onAbort(signal, () => {
        cancel = setTimer(clock, giveUp, GRACE_MS);
      });
      Promise.resolve(run()).then(resolve, reject);
    });
  } catch (error) {
    throw new EvoLinkError(`The journal could not be ${action}: ${messageOf(error)}`, {
      code: "journal_unavailable",
      next_step: "Repair the journal, then call again with the same client_request_id.",
    });
  } finally {
    cancel?.();
    stopListening?.();
  }
}
