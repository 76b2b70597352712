import * as z from "zod/mini";
import type { ModelId } from "../catalog/input.js";
import type { MediaType } from "../catalog/reference.js";
import type { EvoLink } from "../client.js";
import { parseArguments } from "../core/arguments.js";
import { isTransient } from "../core/error-codes.js";
import { EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { identifyResult } from "../files/result-file.js";
import { isGeneratedId } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import type { Task } from "../service/task.js";
import { hasEnded } from "../service/task.js";
import { TaskFailedError } from "../tasks/task-errors.js";
import type { Bought, ModelNames } from "./buy.js";
import { buyAll } from "./buy.js";
import type {
  AiAnswer,
  AiCall,
  AiModel,
  EvoLinkImageModel,
  EvoLinkSpeechModel,
  EvoLinkVideoModel,
  ResultMetadata,
  VideoAnswer,
  VideoOperation,
} from "./types.js";
import { imageWishes, speechWishes, videoWishes } from "./wishes.js";

/** EvoLink's models, for the AI SDK's functions. */
export interface EvoLinkProvider {
  /**
   * For `generateImage`: one model, a list to fall back along, or `"auto"` for the cheapest that fits.
   *
   * @example
   * ```ts
   * const model = createProvider(evolink).image("z-image-turbo");
   * ```
   */
  image(models: ModelId | readonly ModelId[]): EvoLinkImageModel;
  /**
   * For `generateVideo`: one model, a list to fall back along, or `"auto"` for the cheapest that fits.
   *
   * @example
   * ```ts
   * const model = createProvider(evolink).video(["kling-v3-text-to-video", "seedance-2.0-text-to-video"]);
   * ```
   */
  video(models: ModelId | readonly ModelId[]): EvoLinkVideoModel;
  /**
   * For `generateSpeech`.
   *
   * @example
   * ```ts
   * const model = createProvider(evolink).speech("qwen-audio-3.1-tts-flash");
   * ```
   */
  speech(model: ModelId): EvoLinkSpeechModel;
}

/** With this, the AI SDK leaves it to the provider to split `n`. With `Infinity` it makes no call at all. */
const NO_LIMIT = Number.MAX_SAFE_INTEGER;

const operationSchema = z.array(
  z.object({ task_id: z.string(), model: z.string(), client_request_id: z.string() }),
);

/**
 * Makes a provider on a client, whose journal, budgets and store all apply.
 *
 * @example
 * ```ts
 * const provider = createProvider(evolink);
 * ```
 */
export function createProvider(client: EvoLink): EvoLinkProvider {
  const describe = (models: ModelNames): AiModel => ({
    specificationVersion: "v3",
    provider: "evolink",
    modelId: [models].flat().join(","),
  });
  const finishVideos = async (bought: Bought[], call: AiCall): Promise<VideoAnswer> => {
    const files = await download(client, bought, "video", call);
    const videos = files.map(
      ({ data, mediaType }) => ({ type: "binary", data, mediaType }) as const,
    );
    return {
      ...answer(bought),
      videos,
      providerMetadata: { evolink: { videos: files.map(({ metadata }) => metadata) } },
    };
  };
  return {
    image: (models) => ({
      ...describe(models),
      maxImagesPerCall: NO_LIMIT,
      doGenerate: async (call) => {
        const bought = await buyAll(client, models, imageWishes(call), call, "run");
        const files = await download(client, bought, "image", call);
        const providerMetadata = { evolink: { images: files.map(({ metadata }) => metadata) } };
        return { ...answer(bought), images: files.map(({ data }) => data), providerMetadata };
      },
    }),

    video: (models) => ({
      ...describe(models),
      maxVideosPerCall: NO_LIMIT,
      doGenerate: async (call) =>
        finishVideos(await buyAll(client, models, videoWishes(call), call, "run"), call),
      doStart: async (call) => {
        const bought = await buyAll(client, models, videoWishes(call), call, "submit");
        const operation = bought.map(({ task_id, model, client_request_id }) => ({
          task_id,
          model,
          client_request_id,
        }));
        return { ...answer(bought), operation };
      },
      doStatus: async (call) => {
        const started = parseArguments(operationSchema, call.operation, "operation");
        const bought = await Promise.all(
          started.map(async (one) => ({
            ...one,
            warnings: [],
            task: await look(client, one, call),
          })),
        );
        const isDone = bought.every(({ task }) => task?.status === "completed");
        return isDone
          ? { status: "completed", ...(await finishVideos(bought, call)) }
          : { status: "pending", ...answer(bought) };
      },
    }),

    speech: (model) => ({
      ...describe(model),
      doGenerate: async (call) => {
        const bought = await buyAll(client, model, speechWishes(call), call, "run");
        const [{ data, metadata }] = (await download(client, bought, "audio", call)) as [
          Downloaded,
        ];
        return { ...answer(bought), audio: data, providerMetadata: { evolink: metadata } };
      },
    }),
  };
}

interface Downloaded {
  data: Uint8Array;
  mediaType: string;
  metadata: ResultMetadata;
}

function answer(bought: Bought[]): AiAnswer {
  const warnings = new Map(
    bought.flatMap((one) => one.warnings).map((warning) => [JSON.stringify(warning), warning]),
  );
  return {
    warnings: [...warnings.values()],
    response: { timestamp: new Date(), modelId: bought[0]?.model ?? "", headers: undefined },
  };
}

/** If a poll fails, the task counts as still running. */
async function look(
  { tasks }: EvoLink,
  started: VideoOperation[number],
  { abortSignal }: AiCall,
): Promise<Task | undefined> {
  try {
    const task = await tasks.get(started.task_id, { signal: abortSignal });
    if (hasEnded(task) && task.status !== "completed") throw new TaskFailedError(task);
    return task;
  } catch (thrown) {
    if (!(thrown instanceof TaskFailedError) && isTransient(toEvoLinkError(thrown)))
      return undefined;
    throw afterPurchase(thrown, [started]);
  }
}

/** It never gives an empty list, since the AI SDK would take that for a reason to call again. */
async function download(
  { files }: EvoLink,
  bought: Bought[],
  kind: MediaType,
  { abortSignal }: AiCall,
): Promise<Downloaded[]> {
  const downloads: Downloaded[] = [];
  try {
    for (const { task, task_id, model, client_request_id } of bought) {
      const results = task?.results.filter((result) => result.kind === kind) ?? [];
      if (results.length === 0)
        throw new EvoLinkError(`Task ${task_id} completed with no ${kind}.`, {
          code: "no_output",
          next_step: "It may have been charged. Another try is a new purchase.",
        });
      for (const { url, stored_url } of results) {
        const { body, mime_type } = await identifyResult(
          await files.download(url, { signal: abortSignal }),
          url,
        );
        const metadata = {
          task_id,
          model,
          client_request_id,
          cost: task?.cost ?? null,
          url: stored_url ?? url,
        };
        downloads.push({
          data: new Uint8Array(await new Response(body).arrayBuffer()),
          mediaType: mime_type,
          metadata,
        });
      }
    }
    return downloads;
  } catch (thrown) {
    throw afterPurchase(thrown, bought);
  }
}

function afterPurchase(thrown: unknown, bought: VideoOperation): EvoLinkError {
  const { task_id, client_request_id } = bought[0] ?? {};
  const ids = { client_request_id, task_ids: bought.map((one) => one.task_id) };
  const history = { task_id, isGenerated: isGeneratedId(client_request_id ?? "") };
  return withVerdict({ type: "accepted", error: toEvoLinkError(thrown) }, history, ids);
}
