import { type JsonObject, own } from "../../../core/json.js";
import type { Variables } from "../expression.js";
import { type InputItem, isFilled, links, modelParams, word } from "../item.js";
import type { PricingRule } from "../rule.js";
import { Unpriceable } from "../unpriceable.js";
import { type Family, type Reservation, refuse } from "./family.js";
import { gifSheets, imageSize, type Size } from "./gpt-image-size.js";
import { promptTokens } from "./prompt-tokens.js";

type ByQuality = Record<string, number>;

const TOKENS_PER_REFERENCE = 1536;

const SQUARE: ByQuality = { low: 272, medium: 1056, high: 4160 };
const PORTRAIT: ByQuality = { low: 408, medium: 1584, high: 6240 };
const LANDSCAPE: ByQuality = { low: 400, medium: 1568, high: 6208 };
const VERSION_1: Record<string, ByQuality> = {
  "1024x1024": SQUARE,
  "1:1": SQUARE,
  "1024x1536": PORTRAIT,
  "2:3": PORTRAIT,
  "1536x1024": LANDSCAPE,
  "3:2": LANDSCAPE,
};

/** Cells along the long edge. */
const GRID_2: ByQuality = { low: 16, medium: 48, high: 96 };
const GRID_2_5: ByQuality = { low: 16, medium: 24, high: 48, xhigh: 64, max: 96 };
/** Version 2.6 reserves more at low qualities, in tenths. */
const TENTHS_2_6: ByQuality = { low: 42, medium: 33 };

export const gptImage: Family = {
  models: /^gpt-image-(1$|1\.5$|2$|2\.[56])/,
  tokens: {
    parameters:
      /^((image|text)_(input|cached_input|output)_tokens|svg_(input_tokens|output_tokens|model))$/,
    roles: { image_output: "image_output_tokens" },
    reserve,
    confirm: confirmSvgAuthor,
  },
};

function reserve({ model, input }: InputItem): Reservation {
  const n = input.n ?? 1;
  if (!Number.isInteger(n)) refuse("n", "Must be a whole number.");
  const images = Math.max(1, Number(n));
  const references = links(input.image_url, input.image_urls, input.mask_url).length;
  const counts = {
    text_input_tokens: promptTokens(input.prompt, "image"),
    image_input_tokens: TOKENS_PER_REFERENCE * references,
    image_output_tokens: model.startsWith("gpt-image-1")
      ? tabledTokens(input)
      : drawnTokens(model, input, images),
    ...(is26(model) ? svgCounts(input, images, references) : {}),
  };
  return { counts: { svg_model: "none", ...counts }, images };
}

function is26(model: string): boolean {
  return model.startsWith("gpt-image-2.6");
}

function setting(input: JsonObject, name: string): string | undefined {
  return word(input[name]) ?? word(modelParams(input)[name]);
}

function pick<T>(table: Record<string, T>, path: string, value: string): T {
  return own(table, value) ?? refuse(path, `Must be one of ${Object.keys(table).join(", ")}.`);
}

function tabledTokens(input: JsonObject): number {
  const size = word(input.size)?.replace("×", "x") ?? "1:1";
  return pick(pick(VERSION_1, "size", size), "quality", word(input.quality) ?? "high");
}

function drawnTokens(model: string, input: JsonObject, images: number): number {
  const format = setting(input, "output_format");
  if (
    setting(input, "background") === "transparent" &&
    ["jpeg", "jpg", "gif"].includes(format ?? "")
  ) {
    refuse("background", `A ${format} cannot be transparent.`);
  }
  const quality = word(input.quality) ?? "medium";
  const grid = pick(model === "gpt-image-2" ? GRID_2 : GRID_2_5, "quality", quality);
  if (!is26(model)) return gridTokens(imageSize(word(input.size), word(input.resolution)), grid);

  checkMarkup(input);
  const frames = gifFrames(input, images);
  const sizes = frames
    ? gifSheets(word(input.size), frames)
    : [imageSize(word(input.size), word(input.resolution))];
  const tokens = Math.max(...sizes.map((size) => gridTokens(size, grid)));
  return Math.ceil((tokens * (TENTHS_2_6[quality] ?? 10)) / 10);
}

function gridTokens(size: Size, grid: number): number {
  const [long, short] = [Math.max(...size), Math.min(...size)];
  // In doubles and in this order, as the gateway does it: exact arithmetic differs for five sizes. Ties go to even.
  const cells = grid / (long / short);
  const rounded = cells % 1 === 0.5 ? 2 * Math.round(cells / 2) : Math.round(cells);
  return Math.ceil((grid * rounded * (2_000_000 + long * short)) / 4_000_000);
}

function checkMarkup(input: JsonObject): void {
  if (!setting(input, "markup_url")) return;
  if (links(input.image_url, input.image_urls).length === 0)
    refuse("markup_url", "Needs an image in image_urls.");
  if (setting(input, "mask_url")) refuse("markup_url", "Cannot be combined with mask_url.");
}

function gifFrames(input: JsonObject, images: number): number | undefined {
  const isGif = setting(input, "output_format") === "gif";
  const option = (name: string, least: number, most: number): number | undefined => {
    const value = modelParams(input)[name];
    if (value === undefined) return undefined;
    if (!isGif) refuse(`model_params.${name}`, 'Needs output_format "gif".');
    if (Number.isInteger(value) && Number(value) >= least && Number(value) <= most)
      return Number(value);
    return refuse(`model_params.${name}`, `Must be a whole number from ${least} to ${most}.`);
  };
  const frames = option("frame_count", 2, 16) ?? 9;
  option("frame_duration_ms", 20, 2000);
  if (isGif && images > 1) refuse("n", "Must be 1 for a GIF.");
  return isGif ? frames : undefined;
}

/** A text model writes the SVG, and is reserved on top of the image. */
function svgCounts(input: JsonObject, images: number, references: number): Variables {
  const params = modelParams(input);
  if (setting(input, "output_format") !== "svg") {
    const stray = ["svg_model", "svg_reasoning_effort"].find((name) => isFilled(params[name]));
    return stray ? refuse(`model_params.${stray}`, 'Needs output_format "svg".') : {};
  }
  if (images > 1) refuse("n", "Must be 1 for an SVG.");
  if (references > 0) refuse("image_urls", "An SVG takes no reference images.");
  return {
    svg_model: word(params.svg_model) ?? "gpt-6.1-terra",
    svg_input_tokens: 2000,
    svg_output_tokens: 8000,
  };
}

function confirmSvgAuthor({ parameters, components }: PricingRule, { counts }: Reservation): void {
  if (!counts.svg_output_tokens) return;
  const author = String(counts.svg_model);
  const parameter = parameters?.find(({ name }) => name === "svg_model");
  const isPriced = (side: string): boolean =>
    components.some(
      ({ role, pricing_status }) =>
        role === `svg_${side}:${author}` && pricing_status === "available",
    );
  if (
    !(parameter?.values ?? parameter?.enum)?.includes(author) ||
    !isPriced("input") ||
    !isPriced("output")
  ) {
    throw new Unpriceable(
      `The rule has no price for an SVG written by ${author}.`,
      "pricing_rules_unavailable",
    );
  }
}
