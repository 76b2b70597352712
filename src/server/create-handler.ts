import * as z from "zod/mini";
import type { ModelReference } from "../catalog/reference.js";
import { integer, parseArguments, text } from "../core/arguments.js";
import { InvalidInputError, isEvoLinkError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { isObject, own, parseJson, toText } from "../core/json.js";
import type { PublicErrorCode } from "../core/public.js";
import { readText } from "../http/body.js";
import { callback, runCall } from "../http/call.js";
import { pinKey } from "../http/connection.js";
import { advance } from "../jobs/advance.js";
import type { Jobs } from "../jobs/create-jobs.js";
import { listJobs } from "../jobs/create-jobs.js";
import { jobTable } from "../jobs/record.js";
import { JobWorker } from "../jobs/worker.js";
import { cursorSchema } from "../ledger/table.js";
import { inputSchema } from "../pricing/engine/checked-request.js";
import { generationSchema } from "../purchase/request.js";
import { fieldsOf, toFormField } from "./form.js";
import type { Handler, HandlerOptions, InputsOf, Offer } from "./options.js";
import { showJob } from "./public-job.js";
import { answer, badInput, PublicError, parsePublic } from "./refusal.js";
import { idSchema, priceForm, sell } from "./sell.js";
import { receiveUpload } from "./uploads.js";
import type { OpenOffer, Visit } from "./visit.js";
import { jobIdOf, offerNamed } from "./visit.js";

/** Another site cannot send this header, since the handler allows no CORS. */
const CLIENT_HEADER = "x-evolink-client";
const MOST_JSON_BYTES = 100_000;
const PAGE_SIZE = 20;

type Route = (visit: Visit, request: Request, query: JsonObject) => Promise<unknown>;

const ROUTES: Record<string, Route> = {
  "GET /form": async (visit, _request, query) => {
    const { offer } = parsePublic(z.object({ offer: z.string() }), query);
    return { fields: offerNamed(visit, offer).fields.map(toFormField) };
  },
  "POST /price": async (visit, request) => priceForm(visit, await readJson(request)),
  "POST /upload": receiveUpload,
  "POST /start": async (visit, request) => sell(visit, await readJson(request)),
  "GET /job": async ({ call, hooks, user }, _request, query) => {
    const { id } = parsePublic(z.object({ id: idSchema }), query);
    const job = await jobTable(call).get(jobIdOf(user, id));
    if (job?.sale?.user !== user) throw new PublicError("not_found", "There is no such job.");
    const worker = new JobWorker(call, hooks, job);
    await advance(worker);
    return showJob(worker.job);
  },
  "GET /jobs": async ({ call, user }, _request, query) => {
    const { cursor } = parsePublic(z.object({ cursor: cursorSchema }), query);
    const { records, next_cursor } = await listJobs(call, [["job user", user]], {
      cursor,
      limit: PAGE_SIZE,
    });
    return { jobs: records.map(showJob), next_cursor };
  },
};

/** The SDK's errors that a browser is told of, in other words. */
const TOLD: Record<string, [PublicErrorCode, string, field?: string]> = {
  idempotency_conflict: ["idempotency_conflict", "This id was used for something else.", "id"],
  limit_reached: ["limit_reached", "You have too many jobs at once. Wait for one to end."],
};

const { max_cost_usd, pricing_parameters } = generationSchema.shape;
const terms = {
  fields: z.array(z.string()),
  fixed: z.optional(inputSchema),
  max_cost_usd,
  pricing_parameters,
};
const modelOfferSchema = z.strictObject({ ...terms, model: z.string() });
const routedOfferSchema = z.strictObject({
  ...terms,
  type: z.enum(["image", "video"]),
  models: z.optional(z.array(z.unknown())),
});

const optionsSchema = z.strictObject({
  basePath: z._default(z.string().check(z.regex(/^(\/|$)/, "Must begin with /")), ""),
  user: callback.def.innerType,
  offers: z.record(text(1, 100), inputSchema),
  price: callback,
  budgets: callback,
  onError: callback,
  limits: z.prefault(
    z.strictObject({
      openJobs: z._default(integer(0), 10),
      uploadsPerDay: z._default(integer(0), 50),
      uploadBytes: z._default(integer(0), 50e6),
    }),
    {},
  ),
});

/**
 * Makes a handler that sells only what `offers` names, to whom `user` names.
 *
 * @example
 * ```ts
 * const handler = createHandler(createJobs(evolink), {
 *   basePath: "/api/media",
 *   user: (request) => request.headers.get("x-user-from-your-gateway"),
 *   offers: { picture: { model: "z-image-turbo", fields: ["prompt"], max_cost_usd: 0.05 } },
 * });
 * ```
 */
export function createHandler<const Offers extends Record<string, Offer>>(
  jobs: Jobs,
  given: HandlerOptions<Offers>,
): Handler<InputsOf<Offers>> {
  const { basePath, limits } = parseArguments(optionsSchema, given);
  const options = given as unknown as HandlerOptions;
  const { onError = console.error } = options;
  const { client, hooks } = jobs.getSetup();
  const offers = openOffers(client.models.references(), options.offers);
  const prefix = basePath.replace(/\/+$/, "");

  const respond = async (request: Request): Promise<Response> => {
    const { pathname, searchParams } = new URL(request.url);
    const line = pathname.startsWith(`${prefix}/`)
      ? `${request.method} ${pathname.slice(prefix.length)}`
      : "";
    if (line === "POST /callback") return takeCallback(jobs, request, onError);
    const route = own(ROUTES, line);
    if (!route) throw new PublicError("not_found", "There is no such route.");
    if (!request.headers.has(CLIENT_HEADER))
      throw new PublicError("unauthorized", `The request lacks the ${CLIENT_HEADER} header.`);
    const user = toUser(await options.user(request));
    // The request's own signal is not used: a tab that closes must not cut a paid request short.
    return runCall(client.getContext(), {}, async (call) => {
      const visit = { client, call: pinKey(call), hooks, options, offers, limits, user };
      return answer(await route(visit, request, Object.fromEntries(searchParams)));
    });
  };

  return (request) =>
    respond(request).catch((error: unknown) => {
      if (error instanceof PublicError) return error.toResponse();
      const [code, message = "", field] = (isEvoLinkError(error) && own(TOLD, error.code)) || [];
      if (code)
        return new PublicError(code, message, field ? [{ field, message }] : []).toResponse();
      onError(error);
      return new PublicError(
        "unavailable",
        "The service is not available. Try again.",
      ).toResponse();
    });
}

function openOffers(
  references: ModelReference[],
  offers: Record<string, Offer>,
): Map<string, OpenOffer> {
  return new Map(
    Object.entries(offers).map(([name, offer]) => {
      parseArguments(
        "model" in offer ? modelOfferSchema : routedOfferSchema,
        offer,
        `offers.${name}`,
      );
      return [name, { name, offer, fields: fieldsOf(references, name, offer) }];
    }),
  );
}

function toUser(given: unknown): string {
  if (!given && given !== 0) throw new PublicError("unauthorized", "Sign in first.");
  // Anything else, such as a whole session, would make one user of everybody.
  const user = toText(given);
  if (user === "" || user.length > 512)
    throw new Error("The handler's user function must give an id of 1 to 512 characters.");
  return user;
}

/** The answer is empty, and the same whether or not a job has the task. A 503 makes the service call again. */
async function takeCallback(
  jobs: Jobs,
  request: Request,
  onError: (error: unknown) => void,
): Promise<Response> {
  try {
    await jobs.fromCallback(request);
    return answer(undefined, 204);
  } catch (error) {
    if (error instanceof InvalidInputError) return answer(undefined, 400);
    onError(error);
    return answer(undefined, 503);
  }
}

async function readJson(request: Request): Promise<unknown> {
  const body = await readText(request.body, MOST_JSON_BYTES, request.signal);
  if (body === undefined)
    throw badInput({ field: "body", message: `Must be at most ${MOST_JSON_BYTES} bytes.` });
  const json = /^application\/json\b/i.test(request.headers.get("content-type") ?? "")
    ? parseJson(body)
    : undefined;
  if (!isObject(json))
    throw badInput({ field: "body", message: "Must be a JSON object, sent as application/json." });
  return json;
}
