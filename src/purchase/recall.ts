import pLimit from "p-limit";
import type { AccountCall } from "../client/context.js";
import { throwIfStopped } from "../core/deadline.js";
import { InvalidInputError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import type { OrderHandle } from "../orders/handle.js";
import { foreignId, openOrder, READS_AT_ONCE } from "../orders/handle.js";
import type { OrderRecord } from "../orders/record.js";
import { inputsOf } from "../pricing/engine/checked-request.js";
import { checkBatchId, hashInputs } from "./batch/batch-id.js";
import type { StoredReport } from "./batch/resume.js";
import { reportedItems, resumeItem } from "./batch/resume.js";
import type { ParsedRequest } from "./request.js";
import { checkItemIds, idReused, itemIds } from "./request.js";

/** One request of a purchase. */
export interface Item {
  index: number;
  /** What makes it the same request as before. Quotes, caps and usage hints are no part of it. */
  hash: string;
  /** Its id comes from `item_ids`, and not from its place. */
  isNamed: boolean;
  order: OrderHandle;
}

/** Reads what earlier calls did under this id. Refuses if they were for another request. */
export async function recall(
  call: AccountCall,
  id: string,
  request: ParsedRequest,
  report: StoredReport | undefined,
): Promise<Item[]> {
  const hashes = inputsOf(request).map((input) => hashRequest(request, input));
  if (report && report.client_request_id !== id) throw idReused("another batch than `resume`");
  checkItemIds(request);
  if (request.inputs) await checkBatchId(call, id, hashInputs(request, hashes), report);
  const resumed = reportedItems(report);
  const isNamed = request.item_ids !== undefined;
  return pLimit(READS_AT_ONCE).map(itemIds(id, request), async (itemId, index) => {
    throwIfStopped(call.signal);
    const item = {
      index,
      isNamed,
      order: await openOrder(call, itemId),
      hash: hashes[index] as string,
    };
    const reported = resumed.get(itemId);
    if (reported && !item.order.foreign) await resumeItem(item.order, item.hash, reported);
    return checkItem(item);
  });
}

export function hashRequest(
  { model, callback_url }: Pick<ParsedRequest, "model" | "callback_url">,
  input: JsonObject,
): string {
  return hashJson({ model: model.toLowerCase(), input, callback_url });
}

/** Reads an item's order again, since another worker may have changed it. */
export async function recallAgain(item: Item): Promise<void> {
  await item.order.refresh();
  checkItem(item);
}

/** What an earlier call sent under an item's id, if it has made a task or may have. */
export function earlierAttempt({
  order,
}: Item): Pick<OrderRecord, "request_hash" | "approved"> | undefined {
  return order.accepted ?? (order.isCounted ? order.record : undefined);
}

function checkItem(item: Item): Item {
  const { id, record, foreign } = item.order;
  if (foreign) throw foreignId();
  if (record?.retired ?? record?.is_deleted)
    throw new InvalidInputError(
      [{ path: "client_request_id", message: "Was retired. Nothing was sent." }],
      { code: "id_retired", next_step: "Use the id that took its place." },
    );
  const earlier = earlierAttempt(item);
  if (earlier && earlier.request_hash !== item.hash)
    throw idReused(
      `another model, input or callback_url${item.isNamed ? `, in the item ${id}` : ""}`,
    );
  return item;
}
