import pLimit from "p-limit";
import { throwIfStopped } from "../core/deadline.js";
import { InvalidInputError, invalid, withFields } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import { inputsOf } from "../pricing/engine/order.js";
import type { ClientCall } from "./context.js";
import type { Entry } from "./journal/records.js";
import type { RequestHistory } from "./journal/request-log.js";
import { RequestLog } from "./journal/request-log.js";
import type { BookedOrder } from "./orders/order-book.js";
import type { BatchItems, ParsedRequest } from "./request.js";
import { checkItemIds, isGeneratedId, itemIds } from "./request.js";
import type { StoredReport } from "./resume.js";
import { loadReport, reportSchema } from "./resume.js";
import type { IdHistory } from "./verdict.js";

/** One request of a purchase. */
export interface Item {
  index: number;
  /** What makes it the same request as before. Quotes, caps and usage hints are no part of it. */
  hash: string;
  /** Its id comes from `item_ids`, and not from its place. */
  isNamed: boolean;
  log: RequestLog;
  history: RequestHistory;
  /** As this call last saw it, in a journal that keeps orders. */
  order?: BookedOrder;
}

/** Stands for the hash of a batch with `item_ids`. */
const NAMED_ITEMS = "item_ids";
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
    checkItemIds(request);
    const inputsHash = hashInputs(request, hashes);
    const batch = await new RequestLog(call, id).get("batch");
    for (const earlier of [report, batch]) checkSameBatch(earlier, inputsHash);
    if (!batch) await refuseItemId(call, id);
  }
  const resumed = await loadReport(call, report, hashes);
  const isNamed = request.item_ids !== undefined;
  const recallItem = async (itemId: string, index: number): Promise<Item> => {
    throwIfStopped(call.signal);
    const log = new RequestLog(call, itemId, resumed.get(itemId));
    const item = { index, isNamed, log, hash: hashes[index] as string };
    return { history: await readHistory(item), ...item };
  };
  if (!request.inputs) return [await recallItem(id, 0)];
  return pLimit(CONCURRENCY).map(itemIds(id, request), recallItem);
}

export async function readHistory({
  log,
  hash,
  isNamed,
}: Omit<Item, "history">): Promise<RequestHistory> {
  const history = await log.read();
  if (history.isRetired)
    throw new InvalidInputError(
      [{ path: "client_request_id", message: "Was retired. Nothing was sent." }],
      { code: "id_retired", next_step: "Use the id that took its place." },
    );
  const earlier = history.accepted ?? history.open[0];
  if (earlier && earlier.request_hash !== hash)
    throw idReused(
      `another model, input or callback_url${isNamed ? `, in the item ${log.id}` : ""}`,
    );
  return history;
}

/** Ties a batch's id to its inputs, before its first item is sent. */
export async function bindBatch(
  call: ClientCall,
  id: string,
  items: Item[],
  request: ParsedRequest,
): Promise<string> {
  const inputs_hash = hashInputs(
    request,
    items.map(({ hash }) => hash),
  );
  const log = new RequestLog(call, id);
  await log.add("batch", {
    version: 1,
    inputs_hash,
    count: request.item_ids ? undefined : items.length,
  });
  checkSameBatch(await log.get("batch"), inputs_hash);
  call.cache.set(`batch ${id}`, { version: 1, inputs_hash });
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
  given: BatchItems | undefined,
  resume: unknown,
): Promise<IdHistory> {
  if (!given) return summariseLogs([new RequestLog(call, id)]);
  const batch = await new RequestLog(call, id).get("batch").catch(() => null);
  const ids = batch ? listItems(id, batch, given) : [];
  const resumed = await loadReport(call, reportSchema.safeParse(resume).data);
  const logs = [...resumed.values(), ...ids.map((itemId) => new RequestLog(call, itemId))];
  const isUnlisted = batch !== undefined && ids.length === 0;
  return { ...(await summariseLogs(logs)), ...(isUnlisted && { isUnresolved: true }) };
}

/** The ids of a stored batch's items, or none if neither its record nor the request tells them. */
function listItems(
  id: string,
  { count, inputs_hash }: Entry<"batch">,
  given: BatchItems,
): string[] {
  if (count) return itemIds(id, { inputs: Array.from({ length: count }) });
  return (inputs_hash === NAMED_ITEMS) === Boolean(given.item_ids) ? itemIds(id, given) : [];
}

/** With `item_ids` the list may change, so each item is checked by itself. */
function hashInputs({ item_ids }: ParsedRequest, hashes: string[]): string {
  return item_ids ? NAMED_ITEMS : hashJson(hashes);
}

function checkSameBatch(earlier: { inputs_hash: string } | undefined, inputsHash: string): void {
  if (earlier && earlier.inputs_hash !== inputsHash)
    throw idReused("another model, list of inputs or order");
}

/** A batch under the id of an item would buy all of its inputs again. */
async function refuseItemId(call: ClientCall, id: string): Promise<void> {
  for (const { index } of id.matchAll(/\./g)) {
    const batchId = id.slice(0, index);
    const batch =
      (await new RequestLog(call, batchId).get("batch")) ??
      call.cache.get<Entry<"batch">>(`batch ${batchId}`, Number.POSITIVE_INFINITY);
    const isNumbered = /^\d{2,4}$/.test(id.slice(index + 1));
    const isItem = batch
      ? batch.inputs_hash === NAMED_ITEMS || isNumbered
      : isNumbered && isGeneratedId(batchId);
    const message = `Is the id of one item. Call again with its batch's id, "${batchId}".`;
    if (isItem) throw withFields(invalid("client_request_id", message), { batch_id: batchId });
  }
}

function idReused(what: string): InvalidInputError {
  const message = `Was already used for ${what}. Nothing was sent.`;
  return new InvalidInputError([{ path: "client_request_id", message }], {
    code: "idempotency_conflict",
    next_step:
      "Repeat the original request to collect it. Use a new client_request_id only for a new purchase.",
  });
}
