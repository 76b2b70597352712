// What the router says of each attempt, and what it does when a rival or another request has its id.
import { memoryJournal } from "evolink-sdk";
import { createRouter } from "evolink-sdk/router";
import { describe, expect, test } from "vitest";
import { atEachStep } from "../support/journals.js";
import { ledgerSetup } from "../support/ledger.js";
import { fits } from "../support/order-contract.js";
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
  const context = ledgerSetup(settings, options);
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

test("without a journal, each request that was refused is probed once, the latest first, for the one that has the key", async () => {
  const { sandbox, router } = setup({}, NO_JOURNAL);
  const denied = { status: 403, code: "model_access_denied" };
  sandbox.inject("submit", denied);
  const { task_id } = await router().submit(JOB);
  const posted = [];
  const fetch = async (request, init) => {
    if (init.method === "POST") posted.push(JSON.parse(init.body).model);
    return sandbox.fetch(request, init);
  };
  sandbox.inject("submit", denied, denied);
  const again = await router({ fetch }).submit({ ...JOB, models: [B, A, C] });
  expect([again.task_id, posted, describeAttempts(again)]).toEqual([
    task_id,
    [B, A, C, A, B],
    [`${B} model_access_denied`, `${A} model_access_denied`, `${B} 0`],
  ]);
});

test("a model with no service is passed over, unless the request may have been charged", async () => {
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
    const outcomes = await atEachStep(async (meet) => {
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
      const seen = await interrupted.run(JOB).then(describeAttempts, ({ code }) => [code]);
      sandbox.settings.allowedModels = undefined;
      sandbox.advance(HOUR);
      const { task } = await router().run(JOB);
      expect(sandbox.ledger.filter(({ state }) => state === "charged")).toMatchObject([
        { task_id: task.id },
      ]);
      return seen.join(", ");
    });
    expect(outcomes).toMatchSnapshot();
  },
);
