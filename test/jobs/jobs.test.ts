import { readFileSync } from "node:fs";
import { EvoLink, memoryJournal } from "evolink-sdk";
import { createJobs, JobRefusal } from "evolink-sdk/jobs";
import { createProbe } from "evolink-sdk/media";
import { describe, expect, test } from "vitest";
import { A, B, JOB, jobsSetup, ROUTED } from "../support/jobs.js";
import { bucket, down, never } from "../support/journals.js";
import { mp4 } from "../support/media.js";
import { fits } from "../support/order-contract.js";
import { failure, HOUR, IMAGE, png, setup } from "../support/setup.js";

const MINUTE = 60_000;
const firstFails = ({ model }) => (model === A ? "failed" : undefined);

describe("starting", () => {
  test("a job whose caller has gone is bought, stored and ended by sync alone", async () => {
    const { jobs, ended, syncEvery, evolink } = jobsSetup(
      { taskSeconds: 30 },
      { store: bucket().store },
    );
    const started = await jobs.start({ ...JOB, metadata: { user: "7" } });
    expect(started).toEqual({
      id: "order-42",
      state: "running",
      input: IMAGE.input,
      metadata: { user: "7" },
      model: A,
      task_id: expect.any(String),
      progress: null,
      results: [],
      estimate: expect.objectContaining({ uc: "2600" }),
      cost: null,
      error: null,
      steps: null,
      created_at: expect.any(Number),
      ended_at: null,
    });
    expect(await syncEvery(15_000)).toMatchObject({ state: "running", progress: 50 });
    await syncEvery(MINUTE, 2);
    expect(ended).toMatchObject([
      {
        state: "completed",
        cost: { uc: "2600" },
        results: [{ stored_url: expect.any(String) }],
        ended_at: expect.any(Number),
      },
    ]);
    expect(await jobs.sync()).toEqual({ checked: 0, ended: 0, warnings: [] });
    expect((await evolink.orders.list({ metadata: { user: "7" } })).orders).toHaveLength(1);
  });

  test("the same id, models and input give the same job, and anything else a conflict", async () => {
    const { sandbox, jobs, worker, sent } = jobsSetup();
    const job = (seed) => ({
      ...JOB,
      model: "nano-banana-beta",
      input: { prompt: "a", image_urls: [png(seed)] },
    });
    await Promise.all([jobs.start(job(1)), worker().start(job(1))]);
    const uploads = sent("upload").length;
    sandbox.settings.priceFactor = 9;
    expect(
      (await worker().start({ ...job(1), max_cost_usd: 0.0001, metadata: { a: "b" } })).metadata,
    ).toEqual({});
    for (const other of [job(2), JOB, ROUTED])
      expect((await failure(jobs.start(other))).code).toBe("idempotency_conflict");
    expect(sandbox.ledger).toHaveLength(1);
    expect(sent("upload")).toHaveLength(uploads);
  });

  test.each([
    [{ ...JOB, max_cost_usd: 0.001 }, "cost_exceeds_cap"],
    [{ ...ROUTED, max_cost_usd: 0.001 }, "cost_exceeds_cap"],
    [{ ...JOB, input: { promt: "a" } }, "invalid_input"],
    [{ ...JOB, id: undefined }, "invalid_input"],
    [{ ...JOB, skip_estimate: true }, "invalid_input"],
    [{ ...ROUTED, input: { prompt: "a", n: 2 } }, "no_model_fits"],
  ])("%j is refused with %s, and leaves no job", async (request, code) => {
    const { jobs } = jobsSetup();
    expect(await failure(jobs.start(request))).toMatchObject({ code, charge: "none" });
    expect(await jobs.list()).toEqual({ jobs: [], next_cursor: null });
  });

  test("jobs need a journal that keeps orders", () => {
    expect(() => createJobs(new EvoLink({ journal: new Map() }))).toThrow("memoryJournal()");
  });

  test("a job keeps its budgets, its callback and its measurements for a worker that has none", async () => {
    const { sandbox, worker, evolink } = jobsSetup();
    const budget = { id: "all", limit_usd: 5 };
    sandbox.inject("submit", "rate_limit");
    const starter = worker(
      { probe: createProbe(), budgets: [budget] },
      { callbackUrl: "https://example.com/done" },
    );
    const input = { prompt: "a", video_urls: [await mp4(4)] };
    expect(
      (await starter.start({ id: "a", model: "seedance-2.0-reference-to-video", input })).state,
    ).toBe("queued");
    sandbox.advance(MINUTE);
    await worker({ budgets: [fits(0)] }).sync();
    expect(sandbox.ledger).toMatchObject([{ input: { callback_url: "https://example.com/done" } }]);
    expect((await evolink.budgets.status(budget)).held.uc).toBe(`${9 * 90_000}`);
  });

  test("a job's estimate is that of its dearest model, and null if one is partial", async () => {
    const { jobs, evolink } = jobsSetup();
    expect((await jobs.start(ROUTED)).estimate).toEqual(
      (await evolink.pricing.estimate({ ...IMAGE, model: B })).total,
    );
    expect(
      (await jobs.start({ ...ROUTED, id: "b", models: [A, "gemini-3-pro-image-preview"] }))
        .estimate,
    ).toBeNull();
  });
});

describe("a queued job", () => {
  test("waits out a rate limit on its own model, and is then sent", async () => {
    const { sandbox, jobs, syncEvery, sent } = jobsSetup();
    sandbox.inject("submit", "rate_limit", "rate_limit");
    expect((await jobs.start(ROUTED)).state).toBe("queued");
    await jobs.get(JOB.id);
    expect(sent("submit")).toHaveLength(1);
    expect(await syncEvery(MINUTE, 3)).toMatchObject({ state: "completed", model: A });
  });

  test("fails after an hour, and its id is retired", async () => {
    const { sandbox, jobs, syncEvery, ended, evolink } = jobsSetup({
      faults: ({ route }) => (route === "submit" ? "rate_limit" : undefined),
    });
    await jobs.start(JOB);
    expect((await syncEvery(10 * MINUTE, 5)).state).toBe("queued");
    await syncEvery(10 * MINUTE);
    expect(ended).toMatchObject([
      {
        state: "failed",
        error: { code: "job_expired", message: expect.stringContaining("rate_limit_exceeded") },
      },
    ]);
    const [{ client_request_id }] = (await evolink.orders.list()).orders;
    expect((await failure(evolink.tasks.submit({ ...IMAGE, client_request_id }))).code).toBe(
      "id_retired",
    );
    expect(sandbox.ledger).toEqual([]);
  });

  test("fails at once on a full budget, and later if its price has risen", async () => {
    const { sandbox, jobs, syncEvery } = jobsSetup();
    expect(await jobs.start({ ...ROUTED, budgets: [fits(0)] })).toMatchObject({
      state: "failed",
      error: { code: "budget_exceeded" },
    });
    sandbox.inject("submit", "rate_limit");
    await jobs.start({ ...JOB, id: "b" });
    sandbox.settings.priceFactor = 2;
    expect(await syncEvery(2 * MINUTE)).toMatchObject({
      state: "failed",
      error: { code: "price_changed" },
    });
    expect(sandbox.ledger).toEqual([]);
  });

  test("can be cancelled, and a running one cannot", async () => {
    const { sandbox, jobs, syncEvery, ended } = jobsSetup({ taskSeconds: 1e6 });
    sandbox.inject("submit", "rate_limit");
    await jobs.start(JOB);
    expect(await jobs.cancel(JOB.id)).toMatchObject({ state: "cancelled", error: null });
    await syncEvery(MINUTE);
    await jobs.start({ ...JOB, id: "b" });
    expect((await jobs.cancel("b")).state).toBe("running");
    expect(await jobs.cancel("c")).toBeNull();
    expect({ ended: ended.length, tasks: sandbox.ledger.length }).toEqual({ ended: 1, tasks: 1 });
  });

  test("that is cancelled while onStart runs is never bought", async () => {
    const { sandbox, jobs } = jobsSetup({}, {}, { onStart: ({ id }) => jobs.cancel(id) });
    expect((await jobs.start(JOB)).state).toBe("cancelled");
    expect(sandbox.ledger).toEqual([]);
  });
});

describe("fallback", () => {
  test.each([
    ["a failed task", { outcome: firstFails }, "completed", B],
    ["a model that the key may not use", { allowedModels: [B] }, "completed", B],
    ["a failure for content", { outcome: () => "content_failure" }, "failed", A],
    ["a cancelled task", { outcome: () => "cancelled" }, "failed", A],
    ["an empty account", { balanceCredits: 0 }, "failed", A],
    ["no output", { outcome: () => "no_output" }, "failed", A],
    [
      "a task that is no longer shown",
      { taskSeconds: 1e6, quirks: { taskRetentionHours: 1 } },
      "failed",
      A,
    ],
  ])("after %s, a job ends as it should", async (_what, settings, state, model) => {
    const { jobs, syncEvery, ended } = jobsSetup(settings);
    await jobs.start(ROUTED);
    await syncEvery(13 * HOUR, 2);
    expect(ended).toMatchObject([{ state, model }]);
  });

  test("get alone takes a job through its models, and no further than three", async () => {
    const { sandbox, jobs } = jobsSetup({ outcome: () => "failed" });
    await jobs.start({ ...ROUTED, models: [A, B, "mj-v7", "nano-banana-beta"] });
    for (const _read of [1, 2, 3]) await jobs.get(JOB.id);
    expect(await jobs.get(JOB.id)).toMatchObject({
      state: "failed",
      error: { code: "service_error", charge: "accepted" },
    });
    expect(sandbox.ledger.map(({ model }) => model)).toEqual([A, B, "mj-v7"]);
  });
});

describe("a request in doubt", () => {
  const lost = { faults: ({ route }) => (route === "submit" ? "drop_after" : undefined) };

  test("is running, and is collected after five seconds", async () => {
    const { sandbox, jobs, syncEvery, sent } = jobsSetup();
    sandbox.inject("submit", "drop_after");
    expect(await jobs.start(JOB)).toMatchObject({ state: "running", task_id: null });
    await syncEvery(4200);
    expect(sent("submit")).toHaveLength(1);
    expect((await syncEvery(1000, 2)).state).toBe("completed");
    expect(sandbox.ledger).toHaveLength(1);
  });

  test("makes one twin at most from any number of workers, and goes on after tasks.resolve", async () => {
    const { sandbox, jobs, worker, syncEvery, evolink, alerts } = jobsSetup({
      ...lost,
      quirks: { ignoresKeys: true },
    });
    await jobs.start(JOB);

    for (let run = 1; run <= 20; run++) {
      sandbox.advance(MINUTE);
      await Promise.all([worker().sync(), jobs.sync(), jobs.get(JOB.id)]);
    }
    expect(sandbox.ledger).toHaveLength(2);
    const { state, error } = await jobs.get(JOB.id);
    expect({ state, ...error }).toMatchObject({
      state: "needs_review",
      charge: "possible",
      retry: "reconcile",
      candidates: sandbox.ledger.map(({ task_id }) => task_id).reverse(),
    });
    expect(alerts).toMatchObject([{ code: "needs_review", job_id: JOB.id }]);
    await evolink.tasks.resolve(error.client_request_id, { task_id: sandbox.ledger[0].task_id });
    expect(await syncEvery(MINUTE)).toMatchObject({ state: "completed", error: null });
    expect((await evolink.orders.list()).orders).toMatchObject([
      { job_id: JOB.id, possible_twins: [sandbox.ledger[1].task_id] },
    ]);
  });

  test("that is abandoned days later is sent afresh", async () => {
    const { sandbox, jobs, syncEvery, evolink } = jobsSetup();
    sandbox.inject("submit", "drop_before");
    await jobs.start(JOB);
    const { error } = await syncEvery(48 * HOUR);
    await evolink.tasks.resolve(error.client_request_id, { abandon: true });
    expect((await syncEvery(MINUTE, 2)).state).toBe("completed");
  });
});

describe("hooks", () => {
  test("a refusal fails the job with its own code, and onEnd still runs", async () => {
    const onStart = () => Promise.reject(new JobRefusal("No credits.", { code: "out_of_credits" }));
    const { sandbox, jobs, ended } = jobsSetup({}, {}, { onStart });
    expect((await jobs.start(ROUTED)).error).toMatchObject({
      code: "out_of_credits",
      message: "No credits.",
    });
    expect({ ended: ended.length, tasks: sandbox.ledger.length }).toEqual({ ended: 1, tasks: 0 });
  });

  test("each is repeated until it returns, with pauses that double", async () => {
    const calls = { onStart: 0, onEnd: 0 };
    const flaky = (name) => () => (++calls[name] < 3 ? down() : undefined);
    const { jobs, syncEvery } = jobsSetup(
      {},
      {},
      { onStart: flaky("onStart"), onEnd: flaky("onEnd") },
    );
    expect((await jobs.start(JOB)).state).toBe("queued");
    await syncEvery(1000, 11);
    expect(calls).toEqual({ onStart: 2, onEnd: 0 });
    await syncEvery(MINUTE, 6);
    expect(calls).toEqual({ onStart: 3, onEnd: 3 });
  });

  test("a worker that lacks a hook or the store leaves that step to another", async () => {
    const { keys, store } = bucket();
    let starts = 0;
    const hooks = { onStart: () => (++starts === 1 ? down() : undefined) };
    const { sandbox, jobs, worker, ended, syncEvery } = jobsSetup({}, { store }, hooks);
    await jobs.start(JOB);
    sandbox.advance(MINUTE);
    expect((await worker({}, {}).sync()).warnings).toEqual([
      expect.stringContaining("waits for a worker with"),
    ]);
    expect(sandbox.ledger).toEqual([]);
    await jobs.get(JOB.id);
    expect(await jobs.get(JOB.id)).toMatchObject({ state: "completed" });
    await worker({ store: undefined }).sync();
    expect({ keys, ended }).toEqual({ keys: [], ended: [] });
    await worker({}, {}).sync();
    expect({ keys: keys.length, ended }).toEqual({ keys: 1, ended: [] });
    await syncEvery(0);
    expect(ended).toHaveLength(1);
  });

  test("onEnd waits an hour at most for a store that fails, and a late bill still arrives", async () => {
    const { jobs, ended, syncEvery } = jobsSetup(
      { billDelaySeconds: 1000, billFactor: 1.5 },
      { store: down },
    );
    await jobs.start(JOB);
    expect(await syncEvery(0)).toMatchObject({ state: "completed", cost: null });
    expect((await syncEvery(59 * MINUTE)).cost.uc).toBe("3900");
    expect(ended).toEqual([]);
    await syncEvery(MINUTE);
    expect(ended).toHaveLength(1);
  });
});

describe("reading", () => {
  test("many workers together read a task every two seconds, and less after trouble", async () => {
    const { sandbox, jobs, worker, sent } = jobsSetup({ taskSeconds: 1e6 });
    await jobs.start(JOB);
    const readFor = async (seconds) => {
      const before = sent("task").length;
      for (let second = 0; second < seconds; second++) {
        await Promise.all([worker().get(JOB.id), jobs.get(JOB.id)]);
        sandbox.advance(1000);
      }
      return sent("task").length - before;
    };
    expect(await readFor(10)).toBe(5);
    sandbox.outage(HOUR);
    expect(await readFor(170)).toBe(6);
  });

  test("a callback that is delivered ends its job, and one for another task costs no request", async () => {
    const callbackUrl = "https://example.com/done";
    const seen = [];
    const callbackHandler = async (request) => {
      if (seen.push(request.url) === 1) return new Response(null, { status: 503 });
      await jobs.fromCallback(request);
    };
    const { sandbox, jobs, ended, clock } = jobsSetup(
      { taskSeconds: 30, callbackHandler },
      {},
      { callbackUrl },
    );
    await jobs.start(JOB);
    await clock.sleep(40_000);
    expect({ seen, ended }).toMatchObject({
      seen: [callbackUrl, callbackUrl],
      ended: [{ state: "completed" }],
    });
    const before = sandbox.requests.length;
    expect(await jobs.fromCallback({ id: "task-unified-1-other" })).toBeNull();
    expect(sandbox.requests).toHaveLength(before);
  });

  test("a flood of callbacks costs one read", async () => {
    const { jobs, sent } = jobsSetup({ taskSeconds: 1e6 });
    const { task_id: id } = await jobs.start(JOB);
    for (let count = 0; count < 20; count++) await jobs.fromCallback({ id, status: "completed" });
    expect(sent("task")).toHaveLength(1);
  });

  test("list filters and pages, a tenant sees only its own, and prune drops only what has ended", async () => {
    const { sandbox, jobs, evolink, syncEvery } = jobsSetup({
      taskSeconds: ({ task_id }) => (task_id.endsWith("2") ? 1e6 : 0),
    });
    for (const id of "abc")
      await jobs.start({ ...JOB, id, metadata: { user: id === "b" ? "8" : "7" } });
    await syncEvery(HOUR);
    const first = await jobs.list({ metadata: { user: "7" }, limit: 1 });
    expect(await jobs.list({ metadata: { user: "7" }, cursor: first.next_cursor })).toMatchObject({
      jobs: [{ id: "a" }],
      next_cursor: null,
    });
    expect((await jobs.list({ state: "running" })).jobs).toMatchObject([{ id: "c" }]);
    const tenant = createJobs(evolink.withOptions({ accountId: "tenant" }));
    expect({ job: await tenant.get("a"), ...(await tenant.list()) }).toMatchObject({
      job: null,
      jobs: [],
    });

    await evolink.orders.prune({ before: "1m" });
    const { state, input, results, cost } = await jobs.start({ ...JOB, id: "a" });
    expect({ state, input, results, cost: cost.uc }).toEqual({
      state: "completed",
      input: {},
      results: [],
      cost: "2600",
    });
    expect((await jobs.get("c")).input).toEqual(IMAGE.input);
    expect(sandbox.ledger).toHaveLength(3);
  });

  test("with a service, a store and a hook that never answer, every call returns within its timeoutMs", async () => {
    const { sandbox, jobs, worker, clock } = jobsSetup({}, { store: never }, { onEnd: never });
    const { task_id: id } = await jobs.start({ ...JOB, id: "sent" });
    const within = async (call) => {
      const from = clock.now();
      const [result] = await Promise.all([
        call({ timeoutMs: 5000 }).then((value) => ({ value, ms: clock.now() - from })),
        clock.sleep(6000),
      ]);
      expect(result.ms).toBeLessThan(5500);
      return result.value;
    };
    sandbox.outage(20_000, { fault: "stall_after", routes: ["submit", "task", "tasks"] });
    expect(await within((options) => jobs.start(JOB, options))).toMatchObject({
      state: "running",
      task_id: null,
    });
    await within((options) => jobs.get("sent", options));
    await within((options) => jobs.fromCallback({ id }, options));
    for (const _run of [1, 2])
      expect((await within((options) => worker().sync(options))).warnings).not.toEqual([]);
  });
});

test("a job that version 1 recorded is finished", async () => {
  const journal = memoryJournal();
  const row = JSON.parse(readFileSync("test/fixtures/stored/job-v1.json", "utf8"));
  await journal.orderStore.put(row);
  const { sandbox, syncEvery } = jobsSetup({ now: () => Date.UTC(2026, 10, 1) }, { journal });
  expect(await syncEvery(MINUTE, 2)).toMatchObject({
    id: "order-42",
    state: "completed",
    metadata: { user: "7" },
  });
  expect(sandbox.ledger).toMatchObject([
    { idempotency_key: "job_3bf8b157c4238eefe5ae4a66eca81c6b887d4dce.1" },
  ]);
});

test.each([
  [
    "was being failed",
    { closing: { to: "failed", error: { code: "refused", message: "No." } } },
    "failed",
    0,
  ],
  [
    "has a full budget for the day",
    {
      content: {
        input: {},
        files: {},
        requests: [
          {
            ...IMAGE,
            budgets: [fits(1, { per: "day" })],
            pricing_quote: { total_uc: "2600", total_known: true },
          },
        ],
      },
    },
    "failed",
    0,
  ],
  [
    "is the only record of its task",
    { state: "running", accepted: { task_id: "task-unified-1793491200-00000000" } },
    "completed",
    0,
  ],
  ["was running with no order yet", { state: "running" }, "completed", 1],
])("a job of version 1 that %s ends", async (_what, fields, state, bought) => {
  const journal = memoryJournal();
  const row = JSON.parse(readFileSync("test/fixtures/stored/job-v1.json", "utf8"));
  await journal.orderStore.put({
    ...row,
    data: JSON.stringify({ ...JSON.parse(row.data), ...fields }),
  });
  const { jobs, sandbox, syncEvery, evolink, client } = jobsSetup(
    { now: () => Date.UTC(2026, 10, 1) },
    { journal },
  );
  await client({ journal: undefined }).tasks.submit(IMAGE);
  await evolink.tasks.submit({ ...IMAGE, budgets: [fits(1, { per: "day" })] });
  await syncEvery(MINUTE, 2);
  expect([(await jobs.get("order-42")).state, sandbox.ledger.length - 2]).toEqual([state, bought]);
});

test.each([
  ["sold", { sale: { user: "7", id: "a" } }, "completed"],
  ["not sold", {}, "failed"],
])(
  "a job that version 1 completed and %s, whose link has died, is %s",
  async (_what, fields, state) => {
    const journal = memoryJournal();
    const row = JSON.parse(readFileSync("test/fixtures/stored/job-v1.json", "utf8"));
    await journal.orderStore.put(row);
    const { sandbox, syncEvery, worker } = jobsSetup(
      { now: () => Date.UTC(2026, 10, 1) },
      { journal },
    );
    const { task_id, results } = await syncEvery(MINUTE, 2);
    const needs = { start: false, end: true, store: true, bill: false };
    const old = JSON.parse(row.data);
    const ended = {
      state: "completed",
      ended_at: old.created_at,
      accepted: { task_id },
      needs,
      content: { ...old.content, results },
    };
    const { revision } = await journal.orderStore.get(row.key);
    await journal.orderStore.put({
      ...row,
      revision: revision + 1,
      data: JSON.stringify({ ...old, ...ended, ...fields }),
    });
    sandbox.advance(25 * HOUR);
    expect((await worker({ store: bucket().store }).wait("order-42")).state).toBe(state);
  },
);

test("the sandbox gives two songs with their covers, and a voice with no link", async () => {
  const { tasks, models } = setup({
    outcome: ({ model }) => (model.startsWith("suno") ? "songs" : "voice"),
  }).evolink;
  const run = async (model) =>
    tasks.run({ model, input: (await models.get(model)).example, skip_estimate: true });
  expect((await run("suno-v6")).results.map(({ kind }) => kind)).toEqual([
    "audio",
    "audio",
    "image",
    "image",
  ]);
  expect(await run("qwen-voice-design")).toMatchObject({
    results: [],
    result_data: { voice: expect.any(String) },
  });
});
