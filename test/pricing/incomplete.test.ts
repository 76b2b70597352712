import { expect, test } from "vitest";
import { component, document, op, price, row, variable } from "../support/rules.js";
import { failure, IMAGE, prompts, setup } from "../support/setup.js";

const { evolink } = setup();
const draft = (request) => evolink.pricing.estimate(request, { incomplete: true });

test("a form without its prompt has a price, says what was assumed, and has no quote", async () => {
  for (const input of [{ duration: 10 }, { duration: 10, prompt: "" }]) {
    const estimate = await draft({ model: "kling-v3-text-to-video", input });
    expect(estimate).toMatchObject({
      total: { uc: "540000" },
      assumed: ["prompt"],
      warnings: [expect.stringContaining("prompt is missing")],
    });
    expect(estimate).not.toHaveProperty("pricing_quote");
  }
  expect((await draft({ model: IMAGE.model, inputs: [{}, ...prompts(1)] })).total.uc).toBe("5200");
});

test("so has one without its picture, but a wrong value is still refused", async () => {
  expect(
    (await draft({ model: "kling-v3-image-to-video", input: { prompt: "a" } })).assumed,
  ).toEqual(["image_start"]);
  expect(
    (await failure(draft({ model: "kling-v3-text-to-video", input: { duration: "long" } }))).code,
  ).toBe("invalid_input");
});

test.each([
  ["qwen-audio-3.1-tts-flash", "prompt"],
  ["gemini-omni-1.1-flash-video-edit", "media_seconds"],
])("%s has none, since it depends on %s", async (model, name) => {
  expect(await draft({ model })).toMatchObject({
    status: "needs_input",
    total: null,
    missing_usage: [name],
  });
});

test("compare excludes a model that is down, or closed to the key", async () => {
  const { pricing } = setup({
    unavailableModels: [IMAGE.model],
    allowedModels: [IMAGE.model, "mj-v7"],
  }).evolink;
  expect(
    await pricing.compare({ models: [IMAGE.model, "mj-v7", "gpt-image-2"], input: IMAGE.input }),
  ).toMatchObject({
    ranked: [{ model: "mj-v7" }],
    excluded: [
      { reason: expect.stringContaining("down") },
      { reason: expect.stringContaining("may not") },
    ],
  });
});

test("starting_price is the lowest rate, tiers included", async () => {
  const tiers = [{ when: op("eq", variable("size"), "small"), ...price(400) }];
  const rules = document(
    row(IMAGE.model, "image", [], [component("output_image", 1000, 1, { tiers })]),
  );
  expect((await setup({ rules }).evolink.models.get(IMAGE.model)).starting_price.rate.uc).toBe(
    "400",
  );
  // 120,000 UC a second, and half of that at 480p.
  expect((await evolink.models.get("seedance-2.0-text-to-video")).starting_price.rate.uc).toBe(
    "60000",
  );
});

test("a task keeps the tokens and the clip's length that the service reports", async () => {
  const wire = {
    id: "a",
    status: "completed",
    usage: { credits_used: 1, total_tokens: 7 },
    task_info: { video_duration: 4.064 },
  };
  const task = await setup({}, { fetch: async () => Response.json(wire) }).evolink.tasks.get("a");
  expect([task.usage, task.video_duration]).toEqual([{ total_tokens: 7 }, 4.064]);
});

test('"No available service" is not blamed on the request', async () => {
  const error = { code: "invalid_request", message: "No available service for model 'x'" };
  const { tasks } = setup(
    {},
    { fetch: async () => Response.json({ error }, { status: 400 }) },
  ).evolink;
  expect(await failure(tasks.submit({ ...IMAGE, skip_estimate: true }))).toMatchObject({
    charge: "none",
    retry: "new_id",
    next_step: expect.stringContaining("no capacity"),
  });
});
