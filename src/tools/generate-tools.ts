import * as z from "zod/mini";
import { MEDIA_TYPES, type MediaType } from "../catalog/reference.js";
import type { EvoLink } from "../client/client.js";
import { integer } from "../core/arguments.js";
import { invalid, messageOf } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { CallOptions } from "../http/call.js";
import type { PricingQuote } from "../pricing/engine/estimate.js";
import type { Submission } from "../purchase/batch/batch-report.js";
import { KEY_FORMAT, type PaidRequest } from "../purchase/request.js";
import type { Delivery } from "./deliver.js";
import { REQUEST_HELP, requestShape } from "./pricing-tools.js";
import { withRequestId } from "./request-id.js";
import { sendBatch } from "./send-batch.js";
import type { SpendingPolicy } from "./spending.js";
import { getApproval, nameTheLimit } from "./spending.js";
import { withSafeUsage } from "./stated-usage.js";
import { lookAt, TASK_MEMBERS, taskReply } from "./task-tools.js";
import type { ToolContext } from "./tool.js";
import { anyObject, CALL_MS, defineTool, reply, type Tool, type ToolResult } from "./tool.js";

/** What is kept back from a wait, for its last read or for the picture, so that a call ends within 55 s. */
const AFTER_WAIT_MS = 4000;

const PURPOSES: Record<MediaType, string> = {
  image: "Makes or edits images",
  video: "Makes, edits or extends video",
  audio: "Makes music, songs or speech",
};

const shape = {
  ...requestShape,
  prompt: z.optional(z.string().check(z.maxLength(20_000))),
  client_request_id: z.optional(
    z.string().check(z.regex(KEY_FORMAT, "Must be 16 to 96 letters, digits, dots, _ or -")),
  ),
  pricing_quote: z.optional(anyObject),
  max_cost_usd: z.optional(z.number().check(z.gt(0), z.lte(10_000))),
  wait_seconds: z.optional(integer(0, 40)),
  skip_estimate: z.optional(z.boolean()),
};

type Arguments = z.output<z.ZodMiniObject<typeof shape>>;

export function generateTools(client: EvoLink, policy: SpendingPolicy, delivery: Delivery): Tool[] {
  return MEDIA_TYPES.map((type) => {
    const usualWait = type === "image" ? 40 : 0;
    const tool = defineTool({
      name: `generate_${type}`,
      title: `Generate ${type}`,
      description: `PAID. ${PURPOSES[type]}. First call estimate_cost and get the user's approval. If the answer is lost or unclear, call again with the same client_request_id and input: another id is another purchase.`,
      effect: "spends",
      shape,
      help: {
        ...REQUEST_HELP,
        prompt: "Short for input.prompt.",
        client_request_id:
          "Your id for this purchase; at most 93 characters with inputs. Reuse it to recover. Without one it follows from the quote, so one quote buys once; give a new one to buy another.",
        pricing_quote: "The approved quote from estimate_cost, unchanged.",
        max_cost_usd:
          "Refuse if the estimate, for a batch its total, is above this. It cannot cap the final charge.",
        wait_seconds: `How long to wait for the result. Default: ${usualWait}. A batch takes only 0.`,
        skip_estimate: "Only if the user has said that no estimate or confirmation is needed.",
      },
      gives: `${TASK_MEMBERS} client_request_id:string replayed:boolean items:array task_ids:array`,
      run: async (args, _options, context) => {
        const endsAt = client.clock.now() + CALL_MS;
        const left = (): CallOptions => ({
          signal: context.signal,
          timeoutMs: Math.max(0, endsAt - client.clock.now()),
        });
        const content = args.inputs ? args : { ...args, input: inputOf(args) as JsonObject };
        const terms = toRequest(
          await withSafeUsage(client, policy.capUsd, content, left()),
          type,
          policy,
        );
        try {
          if (args.inputs) {
            checkBatch(args);
            return await sendBatch(
              client,
              await getApproval(client, policy, { ...terms, inputs: args.inputs }, context),
              left(),
            );
          }
          const request = await getApproval(
            client,
            policy,
            { ...terms, input: inputOf(args) },
            context,
          );
          const submission = await client.tasks.submit(request, left());
          const seconds = Math.min(
            args.wait_seconds ?? usualWait,
            (endsAt - AFTER_WAIT_MS - client.clock.now()) / 1000,
          );
          return await follow(delivery, submission, seconds, context);
        } catch (error) {
          throw nameTheLimit(error, terms.max_cost_usd !== args.max_cost_usd);
        }
      },
    });
    // Where it is always refused, it is not offered.
    const { skip_estimate: _skip, ...offered } = tool.inputSchema.properties as JsonObject;
    const inputSchema =
      policy.requireQuote === true
        ? { ...tool.inputSchema, properties: offered }
        : tool.inputSchema;
    return { ...tool, inputSchema, execute: withRequestId(client, tool) };
  });
}

function toRequest(
  args: Arguments,
  type: MediaType,
  { requireQuote, capUsd, metadata }: SpendingPolicy,
): PaidRequest & { client_request_id: string } {
  const {
    model,
    client_request_id = "",
    pricing_quote,
    media_seconds,
    pricing_parameters,
    skip_estimate,
    max_cost_usd: asked,
  } = args;
  if (requireQuote && (skip_estimate ? requireQuote === true : !pricing_quote)) {
    throw invalid(
      "pricing_quote",
      `This server needs an approved quote from estimate_cost${requireQuote === true ? ", and takes no skip_estimate" : ""}.`,
      "quote_required",
    );
  }
  const max_cost_usd =
    asked !== undefined && (capUsd === undefined || asked < Number(capUsd)) ? asked : capUsd;
  return {
    model,
    type,
    client_request_id,
    media_seconds,
    pricing_parameters,
    skip_estimate,
    max_cost_usd,
    metadata,
    pricing_quote: pricing_quote as PricingQuote | undefined,
  };
}

function inputOf({ input = {}, prompt }: Arguments): object {
  if (prompt === undefined) return input;
  if (input.prompt !== undefined && input.prompt !== prompt)
    throw invalid("prompt", "Differs from input.prompt. Give one of them.");
  return { ...input, prompt };
}

function checkBatch({ input, prompt, wait_seconds, client_request_id = "" }: Arguments): void {
  if (input || prompt !== undefined)
    throw invalid("inputs", "Cannot be combined with input or prompt.");
  if (wait_seconds)
    throw invalid("wait_seconds", "Must be 0 for a batch. Collect its results with list_tasks.");
  if (client_request_id.length > 93)
    throw invalid("client_request_id", "At most 93 characters for a batch.");
}

async function follow(
  delivery: Delivery,
  submission: Submission,
  seconds: number,
  context: ToolContext,
): Promise<ToolResult> {
  const { task_id, replayed, warnings } = submission;
  // The task exists now, so a failed read must not read as a failed purchase.
  const task =
    seconds <= 0
      ? undefined
      : await lookAt(delivery.client, task_id, seconds, context).catch(
          (error: unknown) => void warnings.push(messageOf(error)),
        );
  if (task) {
    const result = await taskReply(delivery, task, context, submission);
    return result.structuredContent.error ? { ...result, isError: true } : result;
  }
  const next_step = `Call get_task with task_id ${task_id}.`;
  const news = replayed
    ? `Task ${task_id} was already submitted under this id; nothing more was bought.`
    : `Submitted as task ${task_id}.`;
  return reply([news, next_step], { ...submission, status: "submitted", next_step });
}
