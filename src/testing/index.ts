/**
 * The sandbox: an EvoLink in memory, for tests and demos. Its prices are examples.
 *
 * @example
 * ```ts
 * const sandbox = createSandbox();
 * const evolink = new EvoLink({ apiKey: "sk-test", fetch: sandbox.fetch });
 * sandbox.inject("submit", "drop_after");
 * ```
 *
 * @module evolink-sdk/testing
 */
export type {
  Fault,
  LedgerEntry,
  Quirks,
  RateLimit,
  Route,
  SandboxOptions,
  SandboxRequest,
  SandboxSettings,
  TaskOutcome,
} from "./options.js";
export { createSandbox, type Sandbox } from "./sandbox.js";
