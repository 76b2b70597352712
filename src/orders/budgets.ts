import type { ClientContext } from "../client/context.js";
import type { Budget, BudgetStatus } from "../core/amounts.js";
import { parseArguments } from "../core/arguments.js";
import { defined } from "../core/json.js";
import type { CallOptions } from "../http/call.js";
import { runCall } from "../http/call.js";
import { requireOrders } from "../journal/storage.js";
import { withAccount } from "./accounts.js";
import { budgetSchema, readBudget, type ScopedBudget, scopeBudgets } from "./budget.js";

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
      requireOrders(call, "budgets");
      const declared = call.budgets.filter(({ id, per }) => id === given.id && per === given.per);
      // A tenant's budget may have the id of its parent's.
      const { declaredBy } =
        declared.findLast(({ limit_usd }) => limit_usd === given.limit_usd) ??
        declared.at(-1) ??
        {};
      const [scoped] = await scopeBudgets(await withAccount(call), [{ ...given, declaredBy }]);
      return readBudget(call, scoped as ScopedBudget);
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
