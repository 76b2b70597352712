import * as z from "zod/mini";
import type { ModelId } from "../catalog/input.js";
import type { EvoLink } from "../client.js";
import { integer, parseArguments } from "../core/arguments.js";
import type { CallOptions, CheckOptions } from "../http/call.js";
import { callback, runCall } from "../http/call.js";
import { pinKey } from "../http/connection.js";
import type { ClientCall } from "../ledger/context.js";
import { requireOrders } from "../ledger/order-store.js";
import { cursorSchema } from "../ledger/table.js";
import { isForeign } from "../ledger/tenants.js";
import { generationSchema, metadataSchema, requestIdSchema } from "../purchase/request.js";
import type { CallbackSource } from "../tasks/callback.js";
import { readCallbackId } from "../tasks/callback.js";
import { advance } from "./advance.js";
import type { JobsOptions } from "./hooks.js";
import type { Job, JobState } from "./job.js";
import { toPublicJob } from "./job.js";
import type { KeptJob } from "./record.js";
import { JOB_STATES, jobTable } from "./record.js";
import type { ModelJobRequest, RoutedJobRequest } from "./request.js";
import { parseWanted } from "./request.js";
import { createJob, findRepeat } from "./start.js";
import type { JobsSyncReport } from "./sync.js";
import { syncJobs } from "./sync.js";
import { JobWorker, PAUSE_MS } from "./worker.js";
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
   * **Paid.** Prices a job, uploads its files, records it, and tries once to send it. After that,
   * trouble is the job's state. If it throws `journal_unavailable` or `timeout`, repeat it.
   *
   * @example
   * ```ts
   * const input = { prompt: "a paper lighthouse" };
   * await createJobs(evolink).start({ id: "order-42", model: "z-image-turbo", input, max_cost_usd: 0.05 });
   * ```
   */
  start<M extends ModelId>(
    request: ModelJobRequest<M> | RoutedJobRequest,
    options?: CheckOptions,
  ): Promise<Job>;
  /**
   * Reads a job, and moves it on as far as it quickly can.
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
   * Cancels a job if it is queued. The state that it gives tells whether it was.
   *
   * @example
   * ```ts
   * const isCancelled = (await createJobs(evolink).cancel("order-42"))?.state === "cancelled";
   * ```
   */
  cancel(id: string, options?: CallOptions): Promise<Job | null>;
  /**
   * Moves on the job whose task a callback names. For any other task it gives `null`, with no request to the service.
   *
   * @example
   * ```ts
   * const handle = (request: Request) => createJobs(evolink).fromCallback(request);
   * ```
   */
  fromCallback(source: CallbackSource, options?: CallOptions): Promise<Job | null>;
  /**
   * Moves every job on in turn, and does all that `orders.sync` does. Call it every minute or so.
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
    work: (call: ClientCall) => Promise<T>,
  ): Promise<T> => runCall(context, options, (call) => work(pinKey(call)));
  const read = (call: ClientCall, id: string): Promise<KeptJob | undefined> =>
    jobTable(call).get(parseArguments(requestIdSchema, id, "id"));
  /** Lets `prepare` change the job, and then moves it on. */
  const moveOn = async (
    call: ClientCall,
    job: KeptJob | undefined,
    prepare?: (worker: JobWorker) => Promise<unknown>,
  ): Promise<Job | null> => {
    if (!job || (await isForeign(call, async () => job.account))) return null;
    const worker = new JobWorker(call, hooks, job);
    if ((await prepare?.(worker)) !== false) await advance(worker);
    return toPublicJob(worker.job);
  };

  return {
    getSetup: () => ({ client, hooks }),

    start: (request, options) =>
      run(options, async (call) => {
        const wanted = await parseWanted(call, request);
        const repeated = await findRepeat(call, hooks, wanted.id, wanted.identity);
        return toPublicJob(repeated ?? (await createJob(client, call, hooks, wanted)));
      }),

    get: (id, options) => run(options, async (call) => moveOn(call, await read(call, id))),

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

    cancel: (id, options) =>
      run(options, async (call) =>
        moveOn(call, await read(call, id), (worker) =>
          worker.update(({ state }) =>
            state === "queued" ? { closing: { to: "cancelled" } } : undefined,
          ),
        ),
      ),

    fromCallback: (source, options) =>
      run(options, async (call) => {
        const { records } = await listJobs(
          call,
          [["job task", await readCallbackId(call, source)]],
          { limit: 1 },
        );
        return moveOn(call, records[0], noteCallback);
      }),

    sync: (options) => run(options, (call) => syncJobs(call, hooks)),
  };
}

/** The jobs that have all of these tags. The first is the one that is searched. */
export function listJobs(
  call: ClientCall,
  tags: string[][],
  { limit, cursor }: { limit: number; cursor?: string | null },
): Promise<{ records: KeptJob[]; next_cursor: string | null }> {
  const jobs = jobTable(call);
  const [first = jobs.tag("job"), ...allOf] = tags.map((parts) => jobs.tag(...parts));
  const query = { anyOf: [first], allOf, before: cursor ?? undefined, limit };
  return jobs.list(query, async ({ account }) => !(await isForeign(call, async () => account)));
}

/** A callback skips the job's pause. Anyone can send one, so a flood of them does not. */
async function noteCallback(worker: JobWorker): Promise<void> {
  const { now } = worker;
  worker.isCalledBack = await worker.updateStep(({ called_back_at = 0 }) =>
    Math.abs(now - called_back_at) < PAUSE_MS.first
      ? undefined
      : { called_back_at: now, next_at: now },
  );
}
