import type { Money } from "../../core/amounts.js";
import type { Expression, Scalar } from "./expression.js";

/** Whose rates a price is at: the account's own, or the public ones. */
export type PriceScope = "account" | "public_default";

/** The rate of a component, or of one of its tiers. */
export interface RulePrice {
  /** The service's id for this rate. */
  sku_id: string;
  /** Per unit. May hold fractions of a UC. */
  rate: Money;
  /** The least that the component costs when it applies. */
  minimum_charge: Money;
  /** Only `available` can be priced. */
  pricing_status: string;
}

/** A rate that replaces the component's own while its condition holds. */
export interface RuleTier extends RulePrice {
  /** The condition. May be absent from the `summary` view. */
  when?: Expression;
  /** Already contained in `rate`. */
  multiplier?: string;
}

/** One thing that a model bills for, such as seconds of output. */
export interface RuleComponent extends RulePrice {
  /** Unique within the rule. */
  id: string;
  /** What it pays for, such as `video_output`. */
  role: string;
  /** What the rate is per, such as `output_second`. */
  unit: string;
  /** For display; never part of the arithmetic. */
  billing_unit_size?: number;
  /** The component costs nothing unless this holds. */
  condition?: Expression;
  /** How many units are billed. May be absent from the `summary` view. */
  quantity_rule?: Expression;
  /** Where and how the amount is made whole. May be absent from the `summary` view. */
  rounding?: { point: string; mode: string };
  /** Conditional rates. */
  tiers: RuleTier[];
}

/** A variable that a rule reads. */
export interface RuleParameter {
  /** Its name in expressions and in `pricing_parameters`. */
  name: string;
  /** `integer`, `decimal`, `boolean` or `enum`. */
  type: string;
  /** It must have a value. */
  required?: boolean;
  /** Numbers come as strings. */
  default?: Scalar;
  /** Allowed values. */
  values?: Scalar[];
  /** Allowed values, where `values` is absent. */
  enum?: Scalar[];
  /** Inclusive. */
  minimum?: string;
  /** Inclusive. */
  maximum?: string;
}

/** The published price of one model. Members that the SDK does not use pass through. Treat it as read-only. */
export interface PricingRule {
  /** Canonical and lower-case. */
  model_id: string;
  /** Other names of the model. */
  aliases?: string[];
  /** The product family. */
  product_id?: string;
  /** Such as `text_to_video`. */
  operation?: string;
  /** `text`, `image`, `video` or `audio`. */
  modality: string;
  /** `active`, `preview` or `deprecated`. */
  lifecycle?: string;
  /** Only `available` can be priced. */
  pricing_status: string;
  /** `request_only`, `request_then_actual` or `actual_usage`. */
  settlement_basis: string;
  /** `published`, or `legacy_text_adapter` for text models. */
  policy_source: string;
  /** Identifies this version of the rule. */
  policy_checksum?: string;
  /** The variables that it reads. */
  parameters?: RuleParameter[];
  /** What it bills for. */
  components: RuleComponent[];
}

/** A document of pricing rules, read. */
export interface PricingRules {
  /** The rules that could be read. */
  models: PricingRule[];
  /** Rows that could not: by model id, else `#<index>`. Such a model is not free. */
  rejected_models: string[];
  /** Why each was dropped, and anything else to know. */
  warnings: string[];
  /** Whose rates these are. */
  price_scope: PriceScope;
  /** `route_priority` or `configured_minimum`. */
  price_selection: string;
}
