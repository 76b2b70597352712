/**
 * One `fetch` handler that sells jobs to browsers. `evolink-sdk/browser` is its client.
 *
 * @module evolink-sdk/server
 */
export { createHandler } from "./create-handler.js";
export type * from "./options.js";
