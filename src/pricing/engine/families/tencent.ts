import type { Variables } from "../expression.js";
import { modelParams, word } from "../item.js";
import type { Family } from "./family.js";

/** The output keeps the source's frame rate up to `max_fps`, so only the lowest ceiling settles the rate that is billed. */
export const tencentUpscale: Family = {
  models: /^tencent-video-upscale$/,
  usage: "output_fps",
  derive: ({ input }): Variables =>
    word(modelParams(input).max_fps) === "30" ? { output_fps: 30 } : {},
};
