import type { AccountCall } from "../client/context.js";
import type { BudgetStatus } from "../core/amounts.js";
import { sleep, throwIfStopped } from "../core/deadline.js";
import { QuoteError } from "../core/errors.js";
import { formatUsd, toMoney } from "../core/money.js";
import { IDS_PER_REQUEST } from "../tasks/service/fetch-tasks.js";
import { budgetKey, readBudget, type ScopedBudget } from "./budget.js";
import type { JobVisitor } from "./sync.js";
import { Sync } from "./sync.js";

/** One settling of a budget's orders, which the calls of a client share. It is plain data. */
interface Settling {
  /** Until when other calls wait for it, or once it has ended, make do with it. */
  until: number;
  hasEnded: boolean;
}

const SETTLING = { leaseMs: 15_000, pollMs: 25, freshMsPerRequest: 250 };

/** A budget that has too little left. */
export interface Shortage {
  budget: ScopedBudget;
  status: BudgetStatus;
}

/** Settles the budgets that an amount does not fit in, and gives those that are still short. */
export async function makeRoom(
  call: AccountCall,
  budgets: ScopedBudget[],
  uc: number,
  jobs?: (sync: Sync) => JobVisitor,
): Promise<Shortage[]> {
  const shortages: Shortage[] = [];
  for (const budget of budgets) {
    throwIfStopped(call.signal);
    if (fits(await readBudget(call, budget), uc)) continue;
    await settleBudget(call, budgetKey(call, budget), jobs);
    const status = await readBudget(call, budget);
    if (!fits(status, uc)) shortages.push({ budget, status });
  }
  return shortages;
}

export function fits({ limit, held, spent }: BudgetStatus, uc: number): boolean {
  return Number(held.uc) + Number(spent.uc) + uc <= Number(limit.uc);
}

export function budgetExceeded(
  { budget: { id, per, howToChange }, status }: Shortage,
  uc: number,
): QuoteError {
  const { limit, remaining, resets_at } = status;
  const left = `${formatUsd(remaining)} left of ${formatUsd(limit)}${per ? ` a ${per}` : ""}`;
  const resets = resets_at !== null && uc <= Number(limit.uc);
  return new QuoteError(
    `The budget ${JSON.stringify(id)} has ${left}, and this needs ${formatUsd(toMoney(uc))}. Nothing was sent.${howToChange ? ` This limit is the default. ${howToChange}` : ""}`,
    {
      code: "budget_exceeded",
      retryable: resets,
      budget: { id, ...status },
      next_step: `Choose something cheaper, or have the budget raised.${resets ? ` It starts afresh at ${resets_at}.` : ""}`,
    },
  );
}

/** It stores nothing, since a purchase is waiting for it. */
async function settleBudget(
  call: AccountCall,
  key: string,
  jobs?: (sync: Sync) => JobVisitor,
): Promise<void> {
  const { cache, clock } = call;
  const name = `settling ${key} ${call.account.owners}`;
  const shared = cache.get<Settling>(name, Number.POSITIVE_INFINITY);
  if (shared && clock.now() < shared.until) {
    while (!shared.hasEnded && clock.now() < shared.until) await sleep(SETTLING.pollMs, call);
    // One that was cut short is begun again. One that is only slow is not waited for any longer.
    return shared.until === 0 ? settleBudget(call, key, jobs) : undefined;
  }
  const settling: Settling = { until: clock.now() + SETTLING.leaseMs, hasEnded: false };
  cache.set(name, settling);
  const sync = new Sync({ ...call, store: undefined }, jobs);
  try {
    await sync.run([["due", key], ...(jobs ? [["job budget", key]] : [])]);
    throwIfStopped(call.signal);
    // A settling that took many requests stays good for a while, so that refusals do not flood the service.
    const requests = Math.floor(sync.checked.size / IDS_PER_REQUEST);
    Object.assign(settling, {
      until: sync.isCutShort ? 0 : clock.now() + requests * SETTLING.freshMsPerRequest,
      hasEnded: true,
    });
  } catch (error) {
    settling.until = 0;
    throw error;
  }
}
