import { toUint8Array } from "js-base64";
import { isGiven } from "../catalog/input-rules.js";
import type { MediaType, ModelReference, NeutralField } from "../catalog/reference.js";
import { validateInput } from "../catalog/validate.js";
import type { Problem } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { typeOfName } from "../files/media-file.js";
import { parseUrl } from "../http/urls.js";
import { parameterFor, spell } from "../router/translate.js";
import type { AiFile, AiWarning, ImageCall, SpeechCall, VideoCall } from "./types.js";

/** One option of the AI SDK: its name there, and its value as a neutral field or a parameter. */
export interface AiOption {
  feature: string;
  value: unknown;
  field?: NeutralField;
  /** Where there is no neutral field, the names that models have for it. */
  parameters?: string[];
  /** It follows from another option, as a shape does from a resolution. */
  isImplied?: boolean;
}

/** A call of the AI SDK in this SDK's words. */
export interface AiRequest {
  type: MediaType;
  n: number;
  /** The prompt and the files, as neutral fields. */
  content: JsonObject;
  options: AiOption[];
}

const SHAPES = ["16:9", "9:16", "1:1", "4:3", "3:4", "3:2", "2:3", "4:5", "5:4", "21:9", "9:21"];

export function toImageRequest({
  prompt,
  n,
  files,
  mask,
  size,
  aspectRatio,
  seed,
}: ImageCall): AiRequest {
  return {
    type: "image",
    n,
    content: given({ prompt, reference_images: files?.map(toMedia), mask: mask && toMedia(mask) }),
    options: [
      { feature: "size", value: size, parameters: ["size"] },
      { feature: "aspectRatio", value: aspectRatio, field: "aspect_ratio" },
      { feature: "seed", value: seed, field: "seed" },
    ],
  };
}

export function toVideoRequest(call: VideoCall): AiRequest {
  const frame = (type: string): AiFile | undefined =>
    call.frameImages?.find(({ frameType }) => frameType === type)?.image;
  const [first, last] = [frame("first_frame") ?? call.image, frame("last_frame")];
  const references = (kind: MediaType): unknown =>
    call.inputReferences?.filter((file) => kindOf(file) === kind).map(toMedia);
  const [width = 0, height = 0] = call.resolution?.split("x").map(Number) ?? [];
  const lines = Math.min(width, height);
  const isImplied = lines > 0 && !call.aspectRatio;
  const resolution = lines ? ({ 1440: "2k", 2160: "4k" }[lines] ?? `${lines}p`) : call.resolution;
  return {
    type: "video",
    n: call.n,
    content: given({
      prompt: call.prompt,
      first_frame: first && toMedia(first),
      last_frame: last && toMedia(last),
      reference_images: references("image"),
      reference_videos: references("video"),
      reference_audio: references("audio"),
    }),
    options: [
      isImplied
        ? { feature: "resolution", value: shapeOf(width, height), field: "aspect_ratio", isImplied }
        : { feature: "aspectRatio", value: call.aspectRatio, field: "aspect_ratio" },
      { feature: "resolution", value: resolution, field: "resolution" },
      { feature: "duration", value: call.duration, field: "duration" },
      { feature: "generateAudio", value: call.generateAudio, field: "generate_audio" },
      { feature: "seed", value: call.seed, field: "seed" },
      { feature: "fps", value: call.fps },
    ],
  };
}

export function toSpeechRequest(call: SpeechCall): AiRequest {
  return {
    type: "audio",
    n: 1,
    content: { prompt: call.text },
    options: [
      { feature: "voice", value: call.voice, parameters: ["voice", "audio_references"] },
      { feature: "outputFormat", value: call.outputFormat, parameters: ["format"] },
      { feature: "instructions", value: call.instructions, parameters: ["instruction"] },
      { feature: "speed", value: call.speed, parameters: ["speech_rate"] },
      { feature: "language", value: call.language, parameters: ["language", "language_type"] },
    ],
  };
}

/** The parameters for the options that a model takes. Any other is a fault, except a seed, which asks for nothing in particular. */
export function applyOptions(
  reference: ModelReference | undefined,
  model: string,
  base: JsonObject,
  options: AiOption[],
): { input: JsonObject; warnings: AiWarning[]; faults: Problem[] } {
  const input: JsonObject = {};
  const [warnings, faults]: [AiWarning[], Problem[]] = [[], []];
  for (const { feature, value, field, parameters = [], isImplied } of options) {
    const own = Object.entries(reference?.params ?? {}).find(([name]) => parameters.includes(name));
    const [name, schema] = own ?? (reference && field && parameterFor(reference, field)) ?? [];
    // A video is wide unless its model says otherwise.
    const isUsual = isImplied && value === "16:9" && !/^(?!16:9)\d+:/.test(`${schema?.default}`);
    if (value === undefined || isUsual) continue;
    // No model takes a frame rate. One that any video would have asks for nothing more.
    const isUsualRate = feature === "fps" && Number(value) >= 24 && Number(value) <= 30;
    if (!reference || !name || !schema || name in input) {
      if (field === "seed" || isUsualRate) warnings.push({ type: "unsupported", feature });
      else
        faults.push({
          path: feature,
          message: `${model} cannot be asked for ${isImplied ? `the shape ${value}` : "it"}.`,
        });
      continue;
    }
    const patch = { [name]: schema.type === "array" ? [value] : spell(schema, value) };
    const problem = validateInput(reference, { ...base, ...input, ...patch }).find(
      ({ path }) => path === name,
    );
    if (problem)
      faults.push({ path: feature, message: `For ${model}, as ${name}: ${problem.message}` });
    else Object.assign(input, patch);
  }
  return { input, warnings, faults };
}

/** Sizes such as 854x480 are only near their ratio. */
function shapeOf(width: number, height: number): string {
  const isNear = (shape: string): boolean => {
    const [across = 0, down = 0] = shape.split(":").map(Number);
    return Math.abs((width * down) / (height * across) - 1) < 0.03;
  };
  return SHAPES.find(isNear) ?? `${width}:${height}`;
}

function toMedia(file: AiFile): string | Blob {
  if (file.type === "url") return file.url;
  const bytes = typeof file.data === "string" ? toUint8Array(file.data) : file.data;
  return new Blob([bytes as Uint8Array<ArrayBuffer>], { type: file.mediaType });
}

function kindOf(file: AiFile): string {
  const type =
    file.mediaType ?? (file.type === "url" ? typeOfName(parseUrl(file.url)?.pathname ?? "") : "");
  return /^(video|audio)/.exec(type ?? "")?.[0] ?? "image";
}

function given(fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => isGiven(value)));
}
