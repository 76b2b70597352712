// A batch's rows, and what earlier runs under its id have done for each.
import type { ErrorJson, EvoLink, JsonObject, Money, Order } from "evolink-sdk";
import pLimit from "p-limit";
import { openFiles } from "./parameters.js";
import { sha256 } from "./purchases.js";
import { Records, statePath } from "./settings.js";

/** What became of a row. A saved one is kept under the row's id, as version 1 of this record. */
export interface Result {
  task_id?: string;
  files: string[];
  cost?: Money | null;
  /** All that a task gave, if it gave no file. */
  result_data?: unknown;
  error?: ErrorJson;
  /** Its files have given their name to a newer row's. */
  is_displaced?: boolean;
}

export const savedRecords = new Records<Result & { version?: 1 }>(() => statePath("saved"));

export interface Row {
  index: number;
  /** As the sheet numbers it. */
  number?: number;
  /** Follows from its content, so that an edited row is a new one, and a moved row is not. */
  name: string;
  /** What it is bought as: its name or, after `--retry-failed`, one that follows from the task that failed. */
  item: string;
  /** Absent if one of its files has gone. */
  input?: JsonObject;
  order?: Order | null;
  /** What an earlier run has saved. */
  earlier?: Result;
  result?: Result;
}

export function isBought({ earlier, order }: Row): boolean {
  return earlier !== undefined || Boolean(order?.task_id);
}

/** Opens and names the rows. With the `names` of an earlier run, a row whose file has gone keeps its own. */
export async function openRows(
  model: string,
  inputs: JsonObject[],
  names?: string[],
): Promise<Row[]> {
  const opened = new Map<string, Promise<Blob>>();
  const digests = new Map<Blob, string>();
  const describe = async (value: unknown): Promise<unknown> => {
    if (value instanceof Blob) {
      if (!digests.has(value))
        digests.set(value, sha256(new Uint8Array(await value.arrayBuffer())));
      return digests.get(value);
    }
    if (typeof value !== "object" || value === null) return value;
    const members = [];
    for (const name of Object.keys(value).sort())
      members.push([name, await describe(Object(value)[name])]);
    return members;
  };
  const rows: Row[] = [];
  const copies = new Map<string, number>();
  for (const [index, given] of inputs.entries()) {
    const known = names?.[index];
    const input = await openFiles(given, opened).catch((error) =>
      known ? undefined : Promise.reject(error),
    );
    const digest =
      input && sha256(JSON.stringify([model.toLowerCase(), await describe(input)])).slice(0, 24);
    if (digest) copies.set(digest, (copies.get(digest) ?? 0) + 1);
    const name = known ?? `${digest}-${copies.get(digest ?? "")}`;
    // A file that has changed since is as good as gone: it is not what the row was named for.
    rows.push({
      index,
      name,
      item: name,
      input: digest && name.startsWith(digest) ? input : undefined,
    });
  }
  return rows;
}

/** Finds each row's latest purchase. With `retryFailed`, a row whose task failed uncharged counts as new. */
export async function recallRows(
  evolink: EvoLink,
  id: string,
  rows: Row[],
  retryFailed = false,
): Promise<void> {
  if (retryFailed) await evolink.orders.sync();
  await pLimit(10).map(rows, async (row) => {
    row.earlier = await savedRecords.get(`${id}.${row.name}`);
    row.order = await evolink.orders.get(`${id}.${row.item}`);
    while (row.order?.task_id && row.order.state !== "completed") {
      const item = `${row.name}-${sha256(row.order.task_id).slice(0, 12)}`;
      const next = await evolink.orders.get(`${id}.${item}`);
      const isTaken = next !== null && next.state !== "refused";
      if (!isTaken && !(retryFailed && (await hasFailedUncharged(evolink, row.order)))) break;
      Object.assign(row, { item, order: next });
    }
  });
}

async function hasFailedUncharged(
  { tasks }: EvoLink,
  { state, cost, task_id }: Order,
): Promise<boolean> {
  if (state !== "failed" || cost) return false;
  const { billing } = await tasks
    .get(task_id as string)
    .catch((error) =>
      error.code === "task_not_found" ? { billing: null } : Promise.reject(error),
    );
  return billing?.charge_status !== "charged" || billing.refund_status === "completed";
}
