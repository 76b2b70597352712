import type { EvoLink, Money } from "evolink-sdk";
import { balanceOf, type Charge, latestCharges } from "./credits.js";
import { isLive } from "./settings.js";
import { CREDITS_PER_DOLLAR, dailyBudget } from "./shop.js";

/** All that the page shows of a user. */
export interface Account {
  user: string;
  credits: number;
  /** The daily limit and what is left of it, in credits, and when it starts afresh. */
  today: { limit: number; left: number; resetsAt: string };
  /** The latest, newest first. */
  charges: Charge[];
  isLive: boolean;
}

export async function readAccount(evolink: EvoLink, user: string): Promise<Account | null> {
  const credits = await balanceOf(user);
  if (credits === undefined) return null;
  const { limit, remaining, resets_at } = await evolink.budgets.status(await dailyBudget(user));
  const inCredits = ({ usd }: Money) => Math.round(Number(usd) * CREDITS_PER_DOLLAR);
  const today = { limit: inCredits(limit), left: inCredits(remaining), resetsAt: `${resets_at}` };
  return { user, credits, today, charges: await latestCharges(user), isLive };
}
