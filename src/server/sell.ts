import * as z from "zod/mini";
import { isGiven } from "../catalog/input-rules.js";
import type { AccountCall, ClientBudget } from "../client/context.js";
import type { Money } from "../core/amounts.js";
import { listOf, parseArguments } from "../core/arguments.js";
import { InvalidInputError, QuoteError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { limitInUc } from "../core/money.js";
import type { PublicJob, PublicPrice } from "../core/public.js";
import { mapInput } from "../files/input-files.js";
import type { PricedJob } from "../jobs/price.js";
import { priceJob, unpaidEstimate } from "../jobs/price.js";
import { jobTable } from "../jobs/record.js";
import type { ParsedJobRequest } from "../jobs/request.js";
import { parseJobRequest } from "../jobs/request.js";
import { createJob, findRepeat } from "../jobs/start.js";
import { useStore } from "../journal/table.js";
import { budgetsSchema } from "../orders/budget.js";
import { exceedsCap } from "../pricing/approval.js";
import { inputSchema } from "../pricing/engine/checked-request.js";
import { freezeRequest } from "../pricing/freeze-request.js";
import { estimateIncomplete } from "../pricing/incomplete.js";
import { capSchema, requestIdSchema } from "../purchase/request.js";
import { isBlank, toFieldProblems } from "./check-input.js";
import { NamedFiles, refuseFollowedLinks, toFormRequest, toStepsRequest } from "./offer-request.js";
import type { ModelOffer } from "./options.js";
import { showJob } from "./public-job.js";
import { badInput, PublicError, parsePublic } from "./refusal.js";
import type { OpenOffer, Visit } from "./visit.js";
import { jobIdOf, noteOnDefault, offerNamed, today } from "./visit.js";

export const idSchema = requestIdSchema.check(z.maxLength(100));

const priceSchema = z.strictObject({
  offer: z.string(),
  input: inputSchema,
  reuse: z.optional(idSchema),
  redo: z.optional(listOf(z.string(), 100)),
});
const startSchema = z.strictObject({
  ...priceSchema.shape,
  id: idSchema,
  price: z.nullish(z.number()),
});

type Asked = z.output<typeof priceSchema>;

/** Stands for a required field of a router offer, while its form is being filled in. */
const PLACEHOLDER = {
  text: "A paper lighthouse on a calm sea",
  link: "https://example.com/reference.png",
};
const DEFAULT_USD_PER_DAY = 5;

/** The price of a form that may still be incomplete. */
export async function priceForm(visit: Visit, body: unknown): Promise<PublicPrice> {
  const asked = parsePublic(priceSchema, body);
  const open = offerNamed(visit, asked.offer);
  try {
    const estimate = await explained(open, asked, () => estimateDraft(visit, open, asked));
    return { price: estimate && (await priceFor(visit, open.name, estimate)), problems: [] };
  } catch (error) {
    if (error instanceof PublicError && error.code === "invalid_input")
      return { price: null, problems: error.problems };
    throw error;
  }
}

/** Starts a job. A repeat is recognised first, whatever has happened to prices, offers or limits since. */
export async function sell(visit: Visit, body: unknown): Promise<PublicJob> {
  const { hooks, user, limits } = visit;
  const { id, price: shown, ...asked } = parsePublic(startSchema, body);
  const { offer: name, input } = asked;
  const identity = identityOf(asked);
  const place = await findRepeat(visit.call, hooks, jobIdOf(user, id), identity);
  if (place.record) return showJob(visit, place.record);

  const open = offerNamed(visit, name);
  const failed_key = await checkFailures(visit);
  const budgets = await budgetsFor(visit);
  const metadataAt = async (estimate: Money): Promise<Record<string, string>> => {
    const price = await priceFor(visit, name, estimate);
    if (price === null) return { user, offer: name };
    if (price > (shown ?? price))
      throw new PublicError("price_changed", `The price is now ${price}.`, [
        { field: "price", message: `Is now ${price}.` },
      ]);
    return { user, offer: name, price: `${price}` };
  };
  const job = await explained(open, asked, async () => {
    const files = new NamedFiles(visit, true);
    const request = await toRequest(visit, open, asked, files);
    const missing = open.fields.filter((field) => field.required && isBlank(input[field.name]));
    if (missing.length > 0)
      throw badInput(...missing.map((field) => ({ field: field.name, message: "Is required." })));
    const planned = await plan(
      visit,
      open,
      asked,
      { ...request, id: jobIdOf(user, id) },
      files,
      budgets,
    );
    const used = [...files.byId.values()];
    const uploads = used.flatMap(({ upload_id }) => upload_id ?? []);
    const copies = used.flatMap(({ copy }) => copy ?? []);
    const metadata = await metadataAt(unpaidEstimate(planned.priced) as Money);
    const sale = { user, id, failed_key, uploads, input, copies, mostOpenJobs: limits.openJobs };
    return createJob(
      planned.call,
      hooks,
      { ...planned.wanted, identity, metadata, place },
      planned.priced,
      sale,
    );
  });
  if (job.state === "completed") visit.finishLater(job);
  return showJob(visit, job);
}

/** What makes a repeat the same purchase. It never changes for what a release has sold. */
function identityOf({ offer, input, reuse, redo = [] }: Asked): string {
  try {
    mapInput(input, (leaf) => leaf);
  } catch {
    throw badInput({ field: "input", message: "Is nested too deeply." });
  }
  const given = Object.fromEntries(
    Object.entries(input).filter(([, value]) => value !== null && isGiven(value)),
  );
  return hashJson(
    reuse === undefined && redo.length === 0
      ? [offer, given]
      : [offer, given, reuse, redo.toSorted()],
  );
}

async function toRequest(
  { user }: Visit,
  open: OpenOffer,
  { input, reuse, redo }: Asked,
  files: NamedFiles,
): Promise<JsonObject> {
  const { offer } = open;
  if ("steps" in offer)
    return {
      ...(await toStepsRequest(offer, input, files)),
      reuse: reuse && jobIdOf(user, reuse),
      redo,
    };
  if (reuse !== undefined || redo?.length)
    throw badInput({ field: "reuse", message: "Is for an offer of many steps." });
  return toFormRequest({ ...open, offer }, input, files);
}

/** Checks and prices a request, with what is known of its files. */
async function plan(
  visit: Visit,
  { fields }: OpenOffer,
  { input }: Asked,
  request: JsonObject,
  files: NamedFiles,
  budgets: ClientBudget[] = [],
): Promise<{ call: AccountCall; wanted: ParsedJobRequest; priced: PricedJob }> {
  const call = { ...withFiles(visit, files), budgets: [...visit.call.budgets, ...budgets] };
  // A file may be uploaded anew, under another link, and is still the same file.
  const wanted = await parseJobRequest(
    call,
    request,
    Object.fromEntries([...files.byId].map(([id, { link }]) => [link, id])),
  );
  const priced = await priceJob(visit.client, call, wanted, visit.user);
  for (const { quoted } of priced.steps) {
    const models = quoted.map(({ estimate }) => estimate.model);
    if (!wanted.is_single) refuseFollowedLinks(models, quoted[0]?.request.input?.prompt, "input");
    for (const { name, control } of fields)
      if (control === "text") refuseFollowedLinks(models, input[name], name);
  }
  return { call, wanted, priced };
}

function withFiles({ call }: Visit, { byId }: NamedFiles): AccountCall {
  return {
    ...call,
    knownFiles: Object.fromEntries(
      [...byId.values()].map(({ link, measured }) => [link, measured]),
    ),
  };
}

async function estimateDraft(visit: Visit, open: OpenOffer, asked: Asked): Promise<Money | null> {
  const files = new NamedFiles(visit, false);
  const request = await toRequest(visit, open, asked, files);
  const input = request.input as JsonObject;
  if ("model" in open.offer) {
    for (const { name, control } of open.fields)
      if (control === "text") refuseFollowedLinks([open.offer.model], asked.input[name], name);
    return estimateModelDraft(withFiles(visit, files), open.offer, input);
  }
  for (const { name, required, control } of open.fields) {
    const placeholder = control === "text" ? PLACEHOLDER.text : PLACEHOLDER.link;
    if (required || name === "prompt")
      input[name] ??= control === "files" ? [placeholder] : placeholder;
  }
  return unpaidEstimate(
    (await plan(visit, open, asked, { ...request, id: "draft" }, files)).priced,
  );
}

async function estimateModelDraft(
  call: AccountCall,
  offer: ModelOffer,
  input: JsonObject,
): Promise<Money | null> {
  const frozen = await freezeRequest(call, {
    model: offer.model,
    input,
    pricing_parameters: offer.pricing_parameters,
  });
  const { total, status, model } = await estimateIncomplete(call, frozen.request);
  const cap = parseArguments(z.optional(capSchema), offer.max_cost_usd);
  const excess =
    total && cap && exceedsCap(cap, { status: status as "estimated", uc: BigInt(total.uc) }, model);
  if (excess) throw new QuoteError(excess, { code: "cost_exceeds_cap", next_step: "" });
  return total;
}

/** Where nothing else limits what a user spends, a default does. */
async function budgetsFor({ call, hooks, options, user }: Visit): Promise<ClientBudget[]> {
  if (options.budgets)
    return parseArguments(budgetsSchema, await options.budgets(user), "budgets") ?? [];
  if (call.budgets.length > 0 || hooks.onStart) return [];
  const howToChange = "The app's owner changes it with the handler's budgets option.";
  return [
    {
      id: `user ${hashJson(user).slice(0, 32)}`,
      limit_usd: DEFAULT_USD_PER_DAY,
      per: "day",
      howToChange,
    },
  ];
}

/** The app pays for the finished steps of a job that fails. It gives the key under which that is counted. */
async function checkFailures(visit: Visit): Promise<string> {
  const { call, user, limits } = visit;
  const key = jobTable(call).tag("failed", user, today(visit));
  const { spent } = await useStore(call, "read", (store) => store.totals(key));
  if (spent > 0 && limitInUc(limits.failedUsdPerDay).lte(spent))
    throw new PublicError(
      "limit_reached",
      `Too many of your jobs have failed today. Try again after midnight UTC.${noteOnDefault(visit, "failedUsdPerDay")}`,
    );
  return key;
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
  { input }: Asked,
  run: () => Promise<T>,
): Promise<T> {
  try {
    return await run();
  } catch (error) {
    const [field] =
      (error instanceof InvalidInputError && /^(reuse|redo)/.exec(error.problems[0]?.path ?? "")) ||
      [];
    if (field)
      throw badInput({
        field,
        message: field === "reuse" ? "Is not one of your jobs." : "Names no step of this offer.",
      });
    const problems = toFieldProblems(error, fields, input);
    throw problems ? badInput(...problems) : error;
  }
}
