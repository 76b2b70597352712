import * as z from "zod/mini";
import type { CatalogContext } from "../catalog/context.js";
import type { InputOf, ModelId } from "../catalog/input.js";
import { MEDIA_TYPES, type MediaType } from "../catalog/reference.js";
import { identify, modelNameSchema } from "../catalog/resolve-model.js";
import { parseArguments, text } from "../core/arguments.js";
import { type CallOptions, type CheckOptions, runCall } from "../http/call.js";
import { pinKey } from "../http/connection.js";
import { type CompareParams, type Comparison, compare } from "./compare.js";
import {
  inputSchema,
  inputsSchema,
  type UsageHints,
  usageHintsShape,
} from "./engine/checked-request.js";
import type { Estimate } from "./engine/estimate.js";
import type { PricingRules } from "./engine/rule.js";
import { freezeRequest } from "./freeze-request.js";
import type { DraftEstimate } from "./incomplete.js";
import { estimateIncomplete } from "./incomplete.js";
import { estimateRequest } from "./price-request.js";
import { type RulesParams, readRules } from "./read-rules.js";

/** What to price: one `input`, or `inputs` for a batch. */
export interface EstimateParams<M extends ModelId = ModelId> extends UsageHints {
  /** An id or alias, in any case. */
  model: M;
  /** The model's parameters. */
  input?: InputOf<NoInfer<M>>;
  /** Up to 10,000 inputs, in the order in which they will be sent. */
  inputs?: readonly InputOf<NoInfer<M>>[];
  /** What the model must make. */
  type?: MediaType;
}

/** What to price while a form is still being filled in. */
export interface DraftParams<M extends ModelId = ModelId>
  extends Omit<EstimateParams<M>, "input" | "inputs"> {
  /** The parameters that are known so far. */
  input?: Partial<InputOf<NoInfer<M>>>;
  /** The same for a batch. */
  inputs?: readonly Partial<InputOf<NoInfer<M>>>[];
}

export const modelRequestShape = {
  model: modelNameSchema,
  type: z.optional(z.enum(MEDIA_TYPES)),
  ...usageHintsShape,
};

const estimateSchema = z.strictObject({
  ...modelRequestShape,
  input: z.optional(inputSchema),
  inputs: z.optional(inputsSchema),
});

export const rulesShape = {
  model: z.optional(z.string().check(z.trim(), z.minLength(1), z.maxLength(100))),
  product_id: z.optional(text(1, 100)),
  operation: z.optional(text(1, 50)),
  modality: z.optional(z.enum(["text", ...MEDIA_TYPES])),
  lifecycle: z.optional(z.enum(["active", "preview", "deprecated"])),
  view: z._default(z.enum(["summary", "full"]), "full"),
};

const rulesSchema = z.strictObject({
  ...rulesShape,
  price_scope: z.optional(z.enum(["account", "public_default"])),
});

/** Prices. All of it is free, and works without a key at the public rates. */
export class Pricing {
  readonly #context: CatalogContext;

  /** @internal */
  constructor(context: CatalogContext) {
    this.#context = context;
  }

  /**
   * Prices an input that still lacks its prompt or its files, wherever the price does not depend on
   * them. It says what it assumed, and issues no quote.
   *
   * @example
   * ```ts
   * const form = { model: "kling-v3-text-to-video", input: { duration: 10 } } as const;
   * const { total, assumed } = await evolink.pricing.estimate(form, { incomplete: true });
   * ```
   */
  estimate<M extends ModelId>(
    params: DraftParams<M>,
    options: CheckOptions & { incomplete: true },
  ): Promise<DraftEstimate>;
  /**
   * Checks a request and works out what it will cost. Files in the input are hashed, not uploaded.
   *
   * @example
   * ```ts
   * const estimate = await evolink.pricing.estimate({ model: "z-image-turbo", input: { prompt: "a cup" } });
   * if (estimate.total_known) console.log(formatUsd(estimate.total));
   * ```
   */
  estimate<M extends ModelId>(
    params: EstimateParams<M>,
    options?: CheckOptions & { incomplete?: false },
  ): Promise<Estimate>;
  estimate(
    params: DraftParams,
    options?: CheckOptions & { incomplete?: boolean },
  ): Promise<Estimate | DraftEstimate> {
    return runCall(this.#context, options, async (call) => {
      const { request } = await freezeRequest(call, parseArguments(estimateSchema, params));
      return (options?.incomplete ? estimateIncomplete : estimateRequest)(pinKey(call), request);
    });
  }

  /**
   * Prices one job on many models, from one read of the price list.
   *
   * @example
   * ```ts
   * const input = { prompt: "a storm", duration: 5 };
   * const { ranked } = await evolink.pricing.compare({ operation: "text-to-video", input });
   * ```
   */
  compare(
    params: CompareParams<string | { model: string; input: object }>,
    options?: CallOptions,
  ): Promise<Comparison> {
    return runCall(this.#context, options, (call) => compare(pinKey(call), params));
  }

  /**
   * Reads the published rules, at most 60 seconds old. No rule does not mean free.
   *
   * @example
   * ```ts
   * const { models } = await evolink.pricing.rules({ model: "z-image-turbo" });
   * ```
   */
  rules(params: RulesParams = {}, options?: CallOptions): Promise<PricingRules> {
    return runCall(this.#context, options, async (call) => {
      const { model, ...filters } = parseArguments(rulesSchema, params);
      return structuredClone(
        await readRules(call, { ...filters, model: model && identify(call, model).id }),
      );
    });
  }
}
