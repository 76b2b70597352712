import { onAbort, sleep, throwIfStopped, unlessStopped } from "../core/deadline.js";
import { annotate, type ErrorJson, type EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { type CheckOptions, type Context, callBack, openCall } from "../http/call.js";
import type { BatchItem, BatchReport } from "../purchase/batch-report.js";
import type { BatchRequest, GenerationRequest } from "../purchase/request.js";
import type { BatchOptions } from "../purchase/send-batch.js";
import { requestIdOf, type Submission, submitGeneration } from "../purchase/submit.js";
import { submitBatch } from "../purchase/submit-batch.js";
import type { Task } from "./task.js";
import { TaskFailedError } from "./task-errors.js";
import { type WaitOptions, waitForTask } from "./wait.js";
import { type Ending, Watcher } from "./watcher.js";

/** How to submit and wait. `timeoutMs` bounds both together. */
export interface RunOptions extends WaitOptions, CheckOptions {
  /** Called, and awaited, between the submit and the wait: the place to store the task's id. */
  onSubmit?: (submission: Submission) => unknown;
}

/** How to run a long batch. Without `timeoutMs`, each task gets the usual wait from when it is accepted. */
export interface RunBatchOptions extends Omit<BatchOptions, "startWindowMs">, WaitOptions {}

/** How one input of a batch ended: with its completed task, or with the reason why there is none. */
export type BatchResult =
  | { index: number; task: Task; error?: undefined }
  | { index: number; error: ErrorJson; task?: undefined };

export async function runGeneration(
  context: Context,
  request: GenerationRequest,
  options: RunOptions = {},
): Promise<Task> {
  const startedAt = Date.now();
  const submission = await submitGeneration(context, request, options);
  const timeoutMs = options.timeoutMs && Math.max(0, options.timeoutMs - (Date.now() - startedAt));
  const call = openCall(context, { ...options, timeoutMs });
  try {
    await unlessStopped(callBack("onSubmit", options.onSubmit, submission), call.signal);
    return await waitForTask(call, submission.task_id, options);
  } catch (error) {
    throw afterAcceptance(toEvoLinkError(error), submission);
  } finally {
    call.close();
  }
}

/** Follows accepted items while later ones are still being submitted. */
export async function* runBatch(
  context: Context,
  request: BatchRequest,
  options: RunBatchOptions = {},
): AsyncGenerator<BatchResult, void> {
  const client_request_id = requestIdOf(context, {
    client_request_id: request?.client_request_id ?? options.resume?.client_request_id,
  });
  const call = openCall(context, options);
  const watcher = new Watcher(call, options);
  const accepted = new Map<string, BatchItem>();
  const ready: BatchResult[] = [];
  const onItem = (item: BatchItem): unknown => {
    if (item.error) ready.push({ index: item.index, error: item.error });
    if (item.task_id) watcher.add(item.task_id);
    if (item.task_id) accepted.set(item.task_id, item);
    return options.onItem?.(item);
  };

  const submitting = new AbortController();
  const stopListening = onAbort(call.signal, () => submitting.abort(call.signal.reason));
  const batchOptions = {
    ...options,
    onItem,
    signal: submitting.signal,
    startWindowMs: Number.POSITIVE_INFINITY,
  };
  const report: Promise<BatchReport> = submitBatch(
    context,
    { ...request, client_request_id },
    batchOptions,
  );
  let isSubmitting = true;
  const submitted = report.then(noop, noop).then(() => {
    isSubmitting = false;
  });

  try {
    while (isSubmitting || !watcher.isEmpty || ready.length > 0) {
      yield* ready.splice(0);
      if (!watcher.isEmpty)
        yield* (await watcher.round()).map((ending) =>
          toResult(ending, accepted.get(ending.id) as BatchItem),
        );
      else if (isSubmitting)
        await Promise.race([submitted, sleep(100, new AbortController().signal)]);
    }
    await report;
    if (options.signal) throwIfStopped(options.signal);
  } catch (thrown) {
    submitting.abort();
    const items = (await report.catch(noop))?.items ?? [];
    const charge = items.some(({ state }) => state === "outcome_unknown") ? "possible" : undefined;
    const error = toEvoLinkError(thrown);
    throw annotate(error, {
      client_request_id,
      retry: error.retry ?? "same_id",
      charge: accepted.size > 0 ? "accepted" : charge,
    });
  } finally {
    // Leaving early starts nothing more, and lets what has started be recorded.
    submitting.abort();
    await submitted;
    stopListening();
    call.close();
  }
}

function toResult(ending: Ending, { index, client_request_id }: BatchItem): BatchResult {
  if ("task" in ending && ending.task.status === "completed") return { index, task: ending.task };
  const error = "task" in ending ? new TaskFailedError(ending.task) : ending.error;
  return {
    index,
    error: afterAcceptance(error, { client_request_id, task_id: ending.id }).toJSON(),
  };
}

function afterAcceptance(
  error: EvoLinkError,
  { client_request_id, task_id }: Pick<Submission, "client_request_id" | "task_id">,
): EvoLinkError {
  return annotate(error, {
    charge: "accepted",
    retry: error.retry ?? "same_id",
    client_request_id,
    task_id,
  });
}

function noop(): undefined {
  return undefined;
}
