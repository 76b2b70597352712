import { isFilled } from "../item.js";
import type { Family } from "./family.js";

/** Reference images are billed past a free allowance, which the rule subtracts itself. */
export const minimaxVideo: Family = {
  models: /^minimax-h3(-max)?-reference-to-video$/,
  derive: ({ input }) => ({
    image_count: [input.image_start, input.image_end, input.image_urls].flat().filter(isFilled)
      .length,
  }),
};
