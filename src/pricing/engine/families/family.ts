import type { Finding } from "../../../catalog/reference.js";
import type { JsonObject } from "../../../core/json.js";
import type { Variables } from "../expression.js";
import type { InputItem } from "../item.js";
import type { PricingRule, RuleParameter } from "../rule.js";
import { Unpriceable } from "../unpriceable.js";

/** What the gateway does for some models that their rules cannot say. */
export interface Family {
  /** Matches canonical, lower-case ids. */
  models: RegExp;
  /** Fields to set in the input, for pricing and sending alike. `undefined` removes one. */
  normalise?: (input: JsonObject) => JsonObject | undefined;
  /** Faults that the model's reference does not express. */
  check?: (item: InputItem) => Finding[];
  /** Rule parameters that the model sets whatever the input says. Only the price changes. */
  override?: (item: InputItem) => Variables;
  /** Rule parameters that follow from the input. */
  derive?: (item: InputItem) => Variables;
  /** Translates a field's value, or its documented default, for the rule. */
  interpret?: (parameter: RuleParameter, value: unknown) => unknown;
  /** Replaces the usual input fields of a rule parameter. */
  aliases?: Record<string, string[]>;
  /** Values to price when neither the input nor a hint can tell. */
  assumed?: Variables;
  /** One more parameter that is measured rather than set. */
  usage?: string;
  /** The model chooses the length of its output, up to this. */
  mostSeconds?: number;
  /** For models that are settled by tokens. */
  tokens?: TokenBilling;
}

export interface TokenBilling {
  /** Matches every parameter that the rule may declare. */
  parameters: RegExp;
  /** Components that the rule must have: role, and the count that it reads. */
  roles: Record<string, string>;
  /** What the gateway reserves for an input; `undefined` if that depends on `media_seconds`. Refuses what it would. */
  reserve: (item: InputItem) => Reservation | undefined;
  /** Throws if the rule cannot price that reservation. */
  confirm?: (rule: PricingRule, reservation: Reservation) => void;
}

export interface Reservation {
  /** Rule parameters, for one image. */
  counts: Variables;
  images?: number;
  /** The counts for each resolution that an input video may turn out to have. */
  byInputResolution?: [resolution: string, counts: Variables][];
}

/** The gateway would refuse this input. */
export class Refusal extends Unpriceable {
  constructor(
    readonly path: string,
    readonly reason: string,
  ) {
    super(`${path}: ${reason}`, "input_outside_rule");
  }
}

export function refuse(path: string, reason: string): never {
  throw new Refusal(path, reason);
}

/** What the gateway counts as white space. Unlike `trim()`, it includes U+0085 and excludes U+FEFF. */
export function isGatewayBlank(text: string): boolean {
  return /^\p{White_Space}*$/u.test(text);
}

/** A length of output, under each name that rules have for it. */
export function lengthOf(seconds: number): Variables {
  return { duration: seconds, duration_seconds: seconds, output_seconds: seconds };
}
