// What each of the AI SDK's options becomes in the request that is paid for.
import { EvoLink } from "evolink-sdk";
import { createProvider } from "evolink-sdk/ai-sdk";
import { expect, test } from "vitest";
import { component, document, row } from "../support/rules.js";
import { failure, KEY, png, virtualSetup } from "../support/setup.js";

const link = (name, mediaType) => ({ type: "url", url: `https://example.com/${name}`, mediaType });
const unsupported = (feature, more) => ({ type: "unsupported", feature, ...more });

async function generate(kind, model, call, settings) {
  const { evolink, sandbox } = virtualSetup(settings);
  const answer = await createProvider(evolink)
    [kind](model)
    .doGenerate({ prompt: "a", n: 1, ...call })
    .catch((error) => error);
  return { answer, ledger: sandbox.ledger, sent: sandbox.ledger[0]?.input };
}

test("a model describes itself, and the provider has no text models", () => {
  const provider = createProvider(new EvoLink({ apiKey: KEY }));
  expect(provider.specificationVersion).toBe("v3");
  expect(provider.imageModel("mj-v7, z-image-turbo")).toMatchObject({
    specificationVersion: "v3",
    provider: "evolink",
    modelId: "mj-v7,z-image-turbo",
  });
  for (const modelType of ["languageModel", "embeddingModel"])
    expect(() => provider[modelType]("a")).toThrow(
      expect.objectContaining({
        name: "AI_NoSuchModelError",
        modelId: "a",
        modelType,
        message: expect.stringContaining(`No such ${modelType}: a.`),
      }),
    );
});

test("frames, references and settings reach a video model under its own names", async () => {
  const frameImages = [
    { frameType: "last_frame", image: link("last.png") },
    { frameType: "first_frame", image: link("first.png") },
  ];
  const call = {
    frameImages,
    image: link("other.png"),
    duration: 6,
    generateAudio: true,
    aspectRatio: "9:16",
    resolution: "720x1280",
    fps: 24,
  };
  const framed = await generate("video", "seedance-2.0-image-to-video", call);
  expect(framed.sent).toEqual({
    prompt: "a",
    image_urls: [link("first.png").url, link("last.png").url],
    duration: 6,
    generate_audio: true,
    aspect_ratio: "9:16",
    quality: "720p",
  });
  expect(framed.answer.warnings).toEqual([unsupported("fps")]);

  const inputReferences = [link("a.mp4"), link("b", "audio/wav"), link("c")];
  const { sent } = await generate("video", "seedance-2.0-reference-to-video", {
    inputReferences,
    providerOptions: { evolink: { media_seconds: 5 } },
  });
  expect(sent).toEqual({
    prompt: "a",
    video_urls: [link("a.mp4").url],
    audio_urls: [link("b").url],
    image_urls: [link("c").url],
  });
});

test.each([
  ["1920x1080", { quality: "1080p" }],
  ["3840x2160", { quality: "4k" }],
  ["1080x1080", { quality: "1080p", aspect_ratio: "1:1" }],
  ["720x1280", { quality: "720p", aspect_ratio: "9:16" }],
])("the resolution %s is sent as %j", async (resolution, settings) => {
  const { sent, answer } = await generate("video", "kling-v3-text-to-video", { resolution });
  expect([sent, answer.warnings]).toEqual([{ prompt: "a", ...settings }, []]);
});

test.each([
  ["video", "kling-v3-text-to-video", { duration: 20 }, "duration"],
  ["video", "kling-v3-text-to-video", { resolution: "720x1000" }, "resolution"],
  ["video", "kling-v3-text-to-video", { fps: 60 }, "fps"],
  ["video", ["kling-v3-text-to-video", "wan2.6-text-to-video"], { duration: 20 }, "duration"],
  [
    "video",
    "veo-3.1-generate-preview",
    { inputReferences: [link("a.png")], duration: 4 },
    "duration",
  ],
  ["image", "z-image-turbo", { size: "1024x1024", aspectRatio: "16:9" }, "aspectRatio"],
  ["image", "auto", { size: "1024x1024" }, "size"],
])("%s on %s with %j is refused before paying", async (kind, model, call, path) => {
  const { answer, ledger } = await generate(kind, model, call);
  expect([answer.charge, answer.problems[0].path, ledger]).toEqual(["none", path, []]);
});

test("a list passes over a model that cannot do what is asked", async () => {
  const { ledger } = await generate("video", ["wan2.5-text-to-video", "kling-v3-text-to-video"], {
    duration: 12,
  });
  expect(ledger).toMatchObject([{ model: "kling-v3-text-to-video", input: { duration: 12 } }]);
});

test("a new task that the service does not show yet is read again, for a minute", async () => {
  const { evolink, sandbox } = virtualSetup({ taskSeconds: 600 });
  const model = createProvider(evolink).video("kling-v3-text-to-video");
  const { operation } = await model.doStart({ prompt: "a", n: 1 });
  sandbox.inject("task", ...Array(2).fill({ status: 404, code: "task_not_found" }));
  expect((await model.doStatus({ operation })).status).toBe("pending");
  sandbox.advance(60_000);
  expect(await failure(model.doStatus({ operation }))).toMatchObject({
    code: "task_not_found",
    charge: "accepted",
  });
});

test("each of n pictures has its own id and seed, a share of the cap, and its metadata", async () => {
  const options = (max_cost_usd) => ({
    n: 2,
    seed: 7,
    providerOptions: { evolink: { client_request_id: "a-set-of-pictures", max_cost_usd } },
  });
  const { answer, ledger } = await generate("image", "z-image-turbo", options(0.008));
  expect(ledger.map(({ idempotency_key, input }) => `${idempotency_key} ${input.seed}`)).toEqual([
    "a-set-of-pictures 7",
    "a-set-of-pictures.n2 8",
  ]);
  expect(answer.response.modelId).toBe("z-image-turbo");
  expect(answer.providerMetadata.evolink.images).toMatchObject(
    ledger.map(({ task_id, amount, idempotency_key }) => ({
      task_id,
      cost: amount,
      client_request_id: idempotency_key,
      url: expect.stringContaining(task_id),
    })),
  );
  expect(await generate("image", "z-image-turbo", options(0.007))).toMatchObject({
    answer: { code: "cost_exceeds_cap", charge: "none" },
    ledger: [],
  });
});

test("a file comes as bytes or as base64, and one that the model cannot take buys nothing", async () => {
  const files = [png(), btoa(String.fromCharCode(...png()))].map((data) => ({
    type: "file",
    data,
    mediaType: "image/png",
  }));
  const { sent } = await generate("image", "gpt-image-2", { files, mask: link("mask.png") });
  expect(sent).toEqual({
    prompt: "a",
    image_urls: [sent.image_urls[0], sent.image_urls[0]],
    mask_url: link("mask.png").url,
  });
  expect(await generate("image", "z-image-turbo", { files })).toMatchObject({
    answer: {
      problems: [
        { path: "prompt", message: "z-image-turbo cannot take it. It takes no reference_images." },
      ],
    },
    ledger: [],
  });
});

test("a list sends each model its own options, and auto takes only those that every model has", async () => {
  const outcome = ({ model }) => (model === "mj-v7" ? "failed" : undefined);
  const listed = await generate("image", ["mj-v7", "z-image-turbo"], { seed: 3 }, { outcome });
  expect(listed.ledger.map(({ input }) => input)).toEqual([
    { prompt: "a" },
    { prompt: "a", seed: 3 },
  ]);
  expect(listed.answer).toMatchObject({ warnings: [], response: { modelId: "z-image-turbo" } });
  const auto = await generate("image", "auto", { seed: 3 });
  expect([auto.sent, auto.answer.warnings]).toEqual([{ prompt: "a", seed: 3 }, []]);
  const own = await generate("image", "auto", {
    providerOptions: { evolink: { input: { seed: 3 } } },
  });
  expect(own).toMatchObject({
    answer: { problems: [{ path: "providerOptions.evolink.input" }] },
    ledger: [],
  });
});

test("speech options reach the model", async () => {
  const call = {
    text: "hello",
    voice: "ann",
    outputFormat: "wav",
    instructions: "softly",
    speed: 1.5,
    language: "en",
  };
  expect((await generate("speech", "qwen-audio-3.1-tts-flash", call)).sent).toMatchObject({
    prompt: "hello",
    voice: "ann",
    format: "wav",
    instruction: "softly",
    speech_rate: 1.5,
  });
  expect(
    (await generate("speech", "doubao-seed-audio-1-0", { text: "hello", voice: "ann" })).sent,
  ).toEqual({ prompt: "hello", audio_references: ["ann"] });
  expect(
    (await generate("speech", "qwen3-tts-vd", { text: "hello", voice: "ann", language: "english" }))
      .sent,
  ).toEqual({ prompt: "hello", voice: "ann", language_type: "English" });
});

test("the idempotency-key header is the id, unless one is given", async () => {
  const { evolink, sandbox } = virtualSetup();
  const model = createProvider(evolink).image("z-image-turbo");
  const call = {
    prompt: "a",
    n: 1,
    headers: { "Idempotency-Key": "from-the-ai-sdk-header", other: undefined },
  };
  await model.doGenerate(call);
  await model.doGenerate({
    ...call,
    providerOptions: { evolink: { client_request_id: "from-the-caller-itself" } },
  });
  expect(sandbox.ledger.map(({ idempotency_key }) => idempotency_key)).toEqual([
    "from-the-ai-sdk-header",
    "from-the-caller-itself",
  ]);
  expect((await failure(model.doGenerate({ ...call, n: 101 }))).problems).toMatchObject([
    { path: "n" },
  ]);
});

test.each([
  [
    "video",
    "kling-v3-text-to-video",
    { aspectRatio: "1:1", resolution: "1280x720", generateAudio: true, seed: 1 },
  ],
  [
    "speech",
    "qwen-audio-3.1-tts-flash",
    { voice: "ann", outputFormat: "wav", instructions: "softly", speed: 1, language: "en" },
  ],
])("each %s option that a model lacks is named as the AI SDK names it", async (kind, id, call) => {
  const type = kind === "video" ? "video" : "audio";
  const params = { prompt: { type: "string" } };
  const references = [{ id, kind: type, path: `/v1/${type}s/generations`, params }];
  const { evolink, sandbox } = virtualSetup({}, { references });
  const model = createProvider(evolink)[kind](id);
  const { problems } = await failure(model.doGenerate({ prompt: "a", text: "a", n: 1, ...call }));
  expect([problems.map(({ path }) => path), sandbox.ledger]).toEqual([
    Object.keys(call).filter((name) => name !== "seed"),
    [],
  ]);
});

test.each([
  [{ resolution: "2560x1440" }, { quality: "2k" }],
  [{ resolution: "720p" }, { quality: "720p" }],
  [{ seed: 7 }, { seed: 7 }],
  [
    { frameImages: [{ frameType: "first_frame", image: link("a.png") }] },
    { image_start: link("a.png").url },
  ],
])("%j is sent as %j, with no warning", async (call, expected) => {
  const id = "a-new-model";
  const params = {
    prompt: { type: "string", means: ["prompt"] },
    quality: { type: "string", means: ["resolution"] },
    seed: { type: "integer", means: ["seed"] },
    image_start: { type: "string", reference: "image", means: ["first_frame"] },
  };
  const path = "/v1/videos/generations";
  const references = [{ id, kind: "video", path, operations: ["text-to-video"], params }];
  const rules = document(row(id, "video", [], [component("video", 1000, 1)]));
  const { evolink, sandbox } = virtualSetup({ rules }, { references });
  const { warnings } = await createProvider(evolink)
    .video(id)
    .doStart({ prompt: "a", n: 1, ...call });
  expect([sandbox.ledger[0].input, warnings]).toEqual([{ prompt: "a", ...expected }, []]);
});

test("a model that is named is not held to the router's rules", async () => {
  const image = link("a.png");
  const sora = await generate("video", "sora-2-preview", { image });
  expect(sora.sent).toEqual({ prompt: "a", image_urls: [image.url] });
  const veo = await generate("video", "veo-3.1-generate-preview", {
    inputReferences: [image],
  });
  expect(veo.sent).toMatchObject({ generation_type: "REFERENCE", image_urls: [image.url] });
});

test("a model that has no reference takes a prompt, and no file", async () => {
  const { answer } = await generate("image", "a-new-model", { files: [link("a.png")] });
  expect(answer.message).toContain("a-new-model cannot take it. It has no reference.");
});

test("a reference with no type is a picture, whatever its link holds", async () => {
  const inputReferences = [
    { type: "file", data: png() },
    { type: "url", url: "https://example.com/a", mediaType: "image/x-video-still" },
  ];
  const { sent } = await generate("video", "seedance-2.0-reference-to-video", { inputReferences });
  expect(sent).toEqual({ prompt: "a", image_urls: [expect.any(String), inputReferences[1].url] });
});

test("an option is checked beside the call's files, and language reaches a parameter of that name", async () => {
  const sentTo = async (kind, type, params, call, rules) => {
    const reference = {
      id: "made-up",
      kind: type,
      path: `/v1/${type}s/generations`,
      rules,
      params: { prompt: { type: "string", means: ["prompt"] }, ...params },
    };
    const prices = document(row("made-up", type, [], [component(type, 1000, 1)]));
    const { evolink, sandbox } = virtualSetup({ rules: prices }, { references: [reference] });
    await createProvider(evolink)
      [kind]("made-up")
      .doGenerate({ prompt: "a", text: "a", n: 1, ...call });
    return sandbox.ledger[0].input;
  };
  const params = {
    start: { type: "string", reference: "image", means: ["first_frame"] },
    seconds: { type: "integer", means: ["duration"] },
  };
  const image = link("a.png");
  const rules = [
    { when: { start: { in: [image.url] } }, then: { seconds: { max: 5 } }, from: "schema" },
  ];
  expect(
    await failure(sentTo("video", "video", params, { image, duration: 9 }, rules)),
  ).toMatchObject({ problems: [{ path: "duration" }] });
  expect(
    await sentTo("speech", "audio", { language: { type: "string" } }, { language: "en" }),
  ).toEqual({ prompt: "a", language: "en" });
});

test("one id from a registry is one model, which the router's rules do not bind", async () => {
  expect(
    (await generate("videoModel", "sora-2-preview", { image: link("a.png") })).ledger,
  ).toHaveLength(1);
});

test("bytes that have no signature go by their mediaType", async () => {
  const inputReferences = [
    link("a.png"),
    { type: "file", data: new Uint8Array(64), mediaType: "audio/mpeg" },
  ];
  const { sent } = await generate("video", "seedance-2.0-reference-to-video", { inputReferences });
  expect(sent.audio_urls).toEqual([expect.stringMatching(/\.mp3$/)]);
});

test.each([
  ["video", "kling-v3-text-to-video", { duration: 20 }],
  ["video", "kling-v3-text-to-video", { resolution: "720x1000" }],
  ["video", "kling-v3-text-to-video", { fps: 23 }],
  ["video", "kling-v3-image-to-video", { image: link("a.png"), resolution: "720x1280" }],
  ["image", "auto", { size: "1024x1024" }],
  ["image", "auto", { providerOptions: { evolink: { input: { seed: 3 } } } }],
])("the refusal of %s on %s with %j says why", async (kind, model, call) => {
  const { message, next_step } = (await generate(kind, model, call)).answer;
  expect(`${message}\n${next_step}`).toMatchSnapshot();
});

test.each([
  ["16:9", "1280x720", undefined],
  ["9:16", "1280x720", "16:9"],
  ["21:9", "1280x720", "16:9"],
  ["adaptive", "1280x720", undefined],
  ...["4:3", "3:4", "3:2", "2:3", "4:5", "5:4", "21:9", "9:21"].map((shape) => [
    "16:9",
    shape
      .split(":")
      .map((side) => side * 202)
      .join("x"),
    shape,
  ]),
])(
  "a model whose shape is %s by default is asked for %s with the shape %s",
  async (preset, resolution, shape) => {
    const params = {
      prompt: { type: "string", means: ["prompt"] },
      quality: { type: "string", means: ["resolution"] },
      shape: { type: "string", means: ["aspect_ratio"], default: preset },
    };
    const references = [
      {
        id: "made-up",
        kind: "video",
        path: "/v1/videos/generations",
        operations: ["text-to-video"],
        params,
      },
    ];
    const rules = document(row("made-up", "video", [], [component("video", 1000, 1)]));
    const { evolink, sandbox } = virtualSetup({ rules }, { references });
    await createProvider(evolink)
      .video("made-up")
      .doStart({ prompt: "a", n: 1, resolution, fps: 30 });
    expect(sandbox.ledger[0].input.shape).toBe(shape);
  },
);

test.each([
  ["1280x720", [undefined]],
  ["720x1280", ["9:16", "portrait"]],
])(
  "auto is asked for the shape of %s only if that is not the usual one",
  async (resolution, shapes) => {
    const { sent } = await generate("video", "auto", { resolution });
    expect(shapes).toContain(sent.aspect_ratio);
  },
);

test("two videos that are started at once are parts of one call only if all else is the same", async () => {
  const codesOf = async (first, second) => {
    const model = createProvider(virtualSetup().evolink).video("kling-v3-text-to-video");
    const start = (more) =>
      model.doStart({ prompt: "a", n: 1, headers: {}, ...more }).catch((error) => error);
    return (await Promise.all([start(first), start(second)])).map(
      ({ message }) => message?.match(/Leave it out/)?.[0],
    );
  };
  const capped = { providerOptions: { evolink: { max_cost_usd: 5 } } };
  const named = (id) => ({ ...capped, headers: { "idempotency-key": id } });
  expect(await codesOf(capped, capped)).toEqual(["Leave it out", "Leave it out"]);
  for (const calls of [
    [{}, {}],
    [capped, { ...capped, prompt: "b" }],
    [capped, { ...capped, duration: 5 }],
    [named("a"), named("b")],
  ])
    expect(await codesOf(...calls)).toEqual([undefined, undefined]);
});
