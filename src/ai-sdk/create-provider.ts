import type { ModelId } from "../catalog/input.js";
import type { EvoLink } from "../client/client.js";
import { buyAll } from "./buy.js";
import type { ModelNames } from "./buy-one.js";
import type { Downloaded } from "./deliver.js";
import { deliver } from "./deliver.js";
import { toImageRequest, toSpeechRequest } from "./options.js";
import type { AiModel, EvoLinkImageModel, EvoLinkSpeechModel, EvoLinkVideoModel } from "./types.js";
import { videoMethods } from "./video-model.js";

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
  /** The version of the AI SDK's provider interface. */
  readonly specificationVersion: "v3";
  /** As `image`, for a registry. A list of models is joined by commas. */
  imageModel: (id: string) => EvoLinkImageModel;
  /** As `video`, for a registry. A list of models is joined by commas. */
  videoModel: (id: string) => EvoLinkVideoModel;
  /** As `speech`, for a registry. */
  speechModel: (id: string) => EvoLinkSpeechModel;
  /** Throws the AI SDK's `NoSuchModelError`. */
  languageModel: (id: string) => never;
  /** Throws the AI SDK's `NoSuchModelError`. */
  embeddingModel: (id: string) => never;
}

/** With this, the AI SDK leaves it to the provider to split `n`. With `Infinity` it makes no call at all. */
const NO_LIMIT = Number.MAX_SAFE_INTEGER;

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
  const image = (models: ModelNames): EvoLinkImageModel => ({
    ...describe(models),
    maxImagesPerCall: NO_LIMIT,
    doGenerate: async (call) => {
      const purchases = await buyAll(client, models, toImageRequest(call), call, "run");
      const { files, ...answer } = await deliver(client, purchases, "image", call);
      const providerMetadata = { evolink: { images: files.map(({ metadata }) => metadata) } };
      return { ...answer, images: files.map(({ data }) => data), providerMetadata };
    },
  });
  const video = (models: ModelNames): EvoLinkVideoModel => ({
    ...describe(models),
    maxVideosPerCall: NO_LIMIT,
    ...videoMethods(client, models),
  });
  const speech = (model: string): EvoLinkSpeechModel => ({
    ...describe(model),
    doGenerate: async (call) => {
      const purchases = await buyAll(client, model, toSpeechRequest(call), call, "run");
      const { files, ...answer } = await deliver(client, purchases, "audio", call);
      const [{ data, metadata }] = files as [Downloaded];
      return { ...answer, audio: data, providerMetadata: { evolink: metadata } };
    },
  });
  return {
    specificationVersion: "v3",
    image,
    video,
    speech,
    imageModel: (id) => image(toModelNames(id)),
    videoModel: (id) => video(toModelNames(id)),
    speechModel: speech,
    languageModel: (id) => noSuchModel(id, "languageModel"),
    embeddingModel: (id) => noSuchModel(id, "embeddingModel"),
  };
}

function toModelNames(id: string): ModelNames {
  return id.includes(",") ? id.split(",").map((name) => name.trim()) : id;
}

/** The AI SDK knows its errors by these symbols, so nothing needs to be imported from it. */
function noSuchModel(modelId: string, modelType: string): never {
  const error = new Error(
    `No such ${modelType}: ${modelId}. This provider makes images, video and speech.`,
  );
  throw Object.assign(error, {
    name: "AI_NoSuchModelError",
    modelId,
    modelType,
    [Symbol.for("vercel.ai.error")]: true,
    [Symbol.for("vercel.ai.error.AI_NoSuchModelError")]: true,
  });
}
