// What the studio sells, and at what price.
import type { Jobs } from "evolink-sdk/jobs";
import { createHandler, type HandlerOptions } from "evolink-sdk/server";

const CREDITS_PER_DOLLAR = 200;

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
        max_cost_usd: 1,
      },
      speech: {
        model: "qwen-audio-3.1-tts-flash",
        fields: ["prompt", "speech_rate"],
        fixed: { response_format: "wav" },
        max_cost_usd: 0.1,
      },
    },
    price: ({ estimate }) => Math.ceil(Number(estimate.usd) * CREDITS_PER_DOLLAR),
    budgets: (user) => [{ id: `user:${user}`, limit_usd: 5, per: "day" }],
  });
}

export type Shop = ReturnType<typeof createShop>;
