/**
 * Measures pictures, sounds and videos, so that a request is priced and checked from its files.
 *
 * @module evolink-sdk/media
 */
export type { MediaInfo, Probe } from "../files/probe.js";
export { createProbe, type ProbeOptions } from "./create-probe.js";
