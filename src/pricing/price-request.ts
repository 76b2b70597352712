import type { CatalogCall } from "../catalog/context.js";
import type { Model } from "../catalog/resolve-model.js";
import { identify, joinRule, readAliases } from "../catalog/resolve-model.js";
import { unlessAborted } from "../core/deadline.js";
import { isTransient } from "../core/error-codes.js";
import { type EvoLinkError, isEvoLinkError } from "../core/errors.js";
import type { Call } from "../http/call.js";
import { accountOf } from "../http/call.js";
import { currentKey } from "../http/connection.js";
import type { ModelRequest } from "./check-request.js";
import { checkRequest } from "./check-request.js";
import type { CheckedRequest } from "./engine/checked-request.js";
import type { Estimate } from "./engine/estimate.js";
import type { PricedRequest } from "./engine/estimate-items.js";
import { estimateItems, noPrice } from "./engine/estimate-items.js";
import { findRule } from "./engine/parse-rules.js";
import type { PricingRule, PricingRules } from "./engine/rule.js";
import { Unpriceable } from "./engine/unpriceable.js";
import { readRules } from "./read-rules.js";

/** A request whose model is resolved and whose inputs are valid. */
export interface Prepared {
  checked: CheckedRequest;
  /** Absent if no price was asked for, or if the rules could not be read. */
  priced?: PricedRequest;
  /** The rules behind the price. */
  rules?: PricingRules;
  /** Why the rules could not be read. */
  failure?: EvoLinkError;
  /** Set if the name may be an alias that could not be looked up, so a repeat might send another. */
  unconfirmed?: EvoLinkError;
}

/** Resolves the model, validates the inputs and prices them, each once. */
export async function prepareRequest(
  call: CatalogCall,
  request: ModelRequest,
  withPrice = true,
): Promise<Prepared> {
  const bundled = identify(call, request.model);
  // Where the bundled reference settles the name, a mistake in the input costs no request.
  const early = isSettled(bundled) ? checkRequest(call, bundled, request) : undefined;
  const { model, rules, unconfirmed } = await resolveModel(call, bundled, withPrice);
  const checked = early ? withModelId(early, model.id) : checkRequest(call, model, request);
  if (rules instanceof Unpriceable)
    return {
      checked,
      unconfirmed,
      priced: { estimate: noPrice(checked, "public_default", rules), prices: [] },
    };
  if (!rules || isEvoLinkError(rules)) return { checked, unconfirmed, failure: rules };
  return {
    checked,
    unconfirmed,
    rules,
    priced: await priceUnder(call, rules, checked, rules.warnings),
  };
}

export async function estimateRequest(call: CatalogCall, request: ModelRequest): Promise<Estimate> {
  const { priced, failure } = await prepareRequest(call, request);
  if (!priced) throw failure;
  return priced.estimate;
}

/** Prices a request under whichever of the rules is its model's. */
export async function priceUnder(
  call: Call,
  rules: PricingRules,
  request: CheckedRequest,
  warnings: string[] = [],
): Promise<PricedRequest> {
  const checked = { ...request, warnings: [...request.warnings, ...warnings] };
  const scope = rules.price_scope;
  const rule = findRule(rules.models, checked.model);
  if (!rule)
    return { estimate: noPrice(checked, scope, missingRule(rules, checked.model)), prices: [] };
  const key = await currentKey(call);
  const account = key && accountOf(call, key);
  return estimateItems(rule, checked, { now: call.clock.now(), scope, account });
}

/** The manual files several models under a "-beta" name that the service may know as an alias. */
function isSettled({ id, reference }: Model): boolean {
  return reference !== undefined && !id.endsWith("-beta");
}

/** Reads the catalog and the model's rules side by side. Either can tell its canonical id. */
async function resolveModel(
  call: CatalogCall,
  bundled: Model,
  withRules: boolean,
): Promise<{ model: Model; rules?: PricingRules | EvoLinkError; unconfirmed?: EvoLinkError }> {
  const tryRules = async ({ id }: Model): Promise<PricingRules | EvoLinkError | undefined> =>
    withRules
      ? readRules(call, { model: id }).catch((error) => unlessAborted(call, error))
      : undefined;
  const ruleIn = (
    rules: PricingRules | EvoLinkError | undefined,
    { id }: Model,
  ): PricingRule | undefined =>
    rules && "models" in rules ? findRule(rules.models, id) : undefined;

  let [catalog, rules] = await Promise.all([
    isSettled(bundled) ? undefined : readAliases(call),
    tryRules(bundled),
  ]);
  const isUnlisted =
    rules && "models" in rules && rules.models.length + rules.rejected_models.length === 0;
  if (isUnlisted) catalog ??= await readAliases(call);
  const listed = identify(call, bundled.id, catalog?.entries);
  if (!ruleIn(rules, listed) && listed.id.toLowerCase() !== bundled.id.toLowerCase())
    rules = await tryRules(listed);

  const rule = ruleIn(rules, listed);
  const model = rule ? joinRule(call, listed, rule) : listed;
  const isConfirmed = isSettled(bundled) || (rule && model.reference);
  const failure = isConfirmed ? undefined : catalog?.failure;
  return { model, rules, unconfirmed: failure && isTransient(failure) ? failure : undefined };
}

function withModelId(checked: CheckedRequest, model: string): CheckedRequest {
  if (checked.model === model) return checked;
  return {
    ...checked,
    model,
    items: checked.items.map((item) => ({ ...item, model: model.toLowerCase() })),
  };
}

function missingRule({ rejected_models, warnings }: PricingRules, model: string): Unpriceable {
  const dropped = warnings[rejected_models.indexOf(model.toLowerCase())];
  if (dropped) return new Unpriceable(dropped, "invalid_pricing_rules");
  return new Unpriceable(`No pricing rule is published for ${model}.`, "pricing_rules_unavailable");
}
