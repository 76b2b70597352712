import { invalid, withFields } from "../../core/errors.js";
import { hashJson } from "../../core/hash.js";
import type { ClientCall } from "../../ledger/context.js";
import { Entry } from "../../ledger/entry.js";
import type { IdHistory } from "../../ledger/ledger.js";
import { historyOfAll } from "../../ledger/ledger.js";
import type { RecordOf } from "../../ledger/records.js";
import { RequestLog } from "../../ledger/request-log.js";
import type { BatchItems, ParsedRequest } from "../request.js";
import { idReused, isGeneratedId, itemIds } from "../request.js";
import type { StoredReport } from "./resume.js";
import { loadReport, reportSchema } from "./resume.js";

/** Stands for the hash of a batch with `item_ids`. */
const NAMED_ITEMS = "item_ids";

/** Refuses a batch whose id was used for other inputs, or is that of an item. */
export async function checkBatchId(
  call: ClientCall,
  id: string,
  inputsHash: string,
  report: StoredReport | undefined,
): Promise<void> {
  const batch = await new RequestLog(call, id).get("batch");
  for (const earlier of [report, batch]) checkSameBatch(earlier, inputsHash);
  if (!batch) await refuseItemId(call, id);
}

/** Ties a batch's id to its inputs, before its first item is sent. */
export async function bindBatch(
  call: ClientCall,
  id: string,
  request: ParsedRequest,
  hashes: string[],
): Promise<string> {
  const inputs_hash = hashInputs(request, hashes);
  const log = new RequestLog(call, id);
  const count = request.item_ids ? undefined : hashes.length;
  await log.add("batch", { version: 1, inputs_hash, count });
  checkSameBatch(await log.get("batch"), inputs_hash);
  call.cache.set(`batch ${id}`, { version: 1, inputs_hash });
  return inputs_hash;
}

/** What earlier calls did under a batch's id, for a call that failed before it sent anything. */
export async function historyOfBatch(
  call: ClientCall,
  id: string,
  given: BatchItems,
  resume: unknown,
): Promise<IdHistory> {
  const batch = await new RequestLog(call, id).get("batch").catch(() => null);
  const ids = batch ? listItems(id, batch, given) : [];
  const resumed = await loadReport(call, reportSchema.safeParse(resume).data);
  const entries = [
    ...[...resumed].map(([itemId, log]) => new Entry({ ...call, journal: undefined }, itemId, log)),
    ...ids.map((itemId) => new Entry(call, itemId)),
  ];
  const isUnlisted = batch !== undefined && ids.length === 0;
  return { ...(await historyOfAll(entries)), ...(isUnlisted && { isUnresolved: true }) };
}

/** The ids of a stored batch's items, or none if neither its record nor the request tells them. */
function listItems(
  id: string,
  { count, inputs_hash }: RecordOf<"batch">,
  given: BatchItems,
): string[] {
  if (count) return itemIds(id, { inputs: Array.from({ length: count }) });
  return (inputs_hash === NAMED_ITEMS) === Boolean(given.item_ids) ? itemIds(id, given) : [];
}

/** With `item_ids` the list may change, so each item is checked by itself. */
export function hashInputs({ item_ids }: ParsedRequest, hashes: string[]): string {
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
      call.cache.get<RecordOf<"batch">>(`batch ${batchId}`, Number.POSITIVE_INFINITY);
    const isNumbered = /^\d{2,4}$/.test(id.slice(index + 1));
    const isItem = batch
      ? batch.inputs_hash === NAMED_ITEMS || isNumbered
      : isNumbered && isGeneratedId(batchId);
    const message = `Is the id of one item. Call again with its batch's id, "${batchId}".`;
    if (isItem) throw withFields(invalid("client_request_id", message), { batch_id: batchId });
  }
}
