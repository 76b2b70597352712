import { word } from "../item.js";
import type { Family } from "./family.js";

/** `auto` keeps the input's length, which the rule spells as its own default. */
export const klingEdit: Family = {
  models: /^kling-v4(-flash)?-video-edit$/,
  interpret: (parameter, value) =>
    parameter.name === "duration_seconds" && word(value) === "auto" ? parameter.default : value,
};
