import type { Budget } from "../core/amounts.js";

// As much of the AI SDK's provider interface, version 3, as is used. Nothing is imported from it.

/** JSON, which is all that the AI SDK lets into `providerOptions`. */
export type AiJson =
  null | string | number | boolean | AiJson[] | { [name: string]: AiJson | undefined };

/** What `providerOptions.evolink` takes. All but the last two are as in `tasks.run`. */
export type EvoLinkProviderOptions = {
  client_request_id?: string;
  budgets?: { [K in keyof Budget]: Budget[K] }[];
  metadata?: Record<string, string>;
  media_seconds?: number | number[];
  pricing_parameters?: Record<string, string | number | boolean>;
  /** Refuse if the estimate for all `n` together is above this many dollars. */
  max_cost_usd?: number | string;
  /** The model's own parameters, on top of those that the AI SDK's options give. */
  input?: { [name: string]: AiJson | undefined };
};

/** A file as the AI SDK hands it over. */
export type AiFile =
  | { type: "file"; mediaType: string; data: string | Uint8Array }
  | { type: "url"; url: string; mediaType?: string };

/** What the AI SDK shows as a warning. */
export type AiWarning =
  { type: "unsupported"; feature: string; details?: string } | { type: "other"; message: string };

/** What `providerMetadata.evolink` tells of each image, video or speech. */
export type ResultMetadata = {
  task_id: string;
  model: string;
  client_request_id: string;
  /** That of the whole task, which may have made several images. */
  cost: { uc: string; credits: string; usd: string } | null;
  url: string;
};

/** What every call to a model has. */
export interface AiCall {
  /** Only `evolink` is read. */
  providerOptions?: { evolink?: unknown };
  /** Stops the wait. It cancels no task. */
  abortSignal?: AbortSignal;
  /** Only `idempotency-key` is read. */
  headers?: Record<string, string | undefined>;
}

/** A call for images. */
export type ImageCall = AiCall & {
  prompt: string | undefined;
  n: number;
  size?: string;
  aspectRatio?: string;
  seed?: number;
  files?: AiFile[];
  mask?: AiFile;
};

/** A call for videos. */
export type VideoCall = AiCall & {
  prompt: string | undefined;
  n: number;
  aspectRatio?: string;
  resolution?: string;
  duration?: number;
  fps?: number;
  seed?: number;
  generateAudio?: boolean;
  image?: AiFile;
  frameImages?: { image: AiFile; frameType: string }[];
  inputReferences?: AiFile[];
  webhookUrl?: string;
};

/** A call for speech. */
export type SpeechCall = AiCall & {
  text: string;
  voice?: string;
  outputFormat?: string;
  instructions?: string;
  speed?: number;
  language?: string;
};

/** What every answer of a model has. */
export type AiAnswer = {
  warnings: AiWarning[];
  response: { timestamp: Date; modelId: string; headers: undefined };
};

/** Finished videos. */
export type VideoAnswer = AiAnswer & {
  videos: { type: "binary"; data: Uint8Array; mediaType: string }[];
  providerMetadata: { evolink: { videos: ResultMetadata[] } };
};

/** What every model has. */
export type AiModel = {
  readonly specificationVersion: "v3";
  readonly provider: string;
  readonly modelId: string;
};

/** For `generateImage`. */
export type EvoLinkImageModel = AiModel & {
  readonly maxImagesPerCall: number;
  /** Buys the images, and downloads them. */
  doGenerate: (
    call: ImageCall,
  ) => Promise<
    AiAnswer & { images: Uint8Array[]; providerMetadata: { evolink: { images: ResultMetadata[] } } }
  >;
};

/** The tasks of a video call that has been started. It is plain JSON. */
export type VideoOperation = {
  task_id: string;
  model: string;
  client_request_id: string;
  /** The id of the whole call. */
  call_id?: string;
  /** The AI SDK waits for a webhook, and then asks only once. */
  awaited?: boolean;
  /** Unix milliseconds. */
  started_at?: number;
}[];

/** For `generateVideo`, and in version 7 also for `startVideo`. */
export type EvoLinkVideoModel = AiModel & {
  readonly maxVideosPerCall: number;
  /** Buys the videos, waits for them, and downloads them. */
  doGenerate: (call: VideoCall) => Promise<VideoAnswer>;
  /** Buys the videos, and does not wait. */
  doStart: (call: VideoCall) => Promise<AiAnswer & { operation: VideoOperation }>;
  /** Lets `generateVideo` wait for a webhook. */
  handleWebhookOption: <T>(options: {
    webhook: () => PromiseLike<{ url: string; received: PromiseLike<T> }>;
  }) => Promise<{ webhookUrl: string; received: PromiseLike<T> }>;
  /** Reads the tasks once, and downloads the videos if all are done. */
  doStatus: (
    call: AiCall & { operation: unknown },
  ) => Promise<
    | (AiAnswer & { status: "pending" })
    | (AiAnswer & { status: "error"; error: string })
    | (VideoAnswer & { status: "completed" })
  >;
};

/** For `generateSpeech`. */
export type EvoLinkSpeechModel = AiModel & {
  /** Buys the speech, and downloads it. */
  doGenerate: (
    call: SpeechCall,
  ) => Promise<AiAnswer & { audio: Uint8Array; providerMetadata: { evolink: ResultMetadata } }>;
};
