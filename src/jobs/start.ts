import type { AccountCall } from "../client/context.js";
import { throwIfStopped } from "../core/deadline.js";
import { EvoLinkError, InvalidInputError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { UploadedFile } from "../files/files-host.js";
import { createUploader, freezeInputs } from "../files/input-files.js";
import type { Lookup } from "../journal/table.js";
import type { ScopedBudget } from "../orders/budget.js";
import { limitsOf, scopeBudgets } from "../orders/budget.js";
import { budgetExceeded, makeRoom } from "../orders/make-room.js";
import { advance, isActive } from "./advance.js";
import { derive, PAUSE_MS } from "./derive.js";
import type { JobsOptions } from "./hooks.js";
import type { PricedJob } from "./price.js";
import type { Quoted } from "./quote.js";
import type { JobRecord, KeptJob, StepRequest } from "./record.js";
import { heldUc, jobTable, seatKey } from "./record.js";
import type { ParsedJobRequest } from "./request.js";
import { fromLink } from "./result-of.js";
import { toJobError } from "./step-state.js";
import { visitorOf } from "./sync.js";
import { JobWorker, jobTime } from "./worker.js";

/** How often a start may lose its seat, or its room in a budget, to another. */
const MOST_TRIES = 50;

/** What `evolink-sdk/server` adds to a job. */
export interface Sale extends Omit<NonNullable<JobRecord["sale"]>, "seat"> {
  /** As the browser gave it. */
  input: JsonObject;
  mostOpenJobs: number;
  /** The copies of earlier results that were uploaded for it. */
  copies: UploadedFile[];
}

/** The job under an id, moved on; or else where a new one can go. It throws if the id is another job's. */
export async function findRepeat(
  call: AccountCall,
  hooks: JobsOptions,
  id: string,
  identity: string,
): Promise<Lookup<JobRecord>> {
  const found = await jobTable(call).lookUp(id);
  if (!found.record && !found.freeKey) throw usedForAnother();
  return found.record ? { record: await repeat(call, hooks, found.record, identity) } : found;
}

/** Uploads the files of a job that is priced, records it, and tries once to send it. */
export async function createJob(
  call: AccountCall,
  hooks: JobsOptions,
  wanted: ParsedJobRequest & { place: Lookup<JobRecord> },
  priced: PricedJob,
  given?: Sale,
): Promise<KeptJob> {
  const { id, identity, is_single, metadata = {} } = wanted;
  const { input: sold_input, mostOpenJobs, copies = [], ...sale } = given ?? {};
  const content = await uploadFiles(call, wanted, priced, [...copies]);
  const steps = priced.steps.map(({ step }) => step);
  const now = jobTime(call);
  const record: JobRecord = {
    version: 2,
    id,
    identity,
    account: call.account.owners?.[0] ?? "",
    metadata,
    created_at: now,
    is_single,
    steps,
    is_cancelled: false,
    source_id: steps.some(({ reused }) => reused) ? wanted.reuse : undefined,
    budgets: [],
    content: { ...content, callback_url: hooks.callbackUrl, sold_input },
    sale: given && (sale as JobRecord["sale"]),
    needs: { start: Boolean(hooks.onStart), end: Boolean(hooks.onEnd), store: Boolean(call.store) },
    next_at: now + PAUSE_MS.first,
    pause_ms: PAUSE_MS.first,
    state: "queued",
    tags: [],
  };
  const budgets = await scopeBudgets(call, [...call.budgets, ...(wanted.budgets ?? [])]);
  const worker = new JobWorker(call, hooks, record as KeptJob);
  const [{ job, isNew }] = await Promise.all([
    recordJob(call, record, wanted.place, budgets, mostOpenJobs),
    // The orders of its first steps are read meanwhile.
    worker.tries(({ parents, reused }) => parents.length === 0 && !reused).catch(() => undefined),
  ]);
  if (!isNew) return repeat(call, hooks, job, identity);
  worker.job = job;
  worker.mayPoll = true;
  await advance(worker);
  return worker.job;
}

/** Writes a job with its whole hold. One that does not fit its budgets is written as failed. */
async function recordJob(
  call: AccountCall,
  given: JobRecord,
  place: Lookup<JobRecord>,
  budgets: ScopedBudget[],
  seats = 0,
): Promise<{ job: KeptJob; isNew: boolean }> {
  const jobs = jobTable(call);
  const hold = heldUc(given.steps);
  const takeOverEnds = visitorOf(async (job, known) => {
    const worker = new JobWorker(call, {}, job, known);
    await worker
      .tries(isActive)
      .then((tries) => worker.takeOver(tries))
      .catch(() => undefined);
  });
  let error: JobRecord["error"];
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    throwIfStopped(call.signal);
    const limits = error ? {} : limitsOf(call, budgets);
    const sale = given.sale && { ...given.sale, seat: await freeSeat(call, given, seats) };
    const job = derive({ ...given, error, sale, budgets: Object.keys(limits) }, given.created_at);
    if (sale) limits[seatKey(jobs, sale.user, sale.seat)] = hold;
    const { record, result } = await jobs.upsert(
      job.id,
      (old) => (old ? undefined : { ...job, limits }),
      tries === 0 ? place : undefined,
    );
    if (record) return { job: record, isNew: result === "stored" };
    if (result === "unchanged") throw usedForAnother();
    const [shortage] = await makeRoom(call, budgets, hold, takeOverEnds);
    error = shortage && toJobError(budgetExceeded(shortage, hold));
  }
  throw new EvoLinkError(`Other jobs came first ${MOST_TRIES} times in a row.`, {
    code: "journal_unavailable",
    next_step: "Start it again.",
  });
}

async function freeSeat(
  call: AccountCall,
  { id, sale }: JobRecord,
  seats: number,
): Promise<number> {
  const jobs = jobTable(call);
  const { records } = await jobs.list({
    anyOf: [jobs.tag("job open", sale?.user ?? "")],
    limit: seats + 1,
  });
  const taken = records.filter((job) => job.id !== id).map((job) => job.sale?.seat);
  if (taken.length >= seats)
    throw new EvoLinkError("The user has too many open jobs.", {
      code: "limit_reached",
      next_step: "Wait for one to end.",
    });
  let seat = Math.floor(Math.random() * seats);
  while (taken.includes(seat)) seat = (seat + 1) % seats;
  return seat;
}

function usedForAnother(): InvalidInputError {
  return new InvalidInputError([{ path: "id", message: "Was already used for another job." }], {
    code: "idempotency_conflict",
    next_step: "Repeat the original job to collect it. Use a new id only for a new job.",
  });
}

async function repeat(
  call: AccountCall,
  hooks: JobsOptions,
  job: KeptJob,
  identity: string,
): Promise<KeptJob> {
  if (job.deletion === "deleted")
    throw new InvalidInputError(
      [{ path: "id", message: "Is that of a job which was deleted. Nothing was sent." }],
      {
        code: "id_retired",
        next_step: "Use a new id for a new job.",
      },
    );
  if (job.identity !== identity) throw usedForAnother();
  const worker = new JobWorker(call, hooks, job);
  await advance(worker);
  return worker.job;
}

/** Puts links in place of files. What was measured goes with each link, so that any worker finds the same price. */
async function uploadFiles(
  call: AccountCall,
  wanted: ParsedJobRequest,
  { steps, assumed }: PricedJob,
  uploaded: UploadedFile[],
): Promise<NonNullable<JobRecord["content"]>> {
  const given = wanted.is_single ? wanted.steps.map(({ input }) => input) : [];
  const own = await freezeInputs({ ...call, probe: undefined }, given, () => "input");
  const quoted = steps.flatMap((step) => step.quoted);
  const upload = createUploader(
    call,
    new Map([own, ...quoted].flatMap(({ files }) => [...files])),
    uploaded,
  );
  const measured = [...new Map(quoted.flatMap((one) => [...(one.measured ?? [])]))].filter(
    ([link]) => !fromLink(link),
  );
  const { links } = await upload({ links: measured.map(([link]) => link) });
  const files = Object.fromEntries(
    measured.map(([, facts], at) => [(links as string[])[at], facts]),
  );
  const toRequest = async ({ request, estimate, approved }: Quoted): Promise<StepRequest> => {
    const { type, media_seconds, pricing_parameters } = request;
    return {
      model: estimate.model,
      type,
      input: await upload(request.input ?? {}),
      media_seconds,
      pricing_parameters,
      approved,
    };
  };
  const input = await upload(own.inputs[0] ?? {});
  const requests = await Promise.all(steps.map((step) => Promise.all(step.quoted.map(toRequest))));
  const uploads = uploaded.map(({ file_url: link, file_id }) => ({ link, file_id }));
  return { input, requests, files: { ...files, ...assumed }, uploads };
}
