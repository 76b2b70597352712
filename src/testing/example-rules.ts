import { flatten } from "../catalog/describe.js";
import type { ModelReference } from "../catalog/reference.js";
import type { JsonObject } from "../core/json.js";
import { Exact, toMoney, UC_PER } from "../core/money.js";
import type { Expression } from "../pricing/engine/expression.js";

// Invented prices that between them show every kind of rule. None of them is what EvoLink charges.

type Example = { parameters?: JsonObject[]; components: JsonObject[]; settlement_basis?: string };

export function wireMoney(uc: number | string): JsonObject {
  return { ...toMoney(uc), cny: new Exact(uc).div(UC_PER.cny).toFixed() };
}

const variable = (name: string): Expression => ({ op: "variable", name });
const constant = (value: string | number): Expression => ({ op: "constant", value: String(value) });
const apply = (op: string, ...args: Expression[]): Expression => ({ op, args });
const lookup = (name: string, values: Record<string, string>): Expression => ({
  op: "lookup",
  key: variable(name),
  values,
});

const count = (name: string, fallback = 0): JsonObject => ({
  name,
  type: "integer",
  minimum: "0",
  default: String(fallback),
});
const choice = (name: string, ...values: string[]): JsonObject => ({
  name,
  type: "enum",
  values,
  default: values[0],
});

function price(uc: number, minimum = 0): JsonObject {
  const fixed = {
    sku_id: "example",
    billing_rule: "per_call",
    pricing_status: "available",
    effective_at: "2026-01-01T00:00:00Z",
  };
  return { ...fixed, rate: wireMoney(uc), minimum_charge: wireMoney(minimum) };
}

function component(
  role: string,
  unit: string,
  uc: number,
  quantity_rule: Expression,
  more: JsonObject = {},
): JsonObject {
  const rounding = { point: "per_component_subtotal", mode: "half_up" };
  return {
    id: role,
    role,
    dimension: role,
    unit,
    billing_unit_size: 1,
    display_unit_size: 1,
    ...price(uc),
    quantity_rule,
    rounding,
    tiers: [],
    ...more,
  };
}

function byTokens(...rates: [role: string, uc: number][]): Example {
  const components = rates.map(([role, uc]) =>
    component(role, "1k_tokens", uc, apply("divide", variable(`${role}_tokens`), constant(1000))),
  );
  return {
    settlement_basis: "actual_usage",
    parameters: rates.map(([role]) => count(`${role}_tokens`)),
    components,
  };
}

const seconds = count("duration_seconds", 5);
const perSecond = (uc: number, quantity: Expression, more?: JsonObject): JsonObject =>
  component("video_output", "output_second", uc, quantity, more);
const byQuality = lookup("quality", { "480p": "0.5", "720p": "1", "1080p": "2.25", "4k": "5" });
const qualities = choice("quality", "720p", "480p", "1080p", "4k");
const isQuality = (quality: string): Expression =>
  apply("eq", variable("quality"), constant(quality));
const textTokens = byTokens(["input", 1000], ["output", 6000]);

const EXAMPLES: Record<string, Example> = {
  "z-image-turbo": { components: [component("output_image", "image", 2600, constant(1))] },
  "mj-v7": {
    parameters: [choice("speed", "fast", "draft", "turbo")],
    components: [
      component(
        "request",
        "request",
        50_000,
        lookup("speed", { draft: "0.5", fast: "1", turbo: "2" }),
      ),
    ],
  },
  "doubao-seedream-5.0-pro": {
    parameters: [
      count("input_images"),
      count("output_images_standard", 1),
      count("output_images_2k"),
    ],
    components: [
      component(
        "input_image",
        "image",
        2000,
        apply("max", constant(0), apply("subtract", variable("input_images"), constant(1))),
      ),
      component(
        "output_image",
        "image",
        25_000,
        apply(
          "add",
          variable("output_images_standard"),
          apply("multiply", constant(2), variable("output_images_2k")),
        ),
      ),
    ],
  },
  "doubao-seedream-5.0-lite": {
    parameters: [count("image_count", 1)],
    components: [component("output_image", "image", 20_000, variable("image_count"))],
  },
  "gemini-3-pro-image-preview": {
    ...textTokens,
    components: [component("output_image", "image", 80_000, constant(1)), ...textTokens.components],
  },
  "gpt-image-2": byTokens(["text_input", 3000], ["image_input", 5000], ["image_output", 18_000]),
  "gemini-omni-1.1-flash-video-edit": byTokens(
    ["input", 900],
    ["video_output", 10_000],
    ["other_output", 5000],
  ),
  "qwen-audio-3.1-tts-flash": byTokens(["input", 150], ["output", 1200]),
  "seedance-2.0-text-to-video": {
    parameters: [seconds, qualities],
    components: [
      perSecond(
        120_000,
        apply("multiply", variable("duration_seconds"), byQuality),
        price(120_000, 250_000),
      ),
    ],
  },
  "seedance-2.0-reference-to-video": {
    settlement_basis: "request_then_actual",
    parameters: [
      seconds,
      qualities,
      { name: "input_seconds", type: "decimal", minimum: "0", default: "0" },
    ],
    components: [
      perSecond(
        90_000,
        apply(
          "multiply",
          apply("add", variable("duration_seconds"), apply("ceil", variable("input_seconds"))),
          byQuality,
        ),
      ),
    ],
  },
  "kling-v3-text-to-video": {
    parameters: [seconds, choice("quality", "720p", "1080p", "4k")],
    components: [
      perSecond(54_000, variable("duration_seconds"), {
        rounding: { point: "per_quantity", mode: "ceil" },
        tiers: [
          { when: isQuality("1080p"), multiplier: "1.5", ...price(81_000) },
          { when: isQuality("4k"), multiplier: "4", ...price(216_000) },
        ],
      }),
    ],
  },
  "wan2.6-text-to-video": {
    parameters: [seconds],
    components: [
      perSecond(45_000.5, apply("clamp", variable("duration_seconds"), constant(3), constant(15)), {
        rounding: { point: "per_tier", mode: "floor" },
      }),
    ],
  },
};

const FLAT_UC = { image: 30_000, video: 400_000, audio: 60_000 };

const SEARCHES = [
  {
    role: "web_search",
    name: "search_count",
    switches: ["model_params.web_search", "model_params.tools"],
  },
  { role: "image_search", name: "image_search_count", switches: ["model_params.image_search"] },
];

export function exampleRule(id: string, { kind, params }: ModelReference): JsonObject {
  const example = EXAMPLES[id] ?? {
    components: [component("request", "request", FLAT_UC[kind], constant(1))],
  };
  const searches = SEARCHES.filter(({ switches }) =>
    flatten(params).some(([path]) => switches.includes(path)),
  );
  const isMade = (name: string): JsonObject => ({
    condition: apply("gt", variable(name), constant(0)),
  });
  return {
    model_id: id,
    product_id: id,
    operation: `${kind}_generation`,
    modality: kind,
    lifecycle: "active",
    pricing_status: "available",
    settlement_basis: example.settlement_basis ?? "request_only",
    policy_version: 1,
    policy_checksum: "0".repeat(64),
    policy_source: "published",
    parameters: [...(example.parameters ?? []), ...searches.map(({ name }) => count(name))],
    components: [
      ...example.components,
      ...searches.map(({ role, name }) =>
        component(role, "search", 500, variable(name), isMade(name)),
      ),
    ],
  };
}
