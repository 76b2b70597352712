import type * as z from "zod/mini";
import { firstIssue } from "../../core/arguments.js";
import { onAbort } from "../../core/deadline.js";
import { EvoLinkError, messageOf } from "../../core/errors.js";
import { parseJson } from "../../core/json.js";
import type { Call, Journal } from "../../http/call.js";
import {
  type Acceptance,
  type Attempt,
  acceptanceSchema,
  attemptSchema,
  batchRecordSchema,
  type Outcome,
  outcomeSchema,
} from "./records.js";

/** Where a request stands. */
export interface History {
  accepted?: Acceptance;
  /** Attempts that may have made a task, oldest first. */
  open: { number: number; attempt: Attempt }[];
  /** The number for the next attempt. */
  next: number;
}

/** After a call is stopped, its journal still gets this long to tell, or to record, how far it got. */
const GRACE_MS = 1000;

/** The journal's entries for one `client_request_id`. Each is written once, so no slow worker can undo another's. */
export class RequestLog {
  readonly #journal: Journal | undefined;
  readonly #prefix: string;
  readonly #signal: AbortSignal | undefined;

  /** Without a journal, it records nothing and recalls nothing. */
  constructor(
    {
      journal,
      baseUrl,
      accountId = "",
      signal,
    }: Pick<Call, "journal" | "baseUrl" | "accountId"> & Partial<Call>,
    readonly id: string,
  ) {
    this.#journal = journal;
    this.#prefix = `evolink/${[baseUrl, accountId, id].map(encodeURIComponent).join("/")}/`;
    this.#signal = signal;
  }

  async read(): Promise<History> {
    const history: History = {
      accepted: await this.#get("accepted", acceptanceSchema),
      open: [],
      next: 0,
    };
    for (; !history.accepted; history.next++) {
      const number = history.next;
      const attempt = await this.#get(`attempt/${number}`, attemptSchema);
      if (!attempt) break;
      if (!(await this.#get(`outcome/${number}`, outcomeSchema)))
        history.open.push({ number, attempt });
    }
    return history;
  }

  /** False if another worker took that number first. */
  claim(number: number, attempt: Attempt): Promise<boolean> {
    return this.#add(`attempt/${number}`, attempt);
  }

  async close(numbers: number[], state: Outcome["state"]): Promise<void> {
    for (const number of numbers) await this.#add(`outcome/${number}`, { version: 1, state });
  }

  async accept(acceptance: Acceptance): Promise<void> {
    await this.#add("accepted", acceptance);
  }

  /** The hash of the inputs that this id was used for as a batch, if it was. */
  async batchHash(): Promise<string | undefined> {
    return (await this.#get("batch", batchRecordSchema))?.inputs_hash;
  }

  async bindBatch(inputs_hash: string): Promise<void> {
    await this.#add("batch", { version: 1, inputs_hash });
  }

  async #get<T>(name: string, schema: z.ZodMiniType<T>): Promise<T | undefined> {
    const journal = this.#journal;
    if (!journal) return undefined;
    const key = this.#prefix + name;
    const stored = await this.#guard(
      () => journal.get(key),
      (reason) => unreadable("journal_unavailable", `could not be read: ${reason}`),
    );
    if (stored === undefined || stored === null) return undefined;
    const json = parseJson(stored);
    const record = schema.safeParse(json);
    if (record.success) return record.data;
    throw unreadable(
      "journal_damaged",
      `holds a damaged or newer record at ${key} (${json === undefined ? "not JSON" : firstIssue(schema, json)})`,
    );
  }

  async #add(name: string, record: object): Promise<boolean> {
    const journal = this.#journal;
    if (!journal) return true;
    const [key, value] = [this.#prefix + name, JSON.stringify(record)];
    const write = async (): Promise<boolean> => {
      if (journal.setIfAbsent) return Boolean(await journal.setIfAbsent(key, value));
      // For a synchronous store nothing is awaited between the two steps, which makes them atomic in this process.
      const stored = journal.get(key);
      if (stored && (await stored)) return false;
      await journal.set(key, value);
      return true;
    };
    const next_step = "Repair the journal, then call again with the same client_request_id.";
    return this.#guard(
      write,
      (reason) =>
        new EvoLinkError(`The journal could not be written: ${reason}`, {
          code: "journal_unavailable",
          next_step,
        }),
    );
  }

  async #guard<T>(
    run: () => T | PromiseLike<T>,
    fail: (reason: string) => EvoLinkError,
  ): Promise<T> {
    const signal = this.#signal;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let stopListening: (() => void) | undefined;
    try {
      return await new Promise<T>((resolve, reject) => {
        stopListening =
          signal &&
          onAbort(signal, () => {
            timer = setTimeout(
              () => reject(new Error("it did not answer before the call was stopped")),
              GRACE_MS,
            );
          });
        Promise.resolve(run()).then(resolve, reject);
      });
    } catch (error) {
      throw fail(messageOf(error));
    } finally {
      clearTimeout(timer);
      stopListening?.();
    }
  }
}

/** What cannot be read is never taken for absent. */
function unreadable(code: string, problem: string): EvoLinkError {
  return new EvoLinkError(`The journal ${problem}`, {
    code,
    charge: "possible",
    retry: code === "journal_damaged" ? "reconcile" : "same_id",
    next_step:
      "Repair the journal and call again with the same client_request_id. Before deleting a record, look for its task in tasks.list.",
  });
}
