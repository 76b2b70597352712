import { parsePricingRules, toMoney } from "evolink-sdk/pricing";

// Builders of made-up pricing rules.

export const op = (name, ...args) => ({ op: name, args: args.map(node) });
export const variable = (name) => ({ op: "variable", name });
export const node = (value) =>
  typeof value === "object" ? value : { op: "constant", value: String(value) };

export const price = (uc, minimum = 0) => ({
  sku_id: `sku-${uc}`,
  pricing_status: "available",
  rate: toMoney(uc),
  minimum_charge: toMoney(minimum),
});

export const component = (role, uc, quantity, more = {}) => ({
  id: role,
  role,
  unit: "unit",
  ...price(uc),
  quantity_rule: node(quantity),
  rounding: { point: "per_component_subtotal", mode: "half_up" },
  tiers: [],
  ...more,
});

export const row = (model_id, modality, parameters, components, more = {}) => ({
  model_id,
  modality,
  pricing_status: "available",
  settlement_basis: "request_only",
  policy_source: "published",
  parameters,
  components,
  ...more,
});

export const document = (...models) => ({
  meta: { schema_version: "2", currency: "USD", price_scope: "public_default" },
  models,
});

export const rule = (...args) => parsePricingRules(document(row(...args))).models[0];

/** A made-up model that costs 1,000 UC for each second of the clip that it is given. */
export function bySeconds(parameter, params) {
  const model = "made-up-editor";
  const seconds = { name: "input_seconds", type: "decimal", minimum: "0", ...parameter };
  const video_url = { type: "string", reference: "video" };
  return {
    model,
    rules: document(
      row(model, "video", [seconds], [component("video", 1000, variable(seconds.name))], {
        settlement_basis: "actual_usage",
      }),
    ),
    references: [
      {
        id: model,
        kind: "video",
        path: "/v1/videos/generations",
        params: { prompt: { type: "string" }, video_url, ...params },
      },
    ],
  };
}
