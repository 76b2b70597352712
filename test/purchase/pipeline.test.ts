import * as sdk from "evolink-sdk";
import { describe, expect, test } from "vitest";
import {
  batchOf,
  collect,
  failure,
  HOUR,
  IMAGE,
  prompts,
  tally,
  virtualSetup,
} from "../support/setup.js";

const ORDER = { ...IMAGE, client_request_id: "order-42" };
const REFUSAL = { status: 400, code: "invalid_parameters" };
const copy = (value) => JSON.parse(JSON.stringify(value));

/** A journal that cannot write the keys that match `journal.broken`. */
function brokenJournal(broken) {
  const entries = new Map();
  return {
    broken,
    get: (key) => entries.get(key),
    async set(key, value) {
      if (this.broken?.test(`${key} ${value}`)) throw new Error("disk full");
      entries.set(key, value);
    },
  };
}

describe("warnings reach the caller", () => {
  test("of run, when the journal fails after acceptance", async () => {
    const { evolink, sandbox } = virtualSetup({}, { journal: brokenJournal(/task_id/) });
    const { warnings } = await evolink.tasks.run(ORDER);
    expect(warnings).toEqual([expect.stringMatching(`${sandbox.ledger[0].task_id}.*disk full`)]);
  });

  test("of runBatch, each on the item that it concerns", async () => {
    const { evolink } = virtualSetup({}, { journal: brokenJournal(/2026\.01.*task_id/) });
    const inputs = [...prompts(2), { prompt: "a".repeat(9000) }, { prompt: "fine" }];
    const onItem = ({ index }) => (index === 0 ? Promise.reject(new Error("no database")) : null);
    const results = await collect(evolink.tasks.runBatch(batchOf(0, { inputs }), { onItem }));
    expect(results.sort((a, b) => a.index - b.index).map(({ warnings }) => warnings)).toEqual([
      ["onItem threw: no database"],
      [expect.stringContaining("disk full")],
      [expect.stringContaining("inputs[2].prompt")],
      [],
    ]);
  });

  test("when an option does nothing, or onSubmit throws", async () => {
    const { evolink } = virtualSetup();
    const onSubmit = () => Promise.reject(new Error("no database"));
    const options = { concurrency: 2, startWindowMs: 1, resume: {}, onSubmit };
    expect((await evolink.tasks.submit(IMAGE, options)).warnings).toEqual([
      "options.concurrency is for batches, and was not used.",
      "options.startWindowMs is for batches, and was not used.",
      "options.resume is for batches, and was not used.",
      "onSubmit threw: no database",
    ]);
  });

  test("when only a part of the price is known", async () => {
    const request = { model: "gemini-3-pro-image-preview", input: { prompt: "a" } };
    expect((await virtualSetup().evolink.tasks.submit(request)).warnings).toEqual([
      "Only part of the price is known. It also depends on input_tokens, output_tokens.",
    ]);
  });
});

test("onSubmit is called by submit and by runBatch", async () => {
  const { evolink, sandbox } = virtualSetup();
  const seen = [];
  const onSubmit = ({ task_id }) => seen.push(task_id);
  await evolink.tasks.submit(IMAGE, { onSubmit });
  await collect(evolink.tasks.runBatch(batchOf(2), { onSubmit }));
  expect(seen).toEqual(sandbox.ledger.map(({ task_id }) => task_id));
});

describe("an apiKey function", () => {
  function recording(options) {
    const { sandbox, client } = virtualSetup(options);
    const keys = new Set();
    const fetch = (input, init) => {
      keys.add(init.headers.authorization);
      return sandbox.fetch(input, init);
    };
    let turn = 0;
    return { keys, sandbox, evolink: client({ fetch, apiKey: async () => `sk-${turn++}` }) };
  }

  test("is asked once for a call", async () => {
    const { evolink, keys } = recording();
    await collect(evolink.tasks.runBatch(batchOf(3)));
    expect([...keys].filter(Boolean)).toEqual(["Bearer sk-0"]);
  });

  test("is asked again if its token expires during the wait", async () => {
    const { evolink, sandbox } = recording();
    sandbox.inject("task", "key_expired");
    expect((await evolink.tasks.run(IMAGE)).status).toBe("completed");
  });

  test("that gives nothing never falls back on the environment", async () => {
    process.env.EVOLINK_API_KEY = "sk-operator";
    const { evolink } = virtualSetup({}, { apiKey: () => undefined });
    const error = await failure(evolink.tasks.submit(IMAGE));
    delete process.env.EVOLINK_API_KEY;
    expect(error.code).toBe("missing_api_key");
  });
});

describe("a repeated batch that fails before sending speaks for all its items", () => {
  test.each([
    ["accepted", [REFUSAL, REFUSAL, REFUSAL, undefined, REFUSAL]],
    ["possible", [REFUSAL, REFUSAL, "drop_after", REFUSAL, REFUSAL]],
    ["none", Array(5).fill(REFUSAL)],
  ])("%s", async (charge, faults) => {
    for (const journal of [new Map(), undefined]) {
      const { sandbox, evolink } = virtualSetup({}, { journal, maxRetries: 0 });
      sandbox.inject("submit", ...faults);
      const report = await evolink.tasks.submitBatch(batchOf(5), { concurrency: 1 });
      const resume = journal ? undefined : report;
      for (const [batch, options] of [
        [batchOf(5, { max_cost_usd: 0.001 }), { resume }],
        [batchOf(1), { resume, signal: AbortSignal.abort() }],
        [batchOf(5), { resume, concurrency: 0 }],
      ])
        expect(await failure(evolink.tasks.submitBatch(batch, options))).toMatchObject({
          charge,
          batch_id: report.client_request_id,
        });
    }
  });

  test("and a journal that cannot be read proves nothing", async () => {
    const journal = { get: () => Promise.reject(new Error("down")), set: () => {} };
    const { tasks } = virtualSetup({}, { journal }).evolink;
    for (const call of [() => tasks.submitBatch(batchOf(2)), () => tasks.submit(ORDER)])
      expect(await failure(call())).toMatchObject({
        code: "journal_unavailable",
        charge: "possible",
        retry: "same_id",
        retryable: true,
      });
  });
});

describe("resume", () => {
  test("counts the 23 hours from an item's own first attempt", async () => {
    const { sandbox, evolink } = virtualSetup({}, { maxRetries: 0 });
    sandbox.inject("submit", "connection_refused", "drop_after");
    const first = await evolink.tasks.submitBatch(batchOf(1));
    sandbox.advance(24 * HOUR);
    const second = await evolink.tasks.submitBatch(batchOf(1), { resume: copy(first) });
    sandbox.advance(HOUR);
    const third = await evolink.tasks.submitBatch(batchOf(1), { resume: copy(second) });
    expect([third.complete, third.started_at, sandbox.ledger.length]).toEqual([
      true,
      first.started_at,
      1,
    ]);
  });

  test("keeps that time and key through any number of reports", async () => {
    const { sandbox, evolink, client } = virtualSetup({}, { maxRetries: 0 });
    sandbox.inject("submit", "drop_after", "drop_before");
    const first = await evolink.tasks.submitBatch(batchOf(1));
    const other = await client({ apiKey: "sk-other" }).tasks.submitBatch(batchOf(1), {
      resume: first,
    });
    expect(other.items[0].error).toMatchObject({ code: "credential_changed", retry: "reconcile" });
    sandbox.advance(20 * HOUR);
    const second = await evolink.tasks.submitBatch(batchOf(1), { resume: copy(first) });
    sandbox.advance(5 * HOUR);
    const third = await evolink.tasks.submitBatch(batchOf(1), { resume: copy(second) });
    expect(third.items[0].error.code).toBe("resend_window_expired");
  });

  test("records a task that the journal failed to record", async () => {
    const journal = brokenJournal(/accepted$/);
    const { sandbox, evolink } = virtualSetup({}, { journal });
    const resume = await evolink.tasks.submitBatch(batchOf(2));
    journal.broken = undefined;
    await evolink.tasks.submitBatch(batchOf(2), { resume });
    sandbox.advance(48 * HOUR);
    const { items } = await evolink.tasks.submitBatch(batchOf(2));
    expect(items).toMatchObject(
      sandbox.ledger.map(({ task_id }) => ({ task_id, replayed: true, reserved: { uc: "2600" } })),
    );
  });

  test("takes a report in the form that version 0.1 wrote", async () => {
    const { sandbox, evolink, client } = virtualSetup({}, { maxRetries: 0 });
    sandbox.inject("submit", "drop_after");
    const report = await evolink.tasks.submitBatch(batchOf(2));
    const items = report.items.map(
      ({ first_attempt: _first, reserved: _reserved, ...item }) => item,
    );
    const resume = { ...report, items };
    expect(tally(await client().tasks.submitBatch(batchOf(2), { resume }))).toEqual({
      accepted: 2,
    });
    sandbox.advance(24 * HOUR);
    expect(tally(await client().tasks.submitBatch(batchOf(2), { resume }))).toEqual({
      accepted: 1,
      outcome_unknown: 1,
    });
    expect(sandbox.ledger).toHaveLength(2);
  });
});

test("a name that may be an alias is not sent while the catalog is down", async () => {
  const { sandbox, client, sent } = virtualSetup();
  const request = { ...ORDER, model: "suno-v6-beta", skip_estimate: true };
  await client().tasks.submit(request);
  sandbox.outage(HOUR, { routes: ["catalog"] });
  expect(await failure(client().tasks.submit(request))).toMatchObject({
    status: 503,
    retryable: true,
  });
  expect(sent("submit")).toHaveLength(1);
  // Its pricing rule confirms the name just as well.
  expect((await client().tasks.submit({ ...request, skip_estimate: false })).replayed).toBe(true);
});

test("tasks.resolve reads the task, and records only one that fits", async () => {
  const { sandbox, evolink } = virtualSetup({}, { journal: new Map(), maxRetries: 0 });
  const other = await evolink.tasks.submit({
    ...ORDER,
    model: "mj-v7",
    client_request_id: "other",
  });
  sandbox.inject("submit", "drop_after");
  await failure(evolink.tasks.submit(ORDER));
  const resolve = (task_id) => evolink.tasks.resolve("order-42", { task_id });
  expect(await failure(resolve("task-unified-0-mistyped"))).toMatchObject({
    code: "task_not_found",
    charge: "possible",
  });
  expect((await failure(resolve(other.task_id))).message).toContain("mj-v7");
  await resolve(sandbox.ledger[1].task_id);
  expect((await evolink.tasks.submit(ORDER)).task_id).toBe(sandbox.ledger[1].task_id);
});

describe("on sandbox.clock", () => {
  test("the client sees the time that the sandbox has skipped", async () => {
    const { sandbox, evolink } = virtualSetup({}, { journal: new Map(), maxRetries: 0 });
    sandbox.inject("submit", "drop_after");
    await failure(evolink.tasks.submit(ORDER));
    sandbox.advance(25 * HOUR);
    expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
      name: "OutcomeUnknownError",
      code: "resend_window_expired",
      next_step: expect.stringContaining("tasks.resolve"),
    });
    expect(sandbox.ledger).toHaveLength(1);
  });

  test("pauses, stalls and slow submits pass in virtual time", async () => {
    const { sandbox, evolink, clock } = virtualSetup({ taskSeconds: 500, submitMs: 60_000 });
    sandbox.inject("submit", "stall_before", "stall_after");
    const from = clock.now();
    await evolink.tasks.run(IMAGE);
    expect(clock.now() - from).toBeGreaterThan(680_000);
  });
});

describe("retryable", () => {
  test.each([
    ["rate_limit", ORDER, true],
    ["connection_refused", IMAGE, true],
    ["drop_after", ORDER, true],
    // The same call would make another id, and buy again.
    ["drop_after", IMAGE, false],
    ["key_expired", ORDER, false],
    [REFUSAL, ORDER, false],
    [{ status: 402, code: "insufficient_quota" }, ORDER, false],
    [{ status: 402, code: "key_daily_quota_exhausted" }, ORDER, true],
    [{ status: 409, code: "idempotency_conflict" }, ORDER, false],
  ])("after %j for %j is %s", async (fault, request, retryable) => {
    const { sandbox, evolink } = virtualSetup({}, { maxRetries: 0 });
    sandbox.inject("submit", fault);
    expect((await failure(evolink.tasks.submit(request))).retryable).toBe(retryable);
  });

  test("holds for a wait that ran out, and not for a task that failed", async () => {
    const { tasks } = virtualSetup({ taskSeconds: 60, outcome: () => "failed" }).evolink;
    expect((await failure(tasks.run(ORDER, { timeoutMs: 5000 }))).retryable).toBe(true);
    expect((await failure(tasks.run(ORDER))).retryable).toBe(false);
  });
});

describe("errorFromJSON", () => {
  test("gives back the class and the fields of every kind of error", async () => {
    const { sandbox, evolink } = virtualSetup(
      { taskSeconds: 60, outcome: () => "failed" },
      { maxRetries: 0 },
    );
    const { tasks } = evolink;
    sandbox.inject("submit", REFUSAL, "connection_refused", "drop_before");
    const errors = [];
    for (const [request, options] of [
      [IMAGE],
      [IMAGE],
      [IMAGE],
      [{ ...IMAGE, input: {} }],
      [{ ...IMAGE, max_cost_usd: 0.001 }],
      [IMAGE, { signal: AbortSignal.abort() }],
      [IMAGE, { timeoutMs: 1000 }],
      [IMAGE],
    ])
      errors.push(await failure(tasks.run(request, options)));
    expect(new Set(errors.map(({ name }) => name)).size).toBe(8);
    for (const error of errors)
      for (const carried of [copy(error), JSON.stringify(error)]) {
        const rebuilt = sdk.errorFromJSON(carried);
        expect(rebuilt.constructor).toBe(error.constructor);
        expect([sdk.isEvoLinkError(rebuilt), rebuilt.toJSON()]).toEqual([true, error.toJSON()]);
      }
  });

  test("refuses what is no error, and lets no member replace a method", () => {
    expect(() => sdk.errorFromJSON("oops")).toThrow("json");
    const json = '{"name":"Odd","message":"m","code":"c","toJSON":1,"__proto__":{}}';
    expect(sdk.errorFromJSON(json).toJSON()).toEqual({
      name: "Odd",
      message: "m",
      code: "c",
      charge: "possible",
      retryable: false,
    });
  });
});

test("costs can be added up with the main entry alone", () => {
  expect(sdk.sumMoney([sdk.toMoney("0.05", "usd"), sdk.toMoney(1, "credits")]).uc).toBe("44000");
});
