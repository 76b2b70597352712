import ky from "ky";
import { throwIfStopped, unlessStopped, withDeadline } from "../core/deadline.js";
import { ConnectionError, isEvoLinkError, messageOf } from "../core/errors.js";
import { isObject, parseJson } from "../core/json.js";
import { readText } from "./body.js";
import type { Fetch, Transport } from "./connection.js";

export interface HttpRequest {
  url: string;
  method?: "GET" | "POST" | "DELETE";
  /** The credential to send, if any. */
  key?: string;
  headers?: Record<string, string>;
  /** A string is JSON. */
  body?: string | FormData;
  /** For this attempt, unless the client sets its own. */
  timeoutMs?: number;
  maxBytes?: number;
}

export interface Answer {
  status: number;
  headers: Headers;
  /** `undefined` if it is longer than `maxBytes`. */
  text: string | undefined;
  json: unknown;
  /** Removes the credential, which a service or proxy may echo, from text that goes into an error. */
  redact: (text: string) => string;
}

export const USER_AGENT = "evolink-sdk";
export const READ_TIMEOUT_MS = 30_000;
const MAX_BYTES = 16 * 1024 * 1024;

/** Failures before any byte of the request left. */
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ConnectionRefused|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|CERT_HAS_EXPIRED|\w*SELF_SIGNED_CERT\w*|UNABLE_TO_VERIFY_LEAF_SIGNATURE|ERR_TLS_CERT_ALTNAME_INVALID)$/;

/** One request and its whole answer, within the attempt's time. Any status is an answer; no answer throws. */
export function attempt(transport: Transport, request: HttpRequest): Promise<Answer> {
  const { url, method = "GET", key, body, maxBytes = MAX_BYTES } = request;
  const redact = (text: string): string =>
    key && key.length >= 8 ? text.replaceAll(key, "[redacted]") : text;
  const headers: Record<string, string> = {
    accept: "application/json",
    "user-agent": USER_AGENT,
    ...transport.headers,
    ...request.headers,
  };
  if (key) headers.authorization = `Bearer ${key}`;
  if (typeof body === "string") headers["content-type"] = "application/json";

  return withDeadline(
    transport,
    transport.requestTimeoutMs ?? request.timeoutMs ?? READ_TIMEOUT_MS,
    async ({ signal }) => {
      try {
        const response = await open(transport, url, {
          method,
          headers,
          body,
          redirect: "manual",
          signal,
        });
        const text = await readText(response.body, maxBytes, signal);
        return {
          status: response.status,
          headers: response.headers,
          text,
          json: parseJson(text ?? ""),
          redact,
        };
      } catch (error) {
        throw toConnectionError(error, url, signal, redact);
      }
    },
  );
}

/**
 * Sends a request and gives the response with its body unread. Retries and timeouts are not left to ky: they would not
 * cover the body, and a paid request needs its own bookkeeping between attempts.
 */
export function open(
  transport: Transport,
  url: string,
  { signal, ...options }: RequestInit & { signal: AbortSignal },
): Promise<Response> {
  throwIfStopped(signal);
  // Looked up late and called bare, since the global may be patched and Workers refuse it as a method.
  const send = transport.fetch ?? globalThis.fetch;
  // The signal goes to fetch itself, because one that only a Request follows is lost to garbage collection.
  // `next` keeps Next.js from caching a poll; the standard `cache` option throws on older Workers.
  const fetch: Fetch = (input, init) =>
    send(input, { signal, next: { revalidate: 0 }, ...init } as RequestInit);
  // ky would hold a second copy of an upload.
  const sent =
    options.body instanceof FormData
      ? fetch(url, options)
      : ky(url, {
          fetch: fetch as typeof globalThis.fetch,
          retry: 0,
          timeout: false,
          throwHttpErrors: false,
          ...options,
        });
  return unlessStopped(sent, signal);
}

/** The original is never kept as the cause: it may hold the request, and so the key. */
export function toConnectionError(
  error: unknown,
  url: string,
  signal: AbortSignal,
  redact = (text: string): string => text,
): Error {
  throwIfStopped(signal);
  if (isEvoLinkError(error)) return error;
  const reason = isObject(error) && isObject(error.cause) ? error.cause : error;
  const code = isObject(reason) && typeof reason.code === "string" ? reason.code : "";
  return new ConnectionError(
    redact(`No answer from ${new URL(url).host}: ${messageOf(reason) || code}.`),
    {
      code: NEVER_CONNECTED.test(code) ? "connection_failed" : "connection_lost",
      next_step: "Check the network and try again.",
    },
  );
}
