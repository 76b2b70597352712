import * as z from "zod/mini";
import type { EvoLink } from "../client/client.js";
import { parseArguments } from "../core/arguments.js";
import { isTransient } from "../core/error-codes.js";
import { EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { defined } from "../core/json.js";
import { followTask } from "../router/create-router.js";
import { TaskFailedError } from "../tasks/task-errors.js";
import { PATIENCE_MS } from "../tasks/watcher.js";
import type { Purchases } from "./buy.js";
import { buyAll, conclude } from "./buy.js";
import type { Bought, ModelNames } from "./buy-one.js";
import { afterPurchase, deliver, toAnswer } from "./deliver.js";
import { toVideoRequest } from "./options.js";
import type { AiCall, AiModel, EvoLinkVideoModel, VideoAnswer, VideoOperation } from "./types.js";

const operationSchema = z
  .array(
    z.object({
      task_id: z.string(),
      model: z.string(),
      client_request_id: z.string(),
      call_id: z.optional(z.string()),
      awaited: z.optional(z.boolean()),
      started_at: z.optional(z.number()),
    }),
  )
  .check(z.minLength(1));

/** The methods of a video model: to generate in one call, or to start and then ask. */
export function videoMethods(
  client: EvoLink,
  models: ModelNames,
): Omit<EvoLinkVideoModel, keyof AiModel | "maxVideosPerCall"> {
  /** The AI SDK asks only once after a webhook, which the first of `n` tasks may have called. */
  const awaitedUrls = new Set<string>();
  const finish = async (purchases: Purchases, call: AiCall): Promise<VideoAnswer> => {
    const { files, ...answer } = await deliver(client, purchases, "video", call);
    return {
      ...answer,
      videos: files.map(({ data, mediaType }) => ({ type: "binary", data, mediaType })),
      providerMetadata: { evolink: { videos: files.map(({ metadata }) => metadata) } },
    };
  };
  return {
    doGenerate: async (call) =>
      finish(await buyAll(client, models, toVideoRequest(call), call, "run"), call),

    handleWebhookOption: async ({ webhook }) => {
      const { url, received } = await webhook();
      awaitedUrls.add(url);
      const forget = (): boolean => awaitedUrls.delete(url);
      received.then(forget, forget);
      return { webhookUrl: url, received };
    },

    doStart: async (call) => {
      const awaited = awaitedUrls.has(call.webhookUrl ?? "") || undefined;
      const purchases = await buyAll(client, models, toVideoRequest(call), call, "submit");
      const operation = purchases.bought.map(({ task_id, model, client_request_id }) =>
        defined({
          task_id,
          model,
          client_request_id,
          call_id: purchases.id,
          awaited,
          started_at: client.clock.now(),
        }),
      );
      return { ...toAnswer(purchases), operation };
    },

    doStatus: async (call) => {
      const started = parseArguments(operationSchema, call.operation, "operation");
      const id = started[0]?.call_id ?? started[0]?.client_request_id ?? "";
      const seen = await Promise.all(started.map((one) => look(client, one, call)));
      const bought = seen.flatMap((one) => (one instanceof EvoLinkError ? [] : one));
      const errors = seen.filter((one) => one instanceof EvoLinkError);
      const purchases = { id, bought, warnings: [] };
      if (bought.length === 0 && errors.every((error) => error instanceof TaskFailedError)) {
        const error = `The call ${id} made no video. ${errors.map(({ message }) => message).join(" ")}`;
        return { status: "error", error, ...toAnswer(purchases) };
      }
      const concluded = conclude(purchases, errors, started.length);
      if (bought.some(({ task }) => task?.status !== "completed"))
        return { status: "pending", ...toAnswer(purchases) };
      return { status: "completed", ...(await finish(concluded, call)) };
    },
  };
}

/** If a poll fails for a passing reason, the task counts as still running. */
async function look(
  client: EvoLink,
  started: VideoOperation[number],
  { abortSignal: signal }: AiCall,
): Promise<Bought | EvoLinkError> {
  try {
    const task = await followTask(client, started, { signal }, started.awaited ? "wait" : "get");
    return { ...started, warnings: [], task };
  } catch (thrown) {
    const error = toEvoLinkError(thrown);
    // The service may not show a new task at once.
    const isNew =
      error.code === "task_not_found" &&
      client.clock.now() - (started.started_at ?? 0) < PATIENCE_MS.known;
    const isPassing = isNew || (!(thrown instanceof TaskFailedError) && isTransient(error));
    return isPassing && !started.awaited
      ? { ...started, warnings: [] }
      : afterPurchase(thrown, started);
  }
}
