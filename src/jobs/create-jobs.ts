import * as z from "zod/mini";
import type { ModelId } from "../catalog/input.js";
import type { EvoLink } from "../client/client.js";
import type { AccountCall, ClientCall } from "../client/context.js";
import { integer, parseArguments } from "../core/arguments.js";
import { invalid } from "../core/errors.js";
import type { CallOptions, CheckOptions } from "../http/call.js";
import { callback, runCall } from "../http/call.js";
import { pinKey } from "../http/connection.js";
import { requireOrders } from "../journal/storage.js";
import { cursorSchema } from "../journal/table.js";
import { withAccount } from "../orders/accounts.js";
import { metadataSchema, storedIdSchema } from "../orders/record.js";
import { generationSchema, requestIdSchema } from "../purchase/request.js";
import type { CallbackSource } from "../tasks/callback.js";
import { readCallbackId } from "../tasks/callback.js";
import { advance } from "./advance.js";
import { takeCallback } from "./callback.js";
import { type DeleteReport, deleteAll, deleteJob } from "./delete.js";
import { isStopping } from "./derive.js";
import { findJobs, listJobs } from "./find.js";
import type { JobsOptions } from "./hooks.js";
import type { Job, JobState } from "./job.js";
import { toPublicJob } from "./job.js";
import { type JobEstimate, priceJob, toEstimate } from "./price.js";
import type { JobRecord, KeptJob } from "./record.js";
import { isEnded, JOB_STATES, readJob } from "./record.js";
import type {
  ModelJobRequest,
  ParsedJobRequest,
  RoutedJobRequest,
  StepsJobRequest,
  StepsPlan,
} from "./request.js";
import { parseJobRequest } from "./request.js";
import { createJob, findRepeat } from "./start.js";
import type { JobsSyncReport } from "./sync.js";
import { syncJobs } from "./sync.js";
import { waitForJob } from "./wait.js";
import { JobWorker } from "./worker.js";

/** Which jobs to list. */
export interface JobListParams {
  /** Only those in this state. */
  state?: JobState;
  /** Only those that have all of these entries. */
  metadata?: Record<string, string>;
  /** 1 to 200. Default: 50. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
}

/** One page of jobs, newest first. */
export interface JobPage {
  /** This page. */
  jobs: Job[];
  /** `null` on the last page. */
  next_cursor: string | null;
}

/** Jobs in a client's journal. `start`, and every call that moves a job on, may spend money. */
export interface Jobs {
  /**
   * **Paid.** Prices a job, uploads its files, records it, and tries once to send it. Once it is
   * recorded, a failure is not thrown: look at its `state`. If it throws `journal_unavailable` or `timeout`, repeat it.
   *
   * @example
   * ```ts
   * const input = { prompt: "a paper lighthouse" };
   * await createJobs(evolink).start({ id: "order-42", model: "z-image-turbo", input, max_cost_usd: 0.05 });
   * ```
   */
  start<M extends ModelId, const Models = Record<string, string>>(
    request: ModelJobRequest<M> | RoutedJobRequest | StepsJobRequest<Models>,
    options?: CheckOptions,
  ): Promise<Job>;
  /**
   * Prices every step of a job. It is free, and uploads nothing.
   *
   * @example
   * ```ts
   * const steps = { hero: { model: "z-image-turbo", input: { prompt: "a paper fox" } } };
   * const { total } = await createJobs(evolink).estimate({ steps });
   * ```
   */
  estimate<const Models>(
    plan: StepsPlan<Models>,
    options?: CheckOptions,
  ): Promise<JobEstimate<keyof Models>>;
  /**
   * Moves a job on until it has ended or needs review. It stores the results and runs `onEnd`, so a script needs no cron.
   *
   * @example
   * ```ts
   * const { state, results } = await createJobs(evolink).wait("order-42", { timeoutMs: 600_000 });
   * ```
   */
  wait(id: string, options?: CallOptions): Promise<Job>;
  /**
   * Finds jobs by any id that a person may hold: the job's, the browser's, an order's or a task's.
   *
   * @example
   * ```ts
   * for (const { id, state, metadata } of await createJobs(evolink).find(taskId)) console.log(id, state, metadata);
   * ```
   */
  find(id: string, options?: CallOptions): Promise<Job[]>;
  /**
   * Deletes a finished job with its inputs, results, metadata and files. What it cost still counts, and its id
   * never buys again. False if there is no such job. It throws `job_open` for one that has not finished.
   *
   * @example
   * ```ts
   * await createJobs(evolink).delete("order-42");
   * ```
   */
  delete(id: string, options?: CallOptions): Promise<boolean>;
  /**
   * Deletes every finished job and order that has all of this metadata. For a `user` alone, their uploads go too.
   *
   * @example
   * ```ts
   * const { deleted, open } = await createJobs(evolink).deleteAll({ metadata: { user: "7" } });
   * ```
   */
  deleteAll(
    params: { metadata: Record<string, string> },
    options?: CallOptions,
  ): Promise<DeleteReport>;
  /**
   * Reads a job, and moves it on as far as it quickly can. It stores nothing.
   *
   * @example
   * ```ts
   * const job = await createJobs(evolink).get("order-42");
   * ```
   */
  get(id: string, options?: CallOptions): Promise<Job | null>;
  /**
   * Lists jobs, newest first, with no request to the service.
   *
   * @example
   * ```ts
   * const { jobs } = await createJobs(evolink).list({ state: "needs_review" });
   * ```
   */
  list(params?: JobListParams, options?: CallOptions): Promise<JobPage>;
  /**
   * Sends no more steps of a job, which ends as `cancelled` once its running ones have. It gives up a step that needs
   * review. Once every step is sent, it changes nothing.
   *
   * @example
   * ```ts
   * const isCancelled = (await createJobs(evolink).cancel("order-42"))?.state === "cancelled";
   * ```
   */
  cancel(id: string, options?: CallOptions): Promise<Job | null>;
  /**
   * Moves on the job whose task a callback names, all the way. For any other task it gives `null`, with no request to the service.
   *
   * @example
   * ```ts
   * const handle = (request: Request) => createJobs(evolink).fromCallback(request);
   * ```
   */
  fromCallback(source: CallbackSource, options?: CallOptions): Promise<Job | null>;
  /**
   * Moves every job on in turn, and does all that `orders.sync` does. With a `timeoutMs`, it waits out rate limits until then.
   *
   * @example
   * ```ts
   * const { warnings } = await createJobs(evolink).sync({ timeoutMs: 50_000 });
   * ```
   */
  sync(options?: CallOptions): Promise<JobsSyncReport>;
  /** @internal For `evolink-sdk/server`. */
  getSetup(): { client: EvoLink; hooks: JobsOptions };
}

const optionsSchema = z.strictObject({
  onStart: callback,
  onEnd: callback,
  callbackUrl: generationSchema.shape.callback_url,
});

const listSchema = z.strictObject({
  state: z.optional(z.enum(JOB_STATES)),
  metadata: metadataSchema,
  limit: z._default(integer(1, 200), 50),
  cursor: cursorSchema,
});

/**
 * Makes jobs on a client whose journal keeps orders.
 *
 * @example
 * ```ts
 * const jobs = createJobs(evolink, { onEnd: (job) => console.log(job.id, job.state, job.results) });
 * ```
 */
export function createJobs(client: EvoLink, options: JobsOptions = {}): Jobs {
  const hooks = parseArguments(optionsSchema, options) as JobsOptions;
  const context = client.getContext();
  requireOrders(context, "jobs");
  const run = <T>(
    options: CheckOptions | undefined,
    work: (call: AccountCall) => Promise<T>,
  ): Promise<T> => runCall(context, options, async (call) => work(await withAccount(pinKey(call))));
  /** The request is copied before anything is awaited, so the caller may change its objects at once. */
  const withRequest = <T>(
    request: unknown,
    options: CheckOptions | undefined,
    work: (call: AccountCall, wanted: ParsedJobRequest) => Promise<T>,
  ): Promise<T> =>
    runCall(context, options, async (call: ClientCall) => {
      const wanted = await parseJobRequest(call, request);
      return work(await withAccount(pinKey(call)), wanted);
    });
  const read = (call: AccountCall, id: string): Promise<KeptJob | undefined> =>
    readJob(call, parseArguments(requestIdSchema, id, "id"));
  const moveOn = async (
    call: AccountCall,
    id: string,
    isCancelling = false,
  ): Promise<Job | null> => {
    const job = await read(call, id);
    if (!job) return null;
    const worker = new JobWorker(call, hooks, job);
    if (isCancelling)
      await worker.update((old) => (mayCancel(old) ? { is_cancelled: true } : undefined));
    await advance(worker);
    return toPublicJob(worker.job);
  };

  return {
    getSetup: () => ({ client, hooks }),

    start: (request, options) =>
      withRequest(request, options, async (call, wanted) => {
        const place = await findRepeat(call, hooks, wanted.id, wanted.identity);
        if (place.record) return toPublicJob(place.record);
        const priced = await priceJob(client, call, wanted);
        return toPublicJob(await createJob(call, hooks, { ...wanted, place }, priced));
      }),

    estimate: <Models>(plan: StepsPlan<Models>, options?: CheckOptions) =>
      withRequest(
        { id: "estimate", steps: undefined, ...(plan as object) },
        options,
        async (call, wanted) => {
          const priced = await priceJob(
            client,
            { ...call, budgets: [] },
            { ...wanted, max_cost_usd: undefined, budgets: [] },
          );
          return toEstimate(priced) as JobEstimate<keyof Models>;
        },
      ),

    get: (id, options) => run(options, (call) => moveOn(call, id)),

    wait: (id, options) =>
      run(options, async (call) =>
        toPublicJob(await waitForJob(call, hooks, parseArguments(requestIdSchema, id, "id"))),
      ),

    find: (id, options) =>
      run(options, async (call) =>
        (await findJobs(call, parseArguments(storedIdSchema, id, "id"))).map(toPublicJob),
      ),

    list: (params = {}, options) =>
      run(options, async (call) => {
        const { state, metadata = {}, ...page } = parseArguments(listSchema, params);
        const tags = Object.entries(metadata).map((entry) => ["job metadata", ...entry]);
        const { records, next_cursor } = await listJobs(
          call,
          state ? [...tags, ["job state", state]] : tags,
          page,
        );
        return { jobs: records.map(toPublicJob), next_cursor };
      }),

    cancel: (id, options) => run(options, (call) => moveOn(call, id, true)),

    delete: (id, options) => run(options, async (call) => deleteJob(call, await read(call, id))),

    deleteAll: (params, options) =>
      run(options, (call) => {
        const { metadata = {} } = parseArguments(
          z.strictObject({ metadata: metadataSchema }),
          params,
        );
        if (Object.keys(metadata).length === 0)
          throw invalid("metadata", "Needs at least one entry, or every job would be deleted.");
        return deleteAll(call, metadata);
      }),

    fromCallback: (source, options) =>
      run(options, async (call) => {
        const worker = await takeCallback(call, hooks, await readCallbackId(call, source));
        if (worker) await advance(worker);
        return worker ? toPublicJob(worker.job) : null;
      }),

    sync: (options) => run(options, (call) => syncJobs(call, hooks)),
  };
}

/** A job that is failing stays failed, unless a step that needs review keeps it from ending. */
function mayCancel(job: JobRecord): boolean {
  return !isEnded(job) && (!isStopping(job) || job.state === "needs_review");
}
