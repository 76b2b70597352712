// What the provider must do under every version of the AI SDK.
import { memoryJournal } from "evolink-sdk";
import { createProvider } from "evolink-sdk/ai-sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { failure, HOUR, png, virtualSetup } from "./setup.js";

globalThis.AI_SDK_LOG_WARNINGS = false;

export function setup(...options) {
  const context = virtualSetup(...options);
  return { ...context, provider: createProvider(context.evolink) };
}
export const evolink = (options) => ({ providerOptions: { evolink: options } });

export function testProvider(ai) {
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

  const four = (provider, more, n = 4) =>
    generateImage({
      model: provider.image("z-image-turbo"),
      prompt: "a",
      n,
      ...evolink({ client_request_id: "set", ...more }),
    });
  const secondFails = ({ task_id }) => (task_id.endsWith("1") ? "failed" : undefined);

  test("if one of four tasks fails, every call gives the other three", async () => {
    const { sandbox, provider } = setup({ outcome: secondFails });
    for (const _call of [1, 2])
      expect(await four(provider)).toMatchObject({
        images: { length: 3 },
        warnings: [{ message: expect.stringContaining("Only 3 of 4") }],
      });
    expect(sandbox.ledger).toHaveLength(4);
  });

  test("what a budget had room for is delivered, and an id with no room is refused first", async () => {
    const { sandbox, provider } = setup({}, { journal: memoryJournal() });
    const long = await failure(four(provider, { client_request_id: "a".repeat(199) }, 3));
    expect(long).toMatchObject({ code: "invalid_input", charge: "none" });
    expect(sandbox.ledger).toEqual([]);
    const { images, warnings } = await four(
      provider,
      { budgets: [{ id: "b", limit_usd: 0.016 }] },
      10,
    );
    expect({ images: images.length, tasks: sandbox.ledger.length }).toEqual({
      images: 4,
      tasks: 4,
    });
    expect(warnings).toEqual([
      { type: "other", message: expect.stringContaining("budget_exceeded") },
    ]);
  });

  test("a call with some tasks paid and one in doubt has one verdict, and a repeat delivers all", async () => {
    const { sandbox, provider } = setup({ outcome: secondFails }, { maxRetries: 0 });
    sandbox.inject("submit", undefined, undefined, "drop_after");
    const error = await failure(four(provider));
    expect(error).toMatchObject({
      charge: "possible",
      retry: "same_id",
      client_request_id: "set",
      task_ids: { length: 3 },
    });
    expect(error.message).not.toContain("Nothing was sent");
    expect((await four(provider)).images).toHaveLength(3);
    expect(sandbox.ledger).toHaveLength(4);
  });

  test("another prompt under the same id buys none of its tasks", async () => {
    const { sandbox, provider } = setup({}, { journal: memoryJournal() });
    await four(provider, {}, 1);
    expect((await failure(four(provider, { input: { prompt: "b" } }))).code).toBe(
      "idempotency_conflict",
    );
    expect(sandbox.ledger).toHaveLength(1);
  });

  test("a repeat after the link has expired gives the stored copy", async () => {
    const { sandbox, client } = setup(
      {},
      { journal: memoryJournal(), store: () => "https://bucket.invalid/a.png" },
    );
    const fetch = async (request, init) =>
      request.url.includes("bucket") ? new Response(png(9)) : sandbox.fetch(request, init);
    const provider = createProvider(client({ fetch }));
    await four(provider, {}, 1);
    sandbox.advance(25 * HOUR);
    expect([...(await four(provider, {}, 1)).image.uint8Array]).toEqual([...png(9)]);
  });

  test("an upright resolution makes an upright video", async () => {
    const { sandbox, provider } = setup();
    await generateVideo({
      model: provider.video("kling-v3-text-to-video"),
      prompt: "a",
      resolution: "720x1280",
    });
    expect(sandbox.ledger[0].input).toEqual({ prompt: "a", quality: "720p", aspect_ratio: "9:16" });
  });

  test.each([
    [evolink({ max_cost_usd: 0.5 })],
    [evolink({ client_request_id: "one" })],
    [{ seed: 1 }],
  ])("a call with %j that the AI SDK splits buys nothing", async (more) => {
    const { sandbox, provider } = setup();
    const image = { model: provider.image("z-image-turbo"), prompt: "a", ...more };
    const video = {
      ...image,
      model: provider.video("wan2.6-text-to-video"),
      n: 4,
      maxVideosPerCall: 1,
    };
    const calls = [
      generateImage({ ...image, n: 4, maxImagesPerCall: 1 }),
      generateVideo(video),
      generateVideo({ ...video, poll: {} }),
    ];
    for (const { message } of await Promise.all(calls.map(failure)))
      expect(message).toContain("maxImagesPerCall");
    expect(sandbox.ledger).toEqual([]);
    expect(await Promise.all([generateImage(image), generateImage(image)])).toHaveLength(2);
  });

  test("it works in a registry, as a fallback, and as the default provider", async () => {
    const { sandbox, provider } = setup();
    const registry = ai.createProviderRegistry({ evolink: provider });
    vi.stubGlobal("AI_SDK_DEFAULT_PROVIDER", provider);
    onTestFinished(() => vi.unstubAllGlobals());
    for (const model of [
      registry.imageModel("evolink:z-image-turbo,mj-v7"),
      ai.customProvider({ fallbackProvider: provider }).imageModel("z-image-turbo"),
      "z-image-turbo",
    ])
      await generateImage({ model, prompt: "a" });
    await generateSpeech({
      model: registry.speechModel("evolink:qwen-audio-3.1-tts-flash"),
      text: "a",
    });
    await generateVideo({ model: "kling-v3-text-to-video", prompt: "a" });
    expect(sandbox.ledger).toHaveLength(5);
    const error = await failure(
      Promise.resolve().then(() => registry.languageModel("evolink:gpt")),
    );
    expect(ai.NoSuchModelError.isInstance(error)).toBe(true);
  });
}
