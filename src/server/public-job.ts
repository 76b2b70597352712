import { isAboutContent } from "../core/error-codes.js";
import type { ErrorJson } from "../core/errors.js";
import type { PublicJob } from "../core/public.js";
import type { JobRecord } from "../jobs/record.js";

/** A job as its user may see it: with no model, wholesale price, task or words of the service. */
export function showJob({
  sale,
  state,
  metadata,
  content,
  progress,
  error,
  created_at,
}: JobRecord): PublicJob {
  const id = sale?.id ?? "";
  return {
    id,
    offer: metadata.offer ?? "",
    state: state === "needs_review" ? "running" : state,
    input: content?.sold_input ?? {},
    price: metadata.price === undefined ? null : Number(metadata.price),
    progress: progress ?? null,
    results: (content?.results ?? []).map(({ url, stored_url, kind }, index) => ({
      url: stored_url ?? url,
      kind,
      file_id: `result:${index}:${id}`,
    })),
    error: state === "failed" && error ? showError(error) : null,
    created_at: Math.floor(created_at / 1000),
  };
}

function showError({ name, code, message }: ErrorJson): PublicJob["error"] {
  if (name === "JobRefusal") return { code, message };
  if (code === "budget_exceeded")
    return {
      code: "limit_reached",
      message: "You have reached a spending limit. Try again later.",
    };
  if (isAboutContent(code))
    return {
      code: "content_policy_violation",
      message: "The content was not allowed. Change the text or the files.",
    };
  return { code: "task_failed", message: "It could not be made. Try again." };
}
