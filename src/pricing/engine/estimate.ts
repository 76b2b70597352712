import type { Money } from "../../core/amounts.js";
import type { JsonObject } from "../../core/json.js";
import type { PriceLine } from "./charge.js";
import type { Variables } from "./expression.js";
import type { PriceScope } from "./rule.js";
import type { SearchCharge } from "./search.js";
import type { NoPriceCode } from "./unpriceable.js";

/**
 * The record that a price was shown for exactly this request. Pass it back to submit at that price or a lower one.
 * It is plain JSON and may be stored; it is not signed, so it is no security token.
 */
export interface PricingQuote {
  /** The format of the record. */
  version: 1;
  /** Always `pricing_rules`. */
  source: "pricing_rules";
  /** Whose rates it was made at. */
  price_scope: PriceScope;
  /** Canonical and lower-case. */
  model_id: string;
  /** Binds it to the input, or to the inputs in their order. */
  request_hash: string;
  /** Identifies the rule that it was made under. Decides nothing. */
  fingerprint: string;
  /** The approved amount; for a partial estimate, the known part. */
  total_uc: string;
  /** False if `total_uc` is only the known part. */
  total_known: boolean;
  /** ISO 8601; 24 hours after the estimate. */
  expires_at: string;
  /** The number of inputs, for a batch. */
  batch_items?: number;
  /** A hash that stands for the account, if it was made with a key. */
  account?: string;
}

/** The tokens that the service reserves for a request. */
export interface ReferenceUsage {
  /** The counts by name, for one image. */
  tokens: Variables;
  /** How many images they are multiplied by. */
  images: number;
  /** The price for each resolution that an unmeasured input video may have. The estimate takes the dearest. */
  input_resolution_prices?: { input_resolution: string; total: Money }[];
}

/** The price of one input of a batch. */
export interface ItemEstimate {
  /** Its place in `inputs`. */
  index: number;
  /** As for the whole estimate. */
  status: "estimated" | "token_billed" | "partial" | "needs_input";
  /** `null` unless it is known in full. */
  total: Money | null;
  /** The known part, where the status is `partial`. */
  subtotal?: Money;
  /** What the total still depends on. */
  missing_usage?: string[];
  /** The input as it will be sent, where that differs from the one given. */
  effective_input?: JsonObject;
}

/** What every estimate has. */
export interface EstimateBase {
  /** The model's canonical id. */
  model: string;
  /** Whose rates were used. */
  price_scope: PriceScope;
  /** Things to show before asking for approval. */
  warnings: string[];
  /** The input as it will be sent, where that differs from the one given. */
  effective_input?: JsonObject;
  /** The fields that were filled in to make it. */
  defaults_applied?: JsonObject;
  /** Searches that the input switches on. */
  search_charges?: SearchCharge[];
  /** One entry for each of `inputs`. */
  items?: ItemEstimate[];
}

/** A complete price. */
export interface CompleteEstimate extends EstimateBase {
  /** Tells the kinds of estimate apart. */
  status: "estimated";
  /** The expected charge. */
  total: Money;
  /** Whether there is a `total`. */
  total_known: true;
  /** How it comes about. For a batch, the lines of all items in turn. */
  lines: PriceLine[];
  /** Pass it to a paid call to hold this price. */
  pricing_quote: PricingQuote;
}

/** A reference price: the service reserves this much, then bills the tokens really used, which may be somewhat more. */
export interface TokenEstimate extends Omit<CompleteEstimate, "status"> {
  /** Tells the kinds of estimate apart. */
  status: "token_billed";
  /** The reserved tokens. For a batch, those of its first item. */
  reference_usage: ReferenceUsage;
}

/** Nothing can be priced until some usage is given. */
export interface NeedsInputEstimate extends EstimateBase {
  /** Tells the kinds of estimate apart. */
  status: "needs_input";
  /** Unknown, which is not zero. */
  total: null;
  /** Whether there is a `total`. */
  total_known: false;
  /** What the total depends on. */
  missing_usage: string[];
  /** How to give each of them. */
  usage_help: Record<string, string>;
  /** There is nothing to approve. */
  pricing_quote?: undefined;
}

/** Part of the price is known. It is no upper bound, so no cap can be checked against it. */
export interface PartialEstimate extends Omit<NeedsInputEstimate, "status" | "pricing_quote"> {
  /** Tells the kinds of estimate apart. */
  status: "partial";
  /** The known part. */
  subtotal: Money;
  /** How the known part comes about. */
  lines: PriceLine[];
  /** Holds the known part only. */
  pricing_quote: PricingQuote;
}

/** No usable rule covers the request. That does not make it free. */
export interface NoPriceEstimate extends EstimateBase {
  /** Tells the kinds of estimate apart. */
  status: "no_price";
  /** Unknown, which is not zero. */
  total: null;
  /** Whether there is a `total`. */
  total_known: false;
  /** Why, in words. */
  reason: string;
  /** Why, as a code. */
  reason_code: NoPriceCode;
  /** There is nothing to approve. */
  pricing_quote?: undefined;
}

/** What a request will cost. Narrow on `status` before reading `total`. */
export type Estimate =
  CompleteEstimate | TokenEstimate | PartialEstimate | NeedsInputEstimate | NoPriceEstimate;
