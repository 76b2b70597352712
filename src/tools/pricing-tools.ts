import * as z from "zod/mini";
import type { Balance } from "../account/balance.js";
import { modelNameSchema } from "../catalog/resolve-model.js";
import type { EvoLink } from "../client.js";
import { describeProblem, EvoLinkError, InvalidInputError } from "../core/errors.js";
import { formatUsd } from "../core/money.js";
import type { Estimate } from "../pricing/engine/estimate.js";
import { usageHintsShape } from "../pricing/engine/order.js";
import { rulesShape } from "../pricing/pricing.js";
import { describeBalance } from "./account-tools.js";
import { MODEL_HELP } from "./model-tools.js";
import { anyObject, defineTool, reply, type Tool } from "./tool.js";

export const requestShape = {
  model: modelNameSchema,
  input: z.optional(anyObject),
  inputs: z.optional(z.array(anyObject).check(z.minLength(1), z.maxLength(50))),
  ...usageHintsShape,
};

export const REQUEST_HELP = {
  model: MODEL_HELP,
  input: "The model's parameters, as get_model lists them; without model or callback_url.",
  inputs: "In place of input: a batch for this one model, in the order to be sent.",
  media_seconds: "The length of the input video or audio. It informs the price and is not sent.",
  pricing_parameters:
    'At most 100 values of measured or expected usage, such as {"search_count":2}. Never invent them.',
};

export function pricingTools({ pricing, account }: EvoLink): Tool[] {
  return [
    defineTool({
      name: "estimate_cost",
      title: "Estimate a cost",
      description:
        "Free. Checks an input and prices it. Show the user the result; once they approve, pass its pricing_quote and the same input to a generate tool.",
      shape: {
        ...requestShape,
        pricing_source: z._default(
          z.enum(["pricing_rules", "account", "public_reference"]),
          "pricing_rules",
        ),
      },
      help: {
        ...REQUEST_HELP,
        pricing_source: "All three values mean the published pricing rules.",
      },
      run: async ({ pricing_source: _alias, ...request }, options) => {
        const [estimate, balance] = await Promise.all([
          pricing.estimate(request, options).catch(keepInputError),
          account.balance({ ...options, timeoutMs: 5000, maxRetries: 0 }).catch(() => undefined),
        ]);
        const common = { final_budget_enforced: false, ...(balance && describeBalance(balance)) };
        if (estimate instanceof InvalidInputError) {
          const { problems, code } = estimate;
          const data = {
            input_valid: false,
            problems,
            code,
            warnings: [],
            estimate: null,
            pricing_scope: null,
            ...common,
          };
          return reply(
            [
              "The input is not valid, so it has no price.",
              ...problems.slice(0, 20).map(describeProblem),
            ],
            data,
          );
        }
        const { model, price_scope: pricing_scope, pricing_quote, total_known } = estimate;
        const warnings = [...estimate.warnings, ...shortfalls(estimate, balance)];
        const data = {
          model,
          input_valid: true,
          problems: [],
          warnings,
          estimate,
          total_known,
          pricing_scope,
          ...(pricing_quote && { pricing_quote }),
          ...common,
        };
        return reply(
          [
            ...describeEstimate(estimate),
            pricing_quote && `pricing_quote: ${JSON.stringify(pricing_quote)}`,
          ],
          data,
        );
      },
    }),
    defineTool({
      name: "get_pricing_rules",
      title: "Read pricing rules",
      description:
        "Free. Gives the public unit rates and formulas. They are no quote: use estimate_cost for a task's price. No rule does not mean free.",
      shape: rulesShape,
      help: {
        model: "One model's id.",
        product_id: "A product family.",
        operation: "Such as text_to_video.",
        modality: "What the models make.",
        lifecycle: "Where they are in their life.",
        view: "summary may leave out the formulas.",
      },
      run: async (args, options) => {
        const rules = await pricing.rules({ ...args, price_scope: "public_default" }, options);
        if (args.model && rules.rejected_models.length > 0) {
          throw new EvoLinkError(rules.warnings.join(" "), {
            code: "invalid_pricing_rules",
            next_step: "Treat the price as unknown.",
          });
        }
        const lines = rules.models.slice(0, 20).map(({ model_id, components }) => {
          return `- ${model_id}: ${components.map(({ id, rate, unit }) => `${id} ${formatUsd(rate)} per ${unit}`).join("; ")}`;
        });
        return reply(
          [
            `Public rules for ${rules.models.length} models. A model without one is not free.`,
            ...lines,
          ],
          rules,
        );
      },
    }),
  ];
}

function keepInputError(error: unknown): InvalidInputError {
  if (error instanceof InvalidInputError && error.problems.every(({ path }) => path !== "apiKey"))
    return error;
  throw error;
}

function describeEstimate(estimate: Estimate): string[] {
  const { model, items, search_charges = [], defaults_applied } = estimate;
  const subject = items ? `${items.length} tasks on ${model}` : model;
  if (estimate.status === "no_price")
    return [`There is no price for ${subject}, which does not make it free. ${estimate.reason}`];
  const notes = search_charges.map(
    ({ role, unit_price }) =>
      `Each ${role} costs ${formatUsd(unit_price)} more; their number cannot be limited.`,
  );
  if (defaults_applied) notes.push(`It will run with ${JSON.stringify(defaults_applied)}.`);
  if (!estimate.total_known) {
    const known =
      estimate.status === "partial"
        ? ` The known part is ${formatUsd(estimate.subtotal)}, which is no upper bound.`
        : "";
    return [
      `The total for ${subject} is unknown.${known}`,
      ...Object.entries(estimate.usage_help).map(([name, help]) => `${name}: ${help}`),
      ...notes,
    ];
  }
  const amount = `${formatUsd(estimate.total)} (${estimate.total.credits} credits)`;
  if (estimate.status === "estimated") return [`Estimate for ${subject}: ${amount}.`, ...notes];
  const byResolution = estimate.reference_usage.input_resolution_prices ?? [];
  const variants = byResolution.map(
    ({ input_resolution, total }) => `With a ${input_resolution} input: ${formatUsd(total)}.`,
  );
  return [
    `Reference price for ${subject}: ${amount}. It is billed by the tokens really used, which may be more.`,
    ...variants,
    ...notes,
  ];
}

function shortfalls({ total }: Estimate, balance: Balance | undefined): string[] {
  if (!total || !balance) return [];
  const { remaining, daily_limit, daily_spent } = balance.key;
  const room = {
    "the account's balance": Number(balance.balance.uc),
    "what is left of the key's limit": Number(remaining?.uc),
    "what is left of the key's daily limit": Number(daily_limit?.uc) - Number(daily_spent?.uc ?? 0),
  };
  return Object.entries(room).flatMap(([name, uc]) =>
    Number(total.uc) > uc ? `The estimate is more than ${name}.` : [],
  );
}
