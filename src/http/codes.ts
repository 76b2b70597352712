import type { JsonObject } from "../core/json.js";
import { own } from "../core/json.js";

export interface CodeMeaning {
  /**
   * What a paid submit that gets this code has done to its idempotency key: `free` to be used again, `kept` with the
   * refusal stored under it, or `possible` if a task may exist after all.
   */
  key: "free" | "kept" | "possible";
  /** Every other request to the same model would get it too. */
  general?: boolean;
  next_step: string;
}

const TABLE: [codes: string, meaning: CodeMeaning][] = [
  [
    "insufficient_quota insufficient_user_quota quota_not_enough account_balance_insufficient",
    { key: "free", general: true, next_step: "Add credits to the account, then call again." },
  ],
  [
    "insufficient_token_quota key_quota_exhausted",
    { key: "free", general: true, next_step: "Raise the key's limit in the console." },
  ],
  [
    "token_daily_quota_exceeded key_daily_quota_exhausted",
    {
      key: "free",
      general: true,
      next_step: "Wait for the key's daily limit to reset, or raise it.",
    },
  ],
  [
    "unauthorized invalid_token key_disabled key_expired user_disabled mcp_paused mcp_key_expired",
    { key: "free", general: true, next_step: "Check the key and the account in the console." },
  ],
  [
    "connection_not_found connection_revoked session_inactive session_expired mcp_scope_missing",
    { key: "free", general: true, next_step: "Sign in again." },
  ],
  [
    "mcp_service_unauthorized mcp_connection_required mcp_route_not_allowed mcp_channel_disabled",
    {
      key: "free",
      general: true,
      next_step: "This route is closed to OAuth callers. Use an API key.",
    },
  ],
  [
    "rate_limit_exceeded mcp_token_invalid agent_session_unavailable mcp_connection_create_failed upload_token_rate_limited",
    { key: "free", next_step: "Wait a moment, then call again." },
  ],
  [
    "invalid_workflow",
    { key: "free", general: true, next_step: "Correct the X-EvoLink-Workflow headers." },
  ],
  [
    "key_model_not_allowed model_access_denied ip_restricted",
    {
      key: "kept",
      general: true,
      next_step: "Allow this model and address for the key, or choose another model.",
    },
  ],
  [
    "invalid_request invalid_parameters invalid_parameter invalid_media_url",
    { key: "kept", next_step: "Correct the request." },
  ],
  [
    "content_policy_violation content_filter sensitive_content moderation_blocked input_moderation_failed",
    { key: "kept", next_step: "Change the prompt or the reference files." },
  ],
  [
    "paid_outcome_unknown no_available_channel model_unavailable channel_selection_failed service_unavailable internal_error",
    { key: "possible", next_step: "Try again in a minute." },
  ],
  [
    "idempotency_conflict",
    {
      key: "possible",
      next_step:
        "This id was used for a different request. Look for its task in tasks.list before sending anything again.",
    },
  ],
  [
    "task_not_found invalid_task_id permission_denied",
    { key: "kept", next_step: "Check the id, and that it belongs to this account." },
  ],
  [
    "file_quota_exceeded",
    { key: "free", general: true, next_step: "Delete uploaded files, or wait for them to expire." },
  ],
];

/** The service says this with a 400 `invalid_request`, though nothing is wrong with the request. */
const NO_SERVICE: CodeMeaning = {
  key: "kept",
  general: true,
  next_step:
    "The model has no capacity now, or its id is unknown. Choose another model, or try later under a new client_request_id.",
};

const MEANINGS = new Map(
  TABLE.flatMap(([codes, meaning]) => codes.split(" ").map((code) => [code, meaning] as const)),
);

/** Codes for refusals that bring none: the files host's numbers, and bare statuses. */
const NUMBERED: Record<string, string> = {
  400: "invalid_request",
  401: "unauthorized",
  402: "insufficient_quota",
  429: "rate_limit_exceeded",
  500: "internal_error",
  503: "service_unavailable",
  40001: "file_too_large",
  40002: "file_type_refused",
  40003: "file_quota_exceeded",
  40004: "source_not_fetchable",
  50001: "storage_error",
};

export function codeForNumber(number: number): string {
  return own(NUMBERED, String(number)) ?? `http_${number}`;
}

/** The code outranks the status. A status alone proves a refusal only if it is a 4xx that no proxy uses for giving up. */
export function meaningOf({
  code,
  status,
  details,
}: {
  code: string;
  status: number;
  details: JsonObject;
}): CodeMeaning {
  if (details.no_available_service) return NO_SERVICE;
  const known = MEANINGS.get(code) ?? MEANINGS.get(codeForNumber(status));
  if (known) return known;
  const refused = status >= 400 && status < 460 && ![408, 409, 444].includes(status);
  if (refused) return { key: "kept", next_step: "Correct what the message names." };
  return {
    key: "possible",
    next_step: status >= 500 ? "Try again in a minute." : "Check the message, and the base URL.",
  };
}
