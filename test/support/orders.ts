import { memoryJournal } from "evolink-sdk";
import { fits } from "./order-contract.js";
import { virtualSetup } from "./setup.js";

export const BUDGET = fits(9000);

/** A client that keeps orders, under a budget with plenty of room. It retries nothing. */
export const budgetSetup = (settings, options) =>
  virtualSetup(settings, {
    journal: memoryJournal(),
    budgets: [BUDGET],
    maxRetries: 0,
    ...options,
  });

export async function standing({ budgets }) {
  const { held, spent } = await budgets.status(BUDGET);
  return { held: Number(held.uc), spent: Number(spent.uc) };
}
