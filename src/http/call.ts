import * as z from "zod/mini";
import { integer, parseArguments } from "../core/arguments.js";
import { type Deadline, openDeadline, throwIfStopped } from "../core/deadline.js";
import { EvoLinkError, messageOf } from "../core/errors.js";
import { hashText } from "../core/hash.js";
import type { Cache } from "./cache.js";
import type { Connection } from "./connection.js";

/** What every call takes, as its last argument. */
export interface CallOptions {
  /** Ends the call with an error whose `code` is `aborted`. */
  signal?: AbortSignal;
  /** Bounds the whole call: attempts, bodies and pauses. */
  timeoutMs?: number;
  /** Retries of each request after a transient failure. Default: the client's, which is 2. */
  maxRetries?: number;
}

/** What the calls that check a model's input take. */
export interface CheckOptions extends CallOptions {
  /** `false` skips the check against the model's reference, for a parameter that is newer than it. Default: `true`. */
  validate?: boolean;
}

/** What one client knows of the service. The layers above add to it. */
export interface Context extends Connection {
  accountId: string | undefined;
  credentialType: "key" | "oauth" | undefined;
  cache: Cache;
}

/** A client during one call. */
export type Call<C extends Context = Context> = C & Deadline & { validate: boolean };

export const milliseconds = z.custom<number>(
  (value) => typeof value === "number" && value >= 0,
  "Expected milliseconds, from 0 up",
);
export const callback = z.optional(
  z.custom((value) => typeof value === "function", "Expected a function"),
);

// Strict, so that a max_cost_usd among the options is an error rather than no cap.
const optionsSchema = z.strictObject({
  signal: z.optional(
    z.custom<AbortSignal>(
      (value) => typeof Object(value).aborted === "boolean",
      "Expected an AbortSignal",
    ),
  ),
  timeoutMs: z.optional(milliseconds),
  maxRetries: z.optional(integer(0, 100)),
  validate: z.optional(z.boolean()),
  incomplete: z.optional(z.boolean()),
  concurrency: z.optional(integer(1, 100)),
  startWindowMs: z.optional(milliseconds),
  resume: z.optional(z.unknown()),
  onProgress: callback,
  onSubmit: callback,
  onItem: callback,
});

/** Starts a call. It must be closed. */
export function openCall<C extends Context>(
  context: C,
  options: CheckOptions = {},
): Call<C> & { close: () => void } {
  const {
    signal,
    timeoutMs,
    maxRetries = context.maxRetries,
    validate = true,
  } = parseArguments(optionsSchema, options, "options");
  return {
    ...context,
    ...openDeadline({ signal, clock: context.clock }, timeoutMs),
    maxRetries,
    validate,
  };
}

export async function runCall<C extends Context, T>(
  context: C,
  options: CheckOptions | undefined,
  run: (call: Call<C>) => Promise<T>,
): Promise<T> {
  const call = openCall(context, options);
  try {
    throwIfStopped(call.signal);
    return await run(call);
  } finally {
    call.close();
  }
}

/** Runs one of the caller's callbacks, so that what it throws can carry a charge and ids. */
export async function callBack<T>(
  name: string,
  run: ((value: T) => unknown) | undefined,
  value: T,
): Promise<void> {
  try {
    await run?.(value);
  } catch (cause) {
    throw new EvoLinkError(`${name} threw: ${messageOf(cause)}`, {
      code: "callback_failed",
      next_step: "See the error's cause.",
      cause,
    });
  }
}

/** Stands for the account in quotes and journals, without revealing the key. */
export function accountOf({ accountId }: Pick<Context, "accountId">, key: string): string {
  return hashText(
    accountId === undefined ? `evolink-sdk key ${key}` : `evolink-sdk account ${accountId}`,
  ).slice(0, 32);
}

export function isOAuth({ credentialType }: Context, key: string): boolean {
  return credentialType ? credentialType === "oauth" : !key.startsWith("sk-");
}
