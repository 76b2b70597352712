import { getModelReference } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { failure, IMAGE, setup } from "../support/setup.js";

const ids = ({ models }) => models.map(({ id }) => id);

describe("every model", async () => {
  const { sandbox, evolink } = setup();
  const pages = await Promise.all(
    [1, 2, 3, 4].map((page) => evolink.models.search({ limit: 50, page })),
  );
  const all = pages.flatMap(ids);

  test("there are 187", () => expect(new Set(all).size).toBe(187));

  test.each(all)("%s: its example is valid, has a price, and runs", async (model) => {
    const { example, type, input_schema, billing_usage } = await evolink.models.get(model);
    expect(Object.keys(example)).toEqual(expect.arrayContaining(input_schema.required));
    const request = {
      model,
      input: example,
      media_seconds: billing_usage.length > 0 ? 5 : undefined,
    };
    const { warnings, pricing_quote } = await evolink.pricing.estimate(request);
    expect(warnings).toEqual([]);
    const task = await evolink.tasks.run({ ...request, pricing_quote });
    expect(task).toMatchObject({ status: "completed", model, results: [{ kind: type }] });
    expect(sandbox.ledger.at(-1).input).toEqual(example);
  });
});

describe("validation", () => {
  test("lists every problem at once, before any request", async () => {
    const { sandbox, evolink } = setup();
    const input = {
      promt: "a",
      duration: "5",
      quality: "720P",
      web_search: true,
      model_params: { web_serch: true },
    };
    const { problems } = await failure(
      evolink.tasks.submit({ model: "seedance-2.0-text-to-video", input }),
    );
    expect(
      Object.fromEntries(problems.map(({ path, ...problem }) => [path, problem])),
    ).toMatchObject({
      "input.prompt": { message: "Is required." },
      "input.promt": { suggestion: "prompt" },
      "input.duration": { message: 'Must be of type integer, not "5".' },
      "input.quality": { allowed: expect.arrayContaining(["720p"]) },
      "input.web_search": { suggestion: "model_params.web_search" },
      "input.model_params.web_serch": { suggestion: "web_search" },
    });
    expect(sandbox.requests).toEqual([]);
  });

  test("what the manual says only in prose, and a long text, are warnings", async () => {
    const input = { prompt: "a".repeat(2001), aspect_ratio: "adaptive" };
    const { warnings } = await setup().evolink.tasks.submit({
      model: "doubao-seedance-1.0-pro-fast",
      input,
    });
    expect(warnings).toEqual([
      expect.stringContaining("2000 characters"),
      expect.stringContaining("input.image_urls"),
    ]);
  });

  test("validate: false sends a parameter that is newer than the reference", async () => {
    const { sandbox, evolink } = setup();
    await evolink.tasks.submit(
      { ...IMAGE, input: { prompt: "a", brand_new: 1 } },
      { validate: false },
    );
    expect(sandbox.ledger[0].input.brand_new).toBe(1);
  });

  test("a reference of the caller's own replaces the bundled one", async () => {
    const reference = getModelReference(IMAGE.model);
    reference.params.brand_new = { type: "integer", required: true };
    expect(
      (await failure(setup({}, { references: [reference] }).evolink.pricing.estimate(IMAGE)))
        .message,
    ).toContain("brand_new");
    expect(getModelReference(IMAGE.model).params).not.toHaveProperty("brand_new");
  });

  test("a misspelt model gets the nearest name", async () => {
    const { evolink } = setup();
    for (const call of [
      evolink.tasks.submit({ ...IMAGE, model: "z-image-trubo" }),
      evolink.models.get("z-image-trubo"),
    ]) {
      expect((await failure(call)).problems).toMatchObject([
        { path: "model", suggestion: "z-image-turbo" },
      ]);
    }
  });

  test("a misspelt model's estimate has no price, and one warning with the nearest name", async () => {
    const estimate = await setup().evolink.pricing.estimate({ ...IMAGE, model: "z-image-trubo" });
    expect(estimate).toMatchObject({
      status: "no_price",
      warnings: [expect.stringContaining('"z-image-turbo"')],
    });
  });

  test.each(["suno-v6", " SUNO-V6-beta "])(
    "%j is validated, priced and sent as suno-v6",
    async (model) => {
      const { sandbox, evolink } = setup({ quirks: { acceptsAliases: false } });
      expect((await failure(evolink.tasks.submit({ model, input: { promt: "a" } }))).code).toBe(
        "invalid_input",
      );
      expect((await evolink.tasks.submit({ model, input: { prompt: "a" } })).estimate.status).toBe(
        "estimated",
      );
      expect(sandbox.ledger[0].model).toBe("suno-v6");
    },
  );
});

describe("discovery", () => {
  test.each([
    ["Seedance 2.5", /^seedance-2\.5-/],
    ["nano banana", /nano-banana|^gemini-.*image/],
    ["GPT image 2", /^gpt-image-2/],
  ])("%j finds its family", async (query, pattern) => {
    const found = ids(await setup().evolink.models.search({ query }));
    expect(found.length).toBeGreaterThan(2);
    expect(found.filter((id) => !pattern.test(id))).toEqual([]);
  });

  test('"image to video" finds models that do that', async () => {
    const { models, next_page } = await setup().evolink.models.search({ query: "image to video" });
    expect([
      models.filter(({ operations }) => operations.includes("image-to-video")).length,
      next_page,
    ]).toEqual([20, 2]);
  });

  test("a model that is down or closed to the key is not offered, but can be described", async () => {
    const { models } = setup({
      allowedModels: ["mj-v7", IMAGE.model],
      unavailableModels: ["mj-v7"],
    }).evolink;
    expect((await models.search()).models).toMatchObject([
      { id: IMAGE.model, starting_price: { unit: "image", rate: { uc: "2600" } } },
    ]);
    expect((await models.get("MJ-V7")).available).toBe(false);
  });

  test.each([
    [/catalog/, ["catalog"], { available: null }],
    [/health/, ["health"], { available: null }],
    [/rules/, ["prices"], { available: true, starting_price: null }],
    [/./, ["account_models", "catalog", "health", "prices"], { available: null, documented: true }],
  ])(
    "without %s, the answer comes from the rest and says so",
    async (broken, missing_sources, model) => {
      const { evolink } = setup(
        { faults: ({ route }) => (broken.test(route) ? "server_error_before" : undefined) },
        { maxRetries: 0 },
      );
      const found = await evolink.models.search({ query: IMAGE.model });
      expect(found).toMatchObject({ missing_sources, models: [{ id: IMAGE.model, ...model }] });
      expect(found.warnings).toHaveLength(missing_sources.length);
    },
  );

  test("a recommendation takes the references that were asked for", async () => {
    const { models } = await setup().evolink.models.recommend({
      type: "video",
      references: ["image", "audio"],
    });
    expect(models).toHaveLength(3);
    for (const { reference_inputs, reasons, prices } of models) {
      expect(reference_inputs.map(({ kind }) => kind)).toEqual(
        expect.arrayContaining(["image", "audio"]),
      );
      expect([reasons.join().includes("Takes audio"), prices.length > 0]).toEqual([true, true]);
    }
  });

  test("the references are searched by what parameters do", async () => {
    const { documents } = await setup().evolink.models.searchDocs({
      query: "first frame",
      type: "video",
    });
    expect(
      documents.map(({ parameters }) => /first.frame/.test(JSON.stringify(parameters))),
    ).toEqual(Array(5).fill(true));
  });
});
