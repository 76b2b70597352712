import type { FilesContext } from "../files/probe.js";
import type { Call } from "../http/call.js";
import type { References } from "./references.js";

/** A client that knows the references. */
export interface CatalogContext extends FilesContext {
  references: References;
}

export type CatalogCall = Call<CatalogContext>;
