/**
 * The client for `evolink-sdk/server`. It has no dependencies, and never sees a key.
 *
 * @module evolink-sdk/browser
 */
export type * from "../core/public.js";
export {
  type Client,
  type ClientError,
  type ClientOptions,
  createClient,
  type OfferInputs,
} from "./create-client.js";
