import type { ClientContext } from "../client/context.js";
import type { Budget, BudgetStatus } from "../core/amounts.js";
import { parseArguments } from "../core/arguments.js";
import { defined } from "../core/json.js";
import type { CallOptions } from "../http/call.js";
import { runCall } from "../http/call.js";
import { requireOrders } from "../journal/storage.js";
import { positionAt } from "../journal/table.js";
import { withAccount } from "./accounts.js";
import {
  budgetKey,
  budgetSchema,
  periodAt,
  readBudget,
  type ScopedBudget,
  scopeBudgets,
} from "./budget.js";
import { orderTable } from "./record.js";

/** Limits on spending. They need a journal that keeps orders. */
export class Budgets {
  readonly #context: ClientContext;

  /** @internal */
  constructor(context: ClientContext) {
    this.#context = context;
  }

  /**
   * Reads what a budget has spent, holds and has left, with no request to the service.
   *
   * @example
   * ```ts
   * const { remaining, resets_at } = await evolink.budgets.status({ id: "user:7", limit_usd: 5, per: "day" });
   * ```
   */
  status(budget: Budget, options?: CallOptions): Promise<BudgetStatus> {
    return runCall(this.#context, options, async (call) => {
      const given = parseArguments(budgetSchema, budget, "budget");
      const declared = call.budgets.filter(({ id, per }) => id === given.id && per === given.per);
      // A tenant's budget may have the id of its parent's.
      const own =
        declared.findLast(({ limit_usd }) => limit_usd === given.limit_usd) ?? declared.at(-1);
      if (!own) requireOrders(call, "budgets");
      const [scoped] = await scopeBudgets(await withAccount(call), [
        { ...own, time_zone: undefined, ...given },
      ]);
      return readBudget(call, scoped as ScopedBudget);
    });
  }

  /** @internal Counts on the client's budgets all that was bought without them in their present period. */
  countAll(): Promise<void> {
    return runCall(this.#context, {}, async (given) => {
      const call = await withAccount(given);
      const [orders, now] = [orderTable(call), call.clock.now()];
      for (const budget of await scopeBudgets(
        call,
        call.budgets.filter(({ per }) => per),
      )) {
        const [key, period] = [budgetKey(call, budget), periodAt(budget, now)];
        const from = positionAt(now - (budget.per === "day" ? 2 : 32) * 86_400_000);
        for await (const order of orders.iterate({ anyOf: [orders.tag("all")], from }, 1000))
          await orders.update(order, (old) =>
            old.budgets.includes(key) || periodAt(budget, old.held_at) !== period
              ? undefined
              : { ...old, budgets: [...old.budgets, key] },
          );
      }
    });
  }

  /**
   * The budgets that the client was given, which apply to every paid call.
   *
   * @example
   * ```ts
   * for (const budget of evolink.budgets.list()) console.log(await evolink.budgets.status(budget));
   * ```
   */
  list(): Budget[] {
    return this.#context.budgets.map(({ id, limit_usd, per, time_zone }) =>
      defined({ id, limit_usd, per, time_zone }),
    );
  }
}
