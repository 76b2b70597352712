import type { Clock } from "../core/clock.js";
import { type Deadline, unlessStopped } from "../core/deadline.js";
import { EvoLinkError, invalid } from "../core/errors.js";
import type { Emitter } from "../core/events.js";

/** A `fetch`, as the SDK calls it. */
export type Fetch = (input: Request | string, init?: RequestInit) => Promise<Response>;

/** Marks the sandbox's `fetch`. */
export const SANDBOX_FETCH = Symbol.for("evolink-sdk.sandbox");

/** An API key or OAuth access token, or a function that gives the current one. */
export type Credential = string | (() => string | undefined | Promise<string | undefined>);

/** How to reach the service. */
export interface Connection extends Emitter {
  apiKey: Credential | undefined;
  /** The `apiKey` function, in a call that has pinned its answer. */
  unpinnedKey?: Credential;
  clock: Clock;
  /** How far the service's clock was ahead of this one, by its latest answer. */
  serviceTime: { aheadMs?: number };
  baseUrl: string;
  /** Absent where the API is not EvoLink's, and no files host was named. */
  filesBaseUrl: string | undefined;
  fetch: Fetch | undefined;
  headers: Record<string, string>;
  requestTimeoutMs: number | undefined;
  maxRetries: number;
}

/** A connection during one call. */
export type Transport = Connection & Deadline;

const KEY_FAULTS: [RegExp, string][] = [
  [/^["'`“‘]|["'`”’]$/, "is wrapped in quotes. Remove them."],
  [/^bearer\s/i, 'starts with "Bearer ". Give the key alone.'],
  [/\s/, "has a space or line break inside it."],
  [/[^!-~]/, "has an invisible or non-ASCII character. Copy it again."],
];

/** The credential as it is now, if there is one. */
export async function currentKey({ apiKey, signal }: Transport): Promise<string | undefined> {
  const key =
    typeof apiKey === "function" ? await unlessStopped(callProvider(apiKey), signal) : apiKey;
  const trimmed = key?.trim();
  const fault = trimmed && KEY_FAULTS.find(([pattern]) => pattern.test(trimmed));
  if (fault)
    throw invalid(
      "apiKey",
      `The API key (apiKey or EVOLINK_API_KEY) ${fault[1]}`,
      "invalid_api_key",
    );
  return trimmed || undefined;
}

/** The same call, in which an `apiKey` function is asked once at most. */
export function pinKey<T extends Transport>(transport: T): T {
  const { apiKey } = transport;
  if (typeof apiKey !== "function") return transport;
  let key: ReturnType<typeof apiKey>;
  const pinned = (): typeof key => {
    key ??= Promise.resolve().then(apiKey);
    return key;
  };
  return { ...transport, apiKey: pinned, unpinnedKey: apiKey };
}

export async function requireKey(transport: Transport): Promise<string> {
  const key = await currentKey(transport);
  if (!key)
    throw invalid(
      "apiKey",
      "This call needs an API key. Set EVOLINK_API_KEY, or pass apiKey.",
      "missing_api_key",
    );
  return key;
}

async function callProvider(provider: Exclude<Credential, string>): Promise<string | undefined> {
  try {
    return await provider();
  } catch (cause) {
    throw new EvoLinkError("The apiKey function failed.", {
      code: "credential_unavailable",
      next_step: "See the error's cause.",
      cause,
    });
  }
}
