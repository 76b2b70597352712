import type { Finding } from "../../../catalog/reference.js";
import { type InputItem, modelParams } from "../item.js";
import type { Family } from "./family.js";

export const seedance: Family = {
  models: /^seedance-2\.5-(flash-)?((text|image|reference)-to-video|video-extend)$/,
  normalise: (input) =>
    input.draft === true && input.quality === undefined ? { quality: "480p" } : undefined,
  check,
};

/** On an edit, `duration: -1` selects the mode and says nothing of the length. */
export const seedanceEdit: Family = {
  ...seedance,
  models: /^seedance-2\.5-(flash-)?video-edit$/,
  aliases: { duration_seconds: [] },
};

/** It inherits the draft's content filter, which the request cannot state, so the dearer case is priced. */
export const seedanceDraft: Family = {
  models: /^seedance-2\.5-draft-to-video$/,
  assumed: { content_filter: false },
};

function check({ model, input }: InputItem): Finding[] {
  const flash = model.includes("-flash-");
  const params = modelParams(input);
  const duration = typeof input.duration === "number" ? input.duration : -1;
  const searchesUnfiltered =
    model.endsWith("text-to-video") && params.web_search === true && input.content_filter === false;
  const faults: [applies: boolean, path: string, message: string, soft?: boolean][] = [
    [flash && input.draft !== undefined, "draft", "Flash models make no drafts."],
    [
      !flash && input.draft === true && input.quality !== "480p",
      "quality",
      "A draft can only be 480p.",
    ],
    [params.draft !== undefined, "model_params.draft", "Put draft at the top of the input."],
    [input.web_search !== undefined, "web_search", "Put web_search in model_params."],
    [
      !["undefined", "boolean"].includes(typeof params.web_search),
      "model_params.web_search",
      "Must be true or false.",
    ],
    [
      duration !== -1 && (duration < 4 || duration > 30),
      "duration",
      "Must be -1, or from 4 to 30.",
      !flash && duration > 0,
    ],
    [searchesUnfiltered, "content_filter", "Web search needs the content filter.", !flash],
  ];
  return faults
    .filter(([applies]) => applies)
    .map(([, path, message, soft]) => ({ path, message, soft }));
}
