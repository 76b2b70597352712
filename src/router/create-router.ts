import type { EvoLink } from "../client/client.js";
import { toEvoLinkError } from "../core/errors.js";
import type { CallOptions } from "../http/call.js";
import { runCall } from "../http/call.js";
import { withAccount } from "../orders/accounts.js";
import { openOrder } from "../orders/handle.js";
import { recallTask } from "../orders/settle-tasks.js";
import { toApproval } from "../purchase/approve.js";
import type { Submission } from "../purchase/batch/batch-report.js";
import type { GenerationRequest } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import type { PurchasedTask, RunOptions } from "../tasks/run.js";
import type { Task } from "../tasks/service/task.js";
import { hasEnded } from "../tasks/service/task.js";
import { TaskFailedError } from "../tasks/task-errors.js";
import type { WaitOptions } from "../tasks/watcher.js";
import type { Buy, RoutedSubmission, RoutedTask } from "./fallback.js";
import { route } from "./fallback.js";
import type { RouterJob } from "./job.js";
import { parseJob } from "./job.js";
import type { Plan } from "./plan.js";
import { planJob, unknownModels } from "./plan.js";

/** Runs a job on whichever model suits it. `run` and `submit` spend money. */
export interface Router {
  /**
   * Prices a job on every model that can do it. It is free, and uploads nothing.
   *
   * @example
   * ```ts
   * const { ranked } = await router.plan({ type: "video", input: { prompt: "a paper lighthouse", duration: 5 } });
   * for (const { model, estimate } of ranked) console.log(model, estimate.total?.usd);
   * ```
   */
  plan(job: RouterJob, options?: CallOptions): Promise<Plan>;
  /**
   * **Paid.** Runs a job, and tries the next model only when the last provably cost nothing.
   *
   * @example
   * ```ts
   * const input = { prompt: "a paper lighthouse" };
   * const { task, model } = await router.run({ type: "image", input, max_cost_usd: 0.05, client_request_id: "order-42" });
   * ```
   */
  run(job: RouterJob, options?: WaitOptions): Promise<RoutedTask>;
  /**
   * **Paid.** Gives the job's live attempt, or starts the next if it has failed. Call it again from your callback.
   *
   * @example
   * ```ts
   * const input = { prompt: "a paper lighthouse" };
   * const callback_url = "https://example.com/done";
   * const { task_id } = await router.submit({ type: "video", input, callback_url, client_request_id: "order-42" });
   * ```
   */
  submit(job: RouterJob, options?: CallOptions): Promise<RoutedSubmission>;
}

/**
 * Makes a router on a client.
 *
 * @example
 * ```ts
 * const { ranked } = await createRouter(evolink).plan({ type: "image", input: { prompt: "a cup" } });
 * ```
 */
export function createRouter(client: EvoLink): Router {
  return {
    plan: async (job, options) => planJob(client, parseJob(job), options),

    run: (job, options) => runRouted(client, job, options),
    submit: (job, options) => submitRouted(client, job, options),
  };
}

export async function runRouted(
  client: EvoLink,
  given: RouterJob,
  runOptions?: RunOptions,
): Promise<RoutedTask> {
  const job = parseJob(given);
  const options = sharingTimeout(client, runOptions);
  const buy: Buy<PurchasedTask> = async (request, known) => {
    let { client_request_id = "" } = request;
    const onSubmit = (submission: Submission): unknown => {
      client_request_id = submission.client_request_id;
      return runOptions?.onSubmit?.(submission);
    };
    const task = known
      ? ({
          warnings: [],
          ...(await followTask(client, replayOf(known, request), options(), "wait")),
        } as PurchasedTask)
      : await client.tasks.run(request, { ...options(), onSubmit });
    return { task_id: task.id, client_request_id, value: task };
  };
  const { value, ...routed } = await route({ client, job, options, buy });
  return {
    task: { ...value, warnings: [...unknownModels(client, job), ...value.warnings] },
    ...routed,
  };
}

export async function submitRouted(
  client: EvoLink,
  given: RouterJob,
  callOptions?: CallOptions,
): Promise<RoutedSubmission> {
  const job = parseJob(given);
  const options = sharingTimeout(client, callOptions);
  const buy: Buy<Submission> = async (request, known) => {
    const submission = known
      ? replayOf(known, request)
      : await client.tasks.submit(request, options());
    if (submission.replayed) await followTask(client, submission, options(), "get");
    return { ...submission, value: submission };
  };
  const { value, ...routed } = await route({ client, job, options, buy });
  return { ...value, warnings: [...unknownModels(client, job), ...value.warnings], ...routed };
}

function replayOf(task_id: string, { client_request_id = "" }: GenerationRequest): Submission {
  return {
    task_id,
    client_request_id,
    replayed: true,
    reserved: null,
    ...toApproval(null, null, []),
  };
}

/** The task of an earlier call: as its order has recorded it, or else from the service. It throws if it has failed. */
export async function followTask(
  client: EvoLink,
  { task_id, client_request_id }: Pick<Submission, "task_id" | "client_request_id">,
  options: CallOptions,
  method: "get" | "wait",
): Promise<Task> {
  try {
    const recorded = await runCall(client.getContext(), options, async (call) =>
      recallTask(await openOrder(await withAccount(call), client_request_id)),
    );
    const task = recorded?.id === task_id ? recorded : await client.tasks[method](task_id, options);
    if (hasEnded(task) && task.status !== "completed") throw new TaskFailedError(task);
    return task;
  } catch (error) {
    throw withVerdict(
      { type: "accepted", error: toEvoLinkError(error) },
      { task_id },
      { client_request_id },
    );
  }
}

/** `timeoutMs` bounds all attempts together, so each gets what is left of it. */
function sharingTimeout<O extends CallOptions>(
  { clock }: EvoLink,
  options: O | undefined,
): () => O {
  const startedAt = clock.now();
  const timeoutMs = options?.timeoutMs;
  return () =>
    ({
      ...options,
      timeoutMs: timeoutMs && Math.max(0, timeoutMs - (clock.now() - startedAt)),
    }) as O;
}
