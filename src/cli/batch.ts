import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import {
  type ErrorJson,
  type EvoLink,
  isEvoLinkError,
  type JsonObject,
  type PaidRequest,
  type Task,
} from "evolink-sdk";
import { saveResults } from "evolink-sdk/node";
import pLimit from "p-limit";
import { askForApproval } from "./ask.js";
import { outdatedFiles } from "./outdated-files.js";
import { showProgress, tell } from "./output.js";
import type { Details } from "./purchases.js";
import { UsageError } from "./read-json.js";
import { nameRow } from "./read-rows.js";
import { collect, lackOfFiles, renameFiles } from "./results.js";
import { isBought, openRows, type Result, type Row, recallRows, savedRecords } from "./rows.js";
import { idsOf } from "./sheet-ids.js";
import { reportRows } from "./table.js";

/** How to run a purchase. */
export interface Run {
  evolink: EvoLink;
  folder: string;
  /** It was stored by an earlier run, whose approval still covers the same rows. */
  isResumed: boolean;
  wait: boolean;
  retryFailed?: boolean;
  details: Details;
  /** Records the purchase, just before anything is sent. */
  store: (details: Details) => Promise<void>;
}

type Request = PaidRequest & { client_request_id: string };

/** Buys the rows that are new, collects the others, and writes a table of them all. */
export async function runBatch(
  run: Run,
  { inputs, ...request }: Request & { inputs: JsonObject[] },
): Promise<void> {
  const { client_request_id: id } = request;
  showProgress(`Reading ${inputs.length} rows`);
  const { source, names } = run.details;
  const rows = await openRows(request.model, inputs, names);
  for (const row of rows) row.number = source?.rows[row.index]?.number;
  await recallRows(run.evolink, id, rows, run.retryFailed);
  for (const row of rows)
    if (
      row.earlier?.files.every((file) => existsSync(file) && dirname(file) === resolve(run.folder))
    )
      row.result = row.earlier;

  const fresh = rows.filter((row) => !isBought(row));
  tell(`${fresh.length} of ${rows.length} rows are still to be bought.`);
  const lost = fresh.find(({ input }) => !input);
  if (lost)
    throw new UsageError(
      `A file of row ${lost.index + 1} has moved or changed. Put it back, and resume again.`,
    );
  const approval = fresh.length > 0 ? await approveRows(run.evolink, request, fresh) : {};
  const covered = approval.pricing_quote ? fresh : coveredRows(run, request, rows);
  const prompts = Object.fromEntries(
    fresh.map(({ item, input }) => [item, String(input?.prompt ?? "")]),
  );
  const details = {
    ...run.details,
    names: rows.map(({ name }) => name),
    approved: covered.map(({ item }) => item),
    prompts: { ...run.details.prompts, ...prompts },
  };
  await run.store(details);

  const batch = new Batch(
    run,
    rows,
    await outdatedFiles(id, source ? await idsOf(source) : [], rows),
  );
  for (const row of rows) if (row.result?.is_displaced) await batch.keep(row, id, row.result);
  const isCovered = new Set(covered);
  const others = rows.filter((row) => !isCovered.has(row));
  await batch.send(covered, { ...request, ...approval });
  await batch.send(
    others.filter(({ input }) => input),
    request,
  );
  await batch.collect(
    others.filter(({ input }) => !input),
    id,
  );
  await reportRows(id, rows, run.folder, details);
}

function approveRows(
  evolink: EvoLink,
  request: Request,
  rows: Row[],
): ReturnType<typeof askForApproval> {
  const content = {
    inputs: rows.map(({ input }) => input as JsonObject),
    labels: rows.map(({ index }) => index + 1),
  };
  return askForApproval(evolink, request, content).catch((error) => nameRow(error, rows));
}

/** The rows that the quote or cap is for: the new ones, or all of a quote's, or those of the run that is resumed. */
function coveredRows(
  { isResumed, details: { approved } }: Run,
  { pricing_quote, max_cost_usd }: Request,
  rows: Row[],
): Row[] {
  const usable = rows.filter(({ input }) => input);
  const fresh = usable.filter((row) => !isBought(row));
  const items = new Set(approved ?? usable.map(({ item }) => item));
  const asBefore = usable.filter((row) => items.has(row.item) || !isBought(row));
  if (pricing_quote)
    return [asBefore, usable].find(({ length }) => length === pricing_quote.batch_items) ?? fresh;
  return isResumed && max_cost_usd ? asBefore : fresh;
}

class Batch {
  constructor(
    readonly run: Run,
    readonly rows: Row[],
    readonly makeWay: (path: string) => Promise<void>,
  ) {}

  /** Sends rows, or finds them sent, and saves each as it ends. */
  async send(rows: Row[], request: Request): Promise<void> {
    if (rows.every(({ result }) => result)) return;
    const { tasks } = this.run.evolink;
    const batch = {
      ...request,
      inputs: rows.map(({ input }) => input as JsonObject),
      item_ids: rows.map(({ item }) => item),
    };
    const sent = new Set(this.rows.filter(isBought));
    const show = (): void => {
      const ended = this.rows.filter(({ result }) => result).length;
      showProgress(`${sent.size} of ${this.rows.length} sent, ${ended} ended`);
    };
    const onItem = ({ index }: { index: number }): void => {
      sent.add(rows[index] as Row);
      show();
    };
    show();
    try {
      if (!this.run.wait) {
        const { items } = await tasks.submitBatch(batch, {
          onItem,
          startWindowMs: Number.POSITIVE_INFINITY,
        });
        for (const { index, task_id, error } of items)
          (rows[index] as Row).result ??= { task_id, files: [], error };
        return;
      }
      for await (const { index, task, error } of tasks.runBatch(batch, { onItem })) {
        await this.#finish(rows[index] as Row, request.client_request_id, task, error);
        show();
      }
    } catch (error) {
      nameRow(error, rows);
    }
  }

  /** Saves rows that are bought, and whose files have gone since. */
  async collect(rows: Row[], id: string): Promise<void> {
    await pLimit(10).map(rows, async (row) => {
      if (row.result || !row.order) row.result ??= row.earlier;
      else
        await collect(this.run.evolink, row.order).then(
          (task) => this.#finish(row, id, task),
          (error) => this.#finish(row, id, undefined, toErrorJson(error)),
        );
    });
  }

  async #finish(row: Row, id: string, task: Task | undefined, error?: ErrorJson): Promise<void> {
    if (row.result) return;
    const failed = (cause: ErrorJson | undefined): void => {
      // A row that was saved once stays done, though its files were renamed and its links have expired.
      row.result = row.earlier ?? {
        task_id: task?.id ?? cause?.task_id,
        cost: task?.cost,
        files: [],
        error: cause,
      };
    };
    if (!task) return failed(error);
    try {
      const lack = lackOfFiles(task);
      if (lack) throw lack;
      const files = await saveResults(this.run.evolink, task, this.run.folder);
      const result_data = files.length > 0 ? undefined : task.result_data;
      await this.keep(row, id, { task_id: task.id, cost: task.cost, result_data, files });
    } catch (thrown) {
      failed(toErrorJson(thrown));
    }
  }

  /** Gives a row's files its name, and records them. */
  async keep(row: Row, id: string, result: Result): Promise<void> {
    const wanted = this.run.details.source?.rows[row.index]?.fileName;
    const files = await renameFiles(result.files, wanted, this.makeWay);
    row.result = { ...result, files, is_displaced: undefined };
    await savedRecords.set(`${id}.${row.name}`, { version: 1, ...row.result });
  }
}

function toErrorJson(error: unknown): ErrorJson {
  if (isEvoLinkError(error)) return error.toJSON();
  throw error;
}
