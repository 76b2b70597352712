import { EvoLinkError, messageOf } from "../core/errors.js";
import type { Task } from "./service/task.js";
import { wasCharged } from "./service/task.js";

const WORTH_REPEATING =
  /^(generation_timeout|service_(error|unavailable)|resource_exhausted|quota_exceeded|channel_.*|upstream_error|rate_limited|unknown_error|request_cancelled)$/;

/** The task ended as `failed`, which as a rule costs nothing, or as `cancelled`. Its `code` is the task's own. */
export class TaskFailedError extends EvoLinkError {
  /** Tells the classes apart, in JSON too. */
  override name = "TaskFailedError";

  constructor(
    /** The task as it ended. */
    readonly task: Task,
  ) {
    const cancelled = task.status === "cancelled";
    const code = task.error?.code ?? (cancelled ? "task_cancelled" : "task_failed");
    const advice =
      cancelled || WORTH_REPEATING.test(code)
        ? "Try again later"
        : "Change the input and try again";
    super(
      `Task ${task.id} ${cancelled ? "was cancelled" : "failed"} (${code})${task.error?.message ? `: ${task.error.message}` : "."}`,
      {
        code,
        charge: "accepted",
        retry: "new_id",
        retryable: false,
        task_id: task.id,
        next_step: `${billingOf(task)} ${advice}, under a new client_request_id.`,
      },
    );
  }
}

function billingOf(task: Task): string {
  if (wasCharged(task)) return "The service has charged for it.";
  if (task.status === "cancelled") return "Check whether it was charged.";
  if (task.error?.code === "request_cancelled")
    return "It was cancelled at the service, through no fault of the input.";
  if (task.error?.code === "unknown_error")
    return "The service gave no reason. A failed task is not charged.";
  return "A failed task is not charged.";
}

/** The wait ran out. The task goes on, and is charged when it completes. */
export class WaitTimeoutError extends EvoLinkError {
  /** Tells the classes apart, in JSON too. */
  override name = "WaitTimeoutError";

  constructor(
    taskId: string,
    /** The task as last read; `null` if no read succeeded. */
    readonly task: Task | null,
    /** Every task that had not ended, when several were being followed. */
    readonly pending: string[] = [taskId],
    /** Why the last read failed, if it did. */
    cause?: unknown,
  ) {
    const failure = cause === undefined ? "" : ` The last read failed: ${messageOf(cause)}`;
    const others = pending.length > 1 ? `, with ${pending.length - 1} more unfinished` : "";
    super(
      `Gave up waiting for task ${taskId}, ${task ? `which is ${task.status}` : "which could not be read"}${others}.${failure}`,
      {
        code: "wait_timeout",
        charge: "accepted",
        task_id: taskId,
        task_ids: pending,
        cause,
        next_step: "Wait for it again by its id. Do not submit it again.",
      },
    );
  }
}
