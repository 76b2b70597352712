import * as z from "zod/mini";
import type { Balance } from "../account/balance.js";
import { modelNameSchema } from "../catalog/resolve-model.js";
import type { EvoLink } from "../client/client.js";
import type { BudgetStatus } from "../core/amounts.js";
import { integer } from "../core/arguments.js";
import type { ErrorJson } from "../core/errors.js";
import { describeProblem, EvoLinkError, InvalidInputError } from "../core/errors.js";
import { formatUsd } from "../core/money.js";
import { holdFor } from "../orders/transitions.js";
import { exceedsCap } from "../pricing/approval.js";
import { usageHintsShape } from "../pricing/engine/checked-request.js";
import type { Estimate } from "../pricing/engine/estimate.js";
import type { PricingRule } from "../pricing/engine/rule.js";
import { rulesShape } from "../pricing/pricing.js";
import { describeBalance } from "./account-tools.js";
import { describeEstimate } from "./describe-estimate.js";
import { MODEL_HELP } from "./model-tools.js";
import { describeRecent, readRecent, recentEntry, withCall } from "./recent.js";
import { describeBudget, readBudgets } from "./spending.js";
import { describeSafeUsage, withSafeUsage } from "./stated-usage.js";
import { anyObject, defineTool, forAgent, reply, type Tool } from "./tool.js";

const PAGE_CHARACTERS = 16_000;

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
  media_seconds:
    "The length of each input clip, or one length for all. It informs the price and is not sent.",
  pricing_parameters:
    'At most 100 values of measured or expected usage, such as {"search_count":2}. Never invent them.',
};

export function pricingTools(client: EvoLink, capUsd: string | undefined): Tool[] {
  const { pricing, account } = client;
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
      gives:
        "input_valid:boolean problems:array estimate:object|null pricing_quote:object budgets:array",
      run: async ({ pricing_source: _alias, ...given }, options) => {
        const request = await withSafeUsage(client, capUsd, given, options);
        const recent = await withCall(client, (call) => readRecent(recentEntry(call, given))).catch(
          () => undefined,
        );
        const [estimate, balance, budgets] = await Promise.all([
          pricing.estimate(request, options).catch(keepInputError),
          account.balance({ ...options, timeoutMs: 5000, maxRetries: 0 }).catch(() => undefined),
          readBudgets(client, options),
        ]);
        const common = {
          final_budget_enforced: false,
          budgets,
          ...(balance && describeBalance(balance)),
        };
        if (estimate instanceof InvalidInputError) {
          const { problems, code } = forAgent(estimate.toJSON()) as ErrorJson & InvalidInputError;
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
        const warnings = [
          ...(recent ? [describeRecent(recent)] : []),
          ...describeSafeUsage(given, request),
          ...estimate.warnings,
          ...shortfalls(estimate, balance),
          ...refusals(estimate, capUsd, budgets),
        ];
        const data = {
          model,
          input_valid: true,
          problems: [],
          warnings,
          estimate: forAgent(estimate),
          total_known,
          pricing_scope,
          ...(pricing_quote && { pricing_quote }),
          ...common,
        };
        return reply(
          [
            ...describeEstimate(estimate),
            estimate.items &&
              `Each: ${estimate.items.map(({ total }) => (total ? formatUsd(total) : "unknown")).join(", ")}.`,
            ...budgets.map(describeBudget),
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
      shape: { ...rulesShape, page: z.optional(integer(1, 100_000)) },
      help: {
        model: "One model's id.",
        product_id: "A product family.",
        operation: "Such as text_to_video.",
        modality: "What the models make.",
        lifecycle: "Where they are in their life.",
        view: "summary may leave out the formulas.",
        page: "From 1.",
      },
      gives: "models:array total_models:integer page:integer next_page:integer|null",
      run: async ({ page = 1, ...args }, options) => {
        const rules = await pricing.rules({ ...args, price_scope: "public_default" }, options);
        if (args.model && rules.rejected_models.length > 0) {
          throw new EvoLinkError(rules.warnings.join(" "), {
            code: "invalid_pricing_rules",
            next_step: "Treat the price as unknown.",
          });
        }
        const pages = paginate(rules.models);
        const models = pages[page - 1] ?? [];
        const next_page = page < pages.length ? page + 1 : null;
        const lines = models.map(({ model_id, components }) => {
          return `- ${model_id}: ${components.map(({ id, rate, unit }) => `${id} ${formatUsd(rate)} per ${unit}`).join("; ")}`;
        });
        return reply(
          [
            `Public rules for ${rules.models.length} models. A model without one is not free.`,
            ...lines,
            next_page !== null &&
              `This is page ${page} of ${pages.length}. Name a model, or ask for page ${next_page}.`,
          ],
          { ...rules, models, total_models: rules.models.length, page, next_page },
        );
      },
    }),
  ];
}

/** Rules differ widely in size, so a page is as many as fit. */
function paginate(rules: PricingRule[]): PricingRule[][] {
  const pages: PricingRule[][] = [];
  let room = 0;
  for (const rule of rules) {
    const size = JSON.stringify(rule).length;
    if (size > room) {
      pages.push([]);
      room = PAGE_CHARACTERS;
    }
    pages.at(-1)?.push(rule);
    room -= size;
  }
  return pages;
}

/** The limits of this server that would refuse the purchase. */
function refusals(
  estimate: Estimate,
  capUsd: string | undefined,
  budgets: ({ id: string } & BudgetStatus)[],
): string[] {
  const { status, pricing_quote } = estimate;
  const uc = pricing_quote?.total_uc;
  const isOverCap =
    capUsd !== undefined &&
    (!estimate.total_known ||
      exceedsCap(capUsd, { status: estimate.status, uc: BigInt(estimate.total.uc) }, ""));
  const hold = uc && status !== "no_price" ? holdFor({ status, uc }) : Number.POSITIVE_INFINITY;
  const limits = [
    ...(isOverCap ? [`limit of $${capUsd} for one call`] : []),
    ...budgets
      .filter(({ remaining }) => hold > Number(remaining.uc))
      .map(({ id }) => `budget "${id}"`),
  ];
  return limits.map(
    (limit) => `This server's ${limit} will refuse this, and no argument can raise it.`,
  );
}

function keepInputError(error: unknown): InvalidInputError {
  if (error instanceof InvalidInputError && error.problems.every(({ path }) => path !== "apiKey"))
    return error;
  throw error;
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
