import { existsSync, readdirSync, readFileSync } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import * as z from "zod/mini";
import { EvoLinkError } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { parseRecord } from "../journal/journal.js";
import { MemoryStore } from "../journal/memory.js";
import type {
  DumpedEntry,
  PutResult,
  Row,
  RowQuery,
  RowStore,
  StoredRow,
  Totals,
} from "../journal/storage.js";
import { onCode, writeIfAbsent } from "./write-whole.js";

// Version 1 of both kinds of file: `<n>.json` is the nth write, and `snapshots/<n>.json` all that the first n left.
const fileSchema = z.object({
  version: z.literal(1),
  rows: z.array(
    z.custom<Row>(
      (row) => isObject(row) && typeof row.data === "string" && Array.isArray(row.tags),
    ),
  ),
});

const MOST_TRIES = 1000;
/** Lies beside the folder, and shows that it has held orders. */
const MARKER = "has-orders";

/**
 * Orders in a folder: the memory store, replayed from numbered files. A write is judged first and
 * then takes the next number, so processes agree on one order of writes and replay decides nothing.
 */
export class FileRowStore implements RowStore {
  readonly #folder: string;
  readonly #oneAtATime = pLimit(1);
  #memory = new MemoryStore();
  /** The number of the last write that `#memory` holds. */
  #number = 0;
  #isMarked = false;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Whether the folder has ever held orders. */
  get isUsed(): boolean {
    return existsSync(this.#folder) || existsSync(this.#marker);
  }

  get #marker(): string {
    return join(dirname(this.#folder), MARKER);
  }

  async get(key: string): Promise<StoredRow | undefined> {
    return this.#catchUp().get(key);
  }

  async find(query: RowQuery): Promise<StoredRow[]> {
    return this.#catchUp().find(query);
  }

  async totals(budgetKey: string): Promise<Totals> {
    return this.#catchUp().totals(budgetKey);
  }

  put(row: Row): Promise<PutResult> {
    return this.#oneAtATime(async () => {
      for (let tries = 0; tries < MOST_TRIES; tries++) {
        const result = this.#catchUp().judge(row);
        if (result !== "stored") return result;
        const number = this.#number + 1;
        if (!(await this.#write(this.#pathOf(number), [row]))) continue;
        await this.#mark();
        if (this.#latestSnapshot() < number) return "stored";
        // The number may only have been free because a snapshot had erased it. Reading again tells.
        await rm(this.#pathOf(number), { force: true });
        return "stale";
      }
      throw new Error(`other processes came first ${MOST_TRIES} times in a row`);
    });
  }

  async *dump(onlyUntagged = false): AsyncGenerator<Row | DumpedEntry> {
    const journal = dirname(this.#folder);
    for (const name of onlyUntagged ? [] : await readdir(journal).catch(onCode("ENOENT", []))) {
      const hash = /-([\da-f]{32})\.json$/.exec(name)?.[1];
      if (hash) yield { hash, name, value: await readFile(join(journal, name), "utf8") };
    }
    yield* this.#catchUp().rows();
  }

  /** What a run leaves undone, the next one does. */
  async compact(): Promise<void> {
    const rows = this.#catchUp().rows();
    const number = this.#number;
    if (number === 0) return;
    await this.#write(this.#pathOf(number, "snapshots"), rows);
    if (this.#latestSnapshot() < number) return this.compact();
    await eraseUpTo(this.#folder, number);
    await eraseUpTo(join(this.#folder, "snapshots"), number - 1);
  }

  /** False if the file is there already, or `compact` has erased the temporary one. */
  #write(path: string, rows: Row[]): Promise<boolean> {
    return writeIfAbsent(path, JSON.stringify({ version: 1, rows })).catch(onCode("ENOENT", false));
  }

  async #mark(): Promise<void> {
    this.#isMarked ||=
      existsSync(this.#marker) || Boolean(await writeIfAbsent(this.#marker, "").catch(() => false));
  }

  /** Replays what other processes have written. It awaits nothing, so no call sees half of it. */
  #catchUp(): MemoryStore {
    // The marker is written after the first order, so it is looked for first.
    const isEmptied = (this.#number > 0 || existsSync(this.#marker)) && !existsSync(this.#folder);
    for (let tries = 0; tries < MOST_TRIES && !isEmptied; tries++) {
      const snapshot = this.#latestSnapshot();
      if (snapshot > this.#number) {
        const rows = readRows(this.#pathOf(snapshot, "snapshots"));
        if (!rows) continue;
        this.#memory = new MemoryStore();
        this.#replay(rows, snapshot);
      }
      const isStarting = this.#number <= snapshot;
      const last = isStarting
        ? latestIn(this.#folder)
        : this.#number + 2 * Number(existsSync(this.#pathOf(this.#number + 2)));
      for (let rows = this.#readNext(); rows; rows = this.#readNext())
        this.#replay(rows, this.#number + 1);
      if (this.#latestSnapshot() !== snapshot) {
        // What was read meanwhile may hold a write that came too late for the snapshot.
        this.#number = 0;
      } else if (this.#number >= last) return this.#memory;
      else break;
    }
    const missing = isEmptied ? `folder ${this.#folder}` : `file ${this.#pathOf(this.#number + 1)}`;
    throw new EvoLinkError(`The journal's ${missing} is missing.`, {
      code: "journal_damaged",
      next_step: "Restore it from a backup. Without it, budgets and orders cannot be trusted.",
    });
  }

  #readNext(): Row[] | undefined {
    return readRows(this.#pathOf(this.#number + 1));
  }

  #replay(rows: Row[], number: number): void {
    for (const row of rows) this.#memory.apply(row);
    this.#number = number;
  }

  #latestSnapshot(): number {
    return latestIn(join(this.#folder, "snapshots"));
  }

  #pathOf(number: number, subfolder = ""): string {
    return join(this.#folder, subfolder, `${number}.json`);
  }
}

function numberOf(name: string): number {
  return Number(/^(\d+)\.json$/.exec(name)?.[1] ?? 0);
}

function latestIn(folder: string): number {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.reduce((latest, name) => Math.max(latest, numberOf(name)), 0);
}

function readRows(path: string): Row[] | undefined {
  try {
    return parseRecord(fileSchema, path, readFileSync(path, "utf8")).rows;
  } catch (error) {
    return onCode("ENOENT", undefined)(error);
  }
}

/** Temporary files go too, since a process that died may have left a prompt in one. */
async function eraseUpTo(folder: string, last: number): Promise<void> {
  const isCovered = (name: string): boolean =>
    name.endsWith(".part") || (numberOf(name) > 0 && numberOf(name) <= last);
  await pLimit(16).map((await readdir(folder)).filter(isCovered), (name) =>
    rm(join(folder, name), { force: true }),
  );
}
