import type { Budget, BudgetStatus } from "../core/amounts.js";
import { parseArguments } from "../core/arguments.js";
import type { CallOptions } from "../http/call.js";
import { runCall } from "../http/call.js";
import { budgetSchema, readBudget } from "../ledger/budget.js";
import type { ClientContext } from "../ledger/context.js";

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
    return runCall(this.#context, options, (call) =>
      readBudget(call, parseArguments(budgetSchema, budget, "budget")),
    );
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
    return structuredClone(this.#context.budgets);
  }
}
