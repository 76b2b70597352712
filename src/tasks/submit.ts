import type { ClientCall, ClientContext } from "../client/context.js";
import type { OrderHandle } from "../orders/handle.js";
import type {
  BatchOptions,
  BatchReport,
  Submission,
  SubmitOptions,
} from "../purchase/batch/batch-report.js";
import type { PurchasePlan } from "../purchase/purchase.js";
import { openPaidCall, purchase, purchaseIdOf } from "../purchase/purchase.js";
import type { ItemResult } from "../purchase/report-item.js";
import type { BatchRequest, GenerationRequest } from "../purchase/request.js";

export function planSingle(
  context: ClientContext,
  request: GenerationRequest,
  options: SubmitOptions | undefined,
): PurchasePlan {
  return {
    options: options ?? {},
    isBatch: false,
    ...purchaseIdOf(context, request?.client_request_id),
  };
}

export function planBatch(
  context: ClientContext,
  request: BatchRequest,
  options: BatchOptions = {},
): PurchasePlan {
  const given = request?.client_request_id ?? options?.resume?.client_request_id;
  return { options, isBatch: true, ...purchaseIdOf(context, given) };
}

/** A single request is a batch of one, whose failure is thrown. */
export async function submitOne(
  call: ClientCall,
  request: GenerationRequest,
  plan: PurchasePlan,
): Promise<{ submission: Submission; order: OrderHandle }> {
  const { results, approval } = await purchase(call, request, plan);
  const [{ submission, error, order }] = results as [ItemResult];
  if (!submission) throw error;
  return { submission: { ...submission, ...approval }, order };
}

/** If it throws, this call has sent nothing. */
export async function submitBatch(
  call: ClientCall,
  request: BatchRequest,
  plan: PurchasePlan,
): Promise<BatchReport> {
  const started_at = plan.options.resume?.started_at ?? call.clock.now();
  const { results, approval, inputs_hash, stopped } = await purchase(call, request, plan);
  const items = results.map(({ report }) => report);
  const complete = items.every(({ state }) => state === "accepted");
  return {
    client_request_id: plan.id,
    complete,
    items,
    inputs_hash,
    started_at,
    ...approval,
    ...(stopped && { stopped }),
  };
}

export async function runPaidCall<R, T>(
  context: ClientContext,
  request: R,
  plan: PurchasePlan,
  run: (call: ClientCall, request: R, plan: PurchasePlan) => Promise<T>,
): Promise<T> {
  const call = await openPaidCall(context, request, plan);
  try {
    return await run(call, request, plan);
  } finally {
    call.close();
  }
}
