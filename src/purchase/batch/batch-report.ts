import type { Money } from "../../core/amounts.js";
import type { ErrorCode } from "../../core/error-codes.js";
import type { ErrorJson } from "../../core/errors.js";
import type { CheckOptions } from "../../http/call.js";
import type { Approval } from "../approve.js";

/** How a batch is sent. Once sending has begun, `signal` and `timeoutMs` only stop further POSTs, and the report is still returned. */
export interface BatchOptions extends SubmitOptions {
  /** Submits at once, from 1 to 100. Default: 10. */
  concurrency?: number;
  /** No item starts later than this after the call began. Default: 25,000. `Infinity` lifts it. */
  startWindowMs?: number;
  /** An earlier report for the same batch. Its accepted items are skipped. */
  resume?: BatchReport;
  /** Called once for each item, as soon as its state is known. What it throws becomes a warning. */
  onItem?: (item: BatchItem) => unknown;
}

/** What every paid call takes. */
export interface SubmitOptions extends CheckOptions {
  /** Called for each request that is accepted. What it throws becomes a warning. */
  onSubmit?: (submission: Submission) => unknown;
}

/** A request that the service has accepted. */
export interface Submission extends Approval {
  /** For `tasks.wait` and `tasks.get`. */
  task_id: string;
  /** The id that was given, or the one that was made. */
  client_request_id: string;
  /** The task came from an earlier attempt under this id, so this one bought nothing. */
  replayed: boolean;
  /** What the service holds until the task ends, if it said. */
  reserved: Money | null;
}

/** What became of one input of a batch. */
export interface BatchItem {
  /** Its place in `inputs`. */
  index: number;
  /** `accepted` has a task. `rejected` was refused. `not_submitted` can simply be sent again. `outcome_unknown` may have a task. */
  state: "accepted" | "rejected" | "not_submitted" | "outcome_unknown";
  /** The item's own id. To call again, use the batch's id and not this one. */
  client_request_id: string;
  /** With `item_ids`: ties the item to its model and input. */
  request_hash?: string;
  /** Its task, once accepted. */
  task_id?: string;
  /** The task came from an earlier attempt. */
  replayed?: boolean;
  /** What an accepted item counts for against the quote and cap of a later call. */
  approved?: {
    status: "estimated" | "token_billed" | "partial" | "needs_input";
    uc: string;
  } | null;
  /** What the service holds for an accepted item, if it said. */
  reserved?: Money | null;
  /** For an unknown outcome: when it was first sent (Unix milliseconds), and a hash of the account, with its name if it is a tenant on a shared key. */
  first_attempt?: { started_at: number; account: string; tenant?: string };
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
  /** Why the batch stopped starting items, if it did. `retryable` is as on an error. */
  stopped?: { code: ErrorCode; message: string; retryable: boolean };
  /** Ties the report to its model and inputs. */
  inputs_hash: string;
  /** When the first call for this batch began, in Unix milliseconds. */
  started_at: number;
}
