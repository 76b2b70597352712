import type { CatalogContext } from "../catalog/context.js";
import type { Budget } from "../core/amounts.js";
import type { Alert } from "../core/events.js";
import type { ResultStore, Store } from "../files/store-result.js";
import type { Call } from "../http/call.js";
import type { Account, JournalContext } from "../journal/journal.js";
import type { HistoryFilters, HistoryPage } from "../tasks/service/history.js";

/** Whose calls a client makes. */
export interface Identity extends Pick<CatalogContext, "apiKey" | "accountId"> {
  /** Set by `withOptions`: the key that the tenant pays with. */
  tenantOn: "own key" | "parent's key" | undefined;
  /** No key was passed, and the environment has none. It may read the records of any key. */
  isKeyless: boolean;
}

/** A budget counts for the client that declared it. Without `declaredBy`, that is the one that uses it. */
export interface ClientBudget extends Budget {
  declaredBy?: Identity;
  /** For a default: how its owner changes it. */
  howToChange?: string;
  /** Counts apart for each account, even among those that share a scope. */
  isPerOwner?: boolean;
}

/** Everything that one client knows. */
export interface ClientContext extends CatalogContext, JournalContext, Identity {
  /** For a tenant on its parent's key. */
  parent?: Identity;
  budgets: ClientBudget[];
  store: Store | ResultStore | undefined;
  onAlert: (alert: Alert) => unknown;
  /** What `tasks.list` and `account.usage` read in place of the account's whole history. */
  history?: (
    call: ClientCall,
    filters: HistoryFilters,
    page: number,
    size: number,
  ) => Promise<HistoryPage>;
  /** The accounts that it has looked up, which its tenants share. */
  accounts: Map<string, Account>;
}

export type ClientCall = Call<ClientContext>;

/** A call that knows where its records are. */
export type AccountCall = ClientCall & { account: Account };
