import { type JsonObject, own } from "../../../core/json.js";
import type { Clip } from "../clips.js";
import { clipsOf, SLACK_SECONDS } from "../clips.js";
import type { Variables } from "../expression.js";
import { type InputItem, isFilled, links, word } from "../item.js";
import { type Family, type Reservation, refuse } from "./family.js";
import { promptTokens } from "./prompt-tokens.js";

interface OmniRequest {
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

/** A clip as it is billed: in whole seconds, at one of the four resolutions. */
interface BilledClip {
  seconds: number;
  resolution: string;
}

const UPSCALE_SIZES = ["640x360", "1280x720", "1920x1080"];

function reserve(item: InputItem): Reservation | undefined {
  const request = readRequest(item.model, item.input);
  checkRequest(request);
  const { version, route, quality, videos } = request;
  const given = clipsOf(item);
  const clips = videos.flatMap(
    (video) => given.find(({ link }) => link.trim() === video.trim()) ?? [],
  );
  if (clips.some(({ seconds }) => seconds === undefined)) return undefined;
  for (const clip of clips) checkClip(request, clip);

  const countAt = (unmeasured: string): Variables =>
    countTokens(
      request,
      clips.map((clip) => ({
        seconds: Math.ceil(clip.seconds ?? 0),
        resolution: resolutionOf(clip) ?? unmeasured,
      })),
    );
  if (version === "1.0" || clips.every(resolutionOf)) return { counts: countAt("720p") };
  // The gateway measures each video. Where it cannot, it reserves for the dearest resolution.
  const sources = Object.keys(
    (route === "upscale" && own(UPSCALES, quality ?? "")) || TOKENS_PER_SECOND,
  );
  const byInputResolution = sources.map((source): [string, Variables] => [source, countAt(source)]);
  return { counts: countAt(sources.at(-1) ?? "4k"), byInputResolution };
}

function resolutionOf({ width, height }: Clip): string | undefined {
  if (!width || !height) return undefined;
  const lines = [360, 720, 1080].find((most) => Math.min(width, height) <= most);
  return lines ? `${lines}p` : "4k";
}

function checkClip({ version, route, quality }: OmniRequest, clip: Clip): void {
  const { seconds = 0, source, width, height } = clip;
  const longest = { edit: version === "1.2" ? 15 : 10, extend: 30, upscale: 15 }[route] ?? 10;
  const told = source === "measured" ? "this one has" : "media_seconds is";
  if (seconds > longest + (source === "measured" ? SLACK_SECONDS : 0))
    refuse("video_urls", `This model takes at most ${longest} s of video; ${told} ${seconds}.`);
  if (route !== "upscale" || !width || !height) return;
  if (!UPSCALE_SIZES.includes(`${Math.max(width, height)}x${Math.min(width, height)}`))
    refuse(
      "video_urls",
      `Must be ${UPSCALE_SIZES.join(", ")} or the same upright, not ${width}x${height}.`,
    );
  if (!own(own(UPSCALES, quality ?? ""), resolutionOf(clip) ?? ""))
    refuse("quality", `A ${resolutionOf(clip)} video cannot be upscaled to ${quality}.`);
}

function readRequest(model: string, input: JsonObject): OmniRequest {
  const [, named = "1.0", generation, change] = ID.exec(model) ?? [];
  const version = named as OmniRequest["version"];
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
  { version, route, input, images, quality, duration }: OmniRequest,
  clips: BilledClip[],
): Variables {
  const { seconds = 0, resolution: source = "720p" } = clips[0] ?? {};
  if (route === "upscale")
    return { video_output_tokens: (own(UPSCALES, quality ?? "")?.[source] ?? 0) * seconds };
  const rate = (resolution: string): number => TOKENS_PER_SECOND[resolution] ?? 0;
  const follows = (route === "edit" || route === "extend") && (quality ?? "auto") === "auto";
  const outputRate = rate(follows ? source : (quality ?? "720p"));
  const longest = version === "1.2" && route !== "extend" ? 15 : 10;
  const editSeconds = version === "1.0" ? 10 : seconds;
  const outputSeconds = route === "edit" ? editSeconds : Math.min(Math.max(duration, 3), longest);
  const inputRate = ({ resolution }: BilledClip): number =>
    version === "1.0" ? 5760 : Math.max(rate(resolution), outputRate);
  return {
    video_output_tokens: outputRate * outputSeconds,
    input_tokens:
      promptTokens(input.prompt, "omni") +
      TOKENS_PER_IMAGE * images.length +
      clips.reduce((sum, clip) => sum + clip.seconds * inputRate(clip), 0),
    other_output_tokens: 1000,
  };
}

function checkRequest({
  version,
  route,
  input,
  images,
  videos,
  quality,
  duration,
}: OmniRequest): void {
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
