// How a neutral input is put in the words of made-up models, and why a model is passed over.
import { createRouter } from "evolink-sdk/router";
import { describe, expect, test } from "vitest";
import { component, document, row } from "../support/rules.js";
import { failure, virtualSetup } from "../support/setup.js";

const LINK = "https://example.com/a.png";
const PROMPT = { prompt: { type: "string", means: ["prompt"] } };

async function planOn(params, input, { fit, ...more } = {}) {
  const id = "made-up";
  const reference = {
    id,
    kind: "video",
    path: "/v1/videos/generations",
    operations: ["text-to-video"],
    params,
    ...more,
  };
  const rules = document(row(id, "video", [], [component("video", 1000, 1)]));
  const { evolink } = virtualSetup({ rules }, { references: [structuredClone(reference)] });
  const job = { type: "video", input: { prompt: "a", ...input }, models: [id], fit };
  const { ranked, excluded } = await createRouter(evolink).plan(job);
  return ranked[0] ?? excluded[0].reason;
}

test.each([
  [{ prompt: { type: "string" } }, {}, {}, "Its reference does not say what its parameters mean."],
  [PROMPT, {}, { routing: { unroutable: "It is too odd." } }, "It is too odd."],
  [PROMPT, {}, { operations: undefined }, "It needs a picture or a clip to start from."],
  [
    { ...PROMPT, image: { type: "string", reference: "image", means: ["reference_images"] } },
    { reference_images: [LINK, LINK] },
    {},
    "It takes only one of reference_images.",
  ],
])("a model is excluded with its reason: %#", async (params, input, more, reason) => {
  expect(await planOn(params, input, more)).toBe(reason);
});

test("false is spelt off, blanks are left out, and a mode that does not apply sets nothing", async () => {
  const sound = { type: "string", enum: ["OFF", "ON"], means: ["generate_audio"] };
  const routing = {
    modes: [{ when: { first_frame: { present: true } }, set: { mode: "frames" } }],
  };
  const input = { generate_audio: false, reference_images: [], negative_prompt: "" };
  expect(await planOn({ ...PROMPT, sound }, input, { routing })).toMatchObject({
    input: { prompt: "a", sound: "OFF" },
    adjustments: [],
  });
});

describe("at_least", () => {
  const params = {
    ...PROMPT,
    quality: { type: "string", enum: ["4k", "2K", "480p", "1080p", "720p"], means: ["resolution"] },
    seconds: { type: "integer", enum: [5, 60, 61], means: ["duration"] },
    seed: { type: "integer", maximum: 9, means: ["seed"] },
  };
  const rounded = async (input, own = params) => {
    const planned = await planOn(own, input, { fit: "at_least" });
    return planned.adjustments?.map(({ to }) => to) ?? planned;
  };

  test.each([
    [{ resolution: "720P" }, []],
    [{ resolution: "721p" }, ["1080p"]],
    [{ resolution: "1440p" }, ["2K"]],
    [{ duration: 4.5 }, [5]],
    [{ duration: 6, resolution: "3k" }, ["4k", 60]],
    [{ duration: 60.5 }, expect.stringContaining("seconds")],
    [{ duration: 4, seed: 10 }, expect.stringMatching(/^(?!.*seconds).*seed/s)],
  ])("rounds %j up to %j", async (input, expected) => {
    expect(await rounded(input)).toEqual(expected);
  });

  test("passes a resolution that a rule forbids, and needs none", async () => {
    const rules = [
      { when: { seconds: { in: [5] } }, then: { quality: { in: ["4k"] } }, from: "schema" },
    ];
    const planned = await planOn(
      params,
      { duration: 5, resolution: "2k" },
      { fit: "at_least", rules },
    );
    expect(planned.input).toMatchObject({ seconds: 60, quality: "2K" });
    expect(await rounded({ duration: 4 }, { ...PROMPT, seconds: params.seconds })).toEqual([5]);
  });
});

describe("a job that nothing fits", () => {
  const run = (more, settings) =>
    failure(
      createRouter(virtualSetup(settings).evolink).run({
        type: "image",
        input: { prompt: "a" },
        ...more,
      }),
    );
  const next_step = "See router.plan for the reason of each model.";

  test("names the cheapest model above its cap", async () => {
    const models = ["krea-2-turbo", "z-image-turbo", "mj-v7"];
    expect(await run({ models, max_cost_usd: 0.001 })).toMatchObject({
      message: expect.stringMatching(
        /for z-image-turbo\. No other model costs less\. Nothing was sent\.$/,
      ),
      next_step,
    });
  });

  test("gives the reason of each named model: down, with no price, or with a partial one under a cap", async () => {
    const models = ["z-image-turbo", "gemini-3-pro-image-preview", "kling-v3-text-to-video"];
    const { problems } = await run({ models, max_cost_usd: 5 }, { unavailableModels: [models[0]] });
    expect(problems).toEqual([
      { path: "input", message: "No model can do this job." },
      { path: models[2], message: "No image model with this id has a reference." },
      { path: models[0], message: expect.stringContaining("down") },
      {
        path: models[1],
        message: "Only part of its price is known, so max_cost_usd cannot be checked.",
      },
    ]);
    expect((await run({ models: [models[1]] }, { unavailableModels: models })).code).toBe(
      "no_model_fits",
    );
    const rules = document(row("mj-v7", "image", [], [component("image", 1, 1)]));
    expect((await run({ models: [models[0]] }, { rules })).code).toBe("no_model_fits");
  });

  test("is one whose clip has no known length", async () => {
    const input = { prompt: "a", reference_videos: ["https://example.com/a.mp4"] };
    const models = ["seedance-2.0-reference-to-video"];
    expect((await run({ type: "video", input, models })).code).toBe("no_model_fits");
  });

  test.each([[LINK], 0].map((mask) => [mask]))(
    "is not one whose mask is %j, which is a mistake",
    async (mask) => {
      expect((await run({ input: { prompt: "a", mask } })).problems).toEqual([
        { path: "input.mask", message: "Must be a link, a Blob or bytes" },
      ]);
    },
  );
});

test("run warns of a name that no model of the job's type has, and a plan lists only models that can be routed", async () => {
  const router = createRouter(virtualSetup().evolink);
  const job = { type: "image", input: { prompt: "a" } };
  const { task } = await router.run({
    ...job,
    models: ["kling-v3-text-to-video", "z-image-turbo"],
  });
  expect(task.warnings).toEqual([
    'models: No image model is known as "kling-v3-text-to-video", so it was passed over.',
  ]);
  const { excluded } = await router.plan(job);
  expect(excluded.filter(({ reason }) => /^(No image model|Its reference)/.test(reason))).toEqual(
    [],
  );
});
