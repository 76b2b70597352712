import type { CatalogContext } from "../catalog/context.js";
import type { Budget } from "../core/amounts.js";
import type { Store } from "../files/store-result.js";
import type { Call } from "../http/call.js";
import type { Journal } from "./journal.js";

/** Everything that one client knows. */
export interface ClientContext extends CatalogContext {
  journal: Journal | undefined;
  budgets: Budget[];
  store: Store | undefined;
  /** It shares its ids with clients that have other keys, and must not see what they bought. */
  isTenant?: boolean;
}

export type ClientCall = Call<ClientContext>;

/** The same call, which leaves the storing of results to a later one. */
export function withoutStoring(call: ClientCall): ClientCall {
  return { ...call, store: undefined };
}
