import * as z from "zod/mini";
import type { ModelReference } from "../../catalog/reference.js";
import { parseArguments } from "../../core/arguments.js";
import { once } from "../../core/json.js";
import {
  checkItems,
  inputSchema,
  inputsSchema,
  toCheckedRequest,
  type UsageHints,
  usageHintsShape,
} from "./checked-request.js";
import type { Estimate } from "./estimate.js";
import { estimateItems } from "./estimate-items.js";
import type { PriceScope, PricingRule } from "./rule.js";

/** What {@link estimateCost} prices. */
export interface CostRequest extends UsageHints {
  /** The model's parameters. */
  input?: object;
  /** Several inputs in place of `input`, priced as one batch. */
  inputs?: readonly object[];
}

/** The circumstances of an {@link estimateCost}. */
export interface CostOptions {
  /** The time in Unix milliseconds, from which the quote's 24 hours run. */
  now: number;
  /** The model's reference, from `getModelReference`. Without it, documented defaults and `model_params` are not seen. */
  reference?: ModelReference;
  /** Whose rates the rule holds. Default: `public_default`. */
  priceScope?: PriceScope;
}

// Built on first use, so that a bundle which takes only the evaluator holds no zod.
const requestSchema = /* @__PURE__ */ once(() =>
  z.strictObject({
    input: z.optional(inputSchema),
    inputs: z.optional(inputsSchema),
    ...usageHintsShape,
  }),
);

/**
 * Prices a request under a rule, with no I/O. Unlike `client.pricing.estimate`, it does not validate the input
 * against the reference.
 *
 * @throws `InvalidInputError` for bad usage hints, or an input that the gateway's billing would refuse.
 */
export function estimateCost(
  rule: PricingRule,
  request: CostRequest,
  options: CostOptions,
): Estimate {
  const { now, reference, priceScope = "public_default" } = options;
  const checked = toCheckedRequest(
    { id: rule.model_id, type: reference?.kind, reference },
    parseArguments(requestSchema(), request),
  );
  checkItems(checked);
  return estimateItems(rule, checked, { now, scope: priceScope }).estimate;
}
