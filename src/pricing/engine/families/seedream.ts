import type { JsonObject } from "../../../core/json.js";
import { word } from "../item.js";
import type { Family } from "./family.js";

const MOST_STANDARD_PIXELS = 2_610_000;

export const seedream: Family = {
  models: /^doubao-seedream-(5\.0-pro|5\.5)$/,
  derive: ({ input }) => ({
    output_images_2k: Number(is2K(input)),
    output_images_standard: Number(!is2K(input)),
  }),
};

export const seedreamLayers: Family = {
  models: /^doubao-seedream-5\.5-layerize$/,
  derive: ({ input }) => ({
    input_images: 1,
    output_images_standard: 0,
    output_images_2k: Number(input.n) || 30,
  }),
};

function is2K(input: JsonObject): boolean {
  const size = word(input.size) ?? "auto";
  if (size === "auto" || size.includes(":")) return word(input.quality) === "2k";
  const [, width, height] = /^(\d+)\s*[x×]\s*(\d+)$/.exec(size) ?? [];
  return size === "2k" || Number(width) * Number(height) > MOST_STANDARD_PIXELS;
}
