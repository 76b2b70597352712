import * as ai7 from "ai";
import * as ai6 from "ai6";
import { memoryJournal } from "evolink-sdk";
import { createProvider } from "evolink-sdk/ai-sdk";
import { describe, expect, test } from "vitest";
import { failure, png, virtualSetup } from "../support/setup.js";

globalThis.AI_SDK_LOG_WARNINGS = false;

function setup(...options) {
  const context = virtualSetup(...options);
  return { ...context, provider: createProvider(context.evolink) };
}
const evolink = (options) => ({ providerOptions: { evolink: options } });

describe.each([
  [6, ai6],
  [7, ai7],
])("ai %i", (_version, ai) => {
  const { generateImage, experimental_generateVideo: generateVideo } = ai;
  const generateSpeech = ai.generateSpeech ?? ai.experimental_generateSpeech;

  test("n images are n tasks under one cap, and a repeat buys none", async () => {
    const { sandbox, provider } = setup();
    const call = (max_cost_usd) =>
      generateImage({
        model: provider.image("z-image-turbo"),
        prompt: "a",
        n: 3,
        seed: 5,
        ...evolink({ max_cost_usd, client_request_id: "order-42" }),
      });
    expect([(await failure(call(0.011))).code, sandbox.ledger]).toEqual(["cost_exceeds_cap", []]);
    await call(0.012);
    const { images, providerMetadata } = await call(0.012);
    expect([
      images.map(({ mediaType }) => mediaType),
      sandbox.ledger.map(({ input }) => input.seed),
    ]).toEqual([Array(3).fill("image/png"), [5, 6, 7]]);
    expect(providerMetadata.evolink.images).toMatchObject(
      sandbox.ledger.map(({ task_id }) => ({ task_id, cost: { uc: "2600" } })),
    );
  });

  test.each([
    ["a lost answer", {}, "drop_after", "possible"],
    ["a task with no output", { outcome: () => "no_output" }, undefined, "accepted"],
  ])("its retries buy nothing after %s", async (_what, options, fault, charge) => {
    const { sandbox, provider, sent } = setup(options, { maxRetries: 0 });
    sandbox.inject("submit", fault);
    const error = await failure(
      generateImage({ model: provider.image("z-image-turbo"), prompt: "a", maxRetries: 5 }),
    );
    expect([error.charge, error.client_request_id, sent("submit").length]).toEqual([
      charge,
      sandbox.ledger[0].idempotency_key,
      1,
    ]);
  });

  test("an option that the model cannot take is a warning, and a file is an error", async () => {
    const { sandbox, provider } = setup();
    const { warnings } = await generateImage({
      model: provider.image("gpt-image-2"),
      prompt: { text: "a", images: [png()], mask: png(1) },
      seed: 1,
      aspectRatio: "16:9",
      ...evolink({ input: { quality: "low" } }),
    });
    expect(warnings).toEqual([{ type: "unsupported", feature: "seed" }]);
    expect(sandbox.ledger[0].input).toMatchObject({
      size: "16:9",
      quality: "low",
      image_urls: { length: 1 },
      mask_url: expect.any(String),
    });
    const refused = await failure(
      generateImage({
        model: provider.image("z-image-turbo"),
        prompt: { text: "a", images: [png()] },
      }),
    );
    expect([refused.message, sandbox.ledger.length]).toEqual([
      expect.stringContaining("reference_images"),
      1,
    ]);
  });

  test("a list falls back, auto takes the cheapest, and budgets and metadata apply", async () => {
    const {
      sandbox,
      provider,
      evolink: client,
    } = setup(
      { outcome: ({ model }) => (model === "mj-v7" ? "failed" : undefined) },
      { journal: memoryJournal() },
    );
    const options = evolink({ budgets: [{ id: "a", limit_usd: 0.08 }], metadata: { user: "7" } });
    for (const models of [["mj-v7", "krea-2-turbo"], "auto"])
      await generateImage({ model: provider.image(models), prompt: "a", ...options });
    expect(sandbox.ledger.map(({ model }) => model)).toEqual([
      "mj-v7",
      "krea-2-turbo",
      "z-image-turbo",
    ]);
    expect(
      (
        await failure(
          generateImage({ model: provider.image("krea-2-turbo"), prompt: "a", ...options }),
        )
      ).code,
    ).toBe("budget_exceeded");
    expect((await client.orders.list({ metadata: { user: "7" } })).orders).toHaveLength(3);
  });

  test("video and speech", async () => {
    const { sandbox, provider } = setup();
    const { video, warnings } = await generateVideo({
      model: provider.video("kling-v3-image-to-video"),
      prompt: { text: "a", image: png() },
      duration: 5,
      resolution: "1920x1080",
      fps: 24,
    });
    const { audio } = await generateSpeech({
      model: provider.speech("qwen-audio-3.1-tts-flash"),
      text: "Hello",
      outputFormat: "wav",
      speed: 1.5,
    });
    expect([video.mediaType, warnings, audio.mediaType]).toEqual([
      "video/mp4",
      [{ type: "unsupported", feature: "fps" }],
      "audio/wav",
    ]);
    expect(sandbox.ledger).toMatchObject([
      { input: { quality: "1080p", duration: 5 } },
      { input: { prompt: "Hello", format: "wav", speech_rate: 1.5 } },
    ]);
  });
});

test("ai 7 starts a video and polls it, under its idempotency key", async () => {
  const { sandbox, provider } = setup({ taskSeconds: 12 });
  const poll = { delay: async (ms) => sandbox.advance(ms) };
  const call = () =>
    ai7.experimental_generateVideo({
      model: provider.video("kling-v3-text-to-video"),
      prompt: "a",
      n: 2,
      poll,
      headers: { "Idempotency-Key": "the-callers-own-key" },
    });
  expect([(await call()).videos.length, (await call()).videos.length]).toEqual([2, 2]);
  expect(sandbox.ledger.map(({ idempotency_key }) => idempotency_key)).toEqual([
    "the-callers-own-key",
    "the-callers-own-key.n2",
  ]);
});
