import * as z from "zod/mini";
import type { Money } from "../core/amounts.js";
import { lenient } from "../core/arguments.js";
import { isObject, type JsonObject } from "../core/json.js";
import { creditsOrNull, toMoney } from "../core/money.js";
import type { Call } from "../http/call.js";
import { requestJson } from "../http/request.js";

/** The account's money, and the limits of the calling key. */
export interface Balance {
  /** What the account holds. It may be negative. */
  balance: Money;
  /** What the account has spent. */
  spent: Money | null;
  /** The calling key. All OAuth sign-ins of an account share one. */
  key: {
    /** What the key has spent. */
    spent: Money | null;
    /** It has no total limit. */
    unlimited: boolean;
    /** What is left of its total limit, which is not money. `null` if it has none. */
    remaining: Money | null;
    /** `null` if it has none. */
    daily_limit: Money | null;
    /** Spent against that limit today. */
    daily_spent: Money | null;
    /** The day rolls over at midnight here. */
    reset_timezone: string | null;
  };
}

const creditsSchema = z.object({
  data: z.object({
    user: z.looseObject({ remaining_credits: z.number() }),
    token: lenient(z.custom<JsonObject>(isObject)),
  }),
});

export async function readBalance(call: Call): Promise<Balance> {
  const { data } = await requestJson(call, { url: `${call.baseUrl}/v1/credits` }, creditsSchema);
  const token = data.token ?? {};
  const unlimited = token.unlimited_credits === true;
  return {
    balance: toMoney(data.user.remaining_credits, "credits"),
    spent: creditsOrNull(data.user.used_credits),
    key: {
      spent: creditsOrNull(token.used_credits),
      unlimited,
      remaining: unlimited ? null : creditsOrNull(token.remaining_credits),
      daily_limit:
        Number(token.daily_limit_credits) > 0 ? creditsOrNull(token.daily_limit_credits) : null,
      daily_spent: creditsOrNull(token.daily_used_credits),
      reset_timezone: typeof token.reset_timezone === "string" ? token.reset_timezone : null,
    },
  };
}
