import * as z from "zod/mini";
import { isGiven } from "../catalog/input-rules.js";
import type { MediaInput } from "../catalog/inputs.generated.js";
import { modelNameSchema } from "../catalog/resolve-model.js";
import { integer, listOf, parseArguments, text } from "../core/arguments.js";
import { inputSchema } from "../pricing/engine/checked-request.js";
import type { PaidRequest } from "../purchase/request.js";
import { generationSchema, requestIdSchema } from "../purchase/request.js";

/** What both images and videos take. */
export interface CommonInput {
  /** What to make. */
  prompt?: string;
  /** What to leave out. */
  negative_prompt?: string;
  /** Makes the result repeatable. */
  seed?: number;
  /** Such as `16:9`. */
  aspect_ratio?: string;
  /** Such as `720p` for a video, or `2K` for an image. */
  resolution?: string;
  /** Pictures to draw from. For an image job, also the pictures to edit. */
  reference_images?: readonly MediaInput[];
}

/** The input of a video, for any model. */
export interface VideoInput extends CommonInput {
  /** The picture that it starts with. */
  first_frame?: MediaInput;
  /** The picture that it ends with. */
  last_frame?: MediaInput;
  /** Clips to draw from. */
  reference_videos?: readonly MediaInput[];
  /** Sounds to draw from. */
  reference_audio?: readonly MediaInput[];
  /** In seconds. */
  duration?: number;
  /** Whether it has sound. */
  generate_audio?: boolean;
}

/** The input of an image, for any model. */
export interface ImageInput extends CommonInput {
  /** Marks the part of the first reference image to repaint. */
  mask?: MediaInput;
  /** How many images. */
  n?: number;
}

/** A model's id, or that with parameters of its own to set on top of the job's. */
export type ModelChoice = string | { model: string; input?: object };

/** How to choose a model, and what to pass on to it. */
export interface JobSettings
  extends Pick<
    PaidRequest,
    "client_request_id" | "max_cost_usd" | "budgets" | "metadata" | "callback_url" | "media_seconds"
  > {
  /** In the order to try them. Default: all that fit, have a complete price and are up, cheapest first. */
  models?: readonly ModelChoice[];
  /** With `at_least`, `duration` and `resolution` may be rounded up. Default: `exact`. */
  fit?: "exact" | "at_least";
  /** How many models to try, 1 to 20. Default: 3. */
  max_attempts?: number;
}

/** One result to make, on whichever model. */
export type RouterJob = JobSettings &
  ({ type: "video"; input: VideoInput } | { type: "image"; input: ImageInput });

const file = z.custom(
  (value) => Boolean(value) && !Array.isArray(value),
  "Must be a link, a Blob or bytes",
);
const files = z.optional(listOf(file, 1000));

const common = {
  prompt: z.optional(z.string()),
  negative_prompt: z.optional(z.string()),
  seed: z.optional(z.int()),
  aspect_ratio: z.optional(text(1, 20)),
  resolution: z.optional(
    z.string().check(z.regex(/^\d+(\.\d+)?[pk]$/i, "Must be such as 720p or 2K")),
  ),
  reference_images: files,
};

const INPUTS = {
  video: z.strictObject({
    ...common,
    first_frame: z.optional(file),
    last_frame: z.optional(file),
    reference_videos: files,
    reference_audio: files,
    duration: z.optional(z.number().check(z.gt(0))),
    generate_audio: z.optional(z.boolean()),
  }),
  image: z.strictObject({ ...common, mask: z.optional(file), n: z.optional(integer(1)) }),
};

const { max_cost_usd, budgets, metadata, callback_url, media_seconds } = generationSchema.shape;
const choice = z.union([
  modelNameSchema,
  z.strictObject({ model: modelNameSchema, input: z.optional(inputSchema) }),
]);

const jobSchema = z.strictObject({
  type: z.enum(["video", "image"]),
  input: inputSchema,
  models: z.optional(listOf(choice, 200).check(z.minLength(1))),
  fit: z._default(z.enum(["exact", "at_least"]), "exact"),
  max_attempts: z._default(integer(1, 20), 3),
  // Leaves room for the number of an attempt.
  client_request_id: z.optional(requestIdSchema.check(z.maxLength(190))),
  max_cost_usd,
  budgets,
  metadata,
  callback_url,
  media_seconds,
});

export type ParsedJob = z.output<typeof jobSchema>;

export function parseJob(given: RouterJob): ParsedJob {
  const job = parseArguments(jobSchema, given);
  const fields = Object.entries(parseArguments(INPUTS[job.type], job.input, "input"));
  return { ...job, input: Object.fromEntries(fields.filter(([, value]) => isGiven(value))) };
}
