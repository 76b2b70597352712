import * as z from "zod/mini";
import { integer, parseArguments } from "../core/arguments.js";
import { sleep, throwIfStopped, withDeadline } from "../core/deadline.js";
import { isTransient } from "../core/error-codes.js";
import { ConnectionError, toEvoLinkError } from "../core/errors.js";
import { randomId } from "../core/hash.js";
import { type CallOptions, callback, milliseconds } from "../http/call.js";
import { backoffMs, type Retrying } from "../http/retry.js";

/** The two methods of the official MCP client that are used. */
export interface McpConnection {
  /** Calls one tool. */
  callTool(
    params: { name: string; arguments?: Record<string, unknown> },
    resultSchema?: undefined,
    options?: { signal?: AbortSignal; timeout?: number },
  ): Promise<unknown>;
  /** Lists the tools that the connection may use. */
  listTools(
    params?: { cursor?: string },
    options?: { signal?: AbortSignal },
  ): Promise<{ tools: { name: string }[]; nextCursor?: string }>;
}

/** What every call takes. */
export interface AccountOptions extends CallOptions {
  /** For a write: 1 to 191 printable ASCII characters, without spaces. Give your own to make a repeat safe across calls. Default: a random one. */
  idempotencyKey?: string;
}

/** A connection during one call. */
export interface Session extends Retrying {
  connection: McpConnection;
  key: string;
  /** The SDK made the key. */
  isGenerated: boolean;
}

const DEFAULT_WAIT_MS = 30 * 60_000;

const optionsSchema = z.strictObject({
  signal: z.optional(z.custom<AbortSignal>()),
  timeoutMs: z.optional(milliseconds),
  maxRetries: z._default(integer(0, 100), 2),
  idempotencyKey: z.optional(
    z
      .string()
      .check(
        z.regex(/^[!-~]{1,191}$/, "Must be 1 to 191 printable ASCII characters, without spaces"),
      ),
  ),
  onProgress: callback,
  resume: z.optional(z.unknown()),
});

export async function withSession<T>(
  connection: McpConnection,
  options: AccountOptions | undefined,
  run: (session: Session) => Promise<T>,
): Promise<T> {
  const { signal, timeoutMs, maxRetries, idempotencyKey } = parseArguments(
    optionsSchema,
    options ?? {},
    "options",
  );
  return withDeadline({ signal }, timeoutMs, async (deadline) => {
    throwIfStopped(deadline.signal);
    return run({
      ...deadline,
      connection,
      maxRetries,
      key: idempotencyKey ?? `sdk_${randomId()}`,
      isGenerated: !idempotencyKey,
    });
  });
}

/** Looks until it finds something, for 30 minutes unless the call has a deadline. If a poll fails, the wait continues. */
export function poll<T>(
  session: Session,
  what: string,
  look: (session: Session) => Promise<T | undefined>,
): Promise<T> {
  return withDeadline(
    session,
    Number.isFinite(session.endsAt) ? undefined : DEFAULT_WAIT_MS,
    async (deadline) => {
      try {
        for (let looks = 0; ; looks++) {
          const found = await look({ ...session, ...deadline, maxRetries: 0 }).catch(
            (error: unknown) => {
              if (!isTransient(toEvoLinkError(error))) throw error;
            },
          );
          if (found !== undefined) return found;
          await sleep(backoffMs(looks / 2), deadline);
        }
      } catch (error) {
        if (!(error instanceof ConnectionError)) throw error;
        throw new ConnectionError(`Gave up waiting for ${what}.`, {
          code: "wait_timeout",
          charge: "possible",
          next_step: "Wait for it again. Do not start it again.",
        });
      }
    },
  );
}
