import pLimit from "p-limit";
import * as z from "zod/mini";
import { modelNameSchema } from "../catalog/resolve-model.js";
import type { EvoLink } from "../client/client.js";
import { integer } from "../core/arguments.js";
import { formatUsd } from "../core/money.js";
import { usageHintsShape } from "../pricing/engine/checked-request.js";
import { createRouter } from "../router/create-router.js";
import type { RouterJob } from "../router/job.js";
import { REQUEST_HELP } from "./pricing-tools.js";
import { withSafeUsage } from "./stated-usage.js";
import type { Tool } from "./tool.js";
import { anyObject, defineTool, reply } from "./tool.js";

const SHOWN = 10;

export function compareTool(client: EvoLink, capUsd: string | undefined): Tool {
  return defineTool({
    name: "compare_models",
    title: "Compare models",
    description:
      "Free. Prices one image or video job on every model that can do it, cheapest first. Each comes with its own input and pricing_quote, ready for a generate tool.",
    shape: {
      type: z.enum(["video", "image"]),
      input: anyObject,
      models: z.optional(z.array(modelNameSchema).check(z.minLength(1), z.maxLength(50))),
      fit: z.optional(z.enum(["exact", "at_least"])),
      media_seconds: usageHintsShape.media_seconds,
      limit: z._default(integer(1, 50), 8),
    },
    help: {
      type: "What to make.",
      input:
        "The same for every model: prompt, negative_prompt, seed, aspect_ratio, resolution, reference_images. For video also first_frame, last_frame, reference_videos, reference_audio, duration, generate_audio; for an image mask, n.",
      models: "Only these, in this order.",
      fit: "With at_least, duration and resolution may be rounded up.",
      media_seconds: REQUEST_HELP.media_seconds,
      limit: "How many to show.",
    },
    gives: "ranked:array excluded:array total_ranked:integer total_excluded:integer",
    run: async ({ limit, ...job }, options) => {
      const plan = await createRouter(client).plan(job as RouterJob, options);
      const ranked = await pLimit(4).map(
        plan.ranked.slice(0, limit),
        async ({ estimate, ...choice }) => {
          // A quote must be for the lengths that a generate tool will count.
          const request = await withSafeUsage(
            client,
            capUsd,
            {
              model: choice.model,
              input: choice.input,
              media_seconds: job.media_seconds,
            },
            options,
          );
          const { status, total, pricing_quote, warnings } =
            request.media_seconds === job.media_seconds
              ? estimate
              : await client.pricing.estimate(request, options);
          return { ...choice, status, total, pricing_quote, warnings };
        },
      );
      const excluded = plan.excluded
        .slice(0, SHOWN)
        .map(({ model, reason }) => ({ model, reason }));
      const lines = [
        `${plan.ranked.length} models can do it, and ${plan.excluded.length} cannot.`,
        // The prompt is the agent's own, so it is not repeated for every model.
        ...ranked.map(
          ({ model, total, pricing_quote, input: { prompt: _prompt, ...settings } }) =>
            `- ${model}: ${total ? formatUsd(total) : "price incomplete"}, with ${JSON.stringify(settings)}\n  pricing_quote: ${JSON.stringify(pricing_quote)}`,
        ),
        ...(job.models || ranked.length === 0
          ? excluded.map(({ model, reason }) => `- Not ${model}: ${reason}`)
          : []),
      ];
      return reply(lines, {
        ranked,
        excluded,
        total_ranked: plan.ranked.length,
        total_excluded: plan.excluded.length,
      });
    },
  });
}
