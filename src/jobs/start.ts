import type { EvoLink } from "../client.js";
import type { Money } from "../core/amounts.js";
import { throwIfStopped } from "../core/deadline.js";
import { EvoLinkError, InvalidInputError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { createUploader, freezeInputs } from "../files/input-files.js";
import type { Measured } from "../files/probe.js";
import type { ClientCall } from "../ledger/context.js";
import { currentAccount, isForeign } from "../ledger/tenants.js";
import { advance } from "./advance.js";
import type { JobsOptions } from "./hooks.js";
import type { Quoted } from "./quote.js";
import { dearestOf, quoteJob, quoteRequest } from "./quote.js";
import type { JobRecord, KeptJob } from "./record.js";
import { jobTable, openJobsKey, withTags } from "./record.js";
import type { Wanted } from "./request.js";
import { JobWorker, PAUSE_MS } from "./worker.js";
/** What `evolink-sdk/server` adds to a job. */
export interface Sale {
  user: string;
  /** The id and the input as the browser knows them. */
  id: string;
  input: JsonObject;
  mostOpenJobs: number;
  /** The job's metadata, given its price. It throws to refuse. */
  metadataAt: (estimate: Money) => Promise<Record<string, string>>;
}

/** The job under an id, moved on. It throws if the id is another job's. */
export async function findRepeat(
  call: ClientCall,
  hooks: JobsOptions,
  id: string,
  identity: string,
): Promise<KeptJob | undefined> {
  const job = await jobTable(call).get(id);
  return job && repeat(call, hooks, job, identity);
}

/** Prices a new job, uploads its files, records it, and tries once to send it. */
export async function createJob(
  client: EvoLink,
  call: ClientCall,
  hooks: JobsOptions,
  wanted: Wanted,
  sale?: Sale,
): Promise<KeptJob> {
  const { id, identity } = wanted;
  const checked = await quoteJob(client, call, wanted, sale !== undefined);
  const { quoted, input, files } = await uploadFiles(call, wanted, checked);
  const estimate = dearestOf(quoted);
  const requests = quoted.map(({ request, estimate }) => ({
    ...request,
    model: estimate.model,
    callback_url: hooks.callbackUrl,
    pricing_quote: estimate.pricing_quote,
  })) as NonNullable<JobRecord["content"]>["requests"];
  const now = call.clock.now();
  const record = withTags<JobRecord>({
    version: 1,
    id,
    identity,
    account: await currentAccount(call),
    state: "queued",
    metadata: sale ? await sale.metadataAt(estimate as Money) : (wanted.metadata ?? {}),
    created_at: now,
    estimate_uc: estimate?.uc ?? null,
    content: { input, requests, files, results: [], sold_input: sale?.input },
    sale: sale && { user: sale.user, id: sale.id },
    needs: {
      start: Boolean(hooks.onStart),
      end: Boolean(hooks.onEnd),
      store: Boolean(call.store),
      bill: false,
    },
    step: 0,
    model: requests[0]?.model ?? "",
    queued_at: now,
    next_at: now + PAUSE_MS.first,
    pause_ms: PAUSE_MS.first,
  });
  throwIfStopped(call.signal);
  const limits = sale && { [openJobsKey(call, sale.user)]: sale.mostOpenJobs };
  const written = await jobTable(call).update(id, undefined, (old) =>
    old ? undefined : { ...record, limits },
  );
  if (!written.record)
    throw new EvoLinkError("The user has too many open jobs.", {
      code: "limit_reached",
      next_step: "Wait for one to end.",
    });
  if (written.result !== "stored") return repeat(call, hooks, written.record, identity);
  const worker = new JobWorker(call, hooks, written.record);
  worker.hasTurn = true;
  await advance(worker);
  return worker.job;
}

async function repeat(
  call: ClientCall,
  hooks: JobsOptions,
  job: KeptJob,
  identity: string,
): Promise<KeptJob> {
  if (job.identity !== identity || (await isForeign(call, async () => job.account)))
    throw new InvalidInputError([{ path: "id", message: "Was already used for another job." }], {
      code: "idempotency_conflict",
      next_step: "Repeat the original job to collect it. Use a new id only for a new job.",
    });
  const worker = new JobWorker(call, hooks, job);
  await advance(worker);
  return worker.job;
}

/** Puts links in place of files. What was measured goes with each link, so that any worker finds the same price. */
async function uploadFiles(
  call: ClientCall,
  wanted: Wanted,
  checked: Quoted[],
): Promise<{ quoted: Quoted[]; input: JsonObject; files: Record<string, Measured> }> {
  const own = await freezeInputs({ ...call, probe: undefined }, [wanted.input], () => "input");
  const pending = new Map([own, ...checked].flatMap(({ files }) => [...files]));
  const upload = createUploader(call, pending);
  const measured = checked.flatMap((one) => [...(one.measured ?? [])]);
  const { links } = await upload({ links: measured.map(([link]) => link) });
  const files = Object.fromEntries(
    measured.map(([, facts], at) => [(links as string[])[at], facts]),
  );
  const input = await upload(own.inputs[0] ?? {});
  if (pending.size === 0) return { quoted: checked, input, files };
  // A quote is bound to the input as it will be sent.
  const requote = async ({ request }: Quoted): Promise<Quoted> =>
    quoteRequest(
      { ...call, knownFiles: files },
      { ...request, input: await upload(request.input ?? {}) },
    );
  return { quoted: await Promise.all(checked.map(requote)), input, files };
}
