import * as z from "zod/mini";
import type { AccountCall } from "../../client/context.js";
import { invalid, withFields } from "../../core/errors.js";
import { hashJson } from "../../core/hash.js";
import { Entry, entryKey } from "../../journal/journal.js";
import type { IdHistory } from "../../orders/handle.js";
import { historyOf, OrderHandle } from "../../orders/handle.js";
import type { BatchItems, ParsedRequest } from "../request.js";
import { idReused, isGeneratedId, itemIds } from "../request.js";
import type { StoredReport } from "./resume.js";
import { reportedItems, reportSchema } from "./resume.js";

/** Version 1 of the entry that ties a batch's id to its inputs. */
const batchSchema = z.object({
  version: z.literal(1),
  inputs_hash: z.string(),
  count: z.optional(z.int()),
});

type BatchEntry = z.output<typeof batchSchema>;

/** Stands for the hash of a batch with `item_ids`. */
const NAMED_ITEMS = "item_ids";

/** Refuses a batch whose id was used for other inputs, or is that of an item. */
export async function checkBatchId(
  call: AccountCall,
  id: string,
  inputsHash: string,
  report: StoredReport | undefined,
): Promise<void> {
  const batch = await batchEntry(call, id).read();
  for (const earlier of [report, batch]) checkSameBatch(earlier, inputsHash);
  if (!batch) await refuseItemId(call, id);
}

/** Ties a batch's id to its inputs, before its first item is sent. */
export async function bindBatch(
  call: AccountCall,
  id: string,
  request: ParsedRequest,
  hashes: string[],
): Promise<string> {
  const inputs_hash = hashInputs(request, hashes);
  const count = request.item_ids ? undefined : hashes.length;
  checkSameBatch(
    await batchEntry(call, id).writeOnce({ version: 1, inputs_hash, count }),
    inputs_hash,
  );
  return inputs_hash;
}

/** What earlier calls did under a batch's id, for a call that failed before it sent anything. */
export async function historyOfBatch(
  call: AccountCall,
  id: string,
  given: BatchItems,
  resume: unknown,
): Promise<IdHistory> {
  const batch = await batchEntry(call, id)
    .read()
    .catch(() => null);
  const ids = batch ? listItems(id, batch, given) : [];
  const reported = [...reportedItems(reportSchema.safeParse(resume).data).values()];
  const known = await historyOf(ids.map((itemId) => new OrderHandle(call, itemId)));
  const isUnlisted = batch !== undefined && ids.length === 0;
  return {
    task_id: reported.find(({ task_id }) => task_id)?.task_id ?? known.task_id,
    isUnresolved: known.isUnresolved || isUnlisted || reported.length > 0,
  };
}

function batchEntry(call: AccountCall, id: string): Entry<BatchEntry> {
  const { scopes, budgetScope } = call.account;
  // Accounts with no name share a scope, but not their batches.
  return new Entry(call, entryKey(call, scopes[0] || budgetScope, id, "batch"), batchSchema);
}

/** The ids of a stored batch's items, or none if neither its record nor the request tells them. */
function listItems(id: string, { count, inputs_hash }: BatchEntry, given: BatchItems): string[] {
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
async function refuseItemId(call: AccountCall, id: string): Promise<void> {
  for (const { index } of id.matchAll(/\./g)) {
    const batchId = id.slice(0, index);
    const batch = await batchEntry(call, batchId).read();
    const isNumbered = /^\d{2,4}$/.test(id.slice(index + 1));
    const isItem = batch
      ? batch.inputs_hash === NAMED_ITEMS || isNumbered
      : isNumbered && isGeneratedId(batchId);
    const message = `Is the id of one item. Call again with its batch's id, "${batchId}".`;
    if (isItem) throw withFields(invalid("client_request_id", message), { batch_id: batchId });
  }
}
