import type { JsonObject } from "../../../core/json.js";
import { type InputItem, isFilled, links, word } from "../item.js";
import { type Family, type Reservation, refuse } from "./family.js";
import { promptTokens } from "./prompt-tokens.js";

const LEAST_OUTPUT_TOKENS = 4200;

export const minimaxImage: Family = {
  models: /^minimax-h3-image(-highspeed)?$/,
  tokens: {
    parameters: /^(image_output|text_input|image_input)_tokens$/,
    roles: {
      image_output: "image_output_tokens",
      text_input: "text_input_tokens",
      image_input: "image_input_tokens",
    },
    reserve,
  },
};

function reserve({ input }: InputItem): Reservation {
  const images = input.n || 1;
  if (typeof images !== "number" || !Number.isInteger(images) || images < 1 || images > 10) {
    refuse("n", "Must be a whole number from 1 to 10.");
  }
  const references = links(input.image_url, input.image_urls);
  check(input, references);
  const counts = {
    image_input_tokens: 10_300 * references.length,
    text_input_tokens:
      promptTokens(input.prompt, "image") + (input.prompt_extend === false ? 0 : 4000),
    image_output_tokens: outputTokens(input),
  };
  return { counts, images };
}

function outputTokens(input: JsonObject): number {
  const tier = word(input.resolution) ?? word(input.quality) ?? "2k";
  if (!["1k", "2k", "4k"].includes(tier))
    refuse(word(input.resolution) ? "resolution" : "quality", "Must be 1K, 2K or 4K.");
  const tierTokens = tier === "4k" ? 16_800 : LEAST_OUTPUT_TOKENS;
  const size = word(input.size) ?? "auto";
  if (size === "auto") return tierTokens;

  const [, first, separator, second] = /^(\d+)([:x×*])(\d+)$/.exec(size) ?? [];
  const [long, short] = [
    Math.max(Number(first), Number(second)),
    Math.min(Number(first), Number(second)),
  ];
  const inRange =
    separator === ":"
      ? short >= 1 && long <= 300
      : long * short >= 655_360 && long * short <= 20_000_000;
  if (!inRange || long > 3 * short) {
    refuse(
      "size",
      "Must be auto, a ratio with terms up to 300, or WxH with 655360 to 20000000 pixels; at most 3:1.",
    );
  }
  return separator === ":"
    ? tierTokens
    : Math.max(LEAST_OUTPUT_TOKENS, Math.ceil(long / 32) * Math.ceil(short / 32));
}

function check(input: JsonObject, references: string[]): void {
  const { prompt, prompt_extend: extend } = input;
  if (!isFilled(prompt)) refuse("prompt", "Must not be blank.");
  if (new TextEncoder().encode(prompt).length > 65_000 || [...prompt].length > 32_000) {
    refuse("prompt", "At most 32000 characters and 65000 bytes.");
  }
  if (references.length > 16 || references.some((link) => !/^https?:\/\//.test(link)))
    refuse("image_urls", "At most 16 http(s) URLs.");
  if (isFilled(input.mask_url)) refuse("mask_url", "This model takes no mask.");
  if (word(input.background) === "transparent") refuse("background", "Cannot be transparent.");
  if (!["jpeg", "jpg", "png", "webp"].includes(word(input.output_format) ?? "png"))
    refuse("output_format", "Must be jpeg, png or webp.");
  if (extend !== undefined && typeof extend !== "boolean")
    refuse("prompt_extend", "Must be true or false.");
  if (extend === false && (references.length > 0 || (word(input.size) ?? "auto") === "auto")) {
    refuse("prompt_extend", "Can only be false with an explicit size and no reference images.");
  }
}
