/**
 * A provider for the Vercel AI SDK, versions 6 and 7: images, video and speech.
 *
 * @module evolink-sdk/ai-sdk
 */
export { createProvider, type EvoLinkProvider } from "./create-provider.js";
export type * from "./types.js";
