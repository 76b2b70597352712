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
import { bindBatch, recall, recallAfterFailure } from "./recall.js";
import type { ParsedRequest } from "./request.js";
import { batchSchema, generationSchema, newRequestId, requestIdSchema } from "./request.js";
import { reportSchema } from "./resume.js";
import type { ItemResult, SendOptions } from "./send-all.js";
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

export interface Purchase {
  approval: Approval;
  results: ItemResult[];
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
  const startedAt = call.clock.now();
  try {
    throwIfStopped(call.signal);
    const parsed = parseArguments(isBatch ? batchSchema : generationSchema, given);
    const report = resume && parseArguments(reportSchema, resume, "options.resume");
    const { request, files } = await freezeRequest<ParsedRequest>(parsed, call.signal);
    const items = await recall(call, id, request, report);
    const order = await approve(call, request, files, items);
    const inputs_hash = isBatch ? await bindBatch(call, id, items) : "";
    const batch_id = isBatch ? id : undefined;
    const results = await sendAll(call, order, items, { ...options, ...plan, startedAt, batch_id });
    const warnings = [order.approval, ...results].flatMap((part) => part.warnings);
    return { approval: { ...order.approval, warnings }, results, inputs_hash };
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
  if (!journal) return { id: newRequestId(), isGenerated: true };
  throw invalid(
    "client_request_id",
    "Is required with a journal, since a generated id would die with its process.",
  );
}

/** This call sent nothing, but an earlier one under the same id may have. */
async function notSent(
  call: ClientCall,
  given: unknown,
  { id, isBatch, options }: PurchasePlan,
  thrown: unknown,
): Promise<EvoLinkError> {
  const inputs = isBatch ? [Object(given).inputs].flat() : undefined;
  const history = await recallAfterFailure(call, id, inputs, options?.resume);
  const error = toEvoLinkError(thrown);
  // The id was used for other inputs, whose items cannot all be listed.
  if (isBatch && error.code === "idempotency_conflict") history.isUnresolved = true;
  const ids = { client_request_id: id, batch_id: isBatch ? id : undefined };
  return withVerdict({ type: "not_sent", error }, history, ids);
}
