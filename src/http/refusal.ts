import { ApiError } from "../core/errors.js";
import { isObject, type JsonObject, parseJson, toText } from "../core/json.js";
import type { Answer } from "./attempt.js";
import { codeForNumber, meaningOf } from "./codes.js";

/** Some routes refuse with a 200. */
export function isRefusal({ status, json }: Answer): boolean {
  return status < 200 || status >= 300 || (isObject(json) && json.success === false);
}

/** Reads any of the service's error envelopes, or a proxy's lack of one. */
export function toApiError(answer: Answer, moreDetails: JsonObject = {}): ApiError {
  const { status, headers } = answer;
  const {
    code: given,
    message,
    request_id,
    type: _unreliable,
    ...details
  } = openEnvelope(parseJson(answer.redact(answer.text ?? "")));
  const fallback = status >= 200 && status < 300 ? "request_failed" : codeForNumber(status);
  const named = typeof given === "number" ? codeForNumber(given) : toText(given).toLowerCase();
  const code = named || fallback;

  if (typeof given === "number") details.code = given;
  if (typeof details.action_url === "string")
    details.action_url = details.action_url.replace(/^\/(?!\/)/, "https://evolink.ai/");
  if (status === 400 && toText(message).startsWith("No available service"))
    details.no_available_service = true;
  const retryAfter = parseRetryAfter(headers);
  if (retryAfter !== undefined) details.retry_after_seconds = retryAfter;

  const said = typeof message === "string" && message ? `: ${message.slice(0, 1000)}` : ".";
  return new ApiError(`EvoLink answered ${status} (${code})${said}`, {
    code,
    status,
    details: { ...details, ...moreDetails },
    next_step: meaningOf({ code, status, details }).next_step,
    request_id: typeof request_id === "string" ? request_id : requestIdOf(answer),
  });
}

/** An answer that is no refusal, and not what the route should give either. */
export function unreadable(answer: Answer, reason: string): ApiError {
  return new ApiError(`EvoLink's answer (${answer.status}) cannot be read: ${reason}.`, {
    code: "invalid_response",
    status: answer.status,
    next_step: "Try again. If it persists, check the base URL and any proxy.",
    request_id: requestIdOf(answer),
  });
}

function requestIdOf({ headers }: Answer): string | undefined {
  return headers.get("x-request-id") ?? headers.get("x-oneapi-request-id") ?? undefined;
}

function openEnvelope(json: unknown): JsonObject {
  if (!isObject(json)) return {};
  if (isObject(json.error)) return json.error;
  if (typeof json.error === "string") return { code: json.error, message: json.error_description };
  return { code: json.code, message: json.msg ?? json.message };
}

/** Seconds, or an HTTP date. A date is measured against the server's clock where it gives one. */
export function parseRetryAfter(headers: Headers): number | undefined {
  const text = headers.get("retry-after")?.trim() ?? "";
  if (/^\d{1,12}(\.\d+)?$/.test(text)) return Number(text);
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const wait = text.endsWith("GMT") ? (Date.parse(text) - now) / 1000 : Number.NaN;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
