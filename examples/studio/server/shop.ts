// What the studio sells, and at what price.
import type { Budget } from "evolink-sdk";
import type { Jobs } from "evolink-sdk/jobs";
import { createHandler, type HandlerOptions } from "evolink-sdk/server";
import { toppedUpToday } from "./credits.js";
import { filmSchema, filmSteps } from "./film.js";

export const CREDITS_PER_DOLLAR = 200;
const CREDITS_A_DAY = 1000;

/** Bounds what a stolen sign-in can spend of a large balance. What was topped up today can always be spent today. */
export async function dailyBudget(user: string): Promise<Budget> {
  const credits = CREDITS_A_DAY + (await toppedUpToday(user));
  return { id: `user:${user}`, limit_usd: credits / CREDITS_PER_DOLLAR, per: "day" };
}

export function createShop(jobs: Jobs, user: HandlerOptions["user"]) {
  return createHandler(jobs, {
    basePath: "/api/media",
    user,
    offers: {
      picture: {
        type: "image",
        models: ["doubao-seedream-5.0-lite", "z-image-turbo"],
        fields: ["prompt", "aspect_ratio"],
        max_cost_usd: 0.1,
      },
      video: {
        model: "kling-v3-image-to-video",
        fields: ["image_start", "prompt", "duration"],
        fixed: { quality: "720p" },
        max_cost_usd: 2,
      },
      speech: {
        model: "qwen-audio-3.1-tts-flash",
        fields: ["prompt", "speech_rate"],
        fixed: { response_format: "wav" },
        max_cost_usd: 0.1,
      },
      film: { schema: filmSchema, steps: filmSteps, max_cost_usd: 3 },
    },
    price: ({ estimate }) => Math.ceil(Number(estimate.usd) * CREDITS_PER_DOLLAR),
    budgets: async (user) => [await dailyBudget(user)],
  });
}

export type Shop = ReturnType<typeof createShop>;
