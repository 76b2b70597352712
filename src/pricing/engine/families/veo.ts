import type { Variables } from "../expression.js";
import type { Family } from "./family.js";
import { lengthOf } from "./family.js";

/** A video that is made from reference pictures is always 8 s long. */
export const veo: Family = {
  models: /^veo-3\.1-(fast-)?generate-preview$/,
  override: ({ input }): Variables => (input.generation_type === "REFERENCE" ? lengthOf(8) : {}),
};
