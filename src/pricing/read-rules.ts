import { setTimer } from "../core/clock.js";
import { openDeadline, throwIfStopped } from "../core/deadline.js";
import { ApiError } from "../core/errors.js";
import { once } from "../core/json.js";
import type { Answer } from "../http/attempt.js";
import type { Call } from "../http/call.js";
import { currentKey } from "../http/connection.js";
import { isRefusal, toApiError, unreadable } from "../http/refusal.js";
import { withQuery } from "../http/request.js";
import { MAX_RULES_BYTES, parsePricingRules, rulesTooLarge } from "./engine/parse-rules.js";
import type { PriceScope, PricingRules } from "./engine/rule.js";

/** Which rules to read. */
export interface RulesParams {
  /** One model, by id or alias. */
  model?: string;
  /** A product family, such as `seedance-2-0`. */
  product_id?: string;
  /** Such as `text_to_video`. */
  operation?: string;
  /** What the models make. */
  modality?: "text" | "image" | "video" | "audio";
  /** Where they are in their life. */
  lifecycle?: "active" | "preview" | "deprecated";
  /** Only `full` can be evaluated. Default: `full`. */
  view?: "summary" | "full";
  /** Default: the account's rates where there is a key and the service offers them, else the public ones. */
  price_scope?: PriceScope;
}

const MAX_AGE_MS = 60_000;
const LONGEST_PAUSE_MS = 5000;
const PUBLIC_RATES = "The account's own rates could not be read, so these are the public ones.";

const NO_RULES: PricingRules = {
  models: [],
  rejected_models: [],
  warnings: [],
  price_scope: "public_default",
  price_selection: "configured_minimum",
};

/** Reads rules through the cache. The result is shared: copy it before it leaves the SDK. */
export async function readRules(call: Call, params: RulesParams): Promise<PricingRules> {
  const key = params.price_scope === "public_default" ? undefined : await currentKey(call);
  if (key === undefined)
    return withWarning(await readPublicRules(call, params), params.price_scope === "account");
  const hasRates = `${key} has account rates`;
  if (call.cache.get(hasRates, Number.POSITIVE_INFINITY))
    return (
      (await tryAccountRules(call, params, key)) ??
      withWarning(await readPublicRules(call, params), true)
    );

  // Until the account is known to have its own rates, the public ones are read beside them.
  const { abort, close, ...deadline } = openDeadline(call);
  const readFallback = once(() => readPublicRules({ ...call, ...deadline }, params));
  const cancel = setTimer(call.clock, () => readFallback().catch(() => undefined), 0);
  try {
    const own = await tryAccountRules(call, params, key);
    if (own) call.cache.set(hasRates, true);
    return own ?? withWarning(await readFallback(), true);
  } finally {
    cancel();
    abort();
    close();
  }
}

function readPublicRules(call: Call, params: RulesParams): Promise<PricingRules> {
  const url = urlOf(call, params, "public_default");
  return fetchRules(call, url, params, undefined).catch((error: unknown) => {
    if (isNoRule(error)) return NO_RULES;
    throw error;
  });
}

function withWarning(rules: PricingRules, isFallback: boolean): PricingRules {
  return isFallback && rules !== NO_RULES
    ? { ...rules, warnings: [...rules.warnings, PUBLIC_RATES] }
    : rules;
}

/** A failure is remembered for as long as rules are, so that warm prices need no request. */
async function tryAccountRules(
  call: Call,
  params: RulesParams,
  key: string,
): Promise<PricingRules | undefined> {
  const noRoute = `${key} has no account rates`;
  const url = urlOf(call, params, "account");
  const failed = `${noRoute} at ${url}`;
  if (call.cache.get(noRoute, MAX_AGE_MS) || call.cache.get(failed, MAX_AGE_MS)) return undefined;
  try {
    const rules = await fetchRules({ ...call, maxRetries: 0 }, url, params, key);
    if (rules.models.length > 0) return rules;
    call.cache.set(failed, true);
  } catch (error) {
    throwIfStopped(call.signal);
    call.cache.set(
      error instanceof ApiError && error.status === 404 && !isNoRule(error) ? noRoute : failed,
      true,
    );
  }
  return undefined;
}

function fetchRules(
  call: Call,
  url: string,
  params: RulesParams,
  key: string | undefined,
): Promise<PricingRules> {
  const scope = key ? "account" : "public_default";
  const request = {
    url,
    key,
    maxBytes: MAX_RULES_BYTES,
    maxAgeMs: MAX_AGE_MS,
    longestPauseMs: LONGEST_PAUSE_MS,
  };
  return call.cache.read(call, request, (answer: Answer) => {
    if (isRefusal(answer)) throw toApiError(answer);
    if (answer.text === undefined) throw rulesTooLarge();
    if (answer.json === undefined) throw unreadable(answer, "it is not JSON");
    const rules = parsePricingRules(answer.json, params);
    if (rules.price_scope !== scope)
      throw unreadable(answer, `it holds ${rules.price_scope} rates`);
    return rules;
  });
}

function urlOf(
  { baseUrl }: Call,
  { model, price_scope: _scope, view = "full", ...filters }: RulesParams,
  scope: PriceScope,
): string {
  const id = model && encodeURIComponent(model.toLowerCase());
  const paths = id
    ? { account: `pricing-rules/${id}`, public_default: `catalog/models/${id}/pricing-rules` }
    : { account: "pricing-rules", public_default: "catalog/pricing-rules" };
  return withQuery(`${baseUrl}/v1/${paths[scope]}`, { view, ...filters });
}

function isNoRule(error: unknown): boolean {
  return error instanceof ApiError && error.code === "not_found";
}
