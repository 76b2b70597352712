import { decode as fromBase64, isValid } from "js-base64";
import { toEvoLinkError } from "../core/errors.js";
import { download } from "../files/download.js";
import type { UploadedFile } from "../files/files-host.js";
import { typeOfName } from "../files/media-file.js";
import type { Measured } from "../files/probe.js";
import { readStored } from "../files/store-result.js";
import { discard } from "../http/body.js";
import { parseUrl } from "../http/urls.js";
import type { CompletedStep } from "../jobs/parent-results.js";
import { hasFreshLinks, keepWithJob, linkToResult, measureResult } from "../jobs/parent-results.js";
import type { KeptJob } from "../jobs/record.js";
import { uploadId, uploadTable } from "../jobs/uploads.js";
import { JobWorker } from "../jobs/worker.js";
import { isDeadLink } from "../orders/store-results.js";
import type { TaskResult } from "../tasks/service/task.js";
import { noteShown } from "./public-job.js";
import { PublicError } from "./refusal.js";
import type { Visit } from "./visit.js";
import { ownJob } from "./visit.js";

/** How long an upload is used. The service keeps it for 72 hours, and a job may wait. */
const UPLOAD_MS = 70 * 3_600_000;

/** A file that a user may put in an input. */
export interface UsableFile {
  link: string;
  measured: Measured;
  /** The id of its record, if it is an upload. */
  upload_id?: string;
  /** Set if it is a stored result that has just been uploaded. */
  copy?: UploadedFile;
}

/**
 * One of this user's uploads or results, or nothing if there is none or it has expired.
 * For a price alone, an old result is not uploaded unless it has to be measured.
 */
export async function findFile(
  visit: Visit,
  fileId: string,
  isBuying: boolean,
): Promise<UsableFile | undefined> {
  const { call, hooks, user } = visit;
  if (fileId.startsWith("upload:")) {
    const upload_id = uploadId(user, fileId.slice(0, 100));
    const { file } = (await uploadTable(call).get(upload_id)) ?? {};
    return file && call.clock.now() - file.uploaded_at < UPLOAD_MS
      ? { ...file, upload_id }
      : undefined;
  }
  const { job, step, index, result } = (await findResult(visit, fileId)) ?? {};
  if (!job || !step || !result || index === undefined) return undefined;
  const mustFetch = isBuying || (result.kind !== "image" && !step.measured?.[index]);
  const isKept = hasFreshLinks(step, call.clock.now()) || result.stored_url || result.stored_key;
  const { link, upload: copy } =
    (!mustFetch && isKept
      ? { link: result.url }
      : await linkToResult(call, step, index).catch((error) =>
          toEvoLinkError(error).code === "result_expired" ? undefined : Promise.reject(error),
        )) ?? {};
  if (!link) return undefined;
  // A clip's price depends on its length, which only the client's probe can tell.
  const measured = await measureResult(call, step, index, link);
  await keepWithJob(
    new JobWorker(call, hooks, job),
    step,
    index,
    measured,
    isBuying ? undefined : copy,
  );
  return { link, copy, measured: { mime_type: typeOf(result), ...measured } };
}

/** Serves a result to its owner: from the store or, until it is stored, from its link. */
export async function serveFile(visit: Visit, request: Request, name: string): Promise<Response> {
  const { call } = visit;
  const found = await findResult(visit, isValid(name) ? fromBase64(name) : "");
  const notFound = new PublicError("not_found", "There is no such file.");
  if (!found) throw notFound;
  await noteShown(visit, found.job);
  const { url, stored_key } = found.result;
  const range = request.headers.get("range") ?? undefined;
  const file: Response =
    (stored_key ? await readStored(call, stored_key, range) : undefined) ??
    (await download(call, url, undefined, range).catch((error) =>
      Promise.reject(isDeadLink(error) ? notFound : error),
    ));
  if (!file.ok && file.status !== 416)
    throw new Error(`The store answered ${file.status} for ${stored_key}.`);

  const type = file.headers.get("content-type") ?? "";
  const headers = new Headers({
    "content-type": /^(image|video|audio)\//.test(type)
      ? type
      : typeOf(found.result).replace(/.*\*$/, "application/octet-stream"),
    "accept-ranges": "bytes",
    "cache-control": "private",
    vary: "Cookie, Authorization",
    "x-content-type-options": "nosniff",
    // An SVG that is opened by itself must not run script on the app's origin.
    "content-security-policy": "sandbox",
  });
  for (const header of ["content-length", "content-range"]) {
    const value = file.headers.get(header);
    if (value !== null) headers.set(header, value);
  }
  if (request.method === "HEAD") discard(file.body);
  return new Response(request.method === "HEAD" ? null : file.body, {
    status: file.status,
    headers,
  });
}

/** A failed job is refunded, so only a completed one has results for its user. */
async function findResult(
  visit: Visit,
  fileId: string,
): Promise<{ job: KeptJob; step: CompletedStep; index: number; result: TaskResult } | undefined> {
  const [, place = 0, index, id] =
    /^result:(?:(\d{1,2})\.)?(\d{1,3}):(.{1,100})$/s.exec(fileId) ?? [];
  const job = id === undefined ? undefined : await ownJob(visit, id);
  const step = job?.state === "completed" && !job.deletion ? job.steps[Number(place)] : undefined;
  const result = step?.state === "completed" ? step.results[Number(index)] : undefined;
  return job && result && { job, step: step as CompletedStep, index: Number(index), result };
}

function typeOf({ url, stored_key, kind }: TaskResult): string {
  const name = stored_key ?? parseUrl(url)?.pathname ?? "";
  return typeOfName(name) ?? (name.endsWith(".svg") ? "image/svg+xml" : `${kind}/*`);
}
