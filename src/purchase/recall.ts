import pLimit from "p-limit";
import { throwIfStopped } from "../core/deadline.js";
import { InvalidInputError, OutcomeUnknownError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import type { ClientCall } from "../ledger/context.js";
import type { Entry } from "../ledger/entry.js";
import { Ledger, READS_AT_ONCE } from "../ledger/ledger.js";
import type { Acceptance, Attempt } from "../ledger/records.js";
import { inputsOf } from "../pricing/engine/checked-request.js";
import { checkBatchId, hashInputs } from "./batch/batch-id.js";
import type { StoredReport } from "./batch/resume.js";
import { loadReport } from "./batch/resume.js";
import type { ParsedRequest } from "./request.js";
import { checkItemIds, idReused, itemIds } from "./request.js";

/** One request of a purchase. */
export interface Item {
  index: number;
  /** What makes it the same request as before. Quotes, caps and usage hints are no part of it. */
  hash: string;
  /** Its id comes from `item_ids`, and not from its place. */
  isNamed: boolean;
  entry: Entry;
}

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
  checkItemIds(request);
  if (request.inputs) await checkBatchId(call, id, hashInputs(request, hashes), report);
  const resumed = await loadReport(call, report, hashes);
  const ledger = new Ledger(call);
  const isNamed = request.item_ids !== undefined;
  return pLimit(READS_AT_ONCE).map(itemIds(id, request), async (itemId, index) => {
    throwIfStopped(call.signal);
    const entry = await ledger.open(itemId, resumed.get(itemId));
    return checkItem({ index, isNamed, entry, hash: hashes[index] as string });
  });
}

/** Reads an item's entry again, since another worker may have changed it. */
export async function recallAgain(item: Item): Promise<void> {
  await item.entry.refresh();
  checkItem(item);
}

/** What an earlier call sent under an item's id, if it has made a task or may have. */
export function earlierAttempt({ entry: { history } }: Item): Acceptance | Attempt | undefined {
  return history.accepted ?? history.open[0];
}

function checkItem(item: Item): Item {
  const { id, history, isForeign } = item.entry;
  if (history.isRetired)
    throw new InvalidInputError(
      [{ path: "client_request_id", message: "Was retired. Nothing was sent." }],
      { code: "id_retired", next_step: "Use the id that took its place." },
    );
  const earlier = earlierAttempt(item);
  if (earlier && isForeign)
    throw new OutcomeUnknownError("This id was used with another API key. Nothing was sent.", {
      code: "credential_changed",
      next_step: "Call again with the original key, or give each tenant an accountId.",
    });
  if (earlier && earlier.request_hash !== item.hash)
    throw idReused(
      `another model, input or callback_url${item.isNamed ? `, in the item ${id}` : ""}`,
    );
  return item;
}
