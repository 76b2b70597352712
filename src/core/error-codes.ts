/** Why a price was not approved. */
export type QuoteErrorCode =
  | "price_changed"
  | "quote_input_changed"
  | "quote_expired"
  | "quote_account_changed"
  | "quote_usage_required"
  | "cost_exceeds_cap"
  | "uncheckable_cap"
  | "budget_exceeded"
  | "uncheckable_budget"
  | "no_price";

/** The codes that the SDK knows. The service and its models may send others. */
export type ErrorCode =
  | QuoteErrorCode
  // Arguments and files
  | "invalid_input"
  | "unknown_model"
  | "wrong_model_type"
  | "no_model_fits"
  | "missing_api_key"
  | "invalid_api_key"
  | "file_too_large"
  | "file_type_refused"
  | "file_unreadable"
  | "media_unreadable"
  | "url_not_allowed"
  | "file_quota_exceeded"
  // The call
  | "aborted"
  | "timeout"
  | "connection_failed"
  | "connection_lost"
  | "invalid_response"
  | "credential_unavailable"
  | "callback_failed"
  | "download_failed"
  | "unexpected_error"
  | "pricing_rules_unavailable"
  | "invalid_pricing_rules"
  | "invalid_pricing_expression"
  // Paying once
  | "outcome_unknown"
  | "idempotency_conflict"
  | "id_retired"
  | "resend_window_expired"
  | "credential_changed"
  | "possible_twin"
  | "journal_unavailable"
  | "journal_damaged"
  | "not_started"
  // The service's refusals
  | "unauthorized"
  | "insufficient_quota"
  | "key_quota_exhausted"
  | "key_daily_quota_exhausted"
  | "key_model_not_allowed"
  | "rate_limit_exceeded"
  | "invalid_request"
  | "invalid_parameters"
  | "content_policy_violation"
  | "service_unavailable"
  | "internal_error"
  // Tasks
  | "task_not_found"
  | "task_failed"
  | "task_cancelled"
  | "wait_timeout"
  | "no_output"
  // Jobs and tools
  | "job_expired"
  | "job_open"
  | "no_result"
  | "result_expired"
  | "task_overdue"
  | "not_approved"
  | "upload_not_found"
  | "quote_required"
  | (string & {});

const TRANSIENT =
  /^(timeout|connection_(failed|lost)|invalid_response|rate_limit_exceeded|internal_error|storage_error|paid_outcome_unknown|no_available_channel|model_unavailable|channel_selection_failed|upload_token_(rate_limited|unavailable))$/;

const ENDS_WITH_TIME =
  /^(wait_timeout|not_started|(journal|credential)_unavailable|token_daily_quota_exceeded|key_daily_quota_exhausted)$/;

/** Whether the same request may succeed within moments, so that the SDK retries it. */
export function isTransient({ code, status = 0 }: { code: string; status?: number }): boolean {
  return TRANSIENT.test(code) || status === 408 || status === 429 || status >= 500;
}

/** Whether the cause of an error can go away with nobody doing anything. */
export function passesByItself(error: { code: string; status?: number }): boolean {
  return isTransient(error) || ENDS_WITH_TIME.test(error.code);
}

/** Whether a request or task was refused for what it shows or says. */
export function isAboutContent(code: string): boolean {
  return /content|moderation|sensitive|policy|safety/.test(code);
}
