// What each kind of parameter becomes in a form, and what a browser is told of a wrong value.
import { describe, expect, test } from "vitest";
import { mp4, wav } from "../support/media.js";
import { failure, png } from "../support/setup.js";
import { shopSetup } from "../support/shop.js";

const model = (id, params, more) => ({
  id,
  kind: "image",
  path: "/v1/images/generations",
  params,
  ...more,
});
const PARAMS = {
  prompt: { type: "string", minLength: 2, maxLength: 5, required: true },
  steps: { type: "integer", minimum: 1, maximum: 4, default: 2 },
  strength: { type: "number", maximum: 1 },
  seconds: {
    anyOf: [
      { type: "integer", enum: [-1] },
      { type: "integer", minimum: 3 },
    ],
  },
  size: {
    anyOf: [
      { type: "string", enum: ["s"] },
      { type: "string", enum: ["m"] },
    ],
  },
  count: { type: "integer", enum: [1, 2], minimum: 1 },
  private: { type: "boolean", default: false },
  mask: {
    type: "string",
    reference: "image",
    default: "x",
    media: { formats: ["png", "jpg", "jpeg", "heic"], maxMB: 1 },
  },
  sounds: {
    type: "array",
    reference: "audio",
    minItems: 2,
    maxItems: 3,
    items: { type: "string" },
  },
  clips: {
    type: "array",
    reference: "video",
    items: { type: "string" },
    media: { maxSeconds: 10 },
  },
  deep: {
    type: "object",
    properties: {
      er: { type: "object", properties: { a: { type: "string" }, b: { type: "string" } } },
    },
  },
};
const FIELDS = [...Object.keys(PARAMS).slice(0, -1), "deep.er.a"];

function setup(params = PARAMS, more = {}) {
  const offers = {
    all: { model: "z-image-turbo", fields: FIELDS, fixed: { deep: { er: { b: "mine" } } } },
  };
  const shop = shopSetup(
    {},
    { offers },
    {},
    { references: [model("z-image-turbo", params, more)] },
  );
  return { ...shop, api: shop.as("ann") };
}

test("each kind of parameter has its control", async () => {
  const optional = (name, control, more) => ({ name, control, required: false, ...more });
  expect((await setup().api.form("all")).fields).toEqual([
    { name: "prompt", control: "text", required: true, min: 2, max: 5 },
    optional("steps", "number", { default: 2, min: 1, max: 4 }),
    optional("strength", "number", { max: 1 }),
    optional("seconds", "number", { min: 3 }),
    optional("size", "select", { options: ["s", "m"] }),
    optional("count", "select", { options: [1, 2] }),
    optional("private", "checkbox", { default: false }),
    optional("mask", "file", { accept: "image/png,image/jpeg" }),
    optional("sounds", "files", { accept: "audio/*", min: 2, max: 3 }),
    optional("clips", "files", { accept: "video/*" }),
    optional("deep.er.a", "text"),
  ]);
});

test.each([
  ["prompt", "a", "Must be at least 2 characters."],
  ["prompt", "abcdef", "Must be at most 5 characters."],
  ["prompt", 12, "Must be text."],
  ["steps", 0, "Must be at least 1."],
  ["steps", 5, "Must be at most 4."],
  ["steps", 1.5, "Must be a whole number."],
  ["strength", "1", "Must be a number."],
  ["size", "l", "Must be one of s, m."],
  ["private", "no", "Must be true or false."],
  ["mask", 1, "Must be a file_id."],
  ["mask", "upload:nobody's", "Is not one of your files, or has expired. Upload it again."],
  ["sounds", "one", "Must be a list of file_ids."],
  ["sounds", ["one", 2], "Must be a list of file_ids."],
  ["sounds", ["one"], "Must be at least 2 files."],
  ["sounds", Array(4).fill("one"), "Must be at most 3 files."],
  ["clips", Array(31).fill("one"), "Must be at most 30 files."],
  ["deep.er.b", "theirs", "Is not a field of this offer."],
])("%s: %j is refused", async (field, value, message) => {
  const { api, sandbox } = setup();
  const [input, problems] = [{ prompt: "ab", [field]: value }, [{ field, message }]];
  expect(await api.price("all", input)).toEqual({ price: null, problems });
  expect(await failure(api.start("all", input))).toMatchObject({
    code: "invalid_input",
    message: `${field}: ${message}`,
    problems,
  });
  expect(sandbox.ledger).toEqual([]);
});

test.each([
  { prompt: "ab", steps: 1, strength: 0.5, size: "m", private: true },
  { prompt: "abcde", steps: 4, private: false },
])(
  "values within the bounds are sent beside what is fixed, and blanks are not: %j",
  async (input) => {
    const { api, sandbox } = setup();
    await api.start("all", { ...input, "deep.er.a": "theirs", count: null, mask: "", clips: [] });
    await api.start("all", input);
    expect(sandbox.ledger.map((task) => task.input)).toEqual([
      { ...input, deep: { er: { a: "theirs", b: "mine" } } },
      { ...input, deep: { er: { b: "mine" } } },
    ]);
  },
);

test("what the model refuses is told by field, in words that give nothing away", async () => {
  const rules = [
    { when: { private: { in: [true] } }, then: { steps: { max: 1 } }, from: "schema" },
    { when: { size: { in: ["s"] } }, then: { "deep.er.b": { in: ["secret"] } }, from: "schema" },
  ];
  const { api } = setup(PARAMS, { rules });
  const problemsOf = async (input) => (await api.price("all", { prompt: "ab", ...input })).problems;
  expect(await problemsOf({ private: true, steps: 3 })).toEqual([
    { field: "steps", message: "Cannot be used with the other settings." },
  ]);
  const message = "These settings cannot be used together.";
  expect(await problemsOf({ size: "s", steps: 2, count: 1 })).toEqual([
    { field: "size", message },
    { field: "count", message },
  ]);
  expect(await problemsOf({ clips: [await mp4(12.5)] })).toEqual([
    { field: "clips", message: expect.stringMatching(/^Is 12\.5 s\b.*10/) },
  ]);
  expect(await problemsOf({ mask: wav(1) })).toEqual([
    { field: "mask", message: "Must be a PNG or JPEG picture." },
  ]);
  expect(await problemsOf({ mask: await mp4(1) })).toEqual([
    { field: "mask", message: "Must be a PNG or JPEG picture." },
  ]);
  expect(await problemsOf({ sounds: [wav(1), new Blob([png()])] })).toEqual([
    { field: "sounds", message: expect.stringMatching(/^Must be an? .*sound/) },
  ]);
  expect(await problemsOf({ sounds: [wav(1), await mp4(2)] })).toEqual([
    { field: "sounds", message: "Takes audio, but the file is video/mp4." },
  ]);
  expect(await problemsOf({ sounds: [wav(1), wav(2)] })).toEqual([]);
});

test("a missing field is no problem for a price, and is one for a start", async () => {
  const { api } = setup();
  expect(await api.price("all", {})).toEqual({ price: 1, problems: [] });
  expect((await failure(api.start("all", {}))).problems).toEqual([
    { field: "prompt", message: "Is required." },
  ]);
  for (const value of [{ a: 1 }, ["a", {}]])
    expect((await failure(api.start("all", { prompt: "ab", size: value }))).problems).toEqual([
      { field: "size", message: "Must be one of s, m." },
    ]);
});

test("a refusal names a hundred fields at most, each by a hundred characters", async () => {
  const { api } = setup();
  const input = Object.fromEntries(
    Array.from({ length: 150 }, (_, at) => [`${at}`.padEnd(200, "x"), 1]),
  );
  const { problems } = await api.price("all", input);
  expect([problems.length, problems[0].field.length]).toEqual([100, 100]);
  const nested = await failure(api.start("all", { ["x".repeat(200)]: { a: 1 } }));
  expect(nested.problems[0].field).toHaveLength(100);
});

test.each([
  [{ type: "string", reference: "task" }, "is a task's id"],
  [{ type: "object" }, "is an object, or a list of them"],
  [{ type: "array", items: { properties: {} } }, "is an object, or a list of them"],
  [{ anyOf: [{ type: "string" }, { type: "object" }] }, "is an object, or a list of them"],
  [{ type: "string", format: "uri" }, "is a link"],
  [{ type: "array", items: { type: "string" } }, "is a list of something other than files"],
  [undefined, "is not a parameter"],
])("a field %j cannot be offered", (size, fault) => {
  const { size: _size, ...others } = PARAMS;
  expect(() => setup({ ...others, ...(size && { size }) })).toThrow(
    `offers.all.fields: "size" of z-image-turbo ${fault}.`,
  );
});

describe("a routed offer", () => {
  const open = (offer) => shopSetup({}, { offers: { clip: { type: "video", ...offer } } });
  const formOf = async (offer) => (await open(offer).as("ann").form("clip")).fields;

  test("has the form of its first model, in the router's names", async () => {
    const models = ["kling-v3-image-to-video", "seedance-2.0-image-to-video"];
    expect(
      await formOf({ models, fields: ["first_frame", "last_frame", "generate_audio"] }),
    ).toMatchObject([
      { control: "file", accept: "image/jpeg,image/png" },
      { control: "file", required: false },
      { control: "checkbox", default: false },
    ]);
    expect(
      await formOf({
        models: models.toReversed(),
        fields: ["first_frame", "last_frame", "generate_audio"],
      }),
    ).toMatchObject([
      { control: "file", required: true },
      { control: "file", required: false },
      { control: "checkbox", default: true },
    ]);
    expect(
      await formOf({ models: ["seedance-2.0-reference-to-video"], fields: ["reference_images"] }),
    ).toMatchObject([{ control: "files", max: 9 }]);
  });

  test("with no list, has that of a model that takes all its fields", async () => {
    expect(await formOf({ fields: ["reference_audio", "prompt"] })).toMatchObject([
      { control: "files" },
      { control: "text" },
    ]);
  });

  test("is priced before its required fields are filled in", async () => {
    const api = open({
      models: ["seedance-2.0-image-to-video"],
      fields: ["prompt", "first_frame", "duration"],
    }).as("ann");
    expect(await api.price("clip", { duration: 5 })).toEqual({ price: 118, problems: [] });
  });

  test("is not started without a field that its form requires, though a later model needs none", async () => {
    const models = ["seedance-2.0-image-to-video", "kling-v3-text-to-video"];
    const api = open({ models, fields: ["prompt", "first_frame"] }).as("ann");
    expect((await failure(api.start("clip", { prompt: "a" }))).problems).toEqual([
      { field: "first_frame", message: "Is required." },
    ]);
  });

  test("has a list of one for a model's single file, and a checkbox for its on and off", async () => {
    const params = {
      prompt: { type: "string", means: ["prompt"] },
      clip: { type: "string", reference: "video", means: ["reference_videos"] },
      stills: { type: "array", reference: "image", means: ["reference_images"] },
      sound: { type: "string", enum: ["on", "off"], default: "on", means: ["generate_audio"] },
    };
    const references = [
      model("made-up", params, { kind: "video", path: "/v1/videos/generations" }),
    ];
    const fields = ["reference_videos", "reference_images", "generate_audio"];
    const offers = { clip: { type: "video", models: ["made-up"], fields } };
    const form = await shopSetup({}, { offers }, {}, { references }).as("ann").form("clip");
    expect(form.fields.map((field) => [field.control, field.max ?? field.default])).toEqual([
      ["files", 1],
      ["files", undefined],
      ["checkbox", true],
    ]);
  });

  test("is priced before its required list of files is filled in, and not at a partial price", async () => {
    const priceOf = (model, fields, input) =>
      open({ type: "image", models: [model], fields })
        .as("ann")
        .price("clip", input);
    expect(await priceOf("qwen-image-edit", ["prompt", "reference_images"], {})).toEqual({
      price: expect.any(Number),
      problems: [],
    });
    expect(await priceOf("gemini-3-pro-image-preview", ["prompt"], { prompt: "a" })).toEqual({
      price: null,
      problems: [{ field: "input", message: "These settings have no price." }],
    });
  });

  test.each([
    [
      { models: ["kling-v3-image-to-video", "z-image-turbo"] },
      "offers.clip: Names no model that has a reference.",
    ],
    [
      { models: ["kling-v3-text-to-video"], fields: ["mask"] },
      '"mask" of kling-v3-text-to-video is not a parameter.',
    ],
    [{ fixed: { prompt: "mine" } }, "is also fixed."],
    [{ budgets: [] }, "offers.clip.budgets"],
  ])("is refused with %j", (offer, message) => {
    expect(() => open({ fields: ["prompt"], ...offer })).toThrow(message);
  });
});
