import { existsSync, readdirSync, readFileSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import * as z from "zod/mini";
import { EvoLinkError } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { MemoryStore } from "../ledger/memory-journal.js";
import type {
  OrderQuery,
  OrderRow,
  OrderStore,
  PutResult,
  StoredOrder,
  Totals,
} from "../ledger/order-store.js";
import { parseRecord } from "../ledger/records.js";
import { onCode, writeIfAbsent } from "./write-whole.js";

// Version 1 of both kinds of file: `<n>.json` is the nth write, and `snapshots/<n>.json` all that the first n left.
const fileSchema = z.object({
  version: z.literal(1),
  rows: z.array(
    z.custom<OrderRow>(
      (row) => isObject(row) && typeof row.data === "string" && Array.isArray(row.tags),
    ),
  ),
});

const MOST_TRIES = 1000;
/** A temporary file this old was left by a process that died. */
const ABANDONED_MS = 60_000;

/**
 * Orders in a folder: the memory store, replayed from numbered files. A write is judged first and
 * then takes the next number, so processes agree on one order of writes and replay decides nothing.
 */
export class FileOrderStore implements OrderStore {
  readonly #folder: string;
  readonly #oneAtATime = pLimit(1);
  #memory = new MemoryStore();
  /** The number of the last write that `#memory` holds. */
  #number = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async get(key: string): Promise<StoredOrder | undefined> {
    return this.#catchUp().get(key);
  }

  async find(query: OrderQuery): Promise<StoredOrder[]> {
    return this.#catchUp().find(query);
  }

  async totals(budgetKey: string): Promise<Totals> {
    return this.#catchUp().totals(budgetKey);
  }

  put(row: OrderRow): Promise<PutResult> {
    return this.#oneAtATime(async () => {
      for (let tries = 0; tries < MOST_TRIES; tries++) {
        const result = this.#catchUp().judge(row);
        if (result !== "stored") return result;
        const number = this.#number + 1;
        if (
          !(await writeIfAbsent(this.#pathOf(number), JSON.stringify({ version: 1, rows: [row] })))
        )
          continue;
        if (this.#latestSnapshot() < number) return "stored";
        // The number may only have been free because a snapshot had erased it. Reading again tells.
        await rm(this.#pathOf(number), { force: true });
        return "stale";
      }
      throw new Error(`other processes came first ${MOST_TRIES} times in a row`);
    });
  }

  async compact(): Promise<void> {
    const rows = this.#catchUp().rows();
    const number = this.#number;
    if (number === 0) return;
    await writeIfAbsent(this.#pathOf(number, "snapshots"), JSON.stringify({ version: 1, rows }));
    await eraseUpTo(this.#folder, number);
    await eraseUpTo(join(this.#folder, "snapshots"), number - 1);
  }

  /** Replays what other processes have written. It awaits nothing, so no call sees half of it. */
  #catchUp(): MemoryStore {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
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
    throw new EvoLinkError(`The journal's file ${this.#pathOf(this.#number + 1)} is missing.`, {
      code: "journal_damaged",
      next_step: "Restore it from a backup. Without it, budgets and orders cannot be trusted.",
    });
  }

  #readNext(): OrderRow[] | undefined {
    return readRows(this.#pathOf(this.#number + 1));
  }

  #replay(rows: OrderRow[], number: number): void {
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

function readRows(path: string): OrderRow[] | undefined {
  try {
    return parseRecord(fileSchema, path, readFileSync(path, "utf8")).rows;
  } catch (error) {
    return onCode("ENOENT", undefined)(error);
  }
}

async function eraseUpTo(folder: string, last: number): Promise<void> {
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    const changedAt = name.endsWith(".part") && (await stat(path).catch(() => undefined))?.mtimeMs;
    const isAbandoned = changedAt && Date.now() - changedAt > ABANDONED_MS;
    if (isAbandoned || (numberOf(name) > 0 && numberOf(name) <= last))
      await rm(path, { force: true });
  }
}
