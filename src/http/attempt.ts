import { throwIfStopped, withDeadline } from "../core/deadline.js";
import { ConnectionError, isEvoLinkError, messageOf } from "../core/errors.js";
import { emit } from "../core/events.js";
import { isObject, parseJson } from "../core/json.js";
import { readText } from "./body.js";
import type { Transport } from "./connection.js";
import { sendRequest } from "./fetch.js";

export interface HttpRequest {
  url: string;
  method?: "GET" | "POST" | "DELETE";
  /** The credential to send, if any. */
  key?: string;
  headers?: Record<string, string>;
  /** A string is JSON. */
  body?: string | Blob;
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
  if (body !== undefined)
    headers["content-type"] = typeof body === "string" ? "application/json" : body.type;

  return withDeadline(
    transport,
    transport.requestTimeoutMs ?? request.timeoutMs ?? READ_TIMEOUT_MS,
    async ({ signal, clock }) => {
      const startedAt = clock.now();
      let status: number | null = null;
      try {
        const response = await sendRequest(transport, url, {
          method,
          headers,
          body,
          redirect: "manual",
          signal,
        });
        status = response.status;
        const date = Date.parse(response.headers.get("date") ?? "");
        // A cache may give the date of the answer that it has kept.
        if (date && (key || !response.headers.has("age"))) {
          // It was dated at some time since the request began, and the process may have slept for hours.
          const { serviceTime } = transport;
          const atMost = Math.min(serviceTime.aheadMs ?? 0, date - startedAt);
          serviceTime.aheadMs = Math.max(atMost, date - clock.now());
        }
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
      } finally {
        const milliseconds = clock.now() - startedAt;
        if (transport.onEvent)
          emit(transport, {
            type: "request",
            method,
            route: new URL(url).pathname,
            status,
            milliseconds,
          });
      }
    },
  );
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
  const code = String(Object(reason).code ?? "");
  const isCutOff = /^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code);
  const said = isCutOff ? "Node's fetch stops waiting after 300 s" : messageOf(reason) || code;
  return new ConnectionError(redact(`No answer from ${new URL(url).host}: ${said}.`), {
    code: neverConnected(reason) ? "connection_failed" : "connection_lost",
    next_step: isCutOff
      ? "To wait longer, pass a fetch that uses an undici Agent with a higher headersTimeout and bodyTimeout."
      : "Check the network and try again.",
  });
}

/** Node tries every address of a host, and then reports all the failures together. */
function neverConnected(reason: unknown): boolean {
  const { code, syscall, errors } = Object(reason);
  if (!Array.isArray(errors)) return syscall === "connect" || NEVER_CONNECTED.test(String(code));
  const isFailedConnect = (one: unknown): boolean =>
    neverConnected(one) || /^E(TIMEDOUT|(NET|HOST)UNREACH|ADDRNOTAVAIL)$/.test(Object(one).code);
  return errors.length > 0 && errors.every(isFailedConnect);
}
