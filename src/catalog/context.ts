import type { Call, Context } from "../http/call.js";
import type { References } from "./references.js";

/** A client that knows the references. */
export interface CatalogContext extends Context {
  references: References;
}

export type CatalogCall = Call<CatalogContext>;
