import type { Decimal } from "decimal.js";
import type { Finding } from "../../catalog/reference.js";
import { Exact } from "../../core/money.js";
import { plainText } from "./fraction.js";
import type { InputItem } from "./item.js";
import { links } from "./item.js";
/** A reference video, or the audio of a model that is billed by it. */
export interface Clip {
  link: string;
  /** `undefined` if it was neither measured nor declared. */
  seconds: number | undefined;
  /** `shared` is a single `media_seconds`, which stands for every clip. */
  source: "measured" | "listed" | "shared";
  width?: number | null;
  height?: number | null;
}

/** Real outputs overshoot their nominal length by up to this much. */
export const SLACK_SECONDS = 0.2;

/** The most seconds that all of an input's clips may add up to. The first match applies. */
const MOST_IN_ALL: [models: RegExp, seconds: number][] = [
  [/^(seedance-2\.0|minimax-h3|wan3\.0)-/, 15],
  [/^kling-v4-flash-/, 20],
  [/^(seedance-2\.5|kling-v4)-/, 30],
];

/** How much of each clip is billed, when there are one, two or three. */
const BILLED_OF_EACH: [models: RegExp, seconds: number[]][] = [
  [/^wan2\.6-reference-/, [5, 2.5, 1.65]],
  [/^happyhorse-.*-video-edit$/, [15]],
];

export function clipsOf(item: InputItem): Clip[] {
  const { input, mediaSeconds, measured } = item;
  const videos = links(input.video_urls, input.video_url, input.video);
  const found = followsAudio(item) ? links(input.audio_url) : videos;
  return found.map((link, index): Clip => {
    const { seconds, width, height } = measured?.get(link) ?? {};
    if (seconds) return { link, seconds, width, height, source: "measured" };
    if (typeof mediaSeconds === "object")
      return { link, seconds: mediaSeconds[index], source: "listed" };
    return { link, seconds: mediaSeconds, source: "shared" };
  });
}

/** What a rule reads of the clips: the length of the first, and of all together. */
export function clipSeconds(item: InputItem): {
  first?: string;
  total?: string;
  isMeasured: boolean;
} {
  const clips = clipsOf(item);
  const isMeasured = clips.some(({ source }) => source === "measured");
  if (clips.length === 0) {
    const first = typeof item.mediaSeconds === "number" ? plainText(item.mediaSeconds) : undefined;
    // Reference audio is never billed.
    return { first, total: audioOf(item).length > 0 ? undefined : first, isMeasured };
  }
  const cuts = lookUp(BILLED_OF_EACH, item);
  const cut = cuts?.[clips.length - 1] ?? cuts?.at(-1) ?? Number.POSITIVE_INFINITY;
  const lengths = clips.map(({ seconds = Number.NaN }) => Math.min(seconds, cut));
  const isUpperBound = clips.length > 1 && clips.some(({ source }) => source === "shared");
  const most = (isUpperBound && lookUp(MOST_IN_ALL, item)) || Number.POSITIVE_INFINITY;
  const text = (value: Decimal): string | undefined =>
    value.isNaN() ? undefined : Exact.min(value, most).toFixed();
  return { first: text(sum(lengths.slice(0, 1))), total: text(sum(lengths)), isMeasured };
}

/** What is wrong with the lengths of an input's clips, and what to know of them. */
export function checkClips(item: InputItem): Finding[] {
  const { mediaSeconds, measured } = item;
  if (mediaSeconds === undefined && !measured) return [];
  const clips = clipsOf(item);
  const path = item.input.video_url === undefined ? "video_urls" : "video_url";
  if (typeof mediaSeconds === "object" && mediaSeconds.length !== clips.length)
    return [
      {
        path,
        message: `Holds ${clips.length} clips, but media_seconds lists ${mediaSeconds.length}.`,
      },
    ];
  const sounds = audioOf(item).flatMap((link) => measured?.get(link)?.seconds ?? []);
  const known = clips.flatMap(({ source, seconds }) =>
    source === "shared" ? [] : (seconds ?? []),
  );
  const slack = clips.some(({ source }) => source === "measured") ? SLACK_SECONDS : 0;
  return [
    ...checkTotal(item, path, known, slack),
    ...checkTotal(item, "audio_urls", sounds, SLACK_SECONDS),
  ];
}

/** How the lengths that were priced differ from what the caller may think. */
export function clipWarnings(item: InputItem): string[] {
  const { mediaSeconds } = item;
  if (mediaSeconds === undefined) return [];
  const clips = clipsOf(item);
  const warnings = clips.flatMap(({ source, seconds = 0 }, index) => {
    const declared = typeof mediaSeconds === "object" ? (mediaSeconds[index] ?? 0) : mediaSeconds;
    const differs = source === "measured" && sum([seconds, -declared]).abs().gt(SLACK_SECONDS);
    return differs
      ? `Clip ${index + 1} measures ${seconds} s, and was priced at that, not at media_seconds ${declared}.`
      : [];
  });
  if (clips.length > 1 && clips.some(({ source }) => source === "shared"))
    warnings.push(
      `Each clip was counted as ${mediaSeconds} s, so the price is an upper bound. Pass a list as media_seconds for the exact price.`,
    );
  return warnings;
}

function checkTotal(item: InputItem, path: string, lengths: number[], slack: number): Finding[] {
  const [most, total] = [lookUp(MOST_IN_ALL, item), sum(lengths)];
  if (most === undefined || total.lte(most)) return [];
  const message = `Adds up to ${total.toFixed()} s, and this model takes ${most} s in all.`;
  return [{ path, message, soft: total.minus(slack).lte(most), isNote: true }];
}

/** With `video_extension`, a clip is lengthened to its speech. If it is known to be the longer, it counts all the same. */
function followsAudio({ model, input, measured }: InputItem): boolean {
  if (model !== "videoretalk") return model.startsWith("omnihuman");
  const secondsOf = (link: unknown): number => measured?.get(String(link))?.seconds ?? Number.NaN;
  return (
    input.video_extension === true && !(secondsOf(input.video_url) > secondsOf(input.audio_url))
  );
}

function audioOf({ input }: InputItem): string[] {
  return links(input.audio_urls, input.audio_url);
}

function lookUp<T>(table: [RegExp, T][], { model }: InputItem): T | undefined {
  return table.find(([models]) => models.test(model))?.[1];
}

function sum(lengths: number[]): Decimal {
  return Exact.sum(0, ...lengths);
}
