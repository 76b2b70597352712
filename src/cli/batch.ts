import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { stringify } from "csv-stringify/sync";
import {
  type ErrorJson,
  type EvoLink,
  isEvoLinkError,
  type JsonObject,
  type Money,
  type PaidRequest,
  type Task,
} from "evolink-sdk";
import { scheduleBatch } from "evolink-sdk/batch";
import { fileJournal, saveResults } from "evolink-sdk/node";
import { approve } from "./approve.js";
import { EXIT, print, showProgress, tell } from "./output.js";
import { openFiles } from "./parameters.js";
import { nameRow } from "./read-rows.js";
import { statePath } from "./settings.js";

type BatchOrder = PaidRequest & { client_request_id: string; inputs: JsonObject[] };

/** What became of a row. A saved one is kept under the row's id, as version 1 of this record. */
interface Result {
  task_id?: string;
  files: string[];
  cost?: Money | null;
  error?: ErrorJson;
}

interface Row {
  index: number;
  /** Follows from its content, so that an edited row is a new one, and a moved row is not. */
  name: string;
  input: JsonObject;
  result?: Result;
  isBought?: boolean;
}

/** Buys the rows that are new, collects the others, and writes a table of them all. */
export async function runBatch(
  evolink: EvoLink,
  { inputs, ...order }: BatchOrder,
  folder: string,
  isResumed: boolean,
): Promise<void> {
  const { client_request_id: id } = order;
  const saved = fileJournal(statePath("saved"));
  const rows = await nameRows(order.model, await openFiles(inputs));
  const recall = async (row: Row): Promise<void> => {
    const result: Result | null = JSON.parse((await saved.get(`${id}.${row.name}`)) ?? "null");
    if (result?.files.every((file) => existsSync(file) && dirname(file) === resolve(folder)))
      row.result = result;
    row.isBought =
      result !== null || Boolean((await evolink.orders.get(`${id}.${row.name}`))?.task_id);
  };
  for (const outcome of await scheduleBatch(rows, recall, {
    startWindowMs: Number.POSITIVE_INFINITY,
  }))
    if (outcome.status === "rejected") throw outcome.reason;

  const run = async (some: Row[], request: PaidRequest): Promise<void> => {
    if (some.every(({ result }) => result)) return;
    const batch = {
      ...request,
      inputs: some.map(({ input }) => input),
      item_ids: some.map(({ name }) => name),
    };
    for await (const { index, task, error } of evolink.tasks.runBatch(batch)) {
      const row = some[index] as Row;
      row.result ??= task
        ? await save(evolink, task, folder)
        : { task_id: error.task_id, files: [], error };
      if (!row.result.error)
        await saved.set(`${id}.${row.name}`, JSON.stringify({ version: 1, ...row.result }));
      showProgress(`${rows.filter(({ result }) => result).length} of ${rows.length} ended`);
    }
  };
  const [bought, fresh] = [
    rows.filter(({ isBought }) => isBought),
    rows.filter(({ isBought }) => !isBought),
  ];
  tell(`${fresh.length} of ${rows.length} rows are still to be bought.`);
  const approval =
    fresh.length > 0 &&
    (await approve(evolink, order, { inputs: fresh.map(({ input }) => input) }).catch((error) =>
      nameRow(error, (at) => fresh[at]?.index ?? at),
    ));
  // A quote, and the cap of an interrupted run, are for all the rows together.
  if (order.pricing_quote || (isResumed && order.max_cost_usd)) await run(rows, order);
  else {
    await run(fresh, { ...order, ...approval });
    await run(bought, order);
  }
  await reportRows(id, rows, folder);
}

async function save(evolink: EvoLink, task: Task, folder: string): Promise<Result> {
  const known = { task_id: task.id, cost: task.cost };
  try {
    return { ...known, files: await saveResults(evolink, task, folder) };
  } catch (error) {
    if (!isEvoLinkError(error)) throw error;
    return { ...known, files: [], error: error.toJSON() };
  }
}

async function nameRows(model: string, inputs: JsonObject[]): Promise<Row[]> {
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
  for (const [index, input] of inputs.entries()) {
    const digest = sha256(JSON.stringify([model.toLowerCase(), await describe(input)])).slice(
      0,
      24,
    );
    copies.set(digest, (copies.get(digest) ?? 0) + 1);
    rows.push({ index, input, name: `${digest}-${copies.get(digest)}` });
  }
  return rows;
}

function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

async function reportRows(id: string, rows: Row[], folder: string): Promise<void> {
  const items = rows.map(({ index, result }) => {
    const { task_id, files = [], cost = null, error } = result ?? {};
    return { index, task_id, files, cost, error };
  });
  const table = resolve(join(folder, `${id.replace(/[^\w-]+/g, "_").slice(0, 100)}.csv`));
  const records = items.map(({ index, files, cost, error }) => [
    index + 1,
    files.join("|"),
    cost?.usd,
    error?.message,
  ]);
  await mkdir(folder, { recursive: true });
  // A spreadsheet would run a cell that begins like a formula.
  await writeFile(
    table,
    stringify([["row", "file", "cost", "error"], ...records], { bom: true, escape_formulas: true }),
  );

  const errors = items.flatMap(({ error }) => error ?? []);
  if (errors.length > 0)
    process.exitCode = errors.every(({ retry }) => retry === "new_id")
      ? EXIT.failed
      : EXIT.unfinished;
  print(
    { client_request_id: id, table, items },
    ...items.map(({ index, files, error }) => `${index + 1}  ${error?.message ?? files.join(" ")}`),
    table,
  );
}
