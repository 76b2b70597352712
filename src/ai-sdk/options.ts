import { toUint8Array } from "js-base64";
import { isGiven } from "../catalog/input-rules.js";
import type { MediaType, ModelReference, NeutralField } from "../catalog/reference.js";
import { validateInput } from "../catalog/validate.js";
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
}

/** A call of the AI SDK in this SDK's words. */
export interface AiRequest {
  type: MediaType;
  n: number;
  /** The prompt and the files, as neutral fields. A model that cannot take them is an error. */
  content: JsonObject;
  /** A model that cannot take one of these goes without it, with a warning. */
  options: AiOption[];
  /** What is lost of the call whichever model takes it. */
  warnings?: AiWarning[];
}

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
  const isShapeLost = lines > 0 && !call.aspectRatio && Math.abs(width / height - 16 / 9) > 0.05;
  const message = `Only the size of ${call.resolution} is sent, and not its shape. Pass aspectRatio for that.`;
  const resolution = lines ? ({ 1440: "2k", 2160: "4k" }[lines] ?? `${lines}p`) : call.resolution;
  return {
    type: "video",
    n: call.n,
    warnings: isShapeLost ? [{ type: "other", message }] : [],
    content: given({
      prompt: call.prompt,
      first_frame: first && toMedia(first),
      last_frame: last && toMedia(last),
      reference_images: references("image"),
      reference_videos: references("video"),
      reference_audio: references("audio"),
    }),
    options: [
      { feature: "aspectRatio", value: call.aspectRatio, field: "aspect_ratio" },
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

/** The parameters for the options that a model takes, and a warning for each of the others. */
export function applyOptions(
  reference: ModelReference | undefined,
  base: JsonObject,
  options: AiOption[],
): { input: JsonObject; warnings: AiWarning[] } {
  const input: JsonObject = {};
  const warnings: AiWarning[] = [];
  for (const { feature, value, field, parameters = [] } of options) {
    if (value === undefined) continue;
    const own = Object.entries(reference?.params ?? {}).find(([name]) => parameters.includes(name));
    const [name, schema] = own ?? (reference && field && parameterFor(reference, field)) ?? [];
    if (!reference || !name || !schema || name in input) {
      warnings.push({ type: "unsupported", feature });
      continue;
    }
    const patch = { [name]: schema.type === "array" ? [value] : spell(schema, value) };
    const problem = validateInput(reference, { ...base, ...input, ...patch }).find(
      ({ path }) => path === name,
    );
    if (problem) warnings.push({ type: "unsupported", feature, details: problem.message });
    else Object.assign(input, patch);
  }
  return { input, warnings };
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
