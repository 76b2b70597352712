import type { AccountCall } from "../client/context.js";
import { sleep } from "../core/deadline.js";
import { EvoLinkError, toEvoLinkError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { sortedJson } from "../core/json.js";
import type { Uploader } from "../files/input-files.js";
import type { ScopedBudget } from "../orders/budget.js";
import type { OrderHandle } from "../orders/handle.js";
import { waitForRival } from "../orders/heartbeat.js";
import type { Payload } from "../orders/record.js";
import type { Acceptance } from "../orders/transitions.js";
import type { Accepted, BatchGate, Sending } from "./attempt.js";
import { announce, attemptOrder } from "./attempt.js";
import type { Outcome } from "./outcome.js";
import { sendWithRetries } from "./outcome.js";
import type { PreparedPurchase } from "./prepare.js";
import { approvedPrice } from "./prepare.js";
import type { Item } from "./recall.js";
import { recallAgain } from "./recall.js";
import type { ParsedRequest } from "./request.js";

/** A request that may be sent, and all that sending its items needs. */
export interface Sender {
  call: AccountCall;
  request: ParsedRequest;
  /** The client's and the request's. */
  budgets: ScopedBudget[];
  /** Absent if every item has a task or a recorded payload. */
  prepared: PreparedPurchase | undefined;
  upload: Uploader;
}

/** How long a single request waits for its turn while the client backs off. */
const LONGEST_BACKOFF_MS = 180_000;
/** How often a request may lose its claim to another worker, or its room in a budget. */
const MOST_CLAIMS = 16;

/** Gets one request accepted, at most once. It does not throw. */
export async function send(
  sender: Sender,
  item: Item,
  batch?: BatchGate,
): Promise<Outcome<Accepted>> {
  const { call, request, budgets, upload } = sender;
  const { order, index } = item;
  if (order.accepted) return replay(order, order.accepted);
  let { payload } = order;
  try {
    const prepared = sender.prepared as PreparedPurchase;
    payload ??= toPayload(
      prepared,
      index,
      await upload(prepared.checked.items[index]?.input ?? {}),
      request.callback_url,
    );
  } catch (error) {
    return { type: "not_sent", error: toEvoLinkError(error) };
  }
  const terms = { request_hash: item.hash, metadata: request.metadata };
  const sending = {
    model: request.model,
    payload,
    terms,
    budgets,
    patienceMs: LONGEST_BACKOFF_MS,
    batch,
  };
  return sendWithRetries(
    { ...call, ...batch?.starting },
    () => sendOnce(item, sending),
    call.maxRetries > 0 ? batch?.waitsOut : undefined,
  );
}

/** What to send for an item whose files are uploaded. */
export function toPayload(
  prepared: PreparedPurchase,
  index: number,
  input: JsonObject,
  callback_url: string | undefined,
): Payload {
  return {
    type: prepared.type,
    body: sortedJson({ ...input, model: prepared.checked.model, callback_url }),
    approved: approvedPrice(prepared, index),
  };
}

/** Makes one attempt, after any that other workers have in flight. If it throws, it has sent nothing. */
async function sendOnce(item: Item, sending: Sending): Promise<Outcome<Accepted>> {
  const { order } = item;
  for (let claims = 0; claims < MOST_CLAIMS; claims++) {
    if (claims > 0) await recallAgain(item);
    if (!(await waitForRival(order))) continue;
    if (order.accepted) return replay(order, order.accepted);
    const outcome = await attemptOrder(order, sending);
    if (outcome.type === "not_sent") throw outcome.error;
    if (outcome.type !== "overtaken") return outcome;
    await sleep(20, order.call);
  }
  throw new EvoLinkError(`Other workers came first ${MOST_CLAIMS} times in a row.`, {
    code: "journal_unavailable",
    next_step: "Call again with the same client_request_id.",
  });
}

/** The task of an earlier call, with no request. */
async function replay(order: OrderHandle, accepted: Acceptance): Promise<Outcome<Accepted>> {
  if (!order.record?.task_id) await order.accept(accepted);
  // An order that was only in entries gets its row, so that it is listed and settled.
  else if (order.record.revision === 0) await order.change((old) => old).catch(() => undefined);
  return announce(order, { ...accepted, replayed: true });
}
