import { parseArguments } from "../core/arguments.js";
import { throwIfStopped } from "../core/deadline.js";
import { type EvoLinkError, invalid, toEvoLinkError } from "../core/errors.js";
import { openCall } from "../http/call.js";
import { pinKey } from "../http/connection.js";
import { freezeRequest } from "../pricing/freeze-request.js";
import type { Approval } from "./approve.js";
import { approve } from "./approve.js";
import type { BatchOptions } from "./batch-report.js";
import type { ClientCall, ClientContext } from "./context.js";
import { orderStoreOf } from "./orders/order-store.js";
import { bindBatch, recall, recallAfterFailure } from "./recall.js";
import type { ParsedRequest } from "./request.js";
import {
  batchItemsSchema,
  batchSchema,
  generationSchema,
  newRequestId,
  requestIdSchema,
} from "./request.js";
import { reportSchema } from "./resume.js";
import type { SendOptions, Sent } from "./send-all.js";
import { sendAll } from "./send-all.js";
import { withVerdict } from "./verdict.js";

/** The id of a purchase. */
export interface PurchaseId {
  id: string;
  isGenerated: boolean;
}

export interface PurchasePlan extends PurchaseId, Pick<SendOptions, "onResult"> {
  isBatch: boolean;
  /** As the caller gave them. */
  options: BatchOptions;
}

export interface Purchase extends Sent {
  approval: Approval;
  inputs_hash: string;
}

/** Buys each item at most once. Everything that can refuse runs before anything that costs. */
export async function purchase(
  call: ClientCall,
  given: unknown,
  plan: PurchasePlan,
): Promise<Purchase> {
  const { id, isBatch, options } = plan;
  const resume = isBatch ? options.resume : undefined;
  try {
    throwIfStopped(call.signal);
    const parsed = parseArguments(isBatch ? batchSchema : generationSchema, given);
    const report = resume && parseArguments(reportSchema, resume, "options.resume");
    const { request, files } = await freezeRequest<ParsedRequest>(call, parsed);
    // Hashing files takes no part of the start window.
    const startedAt = call.clock.now();
    const items = await recall(call, id, request, report);
    const order = await approve(call, id, request, files, items);
    order.approval.warnings.push(...unusedOptions(plan));
    const inputs_hash = isBatch ? await bindBatch(call, id, items, request) : "";
    const batch_id = isBatch ? id : undefined;
    const sent = await sendAll(call, order, items, { startedAt, batch_id, ...options, ...plan });
    const warnings = [order.approval, ...sent.results].flatMap((part) => part.warnings);
    return { approval: { ...order.approval, warnings }, inputs_hash, ...sent };
  } catch (error) {
    throw await notSent(call, given, plan, error);
  }
}

/** Starts a paid call, which reads its credential once. It must be closed. */
export async function openPaidCall(
  context: ClientContext,
  given: unknown,
  plan: PurchasePlan,
): Promise<ClientCall & { close: () => void }> {
  try {
    return pinKey(openCall(context, plan.options));
  } catch (error) {
    throw await notSent(openCall(context), given, plan, error);
  }
}

export function purchaseIdOf({ journal }: ClientContext, given: unknown): PurchaseId {
  if (given !== undefined)
    return { id: parseArguments(requestIdSchema, given, "client_request_id"), isGenerated: false };
  if (!journal || orderStoreOf({ journal })?.isInMemory)
    return { id: newRequestId(), isGenerated: true };
  throw invalid(
    "client_request_id",
    "Is required with a journal, since a generated id would die with its process.",
  );
}

function unusedOptions({ isBatch, options }: PurchasePlan): string[] {
  const forBatches = ["concurrency", "startWindowMs", "resume"] as const;
  const unused = isBatch ? [] : forBatches.filter((name) => options[name] !== undefined);
  return unused.map((name) => `options.${name} is for batches, and was not used.`);
}

/** This call sent nothing, but an earlier one under the same id may have. */
async function notSent(
  call: ClientCall,
  given: unknown,
  { isBatch, options, ...plan }: PurchasePlan,
  thrown: unknown,
): Promise<EvoLinkError> {
  const error = toEvoLinkError(thrown);
  // If an item's id was given as a batch's, the error speaks for the item's own batch.
  const id = error.batch_id ?? plan.id;
  const batch = isBatch ? (batchItemsSchema.safeParse(given).data ?? { inputs: [] }) : undefined;
  const history = await recallAfterFailure(call, id, batch, options?.resume);
  // The id was used for other inputs, whose items cannot all be listed.
  if (isBatch && error.code === "idempotency_conflict") history.isUnresolved = true;
  const ids = { client_request_id: id, batch_id: isBatch ? id : undefined };
  return withVerdict({ type: "not_sent", error }, history, ids);
}
