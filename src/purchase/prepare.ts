import type { MediaType } from "../catalog/reference.js";
import { readAliases, unknownModel } from "../catalog/resolve-model.js";
import type { ClientCall } from "../client/context.js";
import { type EvoLinkError, invalid, QuoteError } from "../core/errors.js";
import { accountOf } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import type { Approved } from "../orders/record.js";
import { uncheckableCap } from "../pricing/approval.js";
import { findRule } from "../pricing/engine/parse-rules.js";
import type { Prepared } from "../pricing/price-request.js";
import { prepareRequest } from "../pricing/price-request.js";
import type { ParsedRequest } from "./request.js";

/** A request whose model is known and whose inputs are valid, with its price if one was read. */
export interface PreparedPurchase extends Prepared {
  type: MediaType;
  account: string;
}

/** Resolves the model, checks the inputs and prices them. */
export async function prepare(
  call: ClientCall,
  request: ParsedRequest,
  hasBudgets: boolean,
): Promise<PreparedPurchase> {
  const { pricing_quote, max_cost_usd, skip_estimate } = request;
  const account = accountOf(call, await requireKey(call));
  const needsPrice = Boolean(!skip_estimate || pricing_quote || max_cost_usd || hasBudgets);
  const prepared = await prepareRequest(call, request, needsPrice);
  const { checked, failure, unconfirmed } = prepared;
  if (failure && !skip_estimate) throw failure;
  if (failure && max_cost_usd) throw causedBy(uncheckableCap(failure.message), failure);
  if (unconfirmed) throw unconfirmed;
  if (checked.type) return { ...prepared, type: checked.type, account };
  const { entries } = await readAliases(call);
  const isText =
    findRule(prepared.rules?.models ?? [], checked.model)?.modality === "text" ||
    entries.some(
      ({ model_id, capabilities }) => model_id === checked.model && capabilities.length > 0,
    );
  if (isText)
    throw invalid(
      "model",
      `${checked.model} is a text model. This SDK makes images, video and audio.`,
      "wrong_model_type",
    );
  const advice = "If it is a new media model, pass its type: image, video or audio.";
  throw unknownModel(call, checked.model, advice);
}

/** What one item's attempt records as its price. */
export function approvedPrice({ priced }: Prepared, index: number): Approved {
  const price = priced?.prices[index];
  return price ? { status: price.status, uc: `${price.uc}` } : null;
}

/** A refusal for want of a price passes when the failure to read that price does. */
export function causedBy(refusal: QuoteError, cause: EvoLinkError): QuoteError {
  const { retryable, next_step } = cause;
  const { code, message } = refusal;
  return new QuoteError(message, { code, retryable, next_step, cause });
}
