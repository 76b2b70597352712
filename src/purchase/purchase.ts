import type { ClientCall, ClientContext } from "../client/context.js";
import { parseArguments } from "../core/arguments.js";
import { throwIfStopped } from "../core/deadline.js";
import { type EvoLinkError, invalid, toEvoLinkError } from "../core/errors.js";
import { emit, labelsOf, type OrderLabels } from "../core/events.js";
import { createUploader } from "../files/input-files.js";
import { openCall } from "../http/call.js";
import { pinKey } from "../http/connection.js";
import { isDurable, requireOrders } from "../journal/storage.js";
import { mayHaveName, withAccount, withoutAccount } from "../orders/accounts.js";
import { scopeBudgets } from "../orders/budget.js";
import { historyOf, OrderHandle } from "../orders/handle.js";
import { freezeRequest } from "../pricing/freeze-request.js";
import type { Prepared } from "../pricing/price-request.js";
import type { Approval } from "./approve.js";
import { approve, toApproval } from "./approve.js";
import { bindBatch, historyOfBatch } from "./batch/batch-id.js";
import type { BatchOptions } from "./batch/batch-report.js";
import { checkRoom } from "./batch/check-room.js";
import { reportSchema } from "./batch/resume.js";
import type { SendOptions, Sent } from "./batch/send-all.js";
import { sendAll } from "./batch/send-all.js";
import { prepare } from "./prepare.js";
import type { Item } from "./recall.js";
import { earlierAttempt, recall } from "./recall.js";
import { reportItem } from "./report-item.js";
import type { ParsedRequest } from "./request.js";
import {
  batchItemsSchema,
  batchSchema,
  generationSchema,
  newRequestId,
  requestIdSchema,
} from "./request.js";
import { send } from "./send.js";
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
  paidCall: ClientCall,
  given: unknown,
  plan: PurchasePlan,
): Promise<Purchase> {
  const { id, isBatch, options } = plan;
  const resume = isBatch ? options.resume : undefined;
  try {
    throwIfStopped(paidCall.signal);
    const parsed = parseArguments(isBatch ? batchSchema : generationSchema, given);
    const report = resume && parseArguments(reportSchema, resume, "options.resume");
    const { request, files } = await freezeRequest<ParsedRequest>(paidCall, parsed);
    const call = await withAccount(paidCall);
    // Hashing files takes no part of the start window.
    const startedAt = call.clock.now();
    const items = await recall(call, id, request, report);
    if (request.budgets?.length) requireOrders(call, "budgets");
    const budgets = await scopeBudgets(call, [...call.budgets, ...(request.budgets ?? [])]);
    const hasBudgets = budgets.length > 0;

    const prepared = items.some(needsPayload)
      ? await prepare(call, request, hasBudgets)
      : undefined;
    const approval = prepared
      ? approve(prepared, request, items.map(earlierAttempt), { now: call.clock.now(), hasBudgets })
      : toApproval(null, null, []);
    approval.warnings.push(...unusedOptions(plan));
    const sender = {
      call,
      request,
      budgets,
      prepared,
      upload: createUploader(call, files),
    };
    if (isBatch) await checkRoom(sender, items);
    if (prepared) emitApproved(call, id, prepared, request);

    const hashes = items.map(({ hash }) => hash);
    const inputs_hash = isBatch ? await bindBatch(call, id, request, hashes) : "";
    const itemOfWarning = prepared?.checked.itemOfWarning;
    const reporting = { ...options, ...plan, approval, itemOfWarning };
    const [only] = items as [Item];
    const sent = isBatch
      ? await sendAll(sender, items, { ...reporting, batch_id: id, startedAt })
      : { results: [await reportItem(only, await send(sender, only), reporting)] };
    const warnings = [approval, ...sent.results].flatMap((part) => part.warnings);
    return { approval: { ...approval, warnings }, inputs_hash, ...sent };
  } catch (error) {
    throw await notSent(paidCall, given, plan, error);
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

export function purchaseIdOf(context: ClientContext, given: unknown): PurchaseId {
  if (given !== undefined)
    return { id: parseArguments(requestIdSchema, given, "client_request_id"), isGenerated: false };
  if (!isDurable(context)) return { id: newRequestId(), isGenerated: true };
  throw invalid(
    "client_request_id",
    "Is required with a journal, since a generated id would die with its process.",
  );
}

/** An item that has a task, or recorded bytes to send again, needs no price or approval. */
function needsPayload({ order }: Item): boolean {
  return !order.accepted && !order.payload;
}

export function emitApproved(
  call: ClientCall,
  id: string,
  { checked, priced }: Prepared,
  labels: Partial<OrderLabels>,
): void {
  const { model, items } = checked;
  const estimate = priced?.estimate.total ?? null;
  emit(call, {
    type: "approved",
    client_request_id: id,
    model,
    items: items.length,
    estimate,
    ...labelsOf(labels),
  });
}

function unusedOptions({ isBatch, options }: PurchasePlan): string[] {
  const forBatches = ["concurrency", "startWindowMs", "resume"] as const;
  const unused = isBatch ? [] : forBatches.filter((name) => options[name] !== undefined);
  return unused.map((name) => `options.${name} is for batches, and was not used.`);
}

/** This call sent nothing, but an earlier one under the same id may have. */
async function notSent(
  paidCall: ClientCall,
  given: unknown,
  { isBatch, options, ...plan }: PurchasePlan,
  thrown: unknown,
): Promise<EvoLinkError> {
  const error = toEvoLinkError(thrown);
  const known = await withAccount({ ...paidCall, maxRetries: 0 }).catch(() => undefined);
  const call = known ?? withoutAccount(paidCall);
  // If an item's id was given as a batch's, the error speaks for the item's own batch.
  const id = error.batch_id ?? plan.id;
  const batch = isBatch ? (batchItemsSchema.safeParse(given).data ?? { inputs: [] }) : undefined;
  const history = batch
    ? await historyOfBatch(call, id, batch, options?.resume)
    : await historyOf([new OrderHandle(call, id)]);
  // The id was used for other inputs, whose items cannot all be listed.
  if (isBatch && error.code === "idempotency_conflict") history.isUnresolved = true;
  if (!known && (await mayHaveName(paidCall))) history.isUnresolved = true;
  const ids = { client_request_id: id, batch_id: isBatch ? id : undefined };
  return withVerdict({ type: "not_sent", error }, history, ids);
}
