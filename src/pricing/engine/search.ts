import type { Money } from "../../core/amounts.js";
import { invalid } from "../../core/errors.js";
import { isObject, type JsonObject, own } from "../../core/json.js";
import { toMoney } from "../../core/money.js";
import type { Variables } from "./expression.js";
import { type InputItem, modelParams } from "./item.js";
import type { PricingRule } from "./rule.js";
import { Unpriceable } from "./unpriceable.js";

/** A search that the input switches on. Each one that the model makes is billed, and their number cannot be limited. */
export interface SearchCharge {
  /** `web_search` or `image_search`. */
  role: string;
  /** The name under which `pricing_parameters` takes the expected count. */
  count_parameter: string;
  /** The price of one search. */
  unit_price: Money;
  /** The count that was priced, or `null` if none was given. */
  expected_count: number | null;
}

interface Search {
  role: string;
  count: string;
  models: RegExp;
  isOn: (params: JsonObject) => boolean;
}

const SEARCHES: Search[] = [
  {
    role: "web_search",
    count: "search_count",
    models: /^doubao-seedream-5\.0-lite$/,
    isOn: ({ tools }) =>
      Array.isArray(tools) && tools.some((tool) => isObject(tool) && tool.type === "web_search"),
  },
  {
    role: "web_search",
    count: "search_count",
    models:
      /^(gemini-(3-pro-image-preview|3\.1-flash-image-preview|nano-banana-2\.1)|seedance-2\.(0|0-fast|5|5-flash)-text-to-video)$/,
    isOn: (params) => params.web_search === true,
  },
  {
    role: "image_search",
    count: "image_search_count",
    models: /^gemini-(3\.1-flash-image-preview|nano-banana-2\.1)$/,
    isOn: (params) => params.image_search === true,
  },
];

export function searchesOn({ model, input }: InputItem): Search[] {
  return SEARCHES.filter(({ models, isOn }) => isOn(modelParams(input)) && models.test(model));
}

/** The unit price of each search that is on. */
export function priceSearches(
  rule: PricingRule,
  item: InputItem,
  variables: Variables,
): SearchCharge[] {
  const on = searchesOn(item);
  for (const search of SEARCHES) {
    if (
      Number(own(variables, search.count) ?? 0) !== 0 &&
      search.models.test(item.model) &&
      !on.includes(search)
    ) {
      const message = `Must be 0, since the input leaves ${search.role} off.`;
      throw invalid(`pricing_parameters.${search.count}`, message, "conflicting_quote_parameter");
    }
  }
  return on.map(({ role, count }) => {
    const component = rule.components.find((candidate) => candidate.role === role);
    const perSearch =
      component?.unit === "search" &&
      component.billing_unit_size === 1 &&
      component.tiers.length === 0;
    if (
      !perSearch ||
      component.pricing_status !== "available" ||
      own(variables, count) === undefined
    ) {
      throw new Unpriceable(
        `The input switches ${role} on, but the rule has no price per search.`,
        "search_pricing_unavailable",
      );
    }
    const given = own(item.hints, count) ?? own(item.input, count);
    const expected_count = given === undefined ? null : Number(given);
    return { role, count_parameter: count, unit_price: toMoney(component.rate.uc), expected_count };
  });
}
