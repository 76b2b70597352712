import { identify, joinRule, type Model, readAliases } from "../catalog/resolve-model.js";
import { throwIfStopped } from "../core/deadline.js";
import { type EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { accountOf, type Call } from "../http/call.js";
import { currentKey } from "../http/connection.js";
import { checkRequest, type ModelRequest } from "./check-request.js";
import { estimateOrder, noPrice, type PricedOrder } from "./engine/estimate-order.js";
import type { Order } from "./engine/order.js";
import { findRule } from "./engine/parse-rules.js";
import type { PricingRules } from "./engine/rule.js";
import { Unpriceable } from "./engine/unpriceable.js";
import { readRules } from "./read-rules.js";

/** A checked order, with its price or with the reason why the rules could not be read. */
export type Quotation =
  { order: Order; priced: PricedOrder } | { order: Order; failure: EvoLinkError };

interface Checked {
  model: Model;
  order: Order;
}

/** Settles the model's name and checks the input. Where the SDK has the reference, a mistake costs no request. */
export async function prepareRequest(call: Call, request: ModelRequest): Promise<Checked> {
  const local = identify(call, request.model);
  const checked = local.reference && { model: local, order: checkRequest(call, local, request) };
  // The manual files several models under a "-beta" name that the service may know as an alias.
  if (checked && !local.id.endsWith("-beta")) return checked;
  return recheck(call, request, identify(call, request.model, await readAliases(call)), checked);
}

export async function priceRequest(call: Call, request: ModelRequest): Promise<Quotation> {
  let checked = await prepareRequest(call, request);
  let rules: PricingRules;
  try {
    rules = await readRules(call, { model: checked.model.id });
  } catch (error) {
    throwIfStopped(call.signal);
    const { order } = checked;
    if (error instanceof Unpriceable)
      return { order, priced: { estimate: noPrice(order, "public_default", error), prices: [] } };
    return { order, failure: toEvoLinkError(error) };
  }

  const rule = findRule(rules.models, checked.model.id);
  if (rule) checked = recheck(call, request, joinRule(call, checked.model, rule), checked);
  else if (rules.rejected_models.length === 0) {
    const { id } = identify(call, checked.model.id, await readAliases(call));
    if (id.toLowerCase() !== checked.model.id.toLowerCase())
      return priceRequest(call, { ...request, model: id });
  }
  return {
    order: checked.order,
    priced: await priceUnder(call, rules, checked.order, rules.warnings),
  };
}

/** Prices an order under whichever of the rules is its model's. */
export async function priceUnder(
  call: Call,
  rules: PricingRules,
  checked: Order,
  warnings: string[] = [],
): Promise<PricedOrder> {
  const order = { ...checked, warnings: [...checked.warnings, ...warnings] };
  const rule = findRule(rules.models, order.model);
  if (!rule)
    return {
      estimate: noPrice(order, rules.price_scope, missingRule(rules, order.model)),
      prices: [],
    };
  const key = await currentKey(call);
  return estimateOrder(rule, order, {
    now: Date.now(),
    scope: rules.price_scope,
    account: key && accountOf(call, key),
  });
}

function recheck(
  call: Call,
  request: ModelRequest,
  model: Model,
  earlier: Checked | undefined,
): Checked {
  const same =
    earlier?.model.id === model.id &&
    earlier.model.reference === model.reference &&
    earlier.model.type === model.type;
  return same ? earlier : { model, order: checkRequest(call, model, request) };
}

function missingRule({ rejected_models, warnings }: PricingRules, model: string): Unpriceable {
  const dropped = warnings[rejected_models.indexOf(model.toLowerCase())];
  if (dropped) return new Unpriceable(dropped, "invalid_pricing_rules");
  return new Unpriceable(`No pricing rule is published for ${model}.`, "pricing_rules_unavailable");
}
