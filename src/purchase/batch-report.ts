import * as z from "zod/mini";
import { ApiError, type ErrorJson, EvoLinkError } from "../core/errors.js";
import { meaningOf } from "../http/codes.js";
import { isPassing } from "../http/retry.js";
import { approvedSchema } from "./journal/records.js";
import type { Approval } from "./plan.js";

/** What became of one input of a batch. */
export interface BatchItem {
  /** Its place in `inputs`. */
  index: number;
  /** `accepted` has a task. `rejected` was refused. `not_submitted` can simply be sent again. `outcome_unknown` may have a task. */
  state: "accepted" | "rejected" | "not_submitted" | "outcome_unknown";
  /** The item's own id. */
  client_request_id: string;
  /** Its task, once accepted. */
  task_id?: string;
  /** The task came from an earlier attempt. */
  replayed?: boolean;
  /** What an accepted item counts for against the quote and cap of a later call. */
  approved?: {
    status: "estimated" | "token_billed" | "partial" | "needs_input";
    uc: string;
  } | null;
  /** Why it is not accepted. */
  error?: ErrorJson;
}

/** The result of a batch call. Plain JSON: store it, and pass it as `resume` if the client has no journal. */
export interface BatchReport extends Approval {
  /** The batch's id. Call again with it, and the same inputs, to send what remains. */
  client_request_id: string;
  /** Every item is accepted. */
  complete: boolean;
  /** In the order of `inputs`. */
  items: BatchItem[];
  /** Ties the report to its model and inputs. */
  inputs_hash: string;
  /** When the first call for this batch began, in Unix milliseconds. */
  started_at: number;
}

export const resumeSchema = z.object({
  client_request_id: z.string(),
  inputs_hash: z.string(),
  started_at: z.number(),
  items: z.array(
    z.object({
      index: z.int(),
      state: z.string(),
      task_id: z.optional(z.string()),
      approved: z.optional(approvedSchema),
    }),
  ),
});

const NOT_STARTED = {
  window_closed: "The batch's start window closed before this item's turn.",
  aborted: "The batch was stopped before this item's turn.",
  stopped: "Another item was refused for a reason that holds for all of them.",
};

export function notStarted(reason: keyof typeof NOT_STARTED): EvoLinkError {
  return new EvoLinkError(NOT_STARTED[reason], {
    code: "not_started",
    next_step: "Call again with the same client_request_id and inputs.",
  });
}

export function stateOf(error: EvoLinkError): BatchItem["state"] {
  if (error.charge !== "none") return "outcome_unknown";
  return error instanceof ApiError && !isPassing(error) ? "rejected" : "not_submitted";
}

/** A stored refusal is left out, since its cause may be gone by now. */
export function hitsEveryItem(error: EvoLinkError): boolean {
  const refusal = error.cause ?? error;
  return (
    refusal instanceof ApiError &&
    !refusal.details.replayed &&
    meaningOf(refusal.code, refusal.status).general === true
  );
}
