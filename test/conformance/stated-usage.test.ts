// No word of an agent's, and no guess, gets a purchase past a cap or a budget: on every captured rule.
import { readdirSync } from "node:fs";
import { memoryJournal } from "evolink-sdk";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { failure, virtualSetup } from "../support/setup.js";
import { toolsOn } from "../support/tools.js";
import { DATA, read } from "./data.js";

const FILES = readdirSync(new URL("pricing-rules/", DATA));
const PUBLIC = FILES.find((file) => file.includes("public"));
const BUDGET = { id: "run", limit_usd: 1000 };
const setup = (file, options) =>
  virtualSetup(
    { rules: read(`pricing-rules/${file}`), balanceCredits: 1e9 },
    { journal: memoryJournal(), ...options },
  );
const CLIP = "https://example.com/clip.mp4";

/** Every value that an agent could state for a parameter. */
function valuesOf({ type, values, minimum = 0, maximum = 600 }) {
  if (values) return fc.constantFrom(...values);
  if (type === "boolean") return fc.boolean();
  const [min, max] = [Math.ceil(Number(minimum)), Math.floor(Number(maximum))];
  return fc.oneof(fc.constantFrom(min, Math.min(min + 1, max), max), fc.integer({ min, max }));
}

test.each(FILES)(
  "under %s, whatever an agent states, the price covers any length that the model takes",
  async (file) => {
    const { evolink } = setup(file);
    const { run } = toolsOn(evolink, { budgets: [BUDGET] });
    const totalOf = (request) =>
      evolink.pricing.estimate(request).then(
        ({ total }) => Number(total?.uc ?? 0),
        () => 0,
      );
    let priced = 0;
    for (const { model_id: model, modality, parameters = [] } of (await evolink.pricing.rules())
      .models) {
      const { example, reference_inputs, input_schema } =
        modality === "text" ? {} : await evolink.models.get(model);
      if (!example) continue;
      const { video_urls, duration } = input_schema.properties;
      const inputs = [
        example,
        video_urls && { ...example, video_urls: [CLIP] },
        duration && { ...example, duration: -1 },
      ];
      const longest = Math.max(
        0,
        ...reference_inputs.map(({ kind, media }) =>
          kind === "image" ? 0 : (media?.maxSeconds ?? 0),
        ),
      );
      const stated = fc.record(
        {
          media_seconds: fc.constantFrom(0.5, 2, 4),
          pricing_parameters: fc.record(
            Object.fromEntries(parameters.map((one) => [one.name, valuesOf(one)])),
            { requiredKeys: [] },
          ),
        },
        { requiredKeys: [] },
      );
      const holds = async (input, usage, real) => {
        const { estimate } = await run("estimate_cost", {
          model,
          input,
          ...structuredClone(usage),
        });
        if (!estimate?.total || /rule's default of \d+ was priced/.test(estimate.warnings)) return;
        priced++;
        const media_seconds =
          (/"(video|audio)(_urls?)?"/.test(JSON.stringify(input)) && longest) || undefined;
        // The truth may be anything that the request leaves open.
        const truths = [{}, { media_seconds }, { media_seconds, pricing_parameters: real }];
        for (const truth of truths)
          expect(Number(estimate.total.uc), model).toBeGreaterThanOrEqual(
            await totalOf({ model, input, ...truth }),
          );
      };
      const lengths = parameters.filter(({ name }) => /^(duration_seconds|output_fps)$/.test(name));
      const mostOf = ({ maximum }) => Number(maximum ?? (/audio/.test(model) ? 120 : 30));
      const real = fc.record(
        Object.fromEntries(
          lengths.map((one) => [one.name, fc.integer({ min: 1, max: Math.floor(mostOf(one)) })]),
        ),
      );
      await fc.assert(
        fc.asyncProperty(fc.constantFrom(...inputs.filter(Boolean)), stated, real, holds),
        { seed: 1, numRuns: 40 },
      );
    }
    expect(priced).toBeGreaterThanOrEqual(file === PUBLIC ? 1000 : 0);
  },
);

describe("under a budget", () => {
  const buy = async (tool, args, options) => {
    const { evolink, sandbox } = setup(PUBLIC, options);
    const { error } = await toolsOn(evolink, { budgets: [{ id: "run", limit_usd: 5 }] }).run(tool, {
      ...args,
      wait_seconds: 0,
    });
    const [order] = (await evolink.orders.list()).orders;
    return error ? [error.code, sandbox.ledger.length] : order.estimate.usd.slice(0, 4);
  };

  test("stated layers do not lower the price", async () => {
    const inputs = Array.from({ length: 14 }, (_, at) => ({
      image_urls: [`https://example.com/${at}.png`],
    }));
    const request = {
      model: "doubao-seedream-5.0-pro-layerize",
      inputs,
      pricing_parameters: { output_images_2k: 1 },
    };
    expect(await buy("generate_image", request)).toEqual(["budget_exceeded", 0]);
  });

  test.each([
    [120, "0.36"],
    [5, "0.36"],
    [0, ["uncheckable_budget", 0]],
  ])("%i s of Seed Audio give %j", async (duration_seconds, result) => {
    expect(
      await buy("generate_audio", {
        model: "doubao-seed-audio-1-0",
        prompt: "a",
        pricing_parameters: { duration_seconds },
      }),
    ).toEqual(result);
  });

  test("a stated number of searches bounds nothing", async () => {
    const input = { prompt: "a", model_params: { web_search: true } };
    expect(
      await buy("generate_video", {
        model: "seedance-2.0-text-to-video",
        input,
        pricing_parameters: { search_count: 0 },
      }),
    ).toEqual(["uncheckable_budget", 0]);
  });
});

describe("videoretalk", () => {
  const input = { video_url: CLIP, audio_url: "https://example.com/speech.mp3" };
  const request = { model: "videoretalk", input };

  test("keeps its plain estimate, which is no bound for a cap or a budget", async () => {
    const { evolink, sandbox } = setup(PUBLIC);
    expect((await evolink.pricing.estimate(request)).total.uc).toBe("480000");
    expect((await failure(evolink.tasks.submit({ ...request, max_cost_usd: 0.75 }))).code).toBe(
      "uncheckable_cap",
    );
    expect((await failure(evolink.tasks.submit({ ...request, budgets: [BUDGET] }))).code).toBe(
      "uncheckable_budget",
    );
    expect(
      (await toolsOn(evolink).run("generate_video", { ...request, media_seconds: 6 })).error.code,
    ).toBe("uncheckable_budget");
    expect(sandbox.ledger).toEqual([]);
    await evolink.tasks.submit({ ...request, max_cost_usd: 0.75, media_seconds: 6 });
  });

  test.each([
    [false, 6, 30, 6],
    [true, 6, 30, 30],
    [true, 30, 6, 30],
  ])(
    "with video_extension %s, a clip of %i s and speech of %i s are priced as %i s",
    async (video_extension, clip, speech, seconds) => {
      const probe = async (link) =>
        link === CLIP
          ? { mime_type: "video/mp4", bytes: 1, seconds: clip }
          : { mime_type: "audio/mpeg", bytes: 1, seconds: speech };
      const { total } = await setup(PUBLIC, { probe }).evolink.pricing.estimate({
        ...request,
        input: { ...input, video_extension },
      });
      expect(total.uc).toBe(`${seconds * 8000}`);
    },
  );

  test("names duration_seconds as its usage, while z-image-turbo needs none and warns of none", async () => {
    const { run } = toolsOn(setup(PUBLIC).evolink);
    expect((await run("get_model", { model: "videoretalk" })).billing_usage).toMatchObject([
      { name: "duration_seconds" },
    ]);
    expect(
      (await run("estimate_cost", { model: "z-image-turbo", input: { prompt: "a" } })).estimate
        .warnings,
    ).toEqual([]);
  });
});
