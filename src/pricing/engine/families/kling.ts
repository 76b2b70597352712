import type { Variables } from "../expression.js";
import type { InputItem } from "../item.js";
import { documented, modelParams, word } from "../item.js";
import type { Family } from "./family.js";
import { lengthOf } from "./family.js";

/** `auto` keeps the input's length, which the rule spells as its own default. */
export const klingEdit: Family = {
  models: /^kling-v4(-flash)?-video-edit$/,
  interpret: (parameter, value) =>
    parameter.name === "duration_seconds" && word(value) === "auto" ? parameter.default : value,
};

/** Shots that do not sum to `duration` are priced at whichever is longer. */
export const klingShots: Family = {
  models: /^kling-(v3|o3)-(text|image)-to-video$/,
  check: (item) => {
    const { shots, duration } = lengthsOf(item);
    if (!shots || shots === duration) return [];
    const message = `The shots must sum to duration, but they sum to ${shots} s and duration is ${duration}.`;
    return [{ path: "model_params.multi_prompt", message, soft: true }];
  },
  override: (item): Variables => {
    const { shots, duration } = lengthsOf(item);
    return shots > duration ? lengthOf(shots) : {};
  },
};

function lengthsOf(item: InputItem): { shots: number; duration: number } {
  const { multi_prompt, multi_shot } = modelParams(item.input);
  const shots = Array.isArray(multi_prompt) && multi_shot !== false ? multi_prompt : [];
  return {
    shots: shots.reduce((sum, shot) => sum + (Number(shot?.duration) || 0), 0),
    duration: Number(item.input.duration ?? documented(item, "duration")?.default),
  };
}
