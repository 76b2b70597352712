import pLimit from "p-limit";
import type { EvoLink } from "../client/client.js";
import type { BudgetStatus, Money } from "../core/amounts.js";
import { unlessStopped, withDeadline } from "../core/deadline.js";
import { EvoLinkError, QuoteError } from "../core/errors.js";
import { formatUsd } from "../core/money.js";
import type { CallOptions } from "../http/call.js";
import type { Estimate } from "../pricing/engine/estimate.js";
import type { PaidRequest } from "../purchase/request.js";
import { itemIds } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import { describeEstimate } from "./describe-estimate.js";
import type { ToolContext } from "./tool.js";
import { forAgent } from "./tool.js";

/** A purchase that waits for your yes. */
export interface ApprovalRequest {
  /** Canonical. */
  model: string;
  /** The estimate for all of its tasks; `null` unless it is complete. */
  price: Money | null;
  /** All that is known of the price. */
  estimate: Estimate;
  /** How many tasks. */
  tasks: number;
  /** The purchase's id. */
  client_request_id: string;
  /** What is being bought and what it costs, as text for a person. */
  question: string;
  /** Shows the `question` to the person by MCP elicitation. Absent if the host cannot. */
  elicit?: () => Promise<boolean>;
}

export interface SpendingPolicy {
  requireQuote: boolean | "unless_skipped";
  metadata: Record<string, string> | undefined;
  capUsd: string | undefined;
  approve:
    | ((request: ApprovalRequest) => boolean | undefined | Promise<boolean | undefined>)
    | undefined;
}

type Request = PaidRequest & { client_request_id: string; input?: object; inputs?: object[] };

/** Leaves time to send the request before the host gives up. */
const ANSWER_MS = 40_000;

/** Asks `approve`, and gives the request bound to the price that was shown. Only `true` is a yes. */
export async function getApproval<R extends Request>(
  client: EvoLink,
  { approve }: SpendingPolicy,
  request: R,
  { signal, ask }: ToolContext,
): Promise<R> {
  const { model, type, input, inputs, media_seconds, pricing_parameters, client_request_id } =
    request;
  if (!approve) return request;
  // A repeat buys nothing, so nobody is asked about it. A journal that cannot tell is no reason not to ask.
  const ids = itemIds(client_request_id, { inputs });
  const orders = await pLimit(8).map(ids, (id) =>
    client.orders.get(id, { signal }).catch(() => null),
  );
  const task_ids = orders.flatMap((order) => order?.task_id ?? []);
  if (task_ids.length === ids.length) return request;
  const isUnresolved = orders.some((order) => order?.state === "outcome_unknown");

  return withDeadline({ signal, clock: client.clock }, ANSWER_MS, async (deadline) => {
    const priced = { model, type, input, inputs, media_seconds, pricing_parameters };
    const estimate = await client.pricing.estimate(priced, { signal: deadline.signal });
    const tasks = inputs?.length ?? 1;
    const cost = estimate.total
      ? `about ${formatUsd(estimate.total)}`
      : "an amount that is not known beforehand";
    const question = [
      `Spend ${cost} on ${tasks === 1 ? "one task" : `${tasks} tasks`} with ${estimate.model}?`,
      ...(task_ids.length > 0
        ? [`Of these, ${task_ids.length} are bought already, and will not be again.`]
        : []),
      ...forAgent(describeEstimate(estimate, { input, inputs })),
      ...forAgent(estimate.warnings.slice(0, 10)),
    ].join("\n");
    const elicit = ask && (() => ask(question, deadline.signal));
    const asking = (async () =>
      approve({
        model: estimate.model,
        price: estimate.total,
        estimate,
        tasks,
        client_request_id,
        question,
        elicit,
      }))();
    const answer = await unlessStopped(asking, deadline.signal).catch(() => undefined);
    if (answer !== true) {
      const why = answer === false ? "The purchase was declined" : "Nobody approved the purchase";
      const error = new EvoLinkError(
        `${why}. Nothing ${task_ids.length > 0 || isUnresolved ? "more " : ""}was sent.`,
        {
          code: "not_approved",
          next_step: "Ask the user what they want. Do not call again unless they say so.",
        },
      );
      throw withVerdict({ type: "not_sent", error }, { task_id: task_ids[0], isUnresolved }, {});
    }
    const pricing_quote = request.skip_estimate
      ? estimate.pricing_quote
      : (request.pricing_quote ?? estimate.pricing_quote);
    return { ...request, pricing_quote, skip_estimate: request.skip_estimate && !pricing_quote };
  });
}

/** Says whose limit refused a purchase, where it was not the agent's own. */
export function nameTheLimit(thrown: unknown, isServersCap: boolean): unknown {
  if (!(thrown instanceof QuoteError)) return thrown;
  const isBudget = thrown.code.includes("budget");
  if (!isBudget && !(isServersCap && /_cap$/.test(thrown.code))) return thrown;
  const message = isBudget
    ? thrown.message
    : thrown.message.replace("max_cost_usd", "This server's limit for one call, in dollars,");
  const next_step = `${isBudget ? "This budget" : "That limit"} belongs to whoever runs this server, and no argument can raise it. Choose something cheaper, or tell the user.`;
  return new QuoteError(message, { ...thrown, next_step });
}

/** The client's budgets, each with what it has left. */
export async function readBudgets(
  { budgets }: EvoLink,
  options: CallOptions,
): Promise<({ id: string } & BudgetStatus)[]> {
  return Promise.all(
    budgets
      .list()
      .map(async (budget) => ({ id: budget.id, ...(await budgets.status(budget, options)) })),
  );
}

export function describeBudget({
  id,
  limit,
  remaining,
  resets_at,
}: { id: string } & BudgetStatus): string {
  return `This server's budget "${id}" has ${formatUsd(remaining)} left of ${formatUsd(limit)}${resets_at ? `, until ${resets_at}` : ""}.`;
}
