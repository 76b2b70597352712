import { EvoLinkError } from "../../core/errors.js";

/** Why a rule gives no price for a request. */
export type NoPriceCode =
  | "pricing_rules_unavailable"
  | "invalid_pricing_rules"
  | "invalid_pricing_expression"
  | "search_pricing_unavailable"
  | "input_outside_rule";

/** The rule cannot price this request. An estimate reports it as `no_price`. */
export class Unpriceable extends EvoLinkError {
  declare code: NoPriceCode;

  constructor(message: string, code: NoPriceCode = "invalid_pricing_expression") {
    super(message, { code, next_step: "Treat the price as unknown, not as zero." });
  }
}
