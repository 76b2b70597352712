import type { CatalogContext } from "../catalog/context.js";
import type { Call } from "../http/call.js";
import type { Journal } from "./journal/journal.js";

/** Everything that one client knows. */
export interface ClientContext extends CatalogContext {
  journal: Journal | undefined;
}

export type ClientCall = Call<ClientContext>;
