/**
 * The client for `evolink-sdk/server`. It has no dependencies, and never sees a key.
 *
 * @module evolink-sdk/browser
 */
export type * from "../core/public.js";
export type { ClientError, Connection } from "./call.js";
export {
  type Client,
  type ClientOptions,
  createClient,
  type OfferInputs,
  type ReuseOptions,
} from "./create-client.js";
