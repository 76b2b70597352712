import { type JsonObject, own } from "../../../core/json.js";
import type { Variables } from "../expression.js";
import { isFilled, type Job, links, word } from "../job.js";
import { type Family, type Reservation, refuse } from "./family.js";
import { promptTokens } from "./prompt-tokens.js";

interface Clip {
  version: "1.0" | "1.1" | "1.2";
  route: string;
  input: JsonObject;
  images: string[];
  videos: string[];
  quality: string | undefined;
  duration: number;
}

const ID =
  /^gemini-omni-(?:(1\.[12])-)?flash-(?:(text|image|reference)-to-video|video-(edit|extend|upscale))$/;

const TOKENS_PER_IMAGE = 2020;
const TOKENS_PER_SECOND: Record<string, number> = {
  "360p": 1931,
  "720p": 5792,
  "1080p": 8688,
  "4k": 17_376,
};

/** Tokens per second of an upscale, by target and then source. The dearest source comes last. */
const UPSCALES: Record<string, Record<string, number>> = {
  "720p": { "360p": 2896 },
  "1080p": { "720p": 2896, "360p": 5792 },
  "4k": { "720p": 11_584, "1080p": 11_584 },
};

export const geminiOmni: Family = {
  models: ID,
  tokens: {
    parameters: /^(input|video_output|other_output)_tokens$/,
    roles: { video_output: "video_output_tokens" },
    reserve,
  },
};

function reserve({ model, input, mediaSeconds }: Job): Reservation | undefined {
  const clip = readClip(model, input);
  checkClip(clip);
  if (clip.videos.length === 0) return { counts: countTokens(clip, 0, "720p") };
  if (mediaSeconds === undefined) return undefined;

  const longest =
    { edit: clip.version === "1.2" ? 15 : 10, extend: 30, upscale: 15 }[clip.route] ?? 10;
  if (mediaSeconds > longest)
    refuse(
      "video_urls",
      `This model takes at most ${longest} s of video; media_seconds is ${mediaSeconds}.`,
    );
  const seconds = Math.ceil(mediaSeconds);
  if (clip.version === "1.0") return { counts: countTokens(clip, seconds, "720p") };

  // The gateway measures the video's resolution. Not knowing it, reserve for the dearest, as it does when it cannot.
  const sources = Object.keys(
    (clip.route === "upscale" && own(UPSCALES, clip.quality ?? "")) || TOKENS_PER_SECOND,
  );
  const byInputResolution = sources.map((source): [string, Variables] => [
    source,
    countTokens(clip, seconds, source),
  ]);
  return { counts: countTokens(clip, seconds, sources.at(-1) ?? "4k"), byInputResolution };
}

function readClip(model: string, input: JsonObject): Clip {
  const [, named = "1.0", generation, change] = ID.exec(model) ?? [];
  const version = named as Clip["version"];
  const gather = (...groups: unknown[][]): string[] => {
    if (version === "1.0") return links(...groups.flat());
    const found = groups.map((fields) =>
      links(...fields)
        .map((link) => link.trim())
        .filter(Boolean),
    );
    return [...new Set(found.find((group) => group.length > 0))];
  };
  const given = Number.isInteger(input.duration) ? Number(input.duration) : 0;
  const fallback = version === "1.0" ? 10 : 3;
  return {
    version,
    route: generation ?? change ?? "",
    input,
    images: gather(
      [input.image_urls, input.image_url],
      [input.image_start, input.image_end],
      [input.image],
    ),
    videos: gather([input.video_urls, input.video_url], [input.video]),
    quality: word(input.quality),
    duration: given > 0 ? given : fallback,
  };
}

function countTokens(
  { version, route, input, images, videos, quality, duration }: Clip,
  seconds: number,
  source: string,
): Variables {
  if (route === "upscale")
    return { video_output_tokens: (own(UPSCALES, quality ?? "")?.[source] ?? 0) * seconds };
  const rate = (resolution: string): number => TOKENS_PER_SECOND[resolution] ?? 0;
  const follows = (route === "edit" || route === "extend") && (quality ?? "auto") === "auto";
  const outputRate = rate(follows ? source : (quality ?? "720p"));
  const longest = version === "1.2" && route !== "extend" ? 15 : 10;
  const editSeconds = version === "1.0" ? 10 : seconds;
  const outputSeconds = route === "edit" ? editSeconds : Math.min(Math.max(duration, 3), longest);
  const inputRate = version === "1.0" ? 5760 : Math.max(rate(source), outputRate);
  return {
    video_output_tokens: outputRate * outputSeconds,
    input_tokens:
      promptTokens(input.prompt, "omni") +
      TOKENS_PER_IMAGE * images.length +
      videos.length * seconds * inputRate,
    other_output_tokens: 1000,
  };
}

function checkClip({ version, route, input, images, videos, quality, duration }: Clip): void {
  const first = version === "1.0";
  const many = Number.POSITIVE_INFINITY;
  const counts: Record<
    string,
    [fewestImages: number, mostImages: number, fewestVideos: number, mostVideos: number]
  > = {
    text: [0, 0, 0, 0],
    image: [1, first || duration > 10 ? 1 : 2, 0, 0],
    reference: first ? [1, 6, 0, 0] : [1, many, 0, version === "1.2" && duration > 10 ? 1 : many],
    edit: [0, first ? 0 : many, 1, 1],
    extend: [0, many, 1, 1],
    upscale: [0, 0, 1, 1],
  };
  const [fewestImages = 0, mostImages = 0, fewestVideos = 0, mostVideos = 0] = counts[route] ?? [];
  checkCount("image_urls", images.length, fewestImages, mostImages);
  checkCount("video_urls", videos.length, fewestVideos, mostVideos);

  if (route !== "upscale" && !isFilled(input.prompt)) refuse("prompt", "Must not be blank.");
  if (fewestVideos > 0 && !/^https?:\/\//i.test(videos[0] ?? ""))
    refuse("video_urls", "Must be an http(s) URL.");
  if (first && route === "edit" && input.duration !== undefined)
    refuse("duration", "This model takes no duration.");
  const frame = ["image_start", "image_end"].find((name) => isFilled(input[name]));
  if (frame && (first || route !== "image"))
    refuse(frame, "This model takes no first or last frame.");
  if (frame === "image_end") refuse(frame, "Needs image_start.");

  const qualities = first ? [] : Object.keys(route === "upscale" ? UPSCALES : TOKENS_PER_SECOND);
  if (!first && (route === "edit" || route === "extend")) qualities.push("auto");
  if (quality === undefined ? route === "upscale" : !qualities.includes(quality)) {
    refuse(
      "quality",
      first ? "This model takes no quality." : `Must be one of ${qualities.join(", ")}.`,
    );
  }
}

function checkCount(path: string, count: number, fewest: number, most: number): void {
  if (count < fewest) refuse(path, `This request needs at least ${fewest}.`);
  if (count > most) refuse(path, `This request takes at most ${most}.`);
}
