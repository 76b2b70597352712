import { createClient } from "evolink-sdk/browser";
import { createProbe } from "evolink-sdk/media";
import { createHandler } from "evolink-sdk/server";
import { A, B, jobsSetup } from "./jobs.js";

export const OFFERS = {
  picture: { type: "image", models: [A, B], fields: ["prompt", "aspect_ratio"], max_cost_usd: 0.1 },
  clip: {
    model: "kling-v3-image-to-video",
    fields: ["prompt", "image_start", "duration"],
    fixed: { quality: "720p" },
    max_cost_usd: 1,
  },
  edit: {
    model: "seedance-2.0-reference-to-video",
    fields: ["prompt", "video_urls", "generate_audio"],
  },
  search: {
    model: "seedance-2.0-text-to-video",
    fields: ["prompt", "model_params.web_search"],
    pricing_parameters: {},
  },
};

export function tabStorage() {
  const items = new Map();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
  };
}

/** A handler on a sandbox. `as(user)` is that user's browser, and `answers` has all that was ever sent to one. */
export function shopSetup(settings, options, hooks, clientOptions) {
  const context = jobsSetup(settings, { probe: createProbe(), ...clientOptions }, hooks);
  const errors = [];
  const open = (more, jobs = context.jobs) =>
    createHandler(jobs, {
      basePath: "/api/media",
      user: (request) => request.headers.get("x-user"),
      offers: OFFERS,
      keepResults: false,
      price: ({ estimate }) => Math.ceil(Number(estimate.usd) * 200),
      onError: (error) => errors.push(error),
      ...options,
      ...more,
    });
  const shop = { ...context, errors, open, handler: open(), answers: [] };
  shop.fetch = async (url, init) => {
    const response = await shop.handler(
      new Request(new URL(url, "https://shop.example.com"), init),
    );
    shop.answers.push({
      text: await response.clone().text(),
      cache: response.headers.get("cache-control"),
    });
    return response;
  };
  shop.as = (user, more) =>
    createClient({
      baseUrl: "/api/media",
      fetch: shop.fetch,
      headers: { "x-user": user },
      storage: tabStorage(),
      ...more,
    });
  return shop;
}
