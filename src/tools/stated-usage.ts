import { referenceInputs } from "../catalog/describe.js";
import type { EvoLink } from "../client/client.js";
import type { JsonObject } from "../core/json.js";
import { defined } from "../core/json.js";
import type { CallOptions } from "../http/call.js";
import { runCall } from "../http/call.js";
import { holdFor } from "../orders/transitions.js";
import type { UsageHints } from "../pricing/engine/checked-request.js";
import type { Scalar, Variables } from "../pricing/engine/expression.js";
import { familyOf } from "../pricing/engine/families/index.js";
import type { InputItem } from "../pricing/engine/item.js";
import { declared } from "../pricing/engine/parameters.js";
import { findRule } from "../pricing/engine/parse-rules.js";
import { priceItem } from "../pricing/engine/price-item.js";
import type { PricingRule } from "../pricing/engine/rule.js";
import { freezeRequest } from "../pricing/freeze-request.js";
import { type Prepared, prepareRequest } from "../pricing/price-request.js";

interface Stated extends UsageHints {
  model: string;
  input?: JsonObject;
  inputs?: JsonObject[];
}

const CLIP_LENGTH = /^(input|first_input_video)_seconds$/;
/** Only the bill tells these, and nothing bounds them. */
const UNBOUNDED = /(tokens|search_count)$/;

/**
 * Under a cap or a budget of the server's, no usage that an agent states can lower a price. What the price
 * needs counts as the most that it can be, and is dropped if it has no most. Other usage stays only if it
 * does not lower the price. A measured length is used as it is.
 */
export async function withSafeUsage<R extends Stated>(
  client: EvoLink,
  capUsd: string | undefined,
  request: R,
  options: CallOptions,
): Promise<R> {
  const context = client.getContext();
  const { model, input, inputs, media_seconds, pricing_parameters = {} } = request;
  const isStated = media_seconds !== undefined || Object.keys(pricing_parameters).length > 0;
  if (!isStated || (capUsd === undefined && context.budgets.length === 0)) return request;
  // The call that follows meets the same error, and can tell what has been bought.
  const { checked, rules } = await runCall(
    context,
    options,
    async (call): Promise<Partial<Prepared>> => {
      const frozen = await freezeRequest(call, { model, input, inputs });
      return prepareRequest({ ...call, validate: false }, frozen.request);
    },
  ).catch((): Partial<Prepared> => ({}));
  const rule = findRule(rules?.models ?? [], checked?.model ?? "");
  const [first] = checked?.items ?? [];
  if (!rule || !checked || !first)
    return { ...request, media_seconds: undefined, pricing_parameters: undefined };

  const hints = Object.entries(pricing_parameters);
  const lengths = [
    media_seconds ?? [],
    hints.flatMap(([name, value]) => (CLIP_LENGTH.test(name) ? Number(value) : [])),
  ].flat();
  const mediaSeconds = raised(Math.max(0, ...lengths), longestClip(rule, first));
  const items = checked.items.map((item) => ({ ...item, mediaSeconds }));
  const needed = priceWith(rule, items, {})?.needed ?? [];
  const safe: Record<string, Scalar> = {};
  for (const [name, value] of hints) {
    const most = needed.includes(name) && raised(Number(value), mostOf(rule, first, name));
    if (most && !CLIP_LENGTH.test(name)) safe[name] = most;
  }
  // A draft is named by its task, so no clip of the input has its length.
  for (const name of priceWith(rule, items, safe)?.needed ?? [])
    if (CLIP_LENGTH.test(name) && mediaSeconds) safe[name] = mediaSeconds;
  for (const [name, value] of hints) {
    if (needed.includes(name) || CLIP_LENGTH.test(name) || UNBOUNDED.test(name)) continue;
    const [without, within] = [safe, { ...safe, [name]: value }].map((some) =>
      priceWith(rule, items, some),
    );
    // One that the rule refuses stays, so that the agent is told why.
    if (!within || (without && within.hold >= without.hold)) safe[name] = value;
  }
  return {
    ...request,
    media_seconds: mediaSeconds,
    pricing_parameters: hints.length > 0 ? safe : undefined,
  };
}

/** What to tell the agent, if its usage was not taken as it was stated. */
export function describeSafeUsage(
  given: UsageHints,
  { media_seconds, pricing_parameters }: UsageHints,
): string[] {
  const [stated, counted] = [given, { media_seconds, pricing_parameters }].map((usage) =>
    JSON.stringify(defined({ media_seconds: usage.media_seconds, ...usage.pricing_parameters })),
  );
  if (stated === counted) return [];
  return [
    `Under this server's limits, stated usage counts as the most that it can be, and not at all if it has no most. The price is for ${counted}. A file that is uploaded may be measured instead.`,
  ];
}

/** Zero is missing usage, since no generation is free. */
function raised(stated: number, most: number | undefined): number | undefined {
  return stated > 0 && most ? Math.max(stated, most) : undefined;
}

function longestClip(rule: PricingRule, { reference }: InputItem): number | undefined {
  const limits = referenceInputs(reference).flatMap(({ media }) => Number(media?.maxSeconds) || []);
  return Math.max(0, ...limits) || Number(declared(rule, "input_seconds")?.maximum) || undefined;
}

function mostOf(rule: PricingRule, item: InputItem, name: string): number | undefined {
  if (UNBOUNDED.test(name)) return undefined;
  const ofRule = Number(declared(rule, name)?.maximum);
  if (ofRule || !name.endsWith("_seconds")) return ofRule;
  const duration = item.reference?.params.duration;
  const ofModel = [duration, ...(duration?.anyOf ?? [])].find((one) => one?.maximum)?.maximum;
  return familyOf(item.model).mostSeconds ?? ofModel ?? longestClip(rule, item);
}

/** Nothing if the rule refuses them. */
function priceWith(
  rule: PricingRule,
  items: InputItem[],
  hints: Variables,
): { hold: number; needed: string[] } | undefined {
  try {
    const prices = items.map((item) => priceItem(rule, { ...item, hints }));
    return {
      hold: prices.reduce((sum, { status, uc }) => sum + holdFor({ status, uc: `${uc}` }), 0),
      needed: prices.flatMap(({ missing, guesses }) => [...missing, ...guesses]),
    };
  } catch {
    return undefined;
  }
}
