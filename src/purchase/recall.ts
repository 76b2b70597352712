import pLimit from "p-limit";
import { throwIfStopped } from "../core/deadline.js";
import { InvalidInputError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import { inputsOf } from "../pricing/engine/order.js";
import type { ClientCall } from "./context.js";
import type { History } from "./journal/request-log.js";
import { RequestLog } from "./journal/request-log.js";
import type { ParsedRequest } from "./request.js";
import { itemIds } from "./request.js";
import type { StoredReport } from "./resume.js";
import { loadReport, reportSchema } from "./resume.js";
import type { IdHistory } from "./verdict.js";

/** One request of a purchase. */
export interface Item {
  index: number;
  /** What makes it the same request as before. Quotes, caps and usage hints are no part of it. */
  hash: string;
  log: RequestLog;
  history: History;
}

/** Journal reads at once. */
const CONCURRENCY = 32;

/** Reads what earlier calls did under this id. Refuses if they were for another request. */
export async function recall(
  call: ClientCall,
  id: string,
  request: ParsedRequest,
  report: StoredReport | undefined,
): Promise<Item[]> {
  const { model, callback_url } = request;
  const hashes = inputsOf(request).map((input) =>
    hashJson({ model: model.toLowerCase(), input, callback_url }),
  );
  if (report && report.client_request_id !== id) throw idReused("another batch than `resume`");
  if (request.inputs) {
    checkSameBatch(report, hashes);
    checkSameBatch(await new RequestLog(call, id).get("batch"), hashes);
  }
  const resumed = await loadReport(call, report, hashes);
  const ids = itemIds(id, request);
  return pLimit(CONCURRENCY).map(ids, async (itemId, index) => {
    throwIfStopped(call.signal);
    const item = {
      index,
      hash: hashes[index] as string,
      log: new RequestLog(call, itemId, resumed.get(itemId)),
    };
    return { ...item, history: await readHistory(item) };
  });
}

export async function readHistory({ log, hash }: Omit<Item, "history">): Promise<History> {
  const history = await log.read();
  const earlier = history.accepted ?? history.open[0];
  if (earlier && earlier.request_hash !== hash)
    throw idReused("another model, input or callback_url");
  return history;
}

/** Ties a batch's id to its inputs, before its first item is sent. */
export async function bindBatch(call: ClientCall, id: string, items: Item[]): Promise<string> {
  const hashes = items.map(({ hash }) => hash);
  const log = new RequestLog(call, id);
  const inputs_hash = hashJson(hashes);
  await log.add("batch", { version: 1, inputs_hash, count: items.length });
  checkSameBatch(await log.get("batch"), hashes);
  return inputs_hash;
}

/** What the journal says of all these ids together. It does not throw. */
export async function summariseLogs(logs: RequestLog[]): Promise<IdHistory> {
  const summary: IdHistory = {};
  let isReadable = true;
  await pLimit(CONCURRENCY).map(logs, async (log) => {
    if (summary.task_id || !isReadable) return;
    const history = await log.read().catch(() => undefined);
    isReadable &&= history !== undefined;
    summary.task_id ??= history?.accepted?.task_id;
    summary.isUnresolved ||= history?.open.length !== 0;
  });
  return summary;
}

/** What earlier calls did under an id, for a call that failed before it sent anything. */
export async function recallAfterFailure(
  call: ClientCall,
  id: string,
  inputs: unknown[] | undefined,
  resume: unknown,
): Promise<IdHistory> {
  if (!inputs) return summariseLogs([new RequestLog(call, id)]);
  const batch = await new RequestLog(call, id).get("batch").catch(() => null);
  const count = batch ? (batch.count ?? inputs.length) : 0;
  const ids = itemIds(id, { inputs: Array.from({ length: count }) });
  const resumed = await loadReport(call, reportSchema.safeParse(resume).data);
  const logs = [...resumed.values(), ...ids.map((itemId) => new RequestLog(call, itemId))];
  return { ...(await summariseLogs(logs)), ...(batch === null && { isUnresolved: true }) };
}

function checkSameBatch(earlier: { inputs_hash: string } | undefined, hashes: string[]): void {
  if (earlier && earlier.inputs_hash !== hashJson(hashes))
    throw idReused("another model, list of inputs or order");
}

function idReused(what: string): InvalidInputError {
  const message = `Was already used for ${what}. Nothing was sent.`;
  return new InvalidInputError([{ path: "client_request_id", message }], {
    code: "idempotency_conflict",
    next_step:
      "Repeat the original request to collect it. Use a new client_request_id only for a new purchase.",
  });
}
