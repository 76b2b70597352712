// Prices, checks and searches that depend on one model's manual.
import { memoryJournal } from "evolink-sdk";
import { createProbe } from "evolink-sdk/media";
import { expect, test } from "vitest";
import { bucket } from "../support/journals.js";
import { mp4 } from "../support/media.js";
import { component, document, row, variable } from "../support/rules.js";
import { failure, IMAGE, virtualSetup } from "../support/setup.js";

const LINK = "https://example.com/a.png";
const perSecond = (model) =>
  document(
    row(
      model,
      "video",
      [{ name: "duration_seconds", type: "integer", default: 4 }],
      [component("video_output", 1000, variable("duration_seconds"))],
    ),
  );

test.each([undefined, 4])(
  "Veo from references is priced at 8 s with a duration of %s, which is sent as given",
  async (duration) => {
    const model = "veo-3.1-generate-preview";
    const { sandbox, evolink } = virtualSetup({ rules: perSecond(model) });
    const input = { prompt: "a", generation_type: "REFERENCE", image_urls: [LINK], duration };
    expect((await evolink.tasks.submit({ model, input })).estimate.total.uc).toBe("8000");
    expect(sandbox.ledger[0].input.duration).toBe(duration);
  },
);

test("Kling's shots must sum to the duration, and are priced if they are longer", async () => {
  const model = "kling-v3-text-to-video";
  const { pricing } = virtualSetup({ rules: perSecond(model) }).evolink;
  const multi_prompt = ["7", "8"].map((duration, at) => ({ index: at + 1, prompt: "a", duration }));
  const input = {
    prompt: "a",
    model_params: { multi_shot: true, shot_type: "customize", multi_prompt },
  };
  expect(await pricing.estimate({ model, input })).toMatchObject({
    total: { uc: "15000" },
    warnings: [expect.stringContaining("must sum to duration")],
  });
  expect((await pricing.estimate({ model, input: { ...input, duration: 15 } })).warnings).toEqual(
    [],
  );
});

test("a new model warns where a parameter that the SDK derives for others takes its default", async () => {
  const parameters = [{ name: "output_images_standard", type: "integer", default: 1 }];
  const rules = document(
    row("seedream-9", "image", parameters, [
      component("image_output", 1000, variable("output_images_standard")),
    ]),
  );
  const { warnings } = await virtualSetup({ rules }).evolink.pricing.estimate({
    model: "seedream-9",
    input: { prompt: "a", quality: "2K" },
  });
  expect(warnings).toContainEqual(expect.stringContaining("default of 1 was assumed"));
});

test("a starting price is never a rate for input", async () => {
  const { models } = virtualSetup().evolink;
  expect((await models.get("gpt-image-2")).starting_price.role).toBe("image_output");
});

test("4k is sent as written, and priced as 4K", async () => {
  const { sandbox, evolink } = virtualSetup();
  const request = (resolution) => ({
    model: "gpt-image-2",
    input: { prompt: "a", size: "16:9", resolution },
  });
  const { estimate } = await evolink.tasks.submit(request("4k"));
  expect(estimate.total).toEqual((await evolink.pricing.estimate(request("4K"))).total);
  expect(sandbox.ledger[0].input.resolution).toBe("4k");
});

test.each([{}, { duration: null, prompt: "" }])(
  "every model has a draft estimate for %j",
  async (input) => {
    const { models, pricing } = virtualSetup().evolink;
    const failed = [];
    for (const { id } of models.references())
      await pricing
        .estimate(
          { model: id, input: { ...input, ...("prompt" in input && { prompt: null }) } },
          { incomplete: true },
        )
        .catch(({ message }) => failed.push(`${id}: ${message}`));
    expect(failed).toEqual([]);
  },
);

test.each([
  ["logo", "text-to-image"],
  ["posters", "text-to-image"],
  ["product photo", "text-to-image"],
  ["narration", "text-to-speech"],
  ["voiceover", "text-to-speech"],
  ["song", "music"],
])("a search for %s finds models for %s", async (query, operation) => {
  const { models } = await virtualSetup().evolink.models.search({ query });
  expect(models[0].operations).toContain(operation);
});

test("a text model is refused as one", async () => {
  const rules = document(row("gpt-6", "text", [], [component("output", 1, 1)]));
  const error = await failure(
    virtualSetup({ rules }).evolink.tasks.submit({ model: "gpt-6", input: {} }),
  );
  expect(error).toMatchObject({
    code: "wrong_model_type",
    message: expect.stringContaining("text model"),
  });
});

test.each(["unknown_error", "request_cancelled"])(
  "a task that fails with %s does not blame the input",
  async (code) => {
    const { sandbox, client } = virtualSetup({ outcome: () => "failed" });
    const fetch = async (...args) =>
      new Response((await (await sandbox.fetch(...args)).text()).replace("service_error", code));
    expect((await failure(client({ fetch }).tasks.run(IMAGE))).next_step).toContain(
      "Try again later",
    );
  },
);

test("an upload is measured once, and its link is priced and checked from that", async () => {
  const { evolink, sent } = virtualSetup({}, { probe: createProbe({ allowUrl: () => true }) });
  const estimate = async (seconds) => {
    const { file_url } = await evolink.files.upload(await mp4(seconds));
    return evolink.pricing.estimate({
      model: "seedance-2.0-reference-to-video",
      input: { prompt: "a", video_urls: [file_url] },
    });
  };
  expect((await estimate(4)).total.uc).toBe(`${9 * 90_000}`);
  expect((await failure(estimate(40))).code).toBe("invalid_input");
  expect(sent("result")).toEqual([]);
});

test("a callback that comes before its order warns, and a framework's request is read by its body", async () => {
  const { evolink, client } = virtualSetup();
  const { task_id: id } = await evolink.tasks.submit(IMAGE);
  const { tasks } = client({ journal: memoryJournal(), store: bucket().store });
  const request = { id: "req-1", method: "POST", headers: {} };
  expect(await tasks.fromCallback({ ...request, body: { id } })).toMatchObject({
    id,
    warnings: [expect.stringContaining("not stored")],
  });
  expect((await failure(tasks.fromCallback(request))).message).toContain("Pass its body");
});

test("a download waits as long as Retry-After asks", async () => {
  const { sandbox, evolink, clock } = virtualSetup();
  const { results } = await evolink.tasks.run(IMAGE);
  sandbox.inject("result", { status: 503, code: "busy", headers: { "retry-after": "5" } });
  const from = clock.now();
  await evolink.files.download(results[0].url);
  expect(clock.now() - from).toBeGreaterThanOrEqual(5000);
});
