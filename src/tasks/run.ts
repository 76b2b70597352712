import type { ClientCall } from "../client/context.js";
import { unlessStopped } from "../core/deadline.js";
import { toEvoLinkError } from "../core/errors.js";
import type { CheckOptions } from "../http/call.js";
import { callBack } from "../http/call.js";
import { recallTask } from "../orders/settle-tasks.js";
import type { Submission } from "../purchase/batch/batch-report.js";
import type { PurchasePlan } from "../purchase/purchase.js";
import type { GenerationRequest } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import type { Task } from "./service/task.js";
import { submitOne } from "./submit.js";
import { TaskFailedError } from "./task-errors.js";
import { waitForTask } from "./wait.js";
import type { WaitOptions } from "./watcher.js";

/** How to submit and wait. `timeoutMs` bounds both together. */
export interface RunOptions extends WaitOptions, CheckOptions {
  /** Called, and awaited, between the submit and the wait: the place to store the task's id. */
  onSubmit?: (submission: Submission) => unknown;
}

/** A completed task that a paid call has bought. */
export interface PurchasedTask extends Task {
  /** Things worth showing, from approval and from what followed it. */
  warnings: string[];
}

export async function runGeneration(
  call: ClientCall,
  request: GenerationRequest,
  plan: PurchasePlan,
): Promise<PurchasedTask> {
  // Here a callback that throws is an error, so it is not left to the purchase.
  const { onSubmit, ...options } = plan.options as RunOptions;
  const { submission, order } = await submitOne(call, request, { ...plan, options });
  const { task_id, client_request_id, warnings } = submission;
  try {
    await unlessStopped(callBack("onSubmit", onSubmit, submission), call.signal);
    const task = (await recallTask(order)) ?? (await waitForTask(call, task_id, options));
    if (task.status !== "completed") throw new TaskFailedError(task);
    return { ...task, warnings: [...warnings, ...(task.warnings ?? [])] };
  } catch (error) {
    const ending = { type: "accepted", error: toEvoLinkError(error) } as const;
    throw withVerdict(ending, { ...plan, task_id }, { client_request_id });
  }
}
