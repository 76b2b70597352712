// What a call of several results buys and delivers when a part of it goes wrong.
import { describe, expect, test } from "vitest";
import { evolink, setup } from "../support/provider-contract.js";
import { failure, HOUR, STILL } from "../support/setup.js";

const [PICTURE, CLIP] = ["z-image-turbo", "kling-v3-text-to-video"];
const SET = evolink({ client_request_id: "set" });
const only = (number, outcome) => ({
  outcome: ({ task_id }) => (task_id.endsWith(`${number}`) ? outcome : undefined),
});
const draw = ({ provider }, more, models = PICTURE) =>
  provider.image(models).doGenerate({ prompt: "a", n: 3, ...SET, ...more });

describe("pictures", () => {
  test("are bought as soon as the first is accepted, and not once it has ended", async () => {
    const context = setup({ ...STILL, taskSeconds: 100 });
    await draw(context);
    expect(context.clock.now() - STILL.now()).toBeLessThan(150_000);
  });

  test.each([
    ["a failed task stops no other", only(0, "failed"), [], 30],
    ["nor does a later one", only(1, "failed"), [], 30],
    ["an unknown outcome does", {}, [undefined, "drop_after"], 11],
  ])("%s", async (_what, settings, faults, bought) => {
    const context = setup(settings, { maxRetries: 0 });
    context.sandbox.inject("submit", ...faults);
    await draw(context, { n: 30 }).catch(() => {});
    expect(context.sandbox.ledger.length).toBe(bought);
  });

  test("a task with no picture is named in a warning, with every other cause", async () => {
    const outcome = ({ task_id }) => ["voice", "failed"][task_id.at(-1)];
    const context = setup({ outcome });
    const { images, warnings } = await draw(context);
    const [first, second, third] = context.sandbox.ledger.map(({ task_id }) => task_id);
    expect([images.length, warnings.map(({ message }) => message)]).toEqual([
      1,
      [
        `Only 2 of 3 results were made (service_error). The call set has the tasks ${first}, ${third}, ${second}.`,
        `Only 1 of 2 results were made (no_output). The call set has the tasks ${third}, ${first}.`,
      ],
    ]);
  });

  test("a call with no picture at all says that it may have been charged", async () => {
    const context = setup({ outcome: () => "no_output" });
    const error = await failure(draw(context, { n: 1 }));
    expect(error).toMatchObject({
      code: "no_output",
      charge: "accepted",
      task_id: context.sandbox.ledger[0].task_id,
      message: expect.stringContaining("completed with no image."),
      next_step: expect.stringContaining("may have been charged"),
    });
  });

  test("an abort after the first was paid for is an error that says so, and buys no more", async () => {
    const stop = new AbortController();
    const onEvent = ({ type }) => type === "accepted" && stop.abort();
    const context = setup({}, { onEvent });
    const error = await failure(draw(context, { abortSignal: stop.signal }));
    expect([error.code, error.charge, context.sandbox.ledger.length]).toEqual([
      "aborted",
      "accepted",
      1,
    ]);
  });

  test("a task in doubt decides the verdict, though an earlier one could not be read", async () => {
    const context = setup({ taskSeconds: 10 }, { maxRetries: 0 });
    context.sandbox.inject("submit", undefined, "drop_after");
    context.sandbox.outage(HOUR, { fault: "key_expired", routes: ["task", "tasks"] });
    expect(await failure(draw(context, { n: 2 }))).toMatchObject({
      code: "outcome_unknown",
      charge: "possible",
    });
    const alone = await failure(draw(context, { n: 1 }));
    expect([alone.charge, alone.message]).toEqual([
      "accepted",
      expect.stringMatching(/^EvoLink answered/),
    ]);
  });

  test("an abort stops the downloads", async () => {
    const stop = new AbortController();
    const context = setup({
      faults: ({ route }) => (route === "result" ? stop.abort() : undefined),
    });
    const error = await failure(draw(context, { abortSignal: stop.signal }));
    expect([error.code, error.charge, context.sent("result").length]).toEqual([
      "aborted",
      "accepted",
      1,
    ]);
  });

  test.each([
    [PICTURE, 197],
    [[PICTURE], 187],
  ])("on %j, an id for nine may have %i characters", async (models, most) => {
    const context = setup();
    const under = (length) =>
      draw(context, { n: 9, ...evolink({ client_request_id: "a".repeat(length) }) }, models);
    expect((await failure(under(most + 2))).problems).toEqual([
      {
        path: "client_request_id",
        message: `Must be at most ${most} characters, to leave room for each task's number.`,
      },
    ]);
    expect((await under(most)).images).toHaveLength(9);
  });

  test("the client's warnings are passed on, and a wrong option is named", async () => {
    const context = setup();
    expect((await draw(context, {}, ["z-imag", PICTURE])).warnings).toEqual([
      { type: "other", message: expect.stringContaining('"z-imag"') },
    ]);
    expect((await failure(draw(context, evolink({ cap: 1 })))).problems).toMatchObject([
      { path: "providerOptions.evolink.cap" },
    ]);
  });
});

test("speech is the first sound of its task, and not a cover", async () => {
  const { provider, sandbox } = setup({ outcome: () => "songs" });
  const model = provider.speech("qwen-audio-3.1-tts-flash");
  const { providerMetadata } = await model.doGenerate({ text: "a" });
  expect(providerMetadata.evolink.task_id).toBe(sandbox.ledger[0].task_id);
  expect(sandbox.requests.filter(({ route }) => route === "result")).toHaveLength(2);
});

describe("a started video", () => {
  async function start(settings, more, models = CLIP) {
    const context = setup({ ...STILL, ...settings }, { maxRetries: 0 });
    const model = context.provider.video(models);
    const { operation } = await model.doStart({
      prompt: "a",
      n: 2,
      ...SET,
      ...(await more?.(model)),
    });
    const status = (call) => model.doStatus({ operation, ...call });
    return { ...context, model, operation, status };
  }
  const secondIsSlow = { taskSeconds: ({ task_id }) => (task_id.endsWith("1") ? 100 : 0) };

  test.each([CLIP, [CLIP]].map((models) => [models]))(
    "on %j is pending until every task has ended",
    async (models) => {
      const { sandbox, status } = await start(secondIsSlow, undefined, models);
      expect((await status()).status).toBe("pending");
      sandbox.advance(100_000);
      expect(await status()).toMatchObject({
        status: "completed",
        providerMetadata: {
          evolink: { videos: sandbox.ledger.map(({ task_id }) => ({ task_id })) },
        },
      });
    },
  );

  test("that is aborted between its tasks says what it has paid for", async () => {
    const stop = new AbortController();
    const { provider, sandbox } = setup(
      {},
      { onEvent: ({ type }) => type === "accepted" && stop.abort() },
    );
    const call = { prompt: "a", n: 2, ...SET, abortSignal: stop.signal };
    expect(await failure(provider.video(CLIP).doStart(call))).toMatchObject({
      message: "The call has paid for 1 of its tasks, and could not finish (aborted).",
      charge: "accepted",
      retry: "same_id",
      next_step: expect.stringMatching(/^Call again with the same client_request_id/),
      task_ids: [sandbox.ledger[0].task_id],
    });
  });

  test("whose second task needs a person says so, and counts only what is paid", async () => {
    const { provider, sandbox } = setup({}, { maxRetries: 1 });
    sandbox.inject("submit", undefined, "stored_server_error");
    expect(
      await failure(provider.video(CLIP).doStart({ prompt: "a", n: 2, ...SET })),
    ).toMatchObject({
      message: expect.stringContaining("paid for 1 of"),
      charge: "possible",
      retry: "reconcile",
      next_step: expect.stringContaining("tasks.resolve"),
    });
  });

  test("is pending while its tasks cannot be read, and an error once the key is refused", async () => {
    const { sandbox, status } = await start({ ...only(0, "failed"), ...secondIsSlow });
    sandbox.inject("task", "server_error_before", "server_error_before");
    expect(await status()).toMatchObject({ status: "pending", warnings: [] });
    sandbox.inject("task", undefined, "key_expired");
    expect(await failure(status())).toMatchObject({ code: "key_expired", charge: "accepted" });
    expect((await failure(status({ abortSignal: AbortSignal.abort() }))).code).toBe("aborted");
  });

  test("is waited for after its webhook, since the AI SDK asks only once", async () => {
    let call = () => {};
    const received = new Promise((resolve) => {
      call = resolve;
    });
    const url = "https://example.com/done";
    const withWebhook = (model) =>
      model.handleWebhookOption({ webhook: async () => ({ url, received }) });
    const { sandbox, model, status } = await start(secondIsSlow, withWebhook);
    expect(sandbox.ledger[0].input.callback_url).toBe(url);
    call();
    expect((await status()).videos).toHaveLength(2);
    const later = await model.doStart({ prompt: "b", n: 1, webhookUrl: url });
    expect(later.operation[0].awaited).toBeUndefined();
  });

  test("can be asked about with an operation that 0.2 gave, and not with nothing", async () => {
    const { operation, status } = await start({ outcome: () => "failed" });
    const old = operation.map(({ call_id: _call_id, ...rest }) => rest);
    expect((await status({ operation: old })).error).toMatch(
      /^The call set made no video\. Task .*\. Task /,
    );
    expect((await failure(status({ operation: [] }))).problems).toMatchObject([
      { path: "operation" },
    ]);
  });
});
