// Jobs where two workers meet, where a task vanishes, and where a price is only partly known.
import { InvalidInputError, memoryJournal } from "evolink-sdk";
import { JobRefusal } from "evolink-sdk/jobs";
import { describe, expect, test } from "vitest";
import { A, B, JOB, jobsSetup, ROUTED } from "../support/jobs.js";
import { down, wrapJournal } from "../support/journals.js";
import { fits } from "../support/order-contract.js";
import { failure, HOUR } from "../support/setup.js";

const DAY = 24 * HOUR;
const SEARCH = {
  id: "clip",
  model: "seedance-2.0-text-to-video",
  input: { prompt: "a", model_params: { web_search: true } },
};

describe("a cancel", () => {
  test("that comes at any step of another worker's send leaves a task, or a cancelled job, and never both", async () => {
    const endings = new Set();
    for (let step = 0; step < 16; step++) {
      const journal = memoryJournal();
      const { jobs, worker, sandbox, syncEvery } = jobsSetup({}, { journal });
      sandbox.inject("submit", "rate_limit");
      await jobs.start(JOB);
      sandbox.advance(60_000);
      let steps = 0;
      const meeting = (rival) =>
        wrapJournal(async (_name, run) => (steps++ === step ? rival().then(run) : run()), journal);
      await worker({ journal: meeting(() => jobs.cancel(JOB.id)) }).get(JOB.id);
      const { state } = await syncEvery(60_000, 2);
      endings.add(`${state} ${sandbox.ledger.length}`);
    }
    expect([...endings].sort()).toEqual(["cancelled 0", "completed 1"]);
  });

  test("of a job in doubt changes nothing, until it needs review", async () => {
    const { jobs, sandbox, evolink, syncEvery } = jobsSetup();
    sandbox.inject("submit", "drop_before");
    await jobs.start(JOB);
    expect((await jobs.cancel(JOB.id)).state).toBe("running");
    const { error } = await syncEvery(DAY);
    expect(error).toMatchObject({
      code: "resend_window_expired",
      charge: "possible",
      retry: "reconcile",
    });
    expect((await jobs.cancel(JOB.id)).state).toBe("cancelled");
    await evolink.tasks.resolve(error.client_request_id, { abandon: true });
    expect((await syncEvery(60_000, 2)).state).toBe("cancelled");
    expect(sandbox.ledger).toEqual([]);
  });
});

test("a person who retires a job's id fails the job", async () => {
  const { jobs, sandbox, evolink, syncEvery, ended, alerts } = jobsSetup();
  sandbox.inject("submit", "stored_server_error");
  await jobs.start(ROUTED);
  const { state, error } = await syncEvery(60_000, 2);
  expect({ state, alerts }).toMatchObject({
    state: "needs_review",
    alerts: [{ code: "needs_review", client_request_id: error.client_request_id }],
  });
  for (const resolution of [{ abandon: true }, { retire: true }])
    await evolink.tasks.resolve(error.client_request_id, resolution);
  await syncEvery(60_000);
  expect(ended).toMatchObject([
    {
      state: "failed",
      model: A,
      error: { code: "id_retired", message: "client_request_id: Was retired." },
    },
  ]);
  expect(sandbox.ledger).toHaveLength(1);
});

test.each(["get", "sync"])(
  "a task that the service no longer shows fails its job after a day, by %s, with no fallback",
  async (method) => {
    const { jobs, sandbox, evolink } = jobsSetup({
      taskSeconds: 1e6,
      quirks: { taskRetentionHours: 1 },
    });
    const { task_id } = await jobs.start({ ...ROUTED, budgets: [fits(100)] });
    const after = async (ms) => {
      sandbox.advance(ms);
      await (method === "get" ? jobs.get(JOB.id) : jobs.sync());
      return (await jobs.list()).jobs[0];
    };
    expect((await after(2 * HOUR)).state).toBe("running");
    expect(await after(DAY)).toMatchObject({
      state: "failed",
      error: {
        code: "task_not_found",
        charge: "accepted",
        task_id,
        client_request_id: expect.stringMatching(/^job_[\da-f]{40}\.1$/),
        message: `The service no longer shows task ${task_id}.`,
      },
    });
    expect(sandbox.ledger).toHaveLength(1);
    expect(await evolink.budgets.status(fits(100))).toMatchObject({
      held: { uc: "0" },
      spent: { uc: "2600" },
    });
  },
);

test.each([
  [undefined, { state: "completed", results: [] }],
  ["failed", { state: "failed", error: { code: "task_failed" } }],
])(
  "a task that was only seen in a list, and has gone since, still ends its job: %s",
  async (outcome, expected) => {
    const { jobs, sandbox, evolink } = jobsSetup({
      outcome: () => outcome,
      quirks: { taskRetentionHours: 1 },
    });
    await jobs.start(JOB);
    await evolink.account.usage();
    sandbox.advance(2 * HOUR);
    expect(await jobs.get(JOB.id)).toMatchObject(expected);
  },
);

test("a job whose order another call has settled ends with no request", async () => {
  const { jobs, sandbox, evolink, clock } = jobsSetup();
  const { task_id } = await jobs.start(JOB);
  await evolink.tasks.get(task_id);
  const before = sandbox.requests.length;
  const seconds = expect.closeTo(clock.now() / 1000, -1);
  expect(await jobs.get(JOB.id)).toMatchObject({
    state: "completed",
    created_at: seconds,
    ended_at: seconds,
  });
  expect(sandbox.requests).toHaveLength(before);
});

test("a callback skips the pause, but not twice in two seconds", async () => {
  const { jobs, sandbox, sent } = jobsSetup({ taskSeconds: 600 });
  const { task_id: id } = await jobs.start(JOB);
  await jobs.get(JOB.id);
  const readsAfter = async (ms) => {
    sandbox.advance(ms);
    await jobs.fromCallback({ id });
    return sent("task").length;
  };
  expect([await readsAfter(0), await readsAfter(1000), await readsAfter(1100)]).toEqual([2, 2, 3]);
});

test("sync counts what it checks and ends, reads in one request, and leaves the resending of jobs to itself", async () => {
  const { jobs, sandbox, evolink, sent } = jobsSetup({
    taskSeconds: ({ input }) => Number(input.prompt),
  });
  for (const prompt of ["1", "2", "600"])
    await jobs.start({ ...JOB, id: prompt, input: { prompt } });
  sandbox.advance(5000);
  expect(await jobs.sync()).toEqual({ checked: 3, ended: 2, warnings: [] });
  expect(await jobs.sync()).toEqual({ checked: 1, ended: 0, warnings: [] });
  expect([...sent("tasks"), ...sent("task")]).toHaveLength(2);
  expect((await jobs.list({ state: "running" })).jobs).toMatchObject([{ id: "600" }]);

  sandbox.inject("submit", "drop_before", "drop_before");
  await jobs.start(JOB);
  await failure(
    evolink.tasks.submit(
      { model: A, input: JOB.input, client_request_id: "job_mine.1" },
      { maxRetries: 0 },
    ),
  );
  expect((await jobs.sync()).warnings).toEqual([
    expect.stringContaining("order job_mine.1 is unknown"),
  ]);
});

describe("hooks", () => {
  test.each([
    ["onStart", new InvalidInputError([{ path: "a", message: "b" }]), "queued"],
    ["onStart", Object.assign(new Error("a: b"), { name: "JobRefusal" }), "queued"],
    ["onEnd", new JobRefusal("a: b"), "completed"],
  ])(
    "%s is tried again after anything but onStart's own refusal (case %#)",
    async (name, error, state) => {
      const { jobs, sandbox, syncEvery } = jobsSetup(
        {},
        {},
        { [name]: () => Promise.reject(error) },
      );
      await jobs.start(JOB);
      expect((await syncEvery(60_000)).state).toBe(state);
      sandbox.advance(60_000);
      expect((await jobs.sync()).warnings).toEqual([`Job order-42: ${name} failed: a: b`]);
    },
  );

  test("a refusal needs no code, and stops a routed job too", async () => {
    const { jobs, sandbox } = jobsSetup(
      {},
      {},
      { onStart: () => Promise.reject(new JobRefusal("No.")) },
    );
    expect(await jobs.start(ROUTED)).toMatchObject({
      state: "failed",
      model: A,
      error: { code: "refused", retryable: false, charge: "none" },
    });
    expect(sandbox.ledger).toEqual([]);
  });

  test("onStart runs once for all of a job's models, and onEnd once where many see the end", async () => {
    const started = [];
    const { jobs, worker, sandbox, ended } = jobsSetup(
      { outcome: ({ model }) => (model === A ? "failed" : undefined) },
      {},
      { onStart: ({ state }) => started.push(state) },
    );
    await jobs.start(ROUTED);
    for (let turn = 0; turn < 4; turn++) {
      await Promise.all([1, 2, 3].map(() => worker().get(JOB.id)));
      sandbox.advance(3000);
    }
    expect([started, ended]).toMatchObject([
      ["queued"],
      [{ model: B, state: "completed", error: null }],
    ]);
  });

  test("a job that was queued for an hour names its last error", async () => {
    const { jobs, syncEvery } = jobsSetup({}, {}, { onStart: down });
    await jobs.start(JOB);
    expect((await syncEvery(HOUR)).error).toMatchObject({
      code: "job_expired",
      message: "The job was queued for over an hour. The last error was callback_failed.",
    });
  });
});

test("sync gives up on a store after a week, and prune then takes the job for good", async () => {
  const { jobs, evolink, syncEvery, clock } = jobsSetup(
    { quirks: { resultHours: 1000 } },
    { store: down },
  );
  await jobs.start(JOB);
  await syncEvery(DAY, 2);
  expect((await jobs.sync()).checked).toBe(1);
  await syncEvery(7 * DAY);
  expect((await jobs.sync()).checked).toBe(0);
  await evolink.orders.prune({ before: new Date(clock.now()) });
  expect(await jobs.get(JOB.id)).toMatchObject({
    state: "completed",
    input: {},
    results: [],
    cost: { uc: "2600" },
  });
});

describe("a price that is partly known", () => {
  test("is refused under a budget, of the job's or of its client's, and is otherwise bought", async () => {
    const { jobs, worker } = jobsSetup();
    expect((await failure(jobs.start({ ...SEARCH, budgets: [fits(1000)] }))).code).toBe(
      "uncheckable_budget",
    );
    expect((await failure(worker({ budgets: [fits(1000)] }).start(SEARCH))).code).toBe(
      "uncheckable_budget",
    );
    expect(await jobs.start(SEARCH)).toMatchObject({ state: "running", estimate: null });
  });

  test("passes a routed job to the models that can be checked, and a hint goes only to those that need it", async () => {
    const { jobs } = jobsSetup();
    const searching = { model: SEARCH.model, input: { model_params: { web_search: true } } };
    const job = {
      type: "video",
      input: { prompt: "a" },
      budgets: [fits(1e4)],
      models: [searching, "kling-v3-text-to-video"],
    };
    expect((await jobs.start({ ...job, id: "a" })).model).toBe("kling-v3-text-to-video");
    expect(
      (await jobs.start({ ...job, id: "b", pricing_parameters: { search_count: 1 } })).model,
    ).toBe(SEARCH.model);
    expect((await failure(jobs.start({ ...job, id: "c", models: [searching] }))).code).toBe(
      "uncheckable_budget",
    );
  });
});

test("a job is told from another by its models, their own inputs and its type, in any case", async () => {
  const { jobs, sandbox } = jobsSetup();
  await jobs.start({ ...ROUTED, models: [{ model: A, input: { seed: 1 } }] });
  expect(sandbox.ledger[0].input).toEqual({ ...JOB.input, seed: 1 });
  expect(
    (await jobs.start({ ...ROUTED, models: [{ model: A.toUpperCase(), input: { seed: 1 } }] })).id,
  ).toBe(JOB.id);
  for (const other of [
    { models: [A] },
    { models: [{ model: B, input: { seed: 1 } }] },
    { models: undefined },
  ])
    expect(await failure(jobs.start({ ...ROUTED, ...other }))).toMatchObject({
      code: "idempotency_conflict",
      problems: [{ path: "id", message: "Was already used for another job." }],
    });
  expect((await jobs.start({ ...JOB, id: "typed", type: "image" })).state).toBe("running");
});

test("two workers that start one id at once make one job, and another input loses", async () => {
  const { worker, sandbox } = jobsSetup();
  const inputs = [JOB.input, JOB.input, { prompt: "another" }];
  const outcomes = await Promise.all(
    inputs.map((input) =>
      worker()
        .start({ ...JOB, input })
        .catch((error) => error),
    ),
  );
  expect(outcomes.map(({ id, code }) => id ?? code)).toEqual([
    JOB.id,
    JOB.id,
    "idempotency_conflict",
  ]);
  expect(sandbox.ledger).toHaveLength(1);
});
