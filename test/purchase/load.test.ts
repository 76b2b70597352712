import { describe, expect, test } from "vitest";
import {
  batchOf,
  collect,
  failure,
  HOUR,
  IMAGE,
  png,
  prompts,
  tally,
  virtualSetup,
} from "../support/setup.js";

const MINUTE = 60_000;
const ORDER = { ...IMAGE, client_request_id: "order-42" };
const LONG = { startWindowMs: Number.POSITIVE_INFINITY };
const limited = (seconds) => ({
  status: 429,
  code: "rate_limit_exceeded",
  headers: { "retry-after": `${seconds}` },
});
const finished = (results) => results.filter(({ task }) => task).length;

describe("under a rate limit", () => {
  test("runBatch sits out a Retry-After of an hour", async () => {
    const { sandbox, evolink, clock } = virtualSetup();
    sandbox.inject("submit", limited(3600));
    const from = clock.now();
    expect(finished(await collect(evolink.tasks.runBatch(batchOf(30))))).toBe(30);
    expect(clock.now() - from).toBeGreaterThanOrEqual(HOUR);
  });

  test("runBatch gives up after ten minutes with nothing accepted", async () => {
    const { evolink, clock } = virtualSetup({ submitLimit: { requests: 0, retryAfter: false } });
    const from = clock.now();
    const results = await collect(evolink.tasks.runBatch(batchOf(30)));
    expect(Math.floor((clock.now() - from) / MINUTE)).toBeOneOf([10, 11]);
    expect(results).toMatchObject(Array(30).fill({ error: { charge: "none", retryable: true } }));
  });

  test("the client's other submits pause too, but not another key's", async () => {
    let apiKey = "sk-a";
    const { sandbox, evolink, clock } = virtualSetup({}, { maxRetries: 0, apiKey: () => apiKey });
    sandbox.inject("submit", limited(20));
    await failure(evolink.tasks.submit(IMAGE));
    const from = clock.now();
    const seconds = () => Math.round((clock.now() - from) / 10_000) * 10;
    apiKey = "sk-b";
    expect(await evolink.tasks.submit(IMAGE).then(seconds)).toBe(0);
    apiKey = "sk-a";
    expect(await evolink.tasks.submit(IMAGE).then(seconds)).toBe(20);
  });

  test("a single submit does not wait for an hour, and sends nothing", async () => {
    const { sandbox, evolink, sent } = virtualSetup();
    sandbox.inject("submit", limited(3600));
    for (const _call of [1, 2])
      expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
        status: 429,
        charge: "none",
        retry: "same_id",
      });
    expect(sent("submit")).toHaveLength(1);
  });

  test("one request probes while the rest wait", async () => {
    const { sandbox, evolink, clock } = virtualSetup({ submitMs: 1000 });
    const starts = [];
    sandbox.inject("submit", ...Array(10).fill(limited(5)));
    const onSubmit = () => starts.push(clock.now());
    await evolink.tasks.submitBatch(batchOf(10), { onSubmit });
    expect(starts[1] - starts[0]).toBeGreaterThanOrEqual(1000);
  });

  test("maxRetries: 0 is one POST for an item", async () => {
    const { evolink, sent } = virtualSetup({ submitLimit: { requests: 10 } });
    await collect(evolink.tasks.runBatch(batchOf(40), { maxRetries: 0 }));
    const keys = sent("submit").map(({ idempotency_key }) => idempotency_key);
    expect([keys.length, new Set(keys).size]).toEqual([40, 40]);
  });

  test.each([true, false])(
    "submitBatch keeps its start window (Retry-After: %s)",
    async (retryAfter) => {
      const { evolink, clock } = virtualSetup({ submitLimit: { requests: 10, retryAfter } });
      const from = clock.now();
      const report = await evolink.tasks.submitBatch(batchOf(40));
      expect([tally(report), report.stopped.code]).toEqual([
        { accepted: 10, not_submitted: 30 },
        "rate_limit_exceeded",
      ]);
      expect(clock.now() - from).toBeLessThan(26_000);
    },
  );
});

describe("a batch stops starting", () => {
  test("after five unknown outcomes in a row", async () => {
    const { sandbox, evolink } = virtualSetup({}, { maxRetries: 0 });
    sandbox.outage(HOUR, { fault: "server_error_before", routes: ["submit"] });
    const report = await evolink.tasks.submitBatch(batchOf(8), { concurrency: 1 });
    expect(tally(report)).toEqual({ outcome_unknown: 5, not_submitted: 3 });
    expect(report.stopped).toEqual({
      code: "outcome_unknown",
      retryable: true,
      message: expect.stringContaining("5 outcomes in a row are unknown"),
    });
  });

  test("but not when they are fewer, or are answers to earlier attempts", async () => {
    const { sandbox, evolink } = virtualSetup({}, { maxRetries: 0 });
    const four = [...Array(4).fill("stored_server_error"), undefined];
    sandbox.inject("submit", ...four, ...four, "stored_server_error");
    const options = { concurrency: 1 };
    const resume = await evolink.tasks.submitBatch(batchOf(12), options);
    const again = await evolink.tasks.submitBatch(batchOf(12), { ...options, resume });
    for (const report of [resume, again])
      expect([tally(report), report.stopped]).toEqual([
        { accepted: 3, outcome_unknown: 9 },
        undefined,
      ]);
  });

  test.each(["submit", "upload"])(
    "at its timeout, though each %s is only pausing",
    async (route) => {
      const { sandbox, evolink, clock } = virtualSetup();
      sandbox.outage(10_000, { fault: limited(20), routes: [route] });
      const inputs = prompts(30).map((input, index) => ({ ...input, image_urls: [png(index)] }));
      const report = await evolink.tasks.submitBatch(
        { model: "gpt-image-2", inputs },
        { timeoutMs: 15_000 },
      );
      await clock.sleep(2 * MINUTE);
      expect([tally(report), sandbox.ledger]).toEqual([{ not_submitted: 30 }, []]);
    },
  );

  test("when it is aborted between the record of an attempt and its POST", async () => {
    const controller = new AbortController();
    const entries = new Map();
    const set = (key, value) => entries.set(key, value) && /rows/.test(key) && controller.abort();
    const { evolink, sent } = virtualSetup(
      {},
      { journal: { get: (key) => entries.get(key), set } },
    );
    const report = await evolink.tasks.submitBatch(batchOf(1), { signal: controller.signal });
    expect([tally(report), report.stopped.code, sent("submit")]).toEqual([
      { not_submitted: 1 },
      "aborted",
      [],
    ]);
  });

  test("when what is really reserved passes the cap", async () => {
    const { sandbox, evolink } = virtualSetup();
    const onSubmit = () => Object.assign(sandbox.settings, { priceFactor: 10 });
    const batch = batchOf(10, { max_cost_usd: 0.05 });
    const report = await evolink.tasks.submitBatch(batch, { concurrency: 1, onSubmit });
    expect(tally(report)).toEqual({ accepted: 3, not_submitted: 7 });
    expect(report.stopped).toEqual({
      code: "cost_exceeds_cap",
      retryable: false,
      message: "The service has reserved $0.0803, which is above max_cost_usd 0.05.",
    });
  });

  test.each([
    [1.01, "price_changed"],
    [0.5, undefined],
  ])("when prices change by %d and the quote no longer holds: %s", async (priceFactor, code) => {
    const { sandbox, evolink } = virtualSetup({ submitMs: 10_000 });
    const { model, inputs } = batchOf(100);
    const { pricing_quote } = await evolink.pricing.estimate({ model, inputs });
    sandbox.settings.priceFactor = priceFactor;
    const report = await evolink.tasks.submitBatch({ model, inputs, pricing_quote }, LONG);
    expect([report.stopped?.code, report.complete]).toEqual([code, !code]);
  });

  test("but not because the rules cannot be read for a while", async () => {
    const { sandbox, evolink } = virtualSetup({ submitMs: 10_000, accountFactor: 0.5 });
    const onItem = () => sandbox.outage(HOUR, { routes: ["account_rules"] });
    const batch = batchOf(100, { max_cost_usd: 0.2 });
    expect((await evolink.tasks.submitBatch(batch, { ...LONG, onItem })).complete).toBe(true);
  });

  test("and still makes progress when approval has used up its start window", async () => {
    const { sandbox, client, clock } = virtualSetup();
    const fetch = (request, init) =>
      clock
        .sleep(request.method === "GET" ? 28_000 : 1000)
        .then(() => sandbox.fetch(request, init));
    const report = await client({ fetch }).tasks.submitBatch(batchOf(200));
    expect([tally(report).accepted > 9, report.stopped.code]).toEqual([true, "window_closed"]);
  });
});

describe("ids that are safe to follow", () => {
  test.each([
    ["a generated id", undefined, false],
    ["a given id", "spring", false],
    ["a journal", "spring", true],
  ])("with %s, the advice buys 100 tasks for 100", async (_what, client_request_id, hasJournal) => {
    const journal = hasJournal ? new Map() : undefined;
    const { sandbox, evolink, client } = virtualSetup({}, { journal, maxRetries: 0 });
    sandbox.inject("submit", "drop_after");
    const batch = batchOf(100, { client_request_id });
    const { error, batch_id } = (await collect(evolink.tasks.runBatch(batch))).find(
      (result) => result.error,
    );
    expect(error).toMatchObject({ batch_id, next_step: expect.stringContaining(`"${batch_id}"`) });
    const again = (id) =>
      (journal || !client_request_id ? client() : evolink).tasks.submitBatch({
        ...batch,
        client_request_id: id,
      });
    expect((await failure(again(error.client_request_id))).message).toContain(`"${batch_id}"`);
    await again(batch_id);
    expect(sandbox.ledger).toHaveLength(100);
  });

  test("an id that only looks like an item's is allowed", async () => {
    const { tasks } = virtualSetup({}, { journal: new Map() }).evolink;
    for (const client_request_id of ["shots", "shots.v2", "shots.01x", "run.2026.01"])
      expect((await tasks.submitBatch(batchOf(1, { client_request_id }))).complete).toBe(true);
  });

  const catalogue = (skus, more) => ({
    model: IMAGE.model,
    inputs: skus.map((prompt) => ({ prompt })),
    item_ids: skus,
    client_request_id: "spring",
    ...more,
  });

  test.each([true, false])("with item_ids, only new rows are bought", async (hasJournal) => {
    const journal = hasJournal ? new Map() : undefined;
    const { sandbox, evolink } = virtualSetup({}, { journal });
    const first = await evolink.tasks.submitBatch(catalogue(["a", "b", "c/ü"]));
    sandbox.advance(48 * HOUR);
    const options = { resume: journal ? undefined : first };
    const { items } = await evolink.tasks.submitBatch(catalogue(["d", "c/ü", "a"]), options);
    expect(items).toMatchObject([
      { client_request_id: "spring.d", replayed: false },
      { client_request_id: "spring.c/ü", task_id: first.items[2].task_id },
      { client_request_id: "spring.a", task_id: first.items[0].task_id },
    ]);
    const edited = catalogue(["a"], { inputs: [{ prompt: "another" }] });
    expect(await failure(evolink.tasks.submitBatch(edited, options))).toMatchObject({
      code: "idempotency_conflict",
      charge: "accepted",
      message: expect.stringContaining("spring.a"),
    });
    for (const other of [
      catalogue(["a"], { item_ids: undefined }),
      catalogue(["a"], { client_request_id: "spring.a" }),
    ])
      expect((await failure(evolink.tasks.submitBatch(other, options))).name).toBe(
        "InvalidInputError",
      );
    expect(sandbox.ledger).toHaveLength(4);
  });

  test.each([
    [["a"], "1 ids for 2 inputs"],
    [["a", "a"], '"a" is there twice'],
    [["a", " "], "item_ids[1]"],
  ])("item_ids %j are refused", async (item_ids, words) => {
    const error = await failure(virtualSetup().evolink.tasks.submitBatch(batchOf(2, { item_ids })));
    expect(error.message).toContain(words);
  });
});

describe("workers on one journal, at a node that ignores keys", () => {
  const workers = (submitMs) =>
    virtualSetup({ submitMs, quirks: { ignoresKeys: true } }, { journal: new Map() });

  test.each([
    [3000, 0],
    [150_000, 0],
    [150_000, 40_000],
  ])(
    "a POST of %i ms is not repeated by a worker that comes after %i",
    async (submitMs, laterMs) => {
      const { sandbox, client, clock } = workers(submitMs);
      const results = await Promise.all([
        client().tasks.submit(ORDER),
        clock.sleep(laterMs).then(() => client().tasks.submit(ORDER)),
        // This one's clock is ten minutes fast.
        clock
          .sleep(laterMs)
          .then(() =>
            client({ clock: { ...clock, now: () => clock.now() + 10 * MINUTE } }).tasks.submit(
              ORDER,
            ),
          ),
      ]);
      expect([sandbox.ledger.length, new Set(results.map(({ task_id }) => task_id)).size]).toEqual([
        1, 1,
      ]);
    },
  );

  /** A worker that stops in the middle of its POST, until `wake` is called. */
  async function frozenWorker({ sandbox, client, clock }) {
    const frozen = {};
    await new Promise((isFrozen) => {
      const fetch = async (request, init) => {
        if (request.method === "POST")
          await new Promise((wake) => isFrozen(Object.assign(frozen, { wake })));
        return sandbox.fetch(request, init);
      };
      frozen.submitted = client({
        fetch,
        clock: { ...clock, setTimer: () => () => {} },
      }).tasks.submit(ORDER);
    });
    return frozen;
  }

  test("another takes over within 15 s, and a second task is recorded and warned of", async () => {
    const journal = new Map();
    const context = virtualSetup({ quirks: { ignoresKeys: true } }, { journal });
    const frozen = await frozenWorker(context);
    const from = context.clock.now();
    const { task_id } = await context.client().tasks.submit(ORDER);
    expect(Math.floor((context.clock.now() - from) / 5000)).toBe(2);
    frozen.wake();
    const late = await frozen.submitted;
    expect(late.warnings).toEqual([expect.stringContaining(`${task_id} and ${late.task_id}`)]);
    expect((await context.client().orders.get(ORDER.client_request_id)).possible_twins).toEqual([
      late.task_id,
    ]);
  });

  test("nobody waits for an attempt that has ended", async () => {
    const { sandbox, client, clock } = workers(0);
    sandbox.inject("submit", "drop_before");
    await failure(client().tasks.submit(ORDER, { maxRetries: 0 }));
    const from = clock.now();
    await client().tasks.submit(ORDER);
    expect(clock.now() - from).toBeLessThan(2000);
  });
});

test.each([
  [2 * HOUR, 24.5 * HOUR, "resend_window_expired"],
  [30 * HOUR, 25 * HOUR, "resend_window_expired"],
  [2 * HOUR, HOUR, undefined],
])(
  "an attempt by a clock %i ms fast, repeated after %i, gives %s",
  async (fastMs, laterMs, code) => {
    const { sandbox, client, clock } = virtualSetup({}, { journal: new Map(), maxRetries: 0 });
    sandbox.inject("submit", "drop_after");
    await failure(
      client({ clock: { ...clock, now: () => clock.now() + fastMs } }).tasks.submit(ORDER),
    );
    sandbox.advance(laterMs);
    const result = await client()
      .tasks.submit(ORDER)
      .catch((error) => error);
    expect([result.code, sandbox.ledger.length]).toEqual([code, 1]);
  },
);

test("a record from the future is not trusted, even if the service never told its time", async () => {
  const { sandbox, client, clock } = virtualSetup({}, { journal: new Map(), maxRetries: 0 });
  const request = { ...ORDER, skip_estimate: true };
  sandbox.inject("submit", "drop_after");
  await failure(
    client({ clock: { ...clock, now: () => clock.now() + 2 * HOUR } }).tasks.submit(request),
  );
  expect((await failure(client().tasks.submit(request))).code).toBe("resend_window_expired");
});

describe("cold calls share their reads", () => {
  test.each([
    [IMAGE.model, 0],
    ["suno-v6-beta", 300],
  ])("200 submits of %s, with reads of %i ms", async (model, readMs) => {
    const { sandbox, client, clock } = virtualSetup({ quirks: { accountPrices: false } });
    const fetch = (request, init) => clock.sleep(readMs).then(() => sandbox.fetch(request, init));
    const { tasks } = client({ fetch });
    await Promise.all(prompts(200).map((input) => tasks.submit({ model, input })));
    expect(sandbox.requests.length - 200).toBeLessThanOrEqual(10);
  });

  test("and their failures, but not an abort", async () => {
    const { sandbox, evolink, sent } = virtualSetup({}, { maxRetries: 0, apiKey: "" });
    sandbox.inject("rules", "stall_before", "stall_before");
    const calls = prompts(50).map((_input, index) =>
      evolink.pricing.estimate(IMAGE, { timeoutMs: index < 2 ? 100 : undefined }),
    );
    const results = await Promise.allSettled(calls);
    expect(results.filter(({ value }) => value)).toHaveLength(48);
    sandbox.advance(HOUR);
    sandbox.outage(HOUR);
    await Promise.all(prompts(50).map(() => failure(evolink.pricing.estimate(IMAGE))));
    expect(sent("rules").length).toBeLessThanOrEqual(8);
  });
});
