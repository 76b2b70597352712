import * as z from "zod/mini";
import { MEDIA_TYPES, type MediaType } from "../catalog/reference.js";
import type { EvoLink } from "../client.js";
import { integer } from "../core/arguments.js";
import { unlessStopped, withDeadline } from "../core/deadline.js";
import { invalid, messageOf, toEvoLinkError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import { isObject } from "../core/json.js";
import type { CallOptions } from "../http/call.js";
import type { PricingQuote } from "../pricing/engine/estimate.js";
import { quoteSchema } from "../pricing/engine/quote.js";
import type { BatchReport, Submission } from "../purchase/batch/batch-report.js";
import type { BatchRequest } from "../purchase/request.js";
import { KEY_FORMAT, newRequestId, type PaidRequest } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import { REQUEST_HELP, requestShape } from "./pricing-tools.js";
import { readArguments } from "./schemas.js";
import type { SpendingPolicy } from "./spending.js";
import { getApproval, nameTheLimit } from "./spending.js";
import { lookAt, TASK_MEMBERS, taskReply } from "./task-tools.js";
import type { ToolContext } from "./tool.js";
import {
  anyObject,
  CALL_MS,
  defineTool,
  forAgent,
  reply,
  type Tool,
  type ToolResult,
} from "./tool.js";

/** What is kept back from a wait, for its last read or for the picture, so that a call ends within 55 s. */
const AFTER_WAIT_MS = 4000;

const ONE_PER_QUOTE =
  "\nThat id follows from the quote, so a repeat buys nothing more. To buy another on purpose, give a new client_request_id.";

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

export function generateTools(client: EvoLink, policy: SpendingPolicy): Tool[] {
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
        const terms = toRequest(args, type, policy);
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
          return await follow(client, submission, seconds, context);
        } catch (error) {
          throw nameTheLimit(error, terms.max_cost_usd !== args.max_cost_usd);
        }
      },
    });
    return { ...tool, execute: withRequestId(tool) };
  });
}

/**
 * Settles the id before anything can fail, so that every result and error reports it. Where it
 * follows from the quote, an agent that repeats a call which timed out buys nothing more.
 */
function withRequestId({ execute, inputSchema }: Tool): Tool["execute"] {
  return async (args, options) => {
    const read = readArguments(inputSchema, args);
    const given = isObject(read) ? read : {};
    const quote =
      given.client_request_id === undefined && quoteSchema.safeParse(given.pricing_quote).data;
    const client_request_id =
      given.client_request_id ?? (quote ? `quote_${hashJson(quote).slice(0, 32)}` : newRequestId());
    const result = await execute({ ...given, client_request_id }, options);
    if (typeof client_request_id !== "string") return result;
    const [first] = result.content;
    if (first?.type === "text")
      first.text += `\nclient_request_id: ${JSON.stringify(client_request_id)}${quote ? ONE_PER_QUOTE : ""}`;
    return { ...result, structuredContent: { ...result.structuredContent, client_request_id } };
  };
}

function toRequest(
  args: Arguments,
  type: MediaType,
  { requireQuote, capUsd }: SpendingPolicy,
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
  if (requireQuote && (!pricing_quote || skip_estimate)) {
    throw invalid(
      "pricing_quote",
      "This server needs an approved quote from estimate_cost, and takes no skip_estimate.",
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
  client: EvoLink,
  submission: Submission,
  seconds: number,
  context: ToolContext,
): Promise<ToolResult> {
  const { task_id, replayed, warnings } = submission;
  // The task exists now, so a failed read must not read as a failed purchase.
  const task =
    seconds <= 0
      ? undefined
      : await lookAt(client, task_id, seconds, context).catch(
          (error: unknown) => void warnings.push(messageOf(error)),
        );
  if (task) {
    const result = await taskReply(client, task, context, submission);
    return result.structuredContent.error ? { ...result, isError: true } : result;
  }
  const next_step = `Call get_task with task_id ${task_id}.`;
  const news = replayed
    ? `Task ${task_id} was already submitted under this id; nothing more was bought.`
    : `Submitted as task ${task_id}.`;
  return reply([news, next_step], { ...submission, status: "submitted", next_step });
}

/** A POST of a batch is never interrupted, so the call may have to answer while some are in flight. */
async function sendBatch(
  client: EvoLink,
  request: BatchRequest,
  options: CallOptions,
): Promise<ToolResult> {
  const sending = client.tasks.submitBatch(request, options);
  return withDeadline({ clock: client.clock }, (options.timeoutMs ?? 0) + 2000, ({ signal }) =>
    unlessStopped(sending, signal).then(
      (report) => batchReply(forAgent(report)),
      (error: unknown) => {
        if (!signal.aborted) throw error;
        const { client_request_id } = request;
        throw withVerdict(
          { type: "unknown", error: toEvoLinkError(error) },
          {},
          { client_request_id },
        );
      },
    ),
  );
}

function batchReply(report: BatchReport): ToolResult {
  const task_ids = report.items.flatMap(({ task_id }) => task_id ?? []);
  const lines = report.items.map(
    ({ index, state, task_id, error }) =>
      `${index}: ${state} ${task_id ?? `(${error?.code}) ${error?.message}`}`,
  );
  const finish =
    "To send what remains, call again within 23 hours with the same client_request_id and inputs. Use a new id only for an item whose error says retry new_id.";
  const next_step = [
    task_ids.length > 0 && "Collect the results with list_tasks and task_ids.",
    !report.complete && finish,
  ]
    .filter(Boolean)
    .join(" ");
  const result = reply(
    [
      `${task_ids.length} of ${lines.length} accepted.`,
      report.stopped?.message,
      ...lines,
      next_step,
    ],
    {
      ...report,
      // Its lines would fill the answer, and estimate_cost has given them.
      estimate: report.estimate && { ...report.estimate, lines: undefined },
      task_ids,
      next_step,
    },
  );
  if (task_ids.length > 0) return result;
  return {
    ...result,
    isError: true,
    structuredContent: { ...result.structuredContent, error: report.items[0]?.error },
  };
}
