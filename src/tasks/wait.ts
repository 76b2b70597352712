import { sleep, unlessStopped, withDeadline } from "../core/deadline.js";
import { annotate, toEvoLinkError } from "../core/errors.js";
import { type Call, type CallOptions, callBack } from "../http/call.js";
import { isPassing, retryAfterMs } from "../http/retry.js";
import { defaultEnd, type Followed, nextPauseMs, observe } from "./pacing.js";
import { readTask } from "./read.js";
import { hasEnded, type Task } from "./task.js";
import { TaskFailedError, WaitTimeoutError } from "./task-errors.js";

/** How to wait. Without `timeoutMs`, a wait lasts 10 minutes for images and audio, and 30 for video. */
export interface WaitOptions extends CallOptions {
  /** Called with the task after every successful read, the last one included. */
  onProgress?: (task: Task) => unknown;
}

/** Polls until the task completes. A read that fails for a passing reason is only a missed look. */
export async function waitForTask(
  call: Call,
  id: string,
  { onProgress, timeoutMs }: WaitOptions = {},
): Promise<Task> {
  const followed: Followed = { id, since: Date.now(), last: null };
  const timeLeft = (): number | undefined =>
    timeoutMs === undefined ? defaultEnd(followed) - Date.now() : undefined;
  const look = async (): Promise<number> => {
    try {
      observe(
        followed,
        await withDeadline(call, timeLeft(), (deadline) =>
          readTask({ ...call, ...deadline, maxRetries: 0 }, id),
        ),
      );
    } catch (error) {
      if (!isPassing(error)) throw error;
      return retryAfterMs(error) ?? 0;
    }
    await unlessStopped(callBack("onProgress", onProgress, followed.last as Task), call.signal);
    return 0;
  };

  try {
    while ((timeLeft() ?? 1) > 0) {
      const asked = await look();
      if (followed.last?.status === "completed") return followed.last;
      if (followed.last && hasEnded(followed.last)) throw new TaskFailedError(followed.last);
      await sleep(
        Math.min(Math.max(asked, nextPauseMs(followed)), timeLeft() ?? Number.POSITIVE_INFINITY),
        call.signal,
      );
    }
  } catch (thrown) {
    const error = toEvoLinkError(thrown);
    const isNobodys =
      !followed.last && ["task_not_found", "invalid_task_id", "invalid_input"].includes(error.code);
    if (error.code !== "timeout" || error instanceof TaskFailedError)
      throw annotate(error, { task_id: id, charge: isNobodys ? "none" : "accepted" });
  }
  throw new WaitTimeoutError(id, followed.last);
}
