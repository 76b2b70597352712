import * as z from "zod/mini";
import type { InputOf, ModelId } from "../catalog/input.js";
import type { MediaType } from "../catalog/reference.js";
import type { Budget } from "../core/amounts.js";
import { listOf } from "../core/arguments.js";
import { InvalidInputError, invalid } from "../core/errors.js";
import { hashText, randomId } from "../core/hash.js";
import { parseAmount } from "../core/money.js";
import { publicUrlFault } from "../http/urls.js";
import { budgetsSchema } from "../orders/budget.js";
import { metadataSchema } from "../orders/record.js";
import {
  inputSchema,
  inputsSchema,
  MAX_BATCH_INPUTS,
  type UsageHints,
} from "../pricing/engine/checked-request.js";
import type { PricingQuote } from "../pricing/engine/estimate.js";
import { quoteSchema } from "../pricing/engine/quote.js";
import { modelRequestShape } from "../pricing/pricing.js";

/** What every paid request has, besides its input. */
export interface PaidRequest<M extends ModelId = ModelId> extends UsageHints {
  /** An id or alias, in any case. */
  model: M;
  /**
   * Your name for this purchase, such as an order number: 1 to 200 characters. Repeating a request under the same id
   * does not buy it again. Required with a journal; otherwise a random one is made.
   */
  client_request_id?: string;
  /** From `pricing.estimate`: send only this input, and only at that price or a lower one. */
  pricing_quote?: PricingQuote;
  /** Refuse if the estimate is above this many dollars, or is not complete. It cannot cap the final charge. */
  max_cost_usd?: number | string;
  /** Send even without a price, or against the quote. A `max_cost_usd` still holds. */
  skip_estimate?: boolean;
  /** A public HTTPS address that the service calls when the task ends. See `tasks.fromCallback`. */
  callback_url?: string;
  /** Budgets to hold the price on, besides the client's. At most 20. */
  budgets?: readonly Budget[];
  /** Kept with the order, and never sent: up to 16 strings of 512 characters, under names of 64. */
  metadata?: Readonly<Record<string, string>>;
  /** What the model makes. Needed only for a model that neither the references nor the service's catalog know. */
  type?: MediaType;
}

/** One generation. */
export interface GenerationRequest<M extends ModelId = ModelId> extends PaidRequest<M> {
  /** The model's parameters. A Blob or bytes may stand wherever it takes a link to a file. */
  input: InputOf<NoInfer<M>>;
}

/** Many generations on one model. The quote and the cap are for their total. */
export interface BatchRequest<M extends ModelId = ModelId> extends PaidRequest<M> {
  /** 1 to 10,000 inputs. Item `i` is sent as `<client_request_id>.<i>`, with at least two digits. */
  inputs: readonly InputOf<NoInfer<M>>[];
  /**
   * Your own name for each input, such as its SKU: distinct, of 1 to 100 characters. An item is then
   * sent as `<client_request_id>.<name>`, so the list may gain, lose or reorder rows between calls.
   */
  item_ids?: readonly string[];
}

export const requestIdSchema = z
  .string()
  .check(
    z.regex(/^(?!\s*$)[^\p{Cc}\p{Surrogate}]{1,200}$/u, "Must be 1 to 200 printable characters"),
  );

function isCap(value: unknown): boolean {
  const amount = parseAmount(value);
  return amount?.gt(0) === true && amount.lte(10_000);
}

export const capSchema = z.pipe(
  z.custom<number | string>(isCap, "Must be dollars above 0 and at most 10000, such as 0.05"),
  z.transform((value) => parseAmount(value)?.toFixed() ?? ""),
);

const callbackUrl = z.string().check(
  z.maxLength(2048),
  z.refine((url) => !publicUrlFault(url), { error: ({ input }) => publicUrlFault(String(input)) }),
);

const paidShape = {
  ...modelRequestShape,
  client_request_id: z.optional(requestIdSchema),
  pricing_quote: z.optional(quoteSchema),
  max_cost_usd: z.optional(capSchema),
  skip_estimate: z.optional(z.boolean()),
  callback_url: z.optional(callbackUrl),
  budgets: budgetsSchema,
  metadata: metadataSchema,
};

export const generationSchema = z.strictObject({ ...paidShape, input: inputSchema });
const itemIdsSchema = z.optional(listOf(requestIdSchema.check(z.maxLength(100)), MAX_BATCH_INPUTS));
export const batchSchema = z.strictObject({
  ...paidShape,
  inputs: inputsSchema,
  item_ids: itemIdsSchema,
});
/** As much of a batch as names its items. */
export const batchItemsSchema = z.object({
  inputs: listOf(z.unknown(), MAX_BATCH_INPUTS),
  item_ids: itemIdsSchema,
});
export type BatchItems = z.output<typeof batchItemsSchema>;

export type ParsedRequest = Omit<z.output<typeof generationSchema>, "input"> &
  Partial<
    Pick<z.output<typeof generationSchema>, "input"> &
      Pick<z.output<typeof batchSchema>, "inputs" | "item_ids">
  >;

/** What the service takes as an idempotency key. */
export const KEY_FORMAT = /^[A-Za-z0-9._-]{16,96}$/;

export function newRequestId(): string {
  return `run_${randomId()}`;
}

export function isGeneratedId(id: string): boolean {
  return /^run_[0-9a-f]{32}$/.test(id);
}

/** This mapping can never change: the same id must give the same key in every release. */
export function idempotencyKey(id: string, tenant?: string): string {
  // No id has a line break, so no tenant's key is that of an id.
  if (tenant !== undefined) return `id_${hashText(`${tenant}\n${id}`)}`;
  return KEY_FORMAT.test(id) ? id : `id_${hashText(id)}`;
}

/** The ids of a request's items. A single request has its own. */
export function itemIds(id: string, { inputs, item_ids }: Partial<BatchItems>): string[] {
  const names = item_ids ?? inputs?.map((_input, index) => String(index).padStart(2, "0"));
  return names?.map((name) => `${id}.${name}`) ?? [id];
}

export function checkItemIds({ inputs, item_ids }: ParsedRequest): void {
  if (!item_ids) return;
  if (item_ids.length !== inputs?.length)
    throw invalid("item_ids", `Has ${item_ids.length} ids for ${inputs?.length} inputs.`);
  const seen = new Set<string>();
  const twice = item_ids.findIndex((name) => seen.size === seen.add(name).size);
  if (twice >= 0) throw invalid(`item_ids[${twice}]`, `"${item_ids[twice]}" is there twice.`);
}

export function idReused(what: string): InvalidInputError {
  const message = `Was already used for ${what}. Nothing was sent.`;
  return new InvalidInputError([{ path: "client_request_id", message }], {
    code: "idempotency_conflict",
    next_step:
      "Repeat the original request to collect it. Use a new client_request_id only for a new purchase.",
  });
}
