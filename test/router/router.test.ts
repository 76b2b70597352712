import { memoryJournal } from "evolink-sdk";
import { createProbe } from "evolink-sdk/media";
import { createRouter } from "evolink-sdk/router";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mp4 } from "../support/media.js";
import { failure, HOUR, png, virtualSetup } from "../support/setup.js";

const link = (name) => `https://example.com/${name}`;
const [FIRST, LAST] = [link("first.png"), link("last.png")];
const [A, B, C] = ["z-image-turbo", "krea-2-turbo", "mj-v7"];
const JOB = {
  type: "image",
  input: { prompt: "a cup" },
  models: [A, B, C],
  client_request_id: "order-42",
};

function setup(...options) {
  const context = virtualSetup(...options);
  const charged = () =>
    context.sandbox.ledger.filter(({ state }) => state !== "refunded").map(({ model }) => model);
  return {
    ...context,
    charged,
    router: createRouter(context.evolink),
    fresh: () => createRouter(context.client()),
  };
}

describe("plan", () => {
  const { router, evolink } = setup();
  const planned = async (model, input, more) => {
    const { ranked, excluded } = await router.plan({
      type: "video",
      input: { prompt: "a", ...input },
      models: [model],
      ...more,
    });
    return ranked[0] ?? excluded[0].reason;
  };

  test("every model that makes images or video from text or pictures is mapped, or says why not", () => {
    const routed = /^(text|image|reference)-to-(video|image)$|^first-last-frame$|^image-edit$/;
    const references = evolink.models
      .references()
      .filter(({ operations }) => operations.some((name) => routed.test(name)));
    const mapped = references.filter(({ params }) => params.prompt?.means);
    expect([references.length, mapped.length]).toEqual([130, 121]);
    expect(references.filter((one) => !mapped.includes(one) && !one.routing?.unroutable)).toEqual(
      [],
    );
  });

  test.each([
    [
      "kling-v3-image-to-video",
      { first_frame: FIRST, last_frame: LAST, generate_audio: true },
      { image_start: FIRST, image_end: LAST, sound: "on" },
    ],
    [
      "seedance-2.0-image-to-video",
      { last_frame: LAST, first_frame: FIRST, resolution: "4K" },
      { image_urls: [FIRST, LAST], quality: "4k" },
    ],
    [
      "kling-o3-image-to-video",
      { first_frame: FIRST, reference_images: [LAST] },
      { image_start: FIRST, image_urls: [LAST] },
    ],
    [
      "veo-3.1-generate-preview",
      { first_frame: FIRST },
      { image_urls: [FIRST], generation_type: "FIRST&LAST" },
    ],
    [
      "veo3.1-fast",
      { reference_images: [FIRST] },
      { image_urls: [FIRST], generation_type: "REFERENCE" },
    ],
    [
      "wan2.7-image-to-video",
      { first_frame: FIRST, last_frame: LAST },
      { image_start: FIRST, image_end: LAST, generation_mode: "first_last_frame" },
    ],
  ])("%s takes %j", async (model, input, expected) => {
    expect((await planned(model, input)).input).toEqual({ prompt: "a", ...expected });
  });

  test("a resolution is never taken for an effort", async () => {
    const job = {
      type: "image",
      input: { prompt: "a", resolution: "2k", aspect_ratio: "16:9" },
      models: ["gpt-image-2", "qwen-image-3.0", "gpt-image-1.5"],
    };
    expect(await router.plan(job)).toMatchObject({
      ranked: [{ input: { resolution: "2K" } }, { input: { quality: "2K" } }],
      excluded: [{ reason: "It takes no resolution." }],
    });
  });

  test.each([
    [
      "kling-v3-turbo-image-to-video",
      { first_frame: FIRST, last_frame: LAST, seed: 1 },
      "It takes no seed or last_frame.",
    ],
    ["seedance-2.0-image-to-video", { last_frame: LAST }, "only with a first_frame"],
    ["veo-3.1-generate-preview", { first_frame: FIRST, reference_images: [LAST] }, "not both"],
    ["grok-imagine-video-1.5-preview", { reference_images: [FIRST] }, "at least 2"],
    ["seedance-2.0-reference-to-video", {}, "needs a picture or a clip"],
    ["veo-3.1-generate-preview", { duration: 5 }, "4, 6, 8"],
    ["z-image-turbo", {}, "No video model"],
  ])("%s is excluded for %j", async (model, input, words) => {
    expect(await planned(model, input)).toContain(words);
  });

  test("at_least rounds up, and says so", async () => {
    expect(
      await planned(
        "veo-3.1-generate-preview",
        { duration: 5, resolution: "480p" },
        { fit: "at_least" },
      ),
    ).toMatchObject({
      input: { duration: 6, quality: "720p" },
      adjustments: [
        { field: "resolution", from: "480p", to: "720p" },
        { field: "duration", from: 5, to: 6 },
      ],
    });
    expect(
      (await planned("veo-3.1-generate-preview", { duration: 8 }, { fit: "at_least" })).adjustments,
    ).toEqual([]);
  });

  test("without models it ranks those that are up, fully priced and under the cap, cheapest first", async () => {
    const { router } = setup({ unavailableModels: [A] });
    const { ranked, excluded } = await router.plan({
      type: "image",
      input: { prompt: "a" },
      max_cost_usd: 0.06,
    });
    const prices = ranked.map(({ estimate }) => Number(estimate.total.uc));
    expect([prices.length > 20, prices]).toEqual([true, prices.toSorted((a, b) => a - b)]);
    const reasons = Object.fromEntries(excluded.map(({ model, reason }) => [model, reason]));
    expect([reasons[A], reasons[C], reasons["gemini-3-pro-image-preview"]].join()).toMatch(
      /down.*max_cost_usd.*depends on/,
    );
  });

  test("it reads the price list once, measures each file once, and uploads nothing", async () => {
    let measured = 0;
    const probe = createProbe();
    const { router, sent } = setup({}, { probe: (...args) => ++measured && probe(...args) });
    const { ranked } = await router.plan({
      type: "video",
      input: { prompt: "a", reference_images: [png()], reference_videos: [await mp4(4)] },
    });
    expect([
      ranked.length > 10,
      measured,
      sent("account_rules").length + sent("rules").length,
      sent("upload"),
    ]).toEqual([true, 2, 1, []]);
  });

  test("every planned input is valid for its model, and holds every field that was given", async () => {
    const links = (name, extension) =>
      fc
        .integer({ min: 1, max: 3 })
        .map((count) => [...Array(count).keys()].map((at) => link(`${name}${at}.${extension}`)));
    const sometimes = (arbitrary) =>
      fc
        .option(arbitrary, { nil: undefined, freq: 2 })
        .chain((value) => fc.constantFrom(value, undefined));
    const inputs = (fields) =>
      fc.record({
        prompt: fc.constant("a cup"),
        ...Object.fromEntries(Object.entries(fields).map(([name, one]) => [name, sometimes(one)])),
      });
    const common = {
      negative_prompt: fc.constant("blur"),
      seed: fc.constant(4711),
      aspect_ratio: fc.constantFrom("16:9", "1:1"),
      reference_images: links("style", "png"),
    };
    const jobs = fc.oneof(
      fc.record({
        type: fc.constant("image"),
        input: inputs({
          ...common,
          resolution: fc.constantFrom("1K", "2K"),
          mask: fc.constant(link("mask.png")),
          n: fc.constantFrom(1, 3),
        }),
      }),
      fc.record({
        type: fc.constant("video"),
        fit: fc.constantFrom("exact", "at_least"),
        media_seconds: fc.constant(3),
        input: inputs({
          ...common,
          resolution: fc.constantFrom("720p", "1080p"),
          first_frame: fc.constant(FIRST),
          last_frame: fc.constant(LAST),
          reference_videos: links("clip", "mp4"),
          reference_audio: links("sound", "mp3"),
          duration: fc.constantFrom(4, 5, 8),
          generate_audio: fc.boolean(),
        }),
      }),
    );
    const models = new Set();
    for (const job of fc.sample(jobs, { seed: 14, numRuns: 300 }))
      for (const { model, input, adjustments, estimate } of (await router.plan(job)).ranked) {
        models.add(model);
        const alone = await evolink.pricing.estimate({
          model,
          input,
          media_seconds: job.media_seconds,
        });
        expect(
          [alone.total, alone.warnings.filter((warning) => warning.startsWith("input"))],
          model,
        ).toEqual([estimate.total, []]);
        const given = {
          ...job.input,
          ...Object.fromEntries(adjustments.map(({ field, to }) => [field, to])),
        };
        const words = (values) =>
          Object.values(values)
            .flat()
            .filter((one) => one !== undefined)
            .map((one) => `${{ on: true, off: false }[one] ?? one}`.toLowerCase());
        expect(words(input), model).toEqual(expect.arrayContaining(words(given)));
      }
    expect(models.size).toBeGreaterThan(105);
  });

  test.each([
    [{ type: "video", input: { promt: "a" } }, 'Did you mean "prompt"'],
    [{ type: "image", input: { duration: 5 } }, "input.duration"],
    [{ ...JOB, max_cost: 1 }, "max_cost_usd"],
  ])("%j is refused", async (job, words) =>
    expect((await failure(router.plan(job))).message).toContain(words),
  );
});

describe.each([
  ["a journal", () => new Map()],
  ["orders", memoryJournal],
  ["no journal", () => undefined],
])("fallback with %s", (_name, journal) => {
  const start = (options) => setup(options, { journal: journal(), maxRetries: 0 });
  const firstFails = ({ model }) => (model === A ? "failed" : undefined);

  test.each([
    ["its task fails", { outcome: firstFails }, undefined],
    ["the key may not use it", { allowedModels: [B] }, undefined],
    ["it is rate limited", {}, "rate_limit"],
    ["it is refused before its key is stored", {}, { status: 403, code: "model_access_denied" }],
  ])(
    "goes on when %s, and a repeat buys nothing once all is well again",
    async (_why, options, fault) => {
      const { sandbox, router, fresh, charged } = start(options);
      sandbox.inject("submit", fault);
      const { task, ...routed } = await router.run(JOB);
      expect(routed).toMatchObject({
        model: B,
        attempts: [
          { model: A, error: { code: expect.any(String) } },
          { model: B, task_id: task.id, error: null },
        ],
      });
      Object.assign(sandbox.settings, { outcome: undefined, allowedModels: undefined });
      for (const models of [JOB.models, [C, B], [C], undefined]) {
        const again = await fresh()
          .run({ ...JOB, models })
          .catch((error) => error);
        expect(again.task?.id ?? again.retry).toBeOneOf(
          journal() ? [task.id] : [task.id, "reconcile"],
        );
      }
      expect(charged()).toEqual([B]);
    },
  );

  test.each([
    ["an unknown outcome", {}, "drop_after"],
    ["a 503", {}, "server_error_before"],
    ["an empty account", { balanceCredits: 0 }, undefined],
    ["a content refusal", {}, { status: 400, code: "content_policy_violation" }],
    ["a cancelled task", { outcome: () => "cancelled" }, undefined],
    ["a timeout", { taskSeconds: 1e6 }, undefined],
  ])("does not go on after %s", async (_why, options, fault) => {
    const { sandbox, router, sent } = start(options);
    sandbox.inject("submit", fault);
    expect([(await failure(router.run(JOB))).client_request_id, sent("submit").length]).toEqual([
      "order-42",
      1,
    ]);
  });

  test("nor after a task fails for its content", async () => {
    const { sandbox, client, sent } = start({ outcome: firstFails });
    const fetch = async (...args) =>
      new Response(
        (await (await sandbox.fetch(...args)).text()).replace(
          "service_error",
          "content_policy_violation",
        ),
      );
    expect([
      (await failure(createRouter(client({ fetch })).run(JOB))).code,
      sent("submit").length,
    ]).toEqual(["content_policy_violation", 1]);
  });

  test("stops at max_attempts, however often it is repeated", async () => {
    const { sandbox, fresh } = start({ outcome: () => "failed" });
    for (const _call of [1, 2])
      expect(await failure(fresh().run({ ...JOB, max_attempts: 2 }))).toMatchObject({
        name: "TaskFailedError",
        retry: "new_id",
      });
    expect(sandbox.ledger.map(({ model }) => model)).toEqual([A, B]);
  });

  test("submit gives the live attempt, or the next once it has failed", async () => {
    const { sandbox, fresh } = start({ taskSeconds: 100, outcome: firstFails });
    const models = [];
    for (const ms of [0, HOUR, HOUR, 0]) {
      models.push((await fresh().submit({ ...JOB, callback_url: link("done") })).model);
      sandbox.advance(ms);
    }
    expect([models, sandbox.ledger.map(({ input }) => input.callback_url)]).toEqual([
      [A, A, B, B],
      [link("done"), link("done")],
    ]);
  });

  test("another job under the same id is refused", async () => {
    const { router, charged } = start();
    await router.run(JOB);
    expect([
      (await failure(router.run({ ...JOB, input: { prompt: "a jug" } }))).code,
      charged(),
    ]).toEqual(["idempotency_conflict", [A]]);
  });
});

describe.each([
  ["a journal", () => new Map()],
  ["orders", memoryJournal],
])("with %s, once the service has forgotten the first model's refusal", (_name, journal) => {
  const start = () => setup({ allowedModels: [B] }, { journal: journal(), maxRetries: 0 });
  const nextDay = (sandbox) => {
    sandbox.settings.allowedModels = undefined;
    sandbox.advance(25 * HOUR);
  };

  test("a repeat collects the second model's result", async () => {
    const { sandbox, router, fresh, charged } = start();
    const { task_id } = await router.submit(JOB);
    nextDay(sandbox);
    const again = await fresh().submit(JOB);
    expect([again.task_id, again.attempts.length, charged()]).toEqual([task_id, 2, [B]]);
  });

  test("and so does a worker that slept just before it would have sent", async () => {
    const { sandbox, router, client, charged } = start();
    let first = null;
    const sleep = async () => {
      if (first) return;
      first = await router.submit(JOB);
      nextDay(sandbox);
    };
    const sleeper = client();
    const submit = sleeper.tasks.submit.bind(sleeper.tasks);
    sleeper.tasks.submit = (...args) => sleep().then(() => submit(...args));
    const { task_id } = await createRouter(sleeper).submit(JOB);
    expect([task_id, charged()]).toEqual([first.task_id, [B]]);
  });
});

test("with a journal, a model that has left the list with its own input is still collected", async () => {
  const { router, charged } = setup({}, { journal: new Map() });
  const { task } = await router.run({ ...JOB, models: [{ model: A, input: { seed: 7 } }] });
  expect([(await router.run({ ...JOB, models: [B] })).task.id, charged()]).toEqual([task.id, [A]]);
});

test("budgets and metadata pass through, and a job that nothing fits says why", async () => {
  const { router, evolink } = setup({}, { journal: memoryJournal() });
  const job = {
    ...JOB,
    client_request_id: undefined,
    budgets: [{ id: "a", limit_usd: 0.005 }],
    metadata: { user: "7" },
  };
  const { client_request_id } = await router.run(job);
  expect((await evolink.orders.get(client_request_id)).metadata).toEqual({ user: "7" });
  const codes = [
    job,
    { ...job, max_cost_usd: 0.001 },
    { ...job, input: { prompt: "a", n: 2 } },
  ].map(async (one) => (await failure(router.run(one))).code);
  expect(await Promise.all(codes)).toEqual([
    "budget_exceeded",
    "cost_exceeds_cap",
    "no_model_fits",
  ]);
});
