import type { ClientContext } from "../client/context.js";
import { openDeadline, throwIfStopped } from "../core/deadline.js";
import type { ErrorJson } from "../core/errors.js";
import { toEvoLinkError } from "../core/errors.js";
import type { OrderHandle } from "../orders/handle.js";
import { recallTask } from "../orders/settle-tasks.js";
import type { BatchOptions } from "../purchase/batch/batch-report.js";
import { openPaidCall } from "../purchase/purchase.js";
import type { ItemResult } from "../purchase/report-item.js";
import type { BatchRequest } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import type { Task } from "./service/task.js";
import { planBatch, submitBatch } from "./submit.js";
import { TaskFailedError } from "./task-errors.js";
import type { WaitOptions, Watched } from "./watcher.js";
import { Watcher } from "./watcher.js";

/** How to run a long batch. Without `timeoutMs`, each task gets the usual wait from when it is accepted. */
export interface RunBatchOptions extends Omit<BatchOptions, "startWindowMs">, WaitOptions {}

/** How one input of a batch ended: with its completed task, or with the reason why there is none. */
export type BatchResult = (
  | { task: Task; error?: undefined }
  | { error: ErrorJson; task?: undefined }
) & {
  /** Its place in `inputs`. */
  index: number;
  /** The batch's `client_request_id`, given or generated. Call again with it. */
  batch_id: string;
  /** Things worth showing: those of the whole batch, and those of this item. */
  warnings: string[];
};

/** Follows accepted items while later ones are still being submitted. */
export async function* runBatch(
  context: ClientContext,
  request: BatchRequest,
  options: RunBatchOptions = {},
): AsyncGenerator<BatchResult, void> {
  const plan = planBatch(context, request, { ...options, startWindowMs: Number.POSITIVE_INFINITY });
  const batch_id = plan.id;
  const call = await openPaidCall(context, request, plan);
  const watcher = new Watcher(call, options);
  const accepted = new Map<string, ItemResult>();
  const ready: BatchResult[] = [];
  /** Orders that hold their ended task, which need no request. */
  const recalled: OrderHandle[] = [];
  let wake = (): void => undefined;
  const onResult = (result: ItemResult): void => {
    const { index, task_id, error } = result.report;
    wake();
    if (error) ready.push({ index, error, batch_id, warnings: result.allWarnings() });
    if (!task_id) return;
    accepted.set(task_id, result);
    if (result.order.record?.task) recalled.push(result.order);
    else watcher.add(task_id, true);
  };
  const toResult = ({
    id: task_id,
    task,
    error,
  }: Pick<Watched, "id" | "task" | "error">): BatchResult => {
    const { report, allWarnings } = accepted.get(task_id) as ItemResult;
    const common = {
      index: report.index,
      batch_id,
      warnings: [...allWarnings(), ...(task?.warnings ?? [])],
    };
    if (task?.status === "completed") return { ...common, task };
    const ending = { type: "accepted", error: error ?? new TaskFailedError(task as Task) } as const;
    const ids = { client_request_id: report.client_request_id, batch_id };
    return { ...common, error: withVerdict(ending, { ...plan, task_id }, ids).toJSON() };
  };

  const submitting = openDeadline(call);
  const report = submitBatch({ ...call, ...submitting }, request, { ...plan, onResult });
  let isSubmitting = true;
  const submitted = Promise.allSettled([report]).then(() => {
    isSubmitting = false;
    wake();
  });

  try {
    while (isSubmitting || !watcher.isEmpty || ready.length + recalled.length > 0) {
      yield* ready.splice(0);
      for (const order of recalled.splice(0)) {
        const task = (await recallTask(order)) as Task;
        yield toResult({ id: task.id, task });
      }
      if (!watcher.isEmpty) yield* (await watcher.round()).map(toResult);
      else if (isSubmitting && ready.length + recalled.length === 0)
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
    }
    if (options.signal) throwIfStopped(options.signal);
  } catch (thrown) {
    submitting.abort();
    const { items } = await report;
    const history = {
      ...plan,
      task_id: items.find((item) => item.task_id)?.task_id,
      isUnresolved: items.some(({ state }) => state === "outcome_unknown"),
    };
    const error = toEvoLinkError(thrown);
    const ids = { client_request_id: batch_id, batch_id, task_ids: [...accepted.keys()] };
    throw withVerdict({ type: "not_sent", error }, history, ids);
  } finally {
    // Leaving early starts nothing more, and lets what has started be recorded.
    submitting.abort();
    await submitted;
    submitting.close();
    call.close();
  }
  await report;
}
