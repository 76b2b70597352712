import type { CatalogContext } from "../catalog/context.js";
import type { Budget } from "../core/amounts.js";
import type { Store } from "../files/store-result.js";
import type { Call } from "../http/call.js";
import type { Journal } from "./journal/journal.js";

/** Everything that one client knows. */
export interface ClientContext extends CatalogContext {
  journal: Journal | undefined;
  budgets: Budget[];
  store: Store | undefined;
  /** The results are to be stored, but by a later call. */
  defersStore?: boolean;
  /** Settles the orders that hold a budget. It reads tasks, so a higher layer supplies it. */
  syncBudget: (call: ClientCall, budgetKey: string) => Promise<void>;
}

export type ClientCall = Call<ClientContext>;

/** The same call, which leaves the storing of results to a later one. */
export function withoutStoring(call: ClientCall): ClientCall {
  return { ...call, store: undefined, defersStore: call.store !== undefined };
}
