import * as z from "zod/mini";
import { isEvoLinkError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { own } from "../core/json.js";
import { advance } from "../jobs/advance.js";
import { deleteJob } from "../jobs/delete.js";
import { listJobs } from "../jobs/find.js";
import type { KeptJob } from "../jobs/record.js";
import { isEnded, resultsOf } from "../jobs/record.js";
import { JobWorker } from "../jobs/worker.js";
import { cursorSchema } from "../journal/table.js";
import { isStored } from "../tasks/service/task.js";
import { readJson } from "./body.js";
import { toFormField } from "./form.js";
import { showJob } from "./public-job.js";
import { answer, PublicError, parsePublic } from "./refusal.js";
import { idSchema, priceForm, sell } from "./sell.js";
import { receiveUpload } from "./uploads.js";
import { serveFile } from "./user-files.js";
import type { Visit } from "./visit.js";
import { noteOnDefault, offerNamed, ownJob } from "./visit.js";

const PAGE_SIZE = 20;
const byId = z.object({ id: idSchema });

const ROUTES: Record<
  string,
  (visit: Visit, request: Request, query: JsonObject) => Promise<unknown>
> = {
  "GET form": async (visit, _request, query) => {
    const { offer } = parsePublic(z.object({ offer: z.string() }), query);
    return { fields: offerNamed(visit, offer).fields.map(toFormField) };
  },
  "POST price": async (visit, request) => priceForm(visit, await readJson(request)),
  "POST upload": receiveUpload,
  "POST start": async (visit, request) => sell(visit, await readJson(request)),
  "GET job": async (visit, _request, query) => {
    const job = await ownJob(visit, parsePublic(byId, query).id);
    if (!job) throw new PublicError("not_found", "There is no such job.");
    const worker = new JobWorker(visit.call, visit.hooks, job);
    await advance(worker);
    const shown = await showJob(visit, worker.job);
    if (needsFinishing(worker.job)) visit.finishLater(worker.job);
    return shown;
  },
  "GET jobs": async (visit, _request, query) => {
    const { cursor } = parsePublic(z.object({ cursor: cursorSchema }), query);
    const { records, next_cursor } = await listJobs(visit.call, [["job user", visit.user]], {
      cursor,
      limit: PAGE_SIZE,
    });
    const jobs = await Promise.all(records.map((job) => showJob(visit, job)));
    for (const job of records) if (isEnded(job) && needsFinishing(job)) visit.finishLater(job);
    return { jobs, next_cursor };
  },
  "POST delete": async (visit, request) => {
    const { id } = parsePublic(byId, await readJson(request));
    return { deleted: await deleteJob(visit.call, await ownJob(visit, id)) };
  },
};

/**
 * Hosts add a slash at the end of an address, and strip a base path of their own from its start or
 * leave it on. So the part before the route need only end as `basePath` does, or be the end of it.
 */
export function findRoute(
  request: Request,
  basePath: string,
): "callback" | { isFile: boolean; run: (visit: Visit) => Promise<Response> } {
  const { pathname, searchParams } = new URL(request.url);
  const [, before = "/", name, file] = /^(.*?)\/(?:(\w+)|files\/([\w-]+))\/?$/.exec(pathname) ?? [];
  const isMounted = basePath.endsWith(before) || (basePath !== "" && before.endsWith(basePath));
  const line = isMounted ? `${request.method} ${name}` : "";
  if (line === "POST callback") return "callback";
  // An <img> cannot send a header, and a request for a file changes nothing.
  if (file && /^(GET|HEAD) /.test(line))
    return { isFile: true, run: (visit) => serveFile(visit, request, file) };
  const route = own(ROUTES, line);
  if (route)
    return {
      isFile: false,
      run: async (visit) => answer(await route(visit, request, Object.fromEntries(searchParams))),
    };
  throw new PublicError(
    "not_found",
    isMounted
      ? "There is no such route."
      : `There is no such route. The handler's basePath is "${basePath}".`,
  );
}

/** The SDK's errors that a browser is told of, in other words. Any other stays as it is. */
export function toPublicError(visit: Visit, error: unknown): unknown {
  const code = isEvoLinkError(error) ? error.code : undefined;
  const message = "This id was used for something else.";
  if (code === "idempotency_conflict" || code === "id_retired")
    return new PublicError("idempotency_conflict", message, [{ field: "id", message }]);
  if (code === "job_open")
    return new PublicError("job_open", "That job has not finished yet. Try again in a moment.");
  if (code === "limit_reached")
    return new PublicError(
      "limit_reached",
      `You have too many jobs at once. Wait for one to end.${noteOnDefault(visit, "openJobs")}`,
    );
  return error;
}

/** Whether it has work that a quick read leaves undone: storing, and the alert that it needs review. */
function needsFinishing(job: KeptJob): boolean {
  const hasUnstored = job.steps.some((step) => resultsOf(step).some((result) => !isStored(result)));
  return job.state === "needs_review" || (job.needs.store && (hasUnstored || isEnded(job)));
}
