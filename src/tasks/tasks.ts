import type { ModelId } from "../catalog/input.js";
import type { ClientContext } from "../client/context.js";
import { parseArguments } from "../core/arguments.js";
import { type CallOptions, openCall, runCall } from "../http/call.js";
import type {
  BatchOptions,
  BatchReport,
  Submission,
  SubmitOptions,
} from "../purchase/batch/batch-report.js";
import type { BatchRequest, GenerationRequest } from "../purchase/request.js";
import { type CallbackSource, confirmCallback } from "./callback.js";
import {
  iterateTasks,
  type ListedTask,
  type ListParams,
  listTasks,
  type TaskPage,
} from "./list.js";
import { type ManyTasks, readTask, readTasks, taskIdSchema, taskIdsSchema } from "./read.js";
import type { Resolution } from "./resolve.js";
import { resolveRequest } from "./resolve.js";
import type { PurchasedTask } from "./run.js";
import { type RunOptions, runGeneration } from "./run.js";
import type { BatchResult, RunBatchOptions } from "./run-batch.js";
import { runBatch } from "./run-batch.js";
import type { Task } from "./service/task.js";
import { planBatch, planSingle, runPaidCall, submitBatch, submitOne } from "./submit.js";
import { waitForTask, watchTasks } from "./wait.js";
import type { WaitOptions } from "./watcher.js";

/** Generations. `submit`, `run`, `submitBatch` and `runBatch` spend money; the rest is free. */
export class Tasks {
  readonly #context: ClientContext;

  /** @internal */
  constructor(context: ClientContext) {
    this.#context = context;
  }

  /**
   * *Paid.** Checks, prices and submits one generation, and returns as soon as it is accepted.
   *
   * @example
   * ```ts
   * const request = { model: "z-image-turbo", input: { prompt: "a cup" } };
   * const { task_id } = await evolink.tasks.submit({ ...request, client_request_id: "order-42" });
   * ```
   */
  async submit<M extends ModelId>(
    request: GenerationRequest<M>,
    options?: SubmitOptions,
  ): Promise<Submission> {
    const plan = planSingle(this.#context, request, options);
    return (await runPaidCall(this.#context, request, plan, submitOne)).submission;
  }

  /**
   * *Paid.** Submits, then waits for the completed task.
   *
   * @example
   * ```ts
   * const request = { model: "z-image-turbo", input: { prompt: "a cup" } };
   * const { results, cost } = await evolink.tasks.run({ ...request, max_cost_usd: 0.05 });
   * ```
   */
  async run<M extends ModelId>(
    request: GenerationRequest<M>,
    options?: RunOptions,
  ): Promise<PurchasedTask> {
    const plan = planSingle(this.#context, request, options);
    return runPaidCall(this.#context, request, plan, runGeneration);
  }

  /**
   * *Paid.** Submits many inputs under one quote and cap. Call again with the same id and inputs
   * to send what remains.
   *
   * @example
   * ```ts
   * const inputs = [{ prompt: "a cup" }, { prompt: "a jug" }];
   * const batch = { model: "z-image-turbo", inputs, client_request_id: "set-7" };
   * const { complete, items } = await evolink.tasks.submitBatch(batch);
   * ```
   */
  async submitBatch<M extends ModelId>(
    request: BatchRequest<M>,
    options?: BatchOptions,
  ): Promise<BatchReport> {
    const plan = planBatch(this.#context, request, options);
    return runPaidCall(this.#context, request, plan, submitBatch);
  }

  /**
   * *Paid.** Submits a batch with no start window, and yields each item once, as it ends.
   *
   * @example
   * ```ts
   * const inputs = [{ prompt: "a cup" }, { prompt: "a jug" }];
   * const batch = { model: "z-image-turbo", inputs, client_request_id: "set-7" };
   * for await (const { index, task } of evolink.tasks.runBatch(batch)) console.log(index, task);
   * ```
   */
  runBatch<M extends ModelId>(
    request: BatchRequest<M>,
    options?: RunBatchOptions,
  ): AsyncGenerator<BatchResult, void> {
    return runBatch(this.#context, request, options);
  }

  /**
   * Records in the journal what you found out about a request whose outcome was unknown. An
   * abandoned one may be sent afresh. A retired one, which must have no task, is never sent again.
   *
   * @example
   * ```ts
   * await evolink.tasks.resolve("order-42", { task_id: taskId });
   * ```
   */
  resolve(clientRequestId: string, resolution: Resolution, options?: CallOptions): Promise<void> {
    return runCall(this.#context, options, (call) =>
      resolveRequest(call, clientRequestId, resolution),
    );
  }

  /**
   * Reads a task as it is now.
   *
   * @example
   * ```ts
   * const { status, progress } = await evolink.tasks.get(taskId);
   * ```
   */
  get(id: string, options?: CallOptions): Promise<Task> {
    return runCall(this.#context, options, (call) =>
      readTask(call, parseArguments(taskIdSchema, id, "task_id")),
    );
  }

  /**
   * Reads any number of tasks, 50 to a request.
   *
   * @example
   * ```ts
   * const { tasks, missing } = await evolink.tasks.getMany([taskId]);
   * ```
   */
  getMany(ids: readonly string[], options?: CallOptions): Promise<ManyTasks> {
    return runCall(this.#context, options, (call) =>
      readTasks(call, parseArguments(taskIdsSchema, ids, "task_ids")),
    );
  }

  /**
   * Waits for a task to complete. Giving up cancels nothing.
   *
   * @throws `TaskFailedError` or `WaitTimeoutError`.
   *
   * @example
   * ```ts
   * const { results } = await evolink.tasks.wait(taskId, { timeoutMs: 120_000 });
   * ```
   */
  async wait(id: string, options?: WaitOptions): Promise<Task> {
    const call = openCall(this.#context, options);
    try {
      return await waitForTask(call, parseArguments(taskIdSchema, id, "task_id"), options);
    } finally {
      call.close();
    }
  }

  /**
   * Yields each task once, as it ends, failed ones too. If one is not found or runs out of time,
   * that is thrown after the others.
   *
   * @example
   * ```ts
   * for await (const { id, status } of evolink.tasks.watch([taskId])) console.log(id, status);
   * ```
   */
  async *watch(ids: readonly string[], options?: WaitOptions): AsyncGenerator<Task, void> {
    const call = openCall(this.#context, options);
    try {
      yield* watchTasks(call, parseArguments(taskIdsSchema, ids, "task_ids"), options);
    } finally {
      call.close();
    }
  }

  /**
   * One page of the whole account's history, with results and errors filled in.
   *
   * @example
   * ```ts
   * const { tasks, next_page } = await evolink.tasks.list({ status: "failed", since: "2h" });
   * ```
   */
  list(params: ListParams = {}, options?: CallOptions): Promise<TaskPage> {
    return runCall(this.#context, options, (call) => listTasks(call, params));
  }

  /**
   * Yields the history page after page, and stops at `since`.
   *
   * @example
   * ```ts
   * for await (const task of evolink.tasks.iterate({ since: "7d" })) console.log(task.id);
   * ```
   */
  iterate(params: ListParams = {}, options?: CallOptions): AsyncGenerator<ListedTask, void> {
    return iterateTasks(this.#context, params, options);
  }

  /**
   * Reads the task that a callback names. The callback's own claims are ignored, since anyone can
   * send one.
   *
   * @example
   * ```ts
   * const handle = async (request: Request) => (await evolink.tasks.fromCallback(request)).status;
   * ```
   */
  fromCallback(source: CallbackSource, options?: CallOptions): Promise<Task> {
    return runCall(this.#context, options, (call) => confirmCallback(call, source));
  }
}
