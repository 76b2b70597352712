// What the router passes on, and what a repeat finds.
import { memoryJournal } from "evolink-sdk";
import { createRouter } from "evolink-sdk/router";
import { expect, test } from "vitest";
import { down, wrapJournal } from "../support/journals.js";
import { fits } from "../support/order-contract.js";
import { failure, HOUR, IMAGE, virtualSetup } from "../support/setup.js";

const [A, B] = ["z-image-turbo", "krea-2-turbo"];
const JOB = {
  type: "image",
  input: { prompt: "a cup" },
  models: [A, B],
  client_request_id: "order-42",
};
const firstFails = ({ model }) => (model === A ? "failed" : undefined);

function setup(settings, options) {
  const context = virtualSetup(settings, { journal: memoryJournal(), maxRetries: 0, ...options });
  return {
    ...context,
    router: createRouter(context.evolink),
    fresh: (more) => createRouter(context.client(more)),
  };
}

test("a fallback keeps to the job's budgets", async () => {
  const { sandbox, router } = setup({ outcome: firstFails });
  expect(await failure(router.run({ ...JOB, budgets: [fits(1)] }))).toMatchObject({
    code: "budget_exceeded",
  });
  expect(sandbox.ledger.map(({ model }) => model)).toEqual([A]);
});

test("a fallback keeps to the job's cap, though the price rose after the plan", async () => {
  const { sandbox, router } = setup({ outcome: firstFails, taskSeconds: 100 });
  const onProgress = () => Object.assign(sandbox.settings, { priceFactor: 100 });
  expect(await failure(router.run({ ...JOB, max_cost_usd: 0.5 }, { onProgress }))).toMatchObject({
    code: "cost_exceeds_cap",
  });
  expect(sandbox.ledger).toHaveLength(1);
});

test("a clip is bought at its media_seconds", async () => {
  const input = { prompt: "a", reference_videos: ["https://example.com/a.mp4"] };
  const job = {
    type: "video",
    input,
    models: ["seedance-2.0-reference-to-video"],
    media_seconds: 7,
  };
  expect((await setup().router.submit(job)).estimate.total.uc).toBe(`${12 * 90_000}`);
});

test("under a generated id, a job that may be charged is not retryable", async () => {
  const { sandbox, router } = setup({ outcome: firstFails });
  sandbox.inject("submit", undefined, "drop_after");
  expect(await failure(router.run({ ...JOB, client_request_id: undefined }))).toMatchObject({
    charge: "possible",
    retryable: false,
    attempts: [{ model: A }, { model: B }],
  });
});

test("a journal that cannot be read is not taken for an empty one", async () => {
  const journal = memoryJournal();
  const { sandbox, router, fresh } = setup({ outcome: firstFails }, { journal });
  await router.run(JOB);
  let reads = 0;
  const failing = wrapJournal((_name, run) => (reads++ < 2 ? down() : run()), journal);
  expect(await failure(fresh({ journal: failing }).run(JOB))).toMatchObject({
    code: "journal_unavailable",
    charge: "possible",
  });
  expect(sandbox.ledger).toHaveLength(2);
});

test("a call that is cut off while it sends the second model ends on that model when repeated", async () => {
  const { sandbox, router, fresh, evolink } = setup({ allowedModels: [B] });
  sandbox.inject("submit", undefined, "drop_before");
  const job = { ...JOB, budgets: [fits(100)] };
  expect((await failure(router.run(job))).charge).toBe("possible");
  expect((await fresh().run(job)).model).toBe(B);
  expect(sandbox.ledger).toHaveLength(1);
  expect((await evolink.budgets.status(fits(100))).held.uc).toBe("0");
});

test("another prompt with another list is refused, unless the id has no hash", async () => {
  const journal = new Map();
  const { router } = setup({}, { journal });
  const { task } = await router.run({ ...JOB, models: [A] });
  const other = { ...JOB, input: { prompt: "a jug" }, models: [B] };
  expect(await failure(router.run(other))).toMatchObject({
    code: "idempotency_conflict",
    charge: "accepted",
  });
  const key = "evolink/https%3A%2F%2Fapi.evolink.ai//order-42/routed";
  // Version 1 of this record, which every release must keep reading.
  expect(journal.get(key)).toBe(
    '{"version":1,"input_hash":"4d291b780687f6d630d53be769f63e64fb16fdbb55be5724517b4269691cf2de"}',
  );
  journal.delete(key);
  expect((await router.run(other)).task.id).toBe(task.id);
});

test("a misspelt model is named in a warning", async () => {
  const { warnings } = await setup().router.submit({ ...JOB, models: ["z-imag-turbo", B] });
  expect(warnings).toEqual([expect.stringMatching(/"z-imag-turbo".*Did you mean "z-image-turbo"/)]);
});

test("GPT Image is excluded at 4K without an aspect ratio", async () => {
  const plan = (more) =>
    setup().router.plan({
      type: "image",
      input: { prompt: "a", resolution: "4K", ...more },
      models: ["gpt-image-2"],
    });
  expect((await plan()).excluded).toMatchObject([
    { reason: expect.stringContaining("aspect_ratio") },
  ]);
  expect((await plan({ aspect_ratio: "16:9" })).ranked).toHaveLength(1);
});

test.each([memoryJournal, () => undefined])(
  "a new routing rule keeps no repeat from its task",
  async (open) => {
    const { sandbox, router, evolink } = setup({}, { journal: open() });
    const first_frame = "https://example.com/a.png";
    const { task_id } = await evolink.tasks.submit({
      model: "sora-2-preview",
      input: { prompt: "a", image_urls: [first_frame] },
      client_request_id: "a",
    });
    const job = {
      type: "video",
      input: { prompt: "a", first_frame },
      models: ["sora-2-preview", "kling-v3-image-to-video"],
      client_request_id: "a",
    };
    expect((await router.run(job)).task.id).toBe(task_id);
    expect(sandbox.ledger).toHaveLength(1);
  },
);

test.each([300, 86_400])(
  "a 429 of %i s on one model leaves the fallback, and a probe within minutes",
  async (seconds) => {
    const { sandbox, router, evolink } = setup();
    sandbox.inject("submit", {
      status: 429,
      code: "rate_limit_exceeded",
      headers: { "retry-after": `${seconds}` },
    });
    expect((await router.run(JOB)).model).toBe(B);
    expect((await failure(evolink.tasks.submit(IMAGE))).code).toBe("rate_limit_exceeded");
    sandbox.advance(250_000);
    await evolink.tasks.submit(IMAGE);
    await evolink.tasks.submit(IMAGE);
    expect(sandbox.ledger).toHaveLength(3);
  },
);

test("submit gives a completed job whose task has expired", async () => {
  const { sandbox, router } = setup({ quirks: { taskRetentionHours: 1 } });
  const { task } = await router.run(JOB);
  sandbox.advance(2 * HOUR);
  expect(await router.submit(JOB)).toMatchObject({ task_id: task.id, replayed: true });
});

test("a fallback is bought at the job's media_seconds too", async () => {
  const models = ["seedance-2.0-fast-reference-to-video", "seedance-2.0-reference-to-video"];
  const { router } = setup({
    outcome: ({ model }) => (model === models[0] ? "failed" : undefined),
  });
  const input = { prompt: "a", reference_videos: ["https://example.com/a.mp4"] };
  const job = { type: "video", input, models, media_seconds: 7, client_request_id: "clip" };
  const { model, attempts } = await router.run(job);
  expect([model, attempts.length]).toEqual([models[1], 2]);
});
