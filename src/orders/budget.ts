import * as z from "zod/mini";
import type { AccountCall, ClientBudget, ClientCall } from "../client/context.js";
import type { Budget, BudgetStatus } from "../core/amounts.js";
import { listOf, text } from "../core/arguments.js";
import { limitInUc, parseAmount, toMoney } from "../core/money.js";
import { scopedKey, useStore } from "../journal/table.js";
import { withAccountOf } from "./accounts.js";

/** A budget, with the scope of the account that it counts for. */
export type ScopedBudget = ClientBudget & { scope: string };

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

function limitUc({ limit_usd }: Budget): number {
  return limitInUc(limit_usd).floor().toNumber();
}

export async function scopeBudgets(
  call: AccountCall,
  budgets: ClientBudget[],
): Promise<ScopedBudget[]> {
  const scoped: ScopedBudget[] = [];
  for (const { declaredBy, ...budget } of budgets) {
    const owner = (declaredBy ? await withAccountOf(call, declaredBy) : call).account;
    scoped.push({
      ...budget,
      scope: (budget.isPerOwner && owner.owners?.[0]) || owner.budgetScope,
    });
  }
  return scoped;
}

/** The limit of each budget, by its key. Where one is given twice, the lower limit holds. */
export function limitsOf(call: ClientCall, budgets: ScopedBudget[]): Record<string, number> {
  const limits: Record<string, number> = {};
  for (const budget of budgets) {
    const key = budgetKey(call, budget);
    limits[key] = Math.min(limits[key] ?? Number.POSITIVE_INFINITY, limitUc(budget));
  }
  return limits;
}

/** The period is part of the key, so nothing has to be reset. */
export function budgetKey(call: ClientCall, budget: ScopedBudget): string {
  return scopedKey(call, budget.scope, "budget", budget.id, periodAt(budget, call.clock.now()));
}

export async function readBudget(call: ClientCall, budget: ScopedBudget): Promise<BudgetStatus> {
  const totals = await useStore(call, "read", (store) => store.totals(budgetKey(call, budget)));
  // An order that cost less than its job holds gives the rest back before the job has spent it.
  const [held, spent] = [totals.held + Math.min(0, totals.spent), Math.max(0, totals.spent)];
  const limit = limitUc(budget);
  return {
    limit: toMoney(limit),
    spent: toMoney(spent),
    held: toMoney(held),
    remaining: toMoney(Math.max(0, limit - held - spent)),
    resets_at: budget.per ? new Date(nextPeriodAt(budget, call.clock.now())).toISOString() : null,
  };
}

export function periodAt(
  { per, time_zone = "UTC" }: Pick<Budget, "per" | "time_zone">,
  time: number,
): string {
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
