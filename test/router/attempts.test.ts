// What the router says of each attempt, and what it does when a rival or another request has its id.
import { memoryJournal } from "evolink-sdk";
import { createRouter } from "evolink-sdk/router";
import { describe, expect, test } from "vitest";
import { atEachStep, down } from "../support/journals.js";
import { fits } from "../support/order-contract.js";
import { budgetSetup } from "../support/orders.js";
import { failure, HOUR, STILL } from "../support/setup.js";

const [A, B, C] = ["z-image-turbo", "krea-2-turbo", "mj-v7"];
const JOB = {
  type: "image",
  input: { prompt: "a cup" },
  models: [A, B, C],
  client_request_id: "a",
};
const firstFails = ({ model }) => (model === A ? "failed" : undefined);
const NO_JOURNAL = { journal: undefined, budgets: [] };

function setup(settings, options) {
  const context = budgetSetup(settings, options);
  const router = (more) => createRouter(context.client(more));
  return { ...context, router };
}

const describeAttempts = ({ attempts }) =>
  attempts.map(({ model, task_id, error }) =>
    [model, task_id?.at(-1), error?.code].filter(Boolean).join(" "),
  );

test.each([
  ["failed", { outcome: firstFails }, [`${A} 0 task_failed`, `${B} 1`]],
  ["refused", { allowedModels: [B] }, [`${A} refused`, `${B} 0`]],
])(
  "a repeat passes an attempt that has %s, with no request about it",
  async (word, settings, attempts) => {
    const { sandbox, router } = setup(settings);
    await router().run(JOB);
    const before = sandbox.requests.length;
    const again = await router().run(JOB);
    expect([describeAttempts(again), sandbox.requests.length]).toEqual([attempts, before]);
    expect(again.attempts[0].error).toMatchObject({
      message: `An earlier call moved on from this attempt, which is ${word}.`,
      next_step: "See the next attempt.",
    });
    expect((await failure(router().run({ ...JOB, input: { prompt: "a jug" } }))).problems).toEqual([
      { path: "client_request_id", message: `Was already used for another job, on ${A}.` },
    ]);
  },
);

test("a retired id counts against the model that was refused under it", async () => {
  const { router } = setup({ allowedModels: [B] });
  // The second call finds that the refusal is stored, and retires the id.
  for (const _call of [1, 2]) await failure(router().run({ ...JOB, budgets: [fits(1)] }));
  expect(describeAttempts(await router().run(JOB))).toEqual([`${A} id_retired`, `${B} 0`]);
});

test("a failed task that an earlier call started is named with its ids", async () => {
  const { router, sandbox } = setup({ outcome: firstFails });
  await router().submit(JOB);
  const { attempts, replayed } = await router().submit(JOB);
  expect([attempts[0].error, replayed]).toMatchObject([
    { charge: "accepted", client_request_id: "a", task_id: sandbox.ledger[0].task_id },
    false,
  ]);
});

describe("an id that another request has", () => {
  const other = { model: "kling-v3-text-to-video", input: JOB.input, client_request_id: "a" };

  test.each([
    [undefined, "accepted"],
    ["drop_after", "possible"],
  ])("on a model that cannot do the job is refused (fault: %s)", async (fault, charge) => {
    const { router, evolink, sandbox } = setup();
    sandbox.inject("submit", fault);
    await evolink.tasks.submit(other).catch(() => {});
    expect(await failure(router().run(JOB))).toMatchObject({
      code: "idempotency_conflict",
      charge,
      retry: "reconcile",
    });
    expect(sandbox.ledger).toHaveLength(1);
  });

  test.each([
    ["is still listed", undefined, [A]],
    ["would be chosen", undefined, undefined],
    ["has left the list with no known task", "drop_after", [B]],
  ])("with its own input on a model that %s is refused", async (_what, fault, models) => {
    const { router, sandbox } = setup();
    sandbox.inject("submit", fault);
    await router()
      .run({ ...JOB, models: [{ model: A, input: { seed: 7 } }] })
      .catch(() => {});
    expect(await failure(router().run({ ...JOB, models }))).toMatchObject({
      code: "idempotency_conflict",
      attempts: [],
    });
    expect(sandbox.ledger).toHaveLength(1);
  });

  test("is collected by the same own input, and by submit once its model has left the list", async () => {
    const { router } = setup();
    const job = { ...JOB, models: [B, { model: A, input: { seed: 7 } }] };
    const { task_id } = await router().submit({ ...job, models: job.models.slice(1) });
    for (const models of [job.models, [B]])
      expect(await router().submit({ ...job, models })).toMatchObject({
        task_id,
        replayed: true,
        warnings: [],
        client_request_id: "a",
      });
  });
});

describe("without a journal", () => {
  const DENIED = { status: 403, code: "model_access_denied" };
  /** A call that meets these faults: how it ends, and the models that it posts. */
  async function repeat({ sandbox, router }, job, ...faults) {
    const posted = [];
    const fetch = (request, init) => {
      if (request.url.endsWith("/generations")) posted.push(JSON.parse(init.body).model);
      return sandbox.fetch(request, init);
    };
    sandbox.inject("submit", ...faults);
    const ending = await router({ fetch })
      .submit(job)
      .catch((error) => error);
    return { ...ending, posted };
  }

  test("each request that was refused is probed once, the latest first, for the one that has the key", async () => {
    const context = setup({}, NO_JOURNAL);
    const { task_id } = await repeat(context, JOB, DENIED);
    const again = await repeat(context, { ...JOB, models: [B, A, C] }, DENIED, DENIED);
    expect([again.task_id, again.posted, describeAttempts(again)]).toEqual([
      task_id,
      [B, A, C, A, B],
      [`${B} model_access_denied`, `${A} model_access_denied`, `${B} 0`],
    ]);
  });

  test.each([
    [
      "is now over the cap",
      { models: [C, "kling-v3-text-to-video", A], max_cost_usd: 0.01 },
      [],
      "cost_exceeds_cap",
    ],
    ["is refused", { models: [C, A] }, [DENIED, undefined, "key_expired"], "key_expired"],
  ])(
    "a key that is taken may be charged, if the model to probe %s",
    async (_what, terms, faults, code) => {
      const context = setup({}, NO_JOURNAL);
      await repeat(context, { ...JOB, models: [C] });
      expect(await repeat(context, { ...JOB, ...terms }, ...faults)).toMatchObject({
        code,
        charge: "possible",
        retry: "same_id",
      });
      expect(context.sandbox.ledger).toHaveLength(1);
    },
  );

  test("a key that is taken is not in doubt once a probe has found its refusal or its task", async () => {
    const refused = setup({ allowedModels: [C] }, NO_JOURNAL);
    const job = { ...JOB, models: [A, B] };
    await repeat(refused, { ...JOB, models: [A] });
    expect(await repeat(refused, job, DENIED)).toMatchObject({
      charge: "none",
      posted: [A, B, A, B],
    });

    const bought = setup({}, NO_JOURNAL);
    await repeat(bought, job);
    bought.sandbox.inject("task", "rate_limit");
    expect(await repeat(bought, job, DENIED)).toMatchObject({
      charge: "accepted",
      posted: [A, B, A],
    });
  });

  test("nor if that refusal was of the input", async () => {
    const context = setup({}, NO_JOURNAL);
    const answers = [
      Response.json({ error: { code: "model_access_denied" } }, { status: 403 }),
      Response.json({ error: { code: "idempotency_conflict" } }, { status: 409 }),
      Response.json(
        { error: { code: "content_policy_violation" } },
        { status: 400, headers: { "idempotency-replayed": "true" } },
      ),
    ];
    const fetch = (request, init) =>
      request.url.endsWith("/generations") ? answers.shift() : context.sandbox.fetch(request, init);
    expect(await failure(context.router({ fetch }).submit(JOB))).toMatchObject({
      code: "content_policy_violation",
      charge: "none",
    });
  });

  test("only what was refused under the present id is probed", async () => {
    const context = setup(
      { outcome: ({ model }) => (model === B ? "failed" : undefined) },
      NO_JOURNAL,
    );
    await repeat(context, JOB, DENIED);
    const { tasks } = context.evolink;
    await tasks.submit({ model: A, input: { prompt: "a jug" }, client_request_id: "a.try2" });
    const models = [A, B, C, "nano-banana-beta", "kling-v3-text-to-video"];
    expect(await repeat(context, { ...JOB, models }, DENIED)).toMatchObject({
      code: "idempotency_conflict",
      posted: [A, B, C],
    });
  });

  test("a request that did not have the first key is still probed for the second", async () => {
    const context = setup({ allowedModels: [B, C] }, NO_JOURNAL);
    const { task_id } = await repeat(context, JOB);
    expect(await repeat(context, JOB, DENIED, undefined, undefined, DENIED)).toMatchObject({
      task_id,
      posted: [A, B, A, B, C, B],
    });
  });

  test("a stored 5xx is never passed over, however often it is replayed", async () => {
    const context = setup({}, NO_JOURNAL);
    await repeat(context, JOB, "stored_server_error");
    expect(await repeat(context, JOB)).toMatchObject({ retry: "reconcile", posted: [A] });
  });

  test("nor is a task whose read meets a rate limit", async () => {
    const context = setup({}, NO_JOURNAL);
    const { task_id } = await repeat(context, JOB);
    context.sandbox.inject("task", "rate_limit");
    expect(await repeat(context, JOB)).toMatchObject({ charge: "accepted", task_id, posted: [A] });
  });
});

test("a stored refusal of the input is no reason to try another model", async () => {
  const { sandbox, router } = setup();
  const headers = { "idempotency-replayed": "true" };
  const error = { code: "content_policy_violation", message: "Not allowed." };
  const fetch = (request, init) =>
    init.body?.includes(A)
      ? Response.json({ error }, { status: 400, headers })
      : sandbox.fetch(request, init);
  expect([(await failure(router({ fetch }).run(JOB))).code, sandbox.ledger]).toEqual([
    error.code,
    [],
  ]);
});

test("where every model fails, the error is the last one's", async () => {
  const { sandbox, router } = setup({ outcome: () => "failed" });
  expect((await failure(router().run(JOB))).task_id).toBe(sandbox.ledger[2].task_id);
});

test.each(["720px", "x720p", "1.xk"])("the resolution %s is not rounded", async (resolution) => {
  const job = { type: "video", input: { prompt: "a cup", resolution }, fit: "at_least" };
  expect((await failure(setup().router().run(job))).problems).toEqual([
    { path: "input.resolution", message: "Must be such as 720p or 2K" },
  ]);
});

test("a stored refusal is not passed if a rival has sent under its id since, or the journal cannot say so", async () => {
  const { sandbox, router, client } = setup({ allowedModels: [B] });
  await failure(router().run({ ...JOB, models: [A] }));
  const beforeRetiring = (work) => {
    const evolink = client();
    const resolve = evolink.tasks.resolve.bind(evolink.tasks);
    evolink.tasks.resolve = (...args) => work().then(() => resolve(...args));
    return createRouter(evolink);
  };
  expect((await failure(beforeRetiring(down).run(JOB))).message).toContain("down");
  const slow = beforeRetiring(() => {
    sandbox.settings.allowedModels = undefined;
    sandbox.advance(25 * HOUR);
    sandbox.inject("submit", "drop_after");
    return failure(router().run(JOB));
  });
  expect([(await slow.run(JOB)).model, sandbox.ledger.length]).toEqual([A, 1]);
});

test("a repeat on a model with modes rebuilds its request, and a generated id reads no other's", async () => {
  const { router, sandbox } = setup();
  const input = { prompt: "a", first_frame: "https://example.com/a.png" };
  const job = {
    type: "video",
    input,
    models: ["veo-3.1-generate-preview"],
    client_request_id: "undefined",
  };
  const { task_id } = await router().submit(job);
  expect((await router().submit(job)).task_id).toBe(task_id);
  await router().submit({ ...JOB, client_request_id: undefined });
  expect(sandbox.ledger).toHaveLength(2);
});

test("a model for which the service has no provider is passed over", async () => {
  const { router, sandbox } = setup();
  const fetch = (request, init) =>
    init.body?.includes(A)
      ? Response.json(
          { error: { code: "invalid_request", message: "No available service for it." } },
          { status: 400 },
        )
      : sandbox.fetch(request, init);
  expect((await router({ fetch }).run(JOB)).model).toBe(B);
});

test("a model that the key may not use is passed over, unless the request may have been charged", async () => {
  const run = async (...faults) => {
    const { sandbox, router } = setup({}, { maxRetries: faults.length - 1 });
    sandbox.inject("submit", ...faults);
    return router()
      .run(JOB)
      .then(
        ({ model }) => model,
        ({ charge }) => charge,
      );
  };
  const denied = (code) => ({ status: 403, code });
  expect([
    await run(denied("model_access_denied")),
    await run(denied("model_access_denied_by_policy")),
    await run(denied("no_model_access_denied")),
    await run("drop_after", denied("model_access_denied")),
  ]).toEqual([B, "none", "none", "possible"]);
});

test("under its own id, a job that may be charged is retryable, and a generated id is kept for the fallback", async () => {
  const { sandbox, router } = setup({ outcome: firstFails });
  sandbox.inject("submit", "drop_after");
  expect((await failure(router().run(JOB))).retryable).toBe(true);
  const { client_request_id: id } = await router().run({ ...JOB, client_request_id: undefined });
  expect(sandbox.ledger.slice(1).map(({ idempotency_key }) => idempotency_key)).toEqual([
    id,
    `${id}.try2`,
  ]);
});

test.each([
  ["is refused", "takes the job to its end", { allowedModels: [B] }],
  ["is refused", "loses an answer", { allowedModels: [B] }],
  ["fails", "takes the job to its end", { outcome: firstFails }],
])(
  "where the first model %s, a rival at any step that %s makes no second purchase",
  async (_how, rivalry, settings) => {
    await atEachStep(async (meet) => {
      const journal = memoryJournal();
      const { sandbox, router, clock } = setup({ ...STILL, ...settings }, { journal });
      const rival = () => {
        if (rivalry === "loses an answer") sandbox.inject("submit", "drop_after");
        return router()
          .run(JOB)
          .catch(() => {});
      };
      const interrupted = router({
        journal: meet(journal, (run) => rival().then(run)),
        clock: { now: clock.now, sleep: clock.sleep },
      });
      const seen = await interrupted.run(JOB).catch((error) => error);
      sandbox.settings.allowedModels = undefined;
      sandbox.advance(HOUR);
      const { task } = await router().run(JOB);
      expect(sandbox.ledger.filter(({ state }) => state === "charged")).toMatchObject([
        { task_id: task.id },
      ]);
      if (seen.task) expect(seen.task.id).toBe(task.id);
      else expect(seen.charge).not.toBe("none");
    });
  },
);
