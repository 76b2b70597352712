import { resultOf } from "evolink-sdk/jobs";
import { A, jobsSetup } from "./jobs.js";

export const picture = (prompt) => ({ model: A, input: { prompt } });
export const edit = (prompt, ...from) => ({
  model: "doubao-seedream-4.5",
  input: {
    prompt,
    image_urls: from.map((name) => (typeof name === "string" ? resultOf(name) : name)),
  },
});
export const clip = (prompt, from) => ({
  model: "kling-v3-image-to-video",
  input: { prompt, image_start: resultOf(from), duration: 5 },
});
export const restyle = (from, options) => ({
  model: "seedance-2.0-reference-to-video",
  input: { prompt: "restyle", video_urls: [resultOf(from, options)] },
});
export const FILM = {
  hero: picture("hero"),
  still: edit("still", "hero"),
  clip: clip("clip", "still"),
  poster: picture("poster"),
};
export const ROOMY = { id: "all", limit_usd: 50 };

export const promptsIn = ({ ledger }, from = 0) =>
  ledger
    .slice(from)
    .map(({ input }) => input.prompt)
    .sort();
export const statesOf = ({ steps }) =>
  Object.values(steps)
    .map(({ state }) => state)
    .join(" ");
export const failing = (prompt, how = "content_failure") => ({
  outcome: ({ input }) => (input.prompt === prompt ? how : undefined),
});

/** Jobs under a roomy budget. `run` starts a job of many steps and waits for it. */
export function setup(settings, options, hooks) {
  const context = jobsSetup(settings, { budgets: [ROOMY], ...options }, hooks);
  const run = async (id, steps, more) => {
    await context.jobs.start({ id, steps, ...more });
    return context.jobs.wait(id);
  };
  const standing = async () => {
    const { held, spent } = await context.evolink.budgets.status(ROOMY);
    return { held: held.uc, spent: spent.uc };
  };
  return { ...context, run, standing };
}

/** A step that makes a clip of no stated length. */
export const EDITED = {
  model: "kling-o3-video-edit",
  input: { prompt: "edit", video_url: "https://example.com/a.mp4" },
};
export const probeOf = (seconds) => async () => ({ mime_type: "video/mp4", bytes: 1, seconds });
