// What an offer may say, and what its files and its text are held to.
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { A, B } from "../support/jobs.js";
import { privateStore } from "../support/journals.js";
import { mp4, picture, wav } from "../support/media.js";
import { component, document, row } from "../support/rules.js";
import { failure, HOUR, STILL } from "../support/setup.js";
import { OFFERS, shopSetup } from "../support/shop.js";

const MINUTE = 60_000;
const CLIP = {
  model: "kling-v3-image-to-video",
  fields: ["prompt", "image_start", "duration", "quality"],
};
const NEW = "model-of-next-year";
const anything = z.record(z.string(), z.any());
const problemsOf = async (api, ...args) =>
  (await api.price(...args)).problems.map(({ field, message }) => `${field}: ${message}`);

/** A shop with one made-up model, which has these parameters beside its prompt, and an offer of them all. */
function madeUp(params, { offer, rules: inputRules } = {}) {
  const rules = document(row(NEW, "image", [], [component("image", 5000, 1)]));
  const references = params && [
    {
      id: NEW,
      kind: "image",
      path: "/v1/images/generations",
      params: { prompt: { type: "string" }, ...params },
      rules: inputRules,
    },
  ];
  const offers = {
    form: params && { model: NEW, fields: Object.keys(params), ...offer },
    steps: { schema: anything, steps: (input) => ({ only: { model: NEW, type: "image", input } }) },
  };
  const shop = shopSetup(
    { rules },
    { offers: params && offer !== null ? offers : { steps: offers.steps } },
    {},
    { references },
  );
  return { ...shop, api: shop.as("ann") };
}

describe("an offer is refused when the handler is made", () => {
  test.each([
    [
      "with steps and no schema",
      { steps: () => ({}) },
      "offers.one.schema: Must be a Standard Schema",
    ],
    ["with a schema and no steps", { schema: anything }, "offers.one.steps"],
    [
      "with a schema of another kind",
      { schema: {}, steps: () => ({}) },
      "offers.one.schema: Must be a Standard Schema",
    ],
    [
      "with options for no field",
      { ...CLIP, options: { sound: ["on"] } },
      'offers.one.options: "sound" is not among its fields.',
    ],
    [
      "with options for a file",
      { ...CLIP, options: { image_start: ["a"] } },
      "offers.one.options.image_start: Must list some",
    ],
    [
      "with no options in a list",
      { ...CLIP, options: { quality: [] } },
      "offers.one.options.quality: Must list some",
    ],
    [
      "with an option that its model lacks",
      { ...CLIP, options: { quality: ["720p", "9k"] } },
      "offers.one.options.quality: Must list some",
    ],
    [
      "with options for a checkbox",
      { ...OFFERS.edit, options: { generate_audio: ["true"] } },
      "offers.one.options.generate_audio: Must list some",
    ],
  ])("%s", (_what, one, words) => {
    expect(() => shopSetup({}, { offers: { one } })).toThrow(words);
  });

  test("with a model that has no reference, and so is a handler with no store", () => {
    expect(() => shopSetup({}, { offers: { one: { model: NEW, fields: [] } } })).toThrow(
      expect.objectContaining({ code: "unknown_model" }),
    );
    expect(() => shopSetup({}, { keepResults: true })).toThrow(/^(.*\s)?store: /);
  });
});

test.each([
  [{ default: "a" }, ["a", "b"], { required: false, default: "a" }],
  [{ default: "a" }, ["b"], { required: true }],
  [{ required: true }, ["b"], { required: true }],
  [{}, ["b"], { required: false }],
])("a field with %j and the options %j has %j", async (schema, options, expected) => {
  const { api } = madeUp(
    { style: { type: "string", ...schema } },
    { offer: { options: { style: options } } },
  );
  expect((await api.form("form")).fields).toEqual([
    { name: "style", control: "select", options, ...expected },
  ]);
});

test("a field is required only if nothing else can stand in for it, and a number needs no range", async () => {
  const params = { one: { type: "string" }, two: { type: "string" }, size: { type: "number" } };
  const requiredWith = async (offer) => {
    const { api } = madeUp(params, {
      offer,
      rules: [
        { atLeastOne: ["one", "two"], from: "schema" },
        { atMostOne: ["size", "prompt"], from: "schema" },
      ],
    });
    return (await api.form("form")).fields.flatMap(({ name, required }) => (required ? name : []));
  };
  expect([
    await requiredWith({ fields: ["one", "size"] }),
    await requiredWith({ fields: ["one", "two"] }),
    await requiredWith({ fields: ["one"], fixed: { two: "b" } }),
  ]).toEqual([["one"], [], []]);
});

describe("a file", () => {
  test.each([
    ["sides 100-1000 px", [100, 1000], [100, 1001], "sides of 100 to 1000 pixels"],
    ["sides 300 px or more", [300, 900], [900, 299], "sides of at least 300 pixels"],
    ["short side at most 720 px", [720, 2000], [721, 721], "a short side of at most 720 pixels"],
    ["90000 pixels minimum", [900, 100], [899, 100], "at least 90000 pixels in all"],
  ])("is held to %s, in a form and in a step", async (hint, fitting, [width, height], limit) => {
    const { api } = madeUp({ photos: { type: "array", reference: "image", hint } });
    for (const [offer, field] of [
      ["form", "photos"],
      ["steps", "photos.0"],
    ])
      expect([
        await problemsOf(api, offer, { photos: [picture(...fitting)] }),
        await problemsOf(api, offer, { photos: [picture(width, height)] }),
      ]).toEqual([[], [`${field}: Is ${width} by ${height} pixels, and must have ${limit}.`]]);
  });

  test.each([
    ["image", undefined, () => wav(1), "a JPEG, PNG, GIF, or WEBP picture"],
    ["video", undefined, () => picture(9, 9), "a video"],
    ["video", ["mp4", "mov"], () => picture(9, 9), "an MP4 or MOV video"],
    ["audio", ["ogg_opus"], () => wav(1), "an OGG or OPUS sound"],
  ])(
    "of the wrong kind for a field of %s in %j is told what would do",
    async (reference, formats, fileOf, words) => {
      const { api } = madeUp({ file: { type: "string", reference, media: { formats } } });
      for (const offer of ["form", "steps"])
        expect(await problemsOf(api, offer, { file: fileOf() })).toEqual([
          `file: Must be ${words}.`,
        ]);
    },
  );

  test("is measured with no probe, if it is a picture", async () => {
    const api = shopSetup({}, {}, {}, { probe: undefined }).as("ann");
    expect(await api.upload(picture(30, 20))).toMatchObject({ width: 30, height: 20 });
  });

  test("that is uploaded anew is the same file to a reuse", async () => {
    const edit = {
      schema: anything,
      steps: ({ photo }) => ({
        only: { model: "doubao-seedream-4.5", input: { prompt: "a", image_urls: [photo] } },
      }),
    };
    const { as, syncEvery, sandbox } = shopSetup(
      { ...STILL, quirks: { stableUploadUrls: false } },
      { offers: { edit } },
      {},
      { store: privateStore().store },
    );
    const photo = picture(512, 512);
    await as("ann").start("edit", { photo }, { id: "a" });
    await syncEvery(MINUTE);
    sandbox.advance(30 * HOUR);
    expect((await as("ann").price("edit", { photo }, { reuse: "a" })).price).toBe(0);
    expect(sandbox.ledger[0].input.image_urls).toEqual([
      expect.stringMatching(/^https:.*\/files\//),
    ]);
  });
});

describe("in a step, text", () => {
  const LINKS = [
    "https://example.com/a.png",
    "www.example.com/a",
    " data:image/png;base64,AA==",
    "upload:0",
    "result:0:a",
  ];
  const NOT_OURS = "Is not one of your files, or has expired. Upload it again.";

  test("that a model with no reference could follow must be one of the user's files", async () => {
    const { api, sandbox } = madeUp();
    for (const source of LINKS)
      expect(await problemsOf(api, "steps", { source })).toEqual([`source: ${NOT_OURS}`]);
    const plain = {
      prompt: LINKS[0],
      caption_text: LINKS[1],
      style: "the result: its data: 1:// wwww",
      steps: 4,
    };
    await api.start("steps", { ...plain, source: picture(9, 9) });
    expect(sandbox.ledger[0].input).toEqual({
      ...plain,
      source: expect.stringContaining("/files/"),
    });
  });

  test("in a field for a link must be one too, wherever it stands in a list", async () => {
    const link = { type: "string", format: "uri" };
    const scenes = { type: "array", items: { type: "object", properties: { link } } };
    const { api } = madeUp({ link, scenes, style: { type: "string" } }, { offer: null });
    const many = [...Array(10).fill({}), { link: LINKS[0] }];
    expect([
      await problemsOf(api, "steps", { link: LINKS[0] }),
      await problemsOf(api, "steps", { scenes: many }),
      await problemsOf(api, "steps", { style: LINKS[0] }),
    ]).toEqual([[`link: ${NOT_OURS}`], [`scenes.10.link: ${NOT_OURS}`], []]);
  });

  test("is held to the same in a model's own input, and when the offer has changed it", async () => {
    const routed = {
      schema: anything,
      steps: ({ photo, suffix = "" }) => ({
        only: {
          type: "image",
          input: { prompt: "a" },
          models: [A, { model: "doubao-seedream-4.5", input: { image_urls: [photo + suffix] } }],
        },
      }),
    };
    const { as, sandbox, syncEvery } = shopSetup(
      { outcome: ({ model }) => (model === A ? "failed" : undefined) },
      { offers: { routed } },
    );
    expect(await problemsOf(as("ann"), "routed", { photo: LINKS[0], suffix: "?" })).toEqual([
      `input: ${NOT_OURS}`,
    ]);
    await as("ann").start("routed", { photo: picture(512, 512) });
    await syncEvery(MINUTE);
    expect(sandbox.ledger[1].input.image_urls).toEqual([expect.stringContaining("/files/")]);
  });
});

test("a link in a prompt is refused in a price and in a step for Midjourney, and for no other model", async () => {
  const stepsOn = (model) => ({ schema: anything, steps: (input) => ({ only: { model, input } }) });
  const offers = {
    form: { model: "mj-v7", fields: ["prompt"] },
    steps: stepsOn("mj-v7"),
    plainForm: { model: A, fields: ["prompt"] },
    plainSteps: stepsOn(A),
  };
  const api = shopSetup({}, { offers }).as("ann");
  const problems = [];
  for (const offer of Object.keys(offers))
    problems.push(await problemsOf(api, offer, { prompt: "a fox www.example.com" }));
  expect(problems).toEqual([
    ["prompt: Must not hold a link."],
    ["input: Must not hold a link."],
    [],
    [],
  ]);
});

describe("reuse and redo", () => {
  const pair = {
    schema: z.object({}).refine(() => true),
    steps: () => ({
      one: { model: A, input: { prompt: "a" } },
      two: { model: B, input: { prompt: "b" } },
    }),
  };

  test("say what is wrong with them", async () => {
    const { as, syncEvery, jobs } = shopSetup(STILL, { offers: { ...OFFERS, pair } });
    const api = as("ann");
    await api.start("pair", {}, { id: "a" });
    expect(await failure(api.price("pair", {}, { reuse: "a" }))).toMatchObject({
      code: "job_open",
      message: "That job has not finished yet. Try again in a moment.",
    });
    const { id } = await syncEvery(MINUTE);
    await jobs.start({ id: id.replace(/a$/, "unsold"), steps: pair.steps() });
    await syncEvery(MINUTE);
    expect(
      [
        await problemsOf(api, "pair", {}, { reuse: "unsold" }),
        await problemsOf(api, "pair", {}, { reuse: "a", redo: ["three"] }),
        await problemsOf(api, "picture", {}, { reuse: "a" }),
        await problemsOf(api, "picture", {}, { redo: ["one"] }),
      ].flat(),
    ).toEqual([
      "reuse: Is not one of your jobs.",
      "redo: Names no step of this offer.",
      "reuse: Is for an offer of many steps.",
      "reuse: Is for an offer of many steps.",
    ]);
  });

  test("each make a purchase another one", async () => {
    const { as, syncEvery } = shopSetup(STILL, { offers: { pair } });
    await as("ann").start("pair", {}, { id: "a" });
    await syncEvery(MINUTE);
    for (const more of [{ reuse: "a" }, { redo: ["one"] }])
      expect((await failure(as("ann").start("pair", {}, { id: "a", ...more }))).code).toBe(
        "idempotency_conflict",
      );
  });

  test("charge nothing for a step that its user has paid for, though that job is deleted", async () => {
    const steps = ({ last }) => ({
      one: { model: A, input: { prompt: "a" } },
      two: { model: B, input: { prompt: last } },
    });
    const outcome = ({ input }) => (input.prompt === "fails" ? "content_failure" : undefined);
    const { as, syncEvery } = shopSetup(
      { ...STILL, outcome },
      {
        offers: { pair: { schema: anything, steps } },
        price: ({ estimate }) => Number(estimate.uc),
      },
    );
    const api = as("ann");
    await api.start("pair", { last: "b" }, { id: "paid" });
    await syncEvery(MINUTE);
    await api.start("pair", { last: "fails" }, { id: "failed", reuse: "paid" });
    await syncEvery(MINUTE);
    await api.delete("paid");
    expect((await api.price("pair", { last: "c" }, { reuse: "failed" })).price).toBe(30_000);
  });
});

test("an input that is wrong as a whole, nested too deeply or only partly priced is refused", async () => {
  const only = { model: "gemini-3-pro-image-preview", input: { prompt: "a" } };
  const offers = {
    strict: { schema: z.object({}).refine(() => false, "Never."), steps: () => ({}) },
    partial: { schema: anything, steps: () => ({ only }) },
  };
  const api = shopSetup({}, { offers }).as("ann");
  const deep = Array.from({ length: 99 }).reduce((inner) => ({ inner }), {});
  expect(
    [await problemsOf(api, "strict", {}), await problemsOf(api, "partial", {})].flat(),
  ).toEqual(["input: Never.", "input: These settings have no price."]);
  expect((await failure(api.start("partial", deep))).problems).toEqual([
    { field: "input", message: "Is nested too deeply." },
  ]);
});

describe("a result as an input", () => {
  async function bought(offer, store, probe) {
    const shop = shopSetup(STILL, {}, {}, { store, ...(probe && { probe }) });
    const api = shop.as("ann");
    await api.start(offer, { prompt: "a cup" }, { id: "a" });
    await shop.syncEvery(MINUTE);
    return { ...shop, api, file_id: (await api.get("a")).results[0].file_id };
  }

  test("is priced with no download while it is fresh or stored, and refused once it is gone", async () => {
    const outcomes = [];
    for (const [hours, store] of [[1], [30, ({ key }) => `https://bucket.invalid/${key}`], [30]]) {
      const { api, file_id, sandbox, sent } = await bought("picture", store);
      sandbox.advance(hours * HOUR);
      const before = sent("result").length;
      outcomes.push([
        (await problemsOf(api, "clip", { image_start: file_id })).length,
        sent("result").length - before,
      ]);
    }
    expect(outcomes).toEqual([
      [0, 0],
      [0, 0],
      [1, 1],
    ]);
  });

  test("is an outage, and not the user's fault, while its host is down", async () => {
    const { api, file_id, sandbox } = await bought("picture");
    sandbox.advance(23 * HOUR);
    sandbox.outage(HOUR, { routes: ["result"] });
    expect((await failure(api.price("clip", { image_start: file_id }))).code).toBe("unavailable");
  });

  test("that is an old clip is uploaded once to be measured, and every copy goes with a job", async () => {
    const probe = async () => ({ kind: "video", mime_type: "video/mp4", seconds: 4 });
    const { api, file_id, sandbox, sent, evolink, syncEvery } = await bought(
      "search",
      privateStore().store,
      probe,
    );
    sandbox.advance(30 * HOUR);
    const input = { prompt: "a cup", video_urls: [file_id, await mp4(4)] };
    for (const _price of [1, 2]) expect(await problemsOf(api, "edit", input)).toEqual([]);
    expect(sent("upload")).toHaveLength(2);
    await api.start("edit", input, { id: "b" });
    await syncEvery(MINUTE);
    for (const id of "ab") await api.delete(id);
    expect((await evolink.files.list()).files).toEqual([]);
  });
});

test("a job that has no price shows none", async () => {
  const api = shopSetup({}, { price: undefined }).as("ann");
  expect((await api.start("picture", { prompt: "a cup" })).price).toBeNull();
});

test("the eleventh step's result is its own", async () => {
  const steps = () =>
    Object.fromEntries(
      Array.from({ length: 11 }, (_, at) => [`s${at}`, { model: A, input: { prompt: `${at}` } }]),
    );
  const { as, syncEvery, jobs } = shopSetup(STILL, {
    offers: { ...OFFERS, many: { schema: anything, steps } },
  });
  await as("ann").start("many", {}, { id: "a" });
  const { id } = await syncEvery(MINUTE);
  const image_start = (await as("ann").get("a")).results[10].file_id;
  expect(await problemsOf(as("ann"), "clip", { image_start })).toEqual([]);
  expect((await jobs.estimate({ steps: steps(), reuse: id })).total.uc).toBe("0");
});

test("a routed offer is priced before its prompt and its picture are given", async () => {
  const offers = {
    clip: { type: "video", models: ["kling-v3-image-to-video"], fields: ["prompt", "first_frame"] },
  };
  expect(await shopSetup({}, { offers }).as("ann").price("clip", {})).toEqual({
    price: 118,
    problems: [],
  });
});
