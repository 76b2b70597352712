import * as z from "zod/mini";
import type { Budget, BudgetStatus } from "../core/amounts.js";
import { listOf, text } from "../core/arguments.js";
import { hashText } from "../core/hash.js";
import { limitInUc, parseAmount, toMoney } from "../core/money.js";
import type { ClientCall, ClientContext } from "../ledger/context.js";
import { useJournal } from "./journal.js";
import { orderStoreOf, requireOrders } from "./order-store.js";

const DAY_MS = 86_400_000;
const formats = new Map<string, Intl.DateTimeFormat>();

export const budgetSchema = z.strictObject({
  id: text(1, 200),
  limit_usd: z.custom<number | string>((value) => {
    const amount = parseAmount(value);
    return amount?.gte(0) === true && amount.lte(1e9);
  }, "Must be dollars from 0 to 1000000000, such as 5"),
  per: z.optional(z.enum(["day", "month"])),
  time_zone: z.optional(
    z.string().check(z.refine(isTimeZone, "Must be a time zone such as Europe/Berlin")),
  ),
});

export const budgetsSchema = z.optional(listOf(budgetSchema, 20));

export function limitUc({ limit_usd }: Budget): number {
  return limitInUc(limit_usd).floor().toNumber();
}

/** The limit of each budget, by its key. Where one is given twice, the lower limit holds. */
export function limitsOf(call: ClientCall, budgets: Budget[]): Record<string, number> {
  const limits: Record<string, number> = {};
  for (const budget of budgets) {
    const key = budgetKey(call, budget);
    limits[key] = Math.min(limits[key] ?? Number.POSITIVE_INFINITY, limitUc(budget));
  }
  return limits;
}

/** The period is part of the key, so nothing has to be reset. */
export function budgetKey(call: ClientCall, budget: Budget): string {
  return scopedKey(call, "budget", budget.id, periodAt(budget, call.clock.now()));
}

/** Names a thing in the store, apart from other services and accounts that share it. */
export function scopedKey({ baseUrl, accountId = "" }: ClientContext, ...parts: string[]): string {
  return hashText(JSON.stringify([baseUrl, accountId, ...parts])).slice(0, 32);
}

export async function readBudget(call: ClientCall, budget: Budget): Promise<BudgetStatus> {
  requireOrders(call, "budgets");
  const { held, spent } = await useJournal(call, "read", () =>
    orderStoreOf(call).totals(budgetKey(call, budget)),
  );
  const limit = limitUc(budget);
  return {
    limit: toMoney(limit),
    spent: toMoney(spent),
    held: toMoney(held),
    remaining: toMoney(Math.max(0, limit - held - spent)),
    resets_at: budget.per ? new Date(nextPeriodAt(budget, call.clock.now())).toISOString() : null,
  };
}

function periodAt({ per, time_zone = "UTC" }: Budget, time: number): string {
  if (!per) return "";
  const parts = formatIn(time_zone).formatToParts(time);
  const names = per === "day" ? ["year", "month", "day"] : ["year", "month"];
  return names.map((name) => parts.find(({ type }) => type === name)?.value).join("-");
}

/** Found by halving, since days differ in length and some have no midnight. */
function nextPeriodAt(budget: Budget, now: number): number {
  const period = periodAt(budget, now);
  let [low, high] = [Math.floor(now / 1000), Math.ceil((now + 32 * DAY_MS) / 1000)];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (periodAt(budget, middle * 1000) === period) low = middle;
    else high = middle;
  }
  return high * 1000;
}

function formatIn(timeZone: string): Intl.DateTimeFormat {
  const name = timeZone.toLowerCase();
  const format = formats.get(name) ?? new Intl.DateTimeFormat("en-US", { timeZone });
  formats.set(name, format);
  return format;
}

function isTimeZone(name: string): boolean {
  try {
    return Boolean(formatIn(name));
  } catch {
    return false;
  }
}
