import * as z from "zod/mini";
import type { Money } from "../core/amounts.js";
import { parseArguments } from "../core/arguments.js";
import { QuoteError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { own } from "../core/json.js";
import type { PublicJob, PublicPrice } from "../core/public.js";
import { mapInput } from "../files/input-files.js";
import type { Measured } from "../files/probe.js";
import { dearestOf, quoteJob } from "../jobs/quote.js";
import { parseWanted } from "../jobs/request.js";
import { createJob, findRepeat } from "../jobs/start.js";
import { budgetsSchema } from "../ledger/budget.js";
import { exceedsCap } from "../pricing/approval.js";
import { inputSchema } from "../pricing/engine/checked-request.js";
import { freezeRequest } from "../pricing/freeze-request.js";
import { estimateIncomplete } from "../pricing/incomplete.js";
import { capSchema, requestIdSchema } from "../purchase/request.js";
import { checkInput, isBlank, toFieldProblems } from "./check-input.js";
import type { OfferField } from "./form.js";
import { showJob } from "./public-job.js";
import { badInput, PublicError, parsePublic } from "./refusal.js";
import { findFile } from "./uploads.js";
import type { OpenOffer, Visit } from "./visit.js";
import { jobIdOf, offerNamed } from "./visit.js";

export const idSchema = requestIdSchema.check(z.maxLength(100));

const priceSchema = z.strictObject({ offer: z.string(), input: inputSchema });
const startSchema = z.strictObject({
  ...priceSchema.shape,
  id: idSchema,
  price: z.nullish(z.number()),
});

/** Stands for a required field of a router offer, while its form is being filled in. */
const PLACEHOLDER = {
  text: "A paper lighthouse on a calm sea",
  link: "https://example.com/reference.png",
};

/** The price of a form that may still be incomplete. */
export async function priceForm(visit: Visit, body: unknown): Promise<PublicPrice> {
  const { offer: name, input } = parsePublic(priceSchema, body);
  const open = offerNamed(visit, name);
  try {
    const { request, knownFiles } = await toJobRequest(visit, open, input);
    const call = { ...visit.call, knownFiles };
    const estimate = await explained(open, input, () =>
      estimateDraft({ ...visit, call }, open, request),
    );
    return { price: estimate && (await priceFor(visit, name, estimate)), problems: [] };
  } catch (error) {
    if (error instanceof PublicError && error.code === "invalid_input")
      return { price: null, problems: error.problems };
    throw error;
  }
}

/** Starts a job. A repeat is recognised first, whatever has happened to prices, offers or limits since. */
export async function sell(visit: Visit, body: unknown): Promise<PublicJob> {
  const { client, hooks, user, options } = visit;
  const { id, offer: name, input, price: shown } = parsePublic(startSchema, body);
  const jobId = jobIdOf(user, id);
  const identity = hashJson([name, flatInput(input)]);
  const repeated = await findRepeat(visit.call, hooks, jobId, identity);
  if (repeated) return showJob(repeated);

  const open = offerNamed(visit, name);
  const missing = open.fields.filter((field) => field.required && isBlank(input[field.name]));
  const { request, knownFiles } = await toJobRequest(visit, open, input);
  if (missing.length > 0)
    throw badInput(...missing.map((field) => ({ field: field.name, message: "Is required." })));
  const metadataAt = async (estimate: Money): Promise<Record<string, string>> => {
    const price = await priceFor(visit, name, estimate);
    if (price === null) return { user, offer: name };
    if (price > (shown ?? price))
      throw new PublicError("price_changed", `The price is now ${price}.`, [
        { field: "price", message: `Is now ${price}.` },
      ]);
    return { user, offer: name, price: `${price}` };
  };
  const call = { ...visit.call, knownFiles };
  const budgets = parseArguments(budgetsSchema, await options.budgets?.(user), "budgets");
  const sale = { user, id, input, metadataAt, mostOpenJobs: visit.limits.openJobs };
  return explained(open, input, async () => {
    const wanted = await parseWanted(call, { ...request, budgets, id: jobId });
    return showJob(await createJob(client, call, hooks, { ...wanted, identity }, sale));
  });
}

/** An input without its blank fields. It refuses nesting, which no field has. */
function flatInput(input: JsonObject): JsonObject {
  const entries = Object.entries(input).filter(([, value]) => !isBlank(value));
  const isNested = (value: unknown): boolean =>
    (Array.isArray(value) ? value : [value]).some((one) => typeof one === "object");
  const [field] = entries.find(([, value]) => isNested(value)) ?? [];
  if (field !== undefined)
    throw badInput({ field: field.slice(0, 100), message: "Must be a plain value." });
  return Object.fromEntries(entries);
}

/** The job that an input stands for, with what is known of its files. */
async function toJobRequest(
  visit: Visit,
  { offer, fields }: OpenOffer,
  given: JsonObject,
): Promise<{ request: JsonObject & { input: JsonObject }; knownFiles: Record<string, Measured> }> {
  const problems = checkInput(fields, given);
  if (problems.length > 0) throw badInput(...problems);
  const { fields: _fields, fixed = {}, ...terms } = offer;
  const input = mapInput(fixed as JsonObject, (leaf) => leaf);
  const knownFiles: Record<string, Measured> = {};
  const linkTo = async ({ name, kind }: OfferField, fileId: string): Promise<string> => {
    const file = await findFile(visit, fileId);
    if (!file)
      throw badInput({
        field: name,
        message: "Is not one of your files, or has expired. Upload it again.",
      });
    const [held] = file.measured.mime_type?.split("/") ?? [];
    if (held !== kind && !(held === "video" && kind === "audio"))
      throw badInput({ field: name, message: `Must be ${kind}, not ${held}.` });
    knownFiles[file.link] = file.measured;
    return file.link;
  };
  for (const field of fields) {
    let value = own(given, field.name);
    if (isBlank(value)) continue;
    if (field.control === "file") value = await linkTo(field, value as string);
    if (field.control === "files")
      value = await Promise.all((value as string[]).map((id) => linkTo(field, id)));
    setAt(input, field.name.split("."), value);
  }
  return { request: { ...terms, input }, knownFiles };
}

function setAt(object: JsonObject, [name = "", ...rest]: string[], value: unknown): void {
  object[name] = rest.length > 0 ? (object[name] ?? {}) : value;
  if (rest.length > 0) setAt(object[name] as JsonObject, rest, value);
}

async function estimateDraft(
  { client, call }: Visit,
  { offer, fields }: OpenOffer,
  request: JsonObject & { input: JsonObject },
): Promise<Money | null> {
  if ("model" in offer) {
    const frozen = await freezeRequest(call, { ...request, model: offer.model });
    const { total, status, model } = await estimateIncomplete(call, frozen.request);
    const cap = parseArguments(z.optional(capSchema), offer.max_cost_usd);
    const excess =
      total &&
      cap &&
      exceedsCap(cap, { status: status as "estimated", uc: BigInt(total.uc) }, model);
    if (excess) throw new QuoteError(excess, { code: "cost_exceeds_cap", next_step: "" });
    return total;
  }
  for (const { name, required, control } of fields) {
    const placeholder = control === "text" ? PLACEHOLDER.text : PLACEHOLDER.link;
    if (required || name === "prompt")
      request.input[name] ??= control === "files" ? [placeholder] : placeholder;
  }
  return dearestOf(
    await quoteJob(client, call, await parseWanted(call, { ...request, id: "draft" }), true),
  );
}

async function priceFor(
  { options, user }: Visit,
  offer: string,
  estimate: Money,
): Promise<number | null> {
  if (!options.price) return null;
  const price = await options.price({ estimate, offer, user });
  if (Number.isFinite(price) && price >= 0) return price;
  throw new Error(`The handler's price function gave ${price}, and must give a number from 0 up.`);
}

/** Turns the SDK's refusals of an input into the browser's. */
async function explained<T>(
  { fields }: OpenOffer,
  input: JsonObject,
  run: () => Promise<T>,
): Promise<T> {
  try {
    return await run();
  } catch (error) {
    const problems = toFieldProblems(error, fields, input);
    throw problems ? badInput(...problems) : error;
  }
}
