import * as z from "zod/mini";
import type { Balance } from "../account/balance.js";
import { usageShape } from "../account/usage.js";
import type { EvoLink } from "../client/client.js";
import type { Money } from "../core/amounts.js";
import { text } from "../core/arguments.js";
import type { JsonObject } from "../core/json.js";
import { formatUsd } from "../core/money.js";
import { describeBudget, readBudgets } from "./spending.js";
import { defineTool, reply, type Tool } from "./tool.js";

export const timeShape = { since: z.optional(text(1, 40)), until: z.optional(text(1, 40)) };

export const TIME_HELP = "ISO 8601, Unix seconds, an age such as 30m, 2h or 1d, or today (UTC).";

export function accountTools(client: EvoLink): Tool[] {
  const { account } = client;
  return [
    defineTool({
      name: "get_task_usage",
      title: "Sum recent costs",
      description:
        "Free. Sums what the account's completed tasks report having cost. It is no invoice; read coverage before quoting it.",
      shape: { ...usageShape, ...timeShape, since: z._default(text(1, 40), "30d") },
      help: {
        since: TIME_HELP,
        until: `${TIME_HELP} Default: now.`,
        model: "An exact id.",
        type: "What the tasks made.",
        max_pages: "Pages of 50 tasks to scan.",
      },
      gives: "totals:object running:object by_model:array coverage:object",
      run: async (args, options) => {
        const usage = await account.usage(args, options);
        const { tasks, completed_tasks, reported_cost, missing_cost_tasks } = usage.totals;
        const lines = [
          `${tasks} tasks, ${completed_tasks} completed, reporting ${formatUsd(reported_cost)} (${reported_cost.credits} credits).`,
          usage.running.tasks > 0 &&
            `${usage.running.tasks} are still running, with ${usage.running.reserved ? formatUsd(usage.running.reserved) : "an unknown amount"} reserved for them.`,
          missing_cost_tasks > 0 &&
            `${missing_cost_tasks} completed tasks report no cost and are not in that sum.`,
          !usage.coverage.complete_for_retained_tasks &&
            "The scan did not see every task; see coverage.",
        ];
        return reply(lines, usage);
      },
    }),
    defineTool({
      name: "check_balance",
      title: "Check the balance",
      description:
        "Free. Gives the account's balance, and what this key has spent and may still spend.",
      shape: {},
      help: {},
      gives:
        "account_balance_credits:number account_balance_usd:number limits:object budgets:array",
      run: async (_args, options) => {
        const [balance, budgets] = await Promise.all([
          account.balance(options),
          readBudgets(client, options),
        ]);
        const { remaining, daily_limit, daily_spent } = balance.key;
        const lines = [
          `Balance: ${balance.balance.credits} credits (${formatUsd(balance.balance)}).`,
          remaining && `The key may spend ${remaining.credits} more credits.`,
          daily_limit &&
            `Daily limit: ${daily_limit.credits} credits, of which ${daily_spent?.credits ?? "an unknown part"} spent.`,
        ];
        return reply([...lines, ...budgets.map(describeBudget)], {
          ...describeBalance(balance),
          budgets,
        });
      },
    }),
  ];
}

export function describeBalance({ balance, key }: Balance): JsonObject {
  const credits = (amount: Money | null): number | null => amount && Number(amount.credits);
  return {
    account_balance_credits: credits(balance),
    account_balance_usd: Number(balance.usd),
    spent_scope: "key",
    spent_credits: credits(key.spent),
    limits: {
      unlimited: key.unlimited,
      remaining_credits: credits(key.remaining),
      daily_limit_credits: credits(key.daily_limit),
      daily_used_credits: credits(key.daily_spent),
      reset_timezone: key.reset_timezone,
    },
    console_url: "https://evolink.ai/dashboard/credits",
  };
}
