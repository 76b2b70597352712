import * as z from "zod/mini";
import type { ModelReference } from "../catalog/reference.js";
import { integer, parseArguments, text } from "../core/arguments.js";
import { InvalidInputError, invalid } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import { toText } from "../core/json.js";
import { callback, runCall } from "../http/call.js";
import { pinKey } from "../http/connection.js";
import { advance } from "../jobs/advance.js";
import type { Jobs } from "../jobs/create-jobs.js";
import type { KeptJob } from "../jobs/record.js";
import { JobWorker } from "../jobs/worker.js";
import { withAccount } from "../orders/accounts.js";
import { inputSchema } from "../pricing/engine/checked-request.js";
import { generationSchema } from "../purchase/request.js";
import { MOST_CALLBACK_BYTES } from "../tasks/callback.js";
import { readBodyText } from "./body.js";
import { fieldsOf } from "./form.js";
import type {
  CheckedOffer,
  Handler,
  HandlerOptions,
  InputsOf,
  Offer,
  TypedSteps,
  WaitUntil,
} from "./options.js";
import { answer, PublicError } from "./refusal.js";
import { findRoute, toPublicError } from "./routes.js";
import type { OpenOffer, Visit } from "./visit.js";
import { DEFAULT_LIMITS } from "./visit.js";

/** Another site cannot send this header, since the handler allows no CORS. */
const CLIENT_HEADER = "x-evolink-client";
/** Stands for the user in each answer. A purchase sends the last one back, so a tab that was left open cannot buy for somebody else. */
const USER_HEADER = "x-evolink-user";

const { max_cost_usd, pricing_parameters } = generationSchema.shape;
const terms = {
  fields: z.array(z.string()),
  fixed: z.optional(inputSchema),
  options: z.optional(z.record(z.string(), z.array(z.union([z.string(), z.number()])))),
  max_cost_usd,
  pricing_parameters,
};
const modelOfferSchema = z.strictObject({ ...terms, model: z.string() });
const routedOfferSchema = z.strictObject({
  ...terms,
  type: z.enum(["image", "video"]),
  models: z.optional(z.array(z.unknown())),
});
const stepsOfferSchema = z.strictObject({
  schema: z.custom(
    (schema) => typeof Object(schema)["~standard"]?.validate === "function",
    "Must be a Standard Schema, such as zod's",
  ),
  steps: callback.def.innerType,
  max_cost_usd,
});

const optionsSchema = z.strictObject({
  basePath: z._default(z.string().check(z.regex(/^(\/|$)/, "Must begin with /")), ""),
  user: callback.def.innerType,
  offers: z.record(text(1, 100), inputSchema),
  price: callback,
  budgets: callback,
  onError: callback,
  waitUntil: callback,
  keepResults: z._default(z.boolean(), true),
  limits: z.prefault(
    z.strictObject({
      openJobs: z._default(integer(0), DEFAULT_LIMITS.openJobs),
      uploadsPerDay: z._default(integer(0), DEFAULT_LIMITS.uploadsPerDay),
      uploadBytes: z._default(integer(0), DEFAULT_LIMITS.uploadBytes),
      failedUsdPerDay: z._default(z.number().check(z.gte(0)), DEFAULT_LIMITS.failedUsdPerDay),
    }),
    {},
  ),
});

/**
 * Makes a handler that sells only what `offers` names, to whom `user` names.
 *
 * @example
 * ```ts
 * const client = new EvoLink({ journal: memoryJournal(), store: folderStore("results") });
 * const handler = createHandler(createJobs(client), {
 *   basePath: "/api/media",
 *   user: (request) => request.headers.get("x-user-from-your-gateway"),
 *   offers: { picture: { model: "z-image-turbo", fields: ["prompt"], max_cost_usd: 0.05 } },
 * });
 * ```
 */
export function createHandler<const Offers, Schemas = Record<never, never>>(
  jobs: Jobs,
  given: HandlerOptions<
    Offers &
      TypedSteps<Schemas> &
      NoInfer<{ [Name in keyof Offers]: Offer & CheckedOffer<Offers[Name]> }>,
    keyof NoInfer<Offers> & string
  >,
): Handler<InputsOf<Offers>> {
  const { limits, keepResults, ...parsed } = parseArguments(optionsSchema, given);
  const options = given as unknown as HandlerOptions;
  const { onError = console.error } = options;
  const { client, hooks } = jobs.getSetup();
  const context = client.getContext();
  const offers = openOffers(client.models.references(), options.offers);
  const basePath = parsed.basePath.replace(/\/+$/, "");
  if (keepResults && !context.store)
    throw invalid(
      "store",
      "The client needs one, or what is sold is gone after a day. Give it folderStore(dir) or a bucket, or pass keepResults: false.",
    );

  const respond = async (request: Request, waitUntil: WaitUntil | undefined): Promise<Response> => {
    const route = findRoute(request, basePath);
    if (route === "callback") {
      const taking = takeCallback(jobs, request, onError);
      // The service waits ten seconds at most, and a store may need more.
      waitUntil?.(taking);
      return taking;
    }
    if (!route.isFile && !request.headers.has(CLIENT_HEADER))
      throw new PublicError("unauthorized", `The request lacks the ${CLIENT_HEADER} header.`);
    const user = toUser(await options.user(request));
    const userHash = hashJson(["user", user]).slice(0, 16);
    const finishLater = (job: KeptJob): void => {
      const finishing = runCall(context, {}, async (call) => {
        const worker = new JobWorker(await withAccount(pinKey(call)), hooks, job);
        worker.mayStore = true;
        await advance(worker);
      }).catch(onError);
      waitUntil?.(finishing);
    };
    // The request's own signal is not used: a tab that closes must not cut a paid request short.
    const response = await runCall(context, {}, async (given) => {
      if ((request.headers.get(USER_HEADER) ?? userHash) !== userHash)
        throw new PublicError(
          "unauthorized",
          "Somebody else has signed in since this page was opened. Nothing was bought.",
        );
      const call = await withAccount(pinKey(given));
      const visit: Visit = {
        client,
        call,
        hooks,
        options,
        offers,
        limits,
        basePath,
        user,
        finishLater,
      };
      return route.run(visit).catch((error) => Promise.reject(toPublicError(visit, error)));
    }).catch(refuse);
    response.headers.set(USER_HEADER, userHash);
    return response;
  };
  const refuse = (error: unknown): Response => {
    if (error instanceof PublicError) return error.toResponse();
    onError(error);
    return new PublicError("unavailable", "The service is not available. Try again.").toResponse();
  };

  return (request, host) => {
    const { waitUntil } = Object(host);
    return respond(
      request,
      typeof waitUntil === "function" ? waitUntil.bind(host) : options.waitUntil,
    ).catch(refuse);
  };
}

function openOffers(
  references: ModelReference[],
  offers: Record<string, Offer>,
): Map<string, OpenOffer> {
  const open = (name: string, offer: Offer): OpenOffer => {
    const isSteps = "steps" in offer || "schema" in offer;
    const formSchema = "model" in offer ? modelOfferSchema : routedOfferSchema;
    parseArguments(isSteps ? stepsOfferSchema : formSchema, offer, `offers.${name}`);
    return { name, offer, fields: "steps" in offer ? [] : fieldsOf(references, name, offer) };
  };
  return new Map(Object.entries(offers).map(([name, offer]) => [name, open(name, offer)]));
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
    await jobs.fromCallback((await readBodyText(request, MOST_CALLBACK_BYTES)) ?? "");
    return answer(undefined, 204);
  } catch (error) {
    if (error instanceof InvalidInputError) return answer(undefined, 400);
    onError(error);
    return answer(undefined, 503);
  }
}
