import { own } from "../../../core/json.js";
import { refuse } from "./family.js";

export type Size = [width: number, height: number];

const MAX_EDGE = 3840;
const MAX_PIXELS = 8_294_400;
const MIN_PIXELS = 655_360;

/** Long and short edge at 1K, 2K and 4K. Tokens do not depend on which way up the image is. */
const RATIOS: Record<string, Size[]> = {
  "1:1": [
    [1024, 1024],
    [2048, 2048],
    [2880, 2880],
  ],
  "2:1": [
    [1456, 720],
    [2896, 1456],
    [3840, 1920],
  ],
  "3:1": [
    [1776, 592],
    [3552, 1184],
    [3840, 1280],
  ],
  "3:2": [
    [1248, 832],
    [2512, 1680],
    [3520, 2352],
  ],
  "4:3": [
    [1184, 880],
    [2368, 1776],
    [3312, 2480],
  ],
  "5:4": [
    [1152, 912],
    [2288, 1824],
    [3216, 2576],
  ],
  "16:9": [
    [1360, 768],
    [2736, 1536],
    [3840, 2160],
  ],
  "21:9": [
    [1568, 672],
    [3136, 1344],
    [3840, 1648],
  ],
};

/** The most frames that each set of layouts serves; the layouts are columns by rows, fewest cells first. */
const LAYOUTS: [frames: number, layouts: Size[]][] = [
  [
    8,
    [
      [4, 2],
      [2, 4],
    ],
  ],
  [9, [[3, 3]]],
  [
    12,
    [
      [3, 4],
      [4, 3],
      [4, 4],
    ],
  ],
  [16, [[4, 4]]],
];

export function imageSize(size = "auto", resolution = "1k"): Size {
  if (size === "auto") return [2048, 2048];
  const sizes = own(RATIOS, size) ?? own(RATIOS, size.split(":").reverse().join(":"));
  if (sizes)
    return (
      sizes[["1k", "2k", "4k"].indexOf(resolution)] ?? refuse("resolution", "Must be 1K, 2K or 4K.")
    );
  const pixels = parsePixels(size);
  if (pixels && fits(pixels) && pixels[0] * pixels[1] >= MIN_PIXELS) return pixels;
  const limits = `multiples of 16 up to ${MAX_EDGE}, at most 3:1, with ${MIN_PIXELS} to ${MAX_PIXELS} pixels`;
  return refuse(
    "size",
    `Must be auto, one of ${Object.keys(RATIOS).join(", ")} either way up, or WxH in ${limits}.`,
  );
}

/** A GIF's frames are drawn on one sheet. These are the sheets that the gateway may choose from. */
export function gifSheets(size: string | undefined, frames: number): Size[] {
  const [width, height] =
    parsePixels(!size || size === "auto" ? "512x512" : size) ??
    refuse("size", "A GIF's frame must be auto, or WxH in multiples of 16.");
  const layouts = LAYOUTS.find(([most]) => frames <= most)?.[1] ?? [];
  const sheets = layouts
    .map(([columns, rows]): Size => [columns * width, rows * height])
    .filter(fits);
  const [smallest] = sheets;
  if (!smallest)
    refuse(
      "size",
      `${frames} frames of ${width}x${height} do not fit on one sheet. Use smaller or fewer frames.`,
    );
  return sheets.filter(([w, h]) => w * h === smallest[0] * smallest[1]);
}

function parsePixels(size: string): Size | undefined {
  const [, width = 0, height = 0] = /^(\d+)[x×](\d+)$/.exec(size)?.map(Number) ?? [];
  return width > 0 && height > 0 && width % 16 === 0 && height % 16 === 0
    ? [width, height]
    : undefined;
}

function fits(size: Size): boolean {
  const [long, short] = [Math.max(...size), Math.min(...size)];
  return long <= MAX_EDGE && long <= 3 * short && long * short <= MAX_PIXELS;
}
