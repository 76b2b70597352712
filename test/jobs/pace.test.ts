// When a job is sent, read and finished, and what a look at it costs.
import { memoryJournal } from "evolink-sdk";
import { createJobs, JobRefusal } from "evolink-sdk/jobs";
import { describe, expect, test } from "vitest";
import { A, JOB, jobsSetup, ROUTED } from "../support/jobs.js";
import { bucket, down, never, watchedJournal, wrapJournal } from "../support/journals.js";
import { fits } from "../support/order-contract.js";
import { failure, HOUR, png, STILL } from "../support/setup.js";

const MINUTE = 60_000;
const SLOW = { ...STILL, taskSeconds: 1e6 };

test.each([
  ["has ended", {}, {}, 1, 0],
  ["runs", SLOW, {}, 4, 0],
  ["waits for its store", {}, { store: down }, 2, 2],
])("a look at a job that %s is cheap", async (_what, settings, options, inGet, writesInSync) => {
  const { journal, during } = watchedJournal();
  const { jobs, sandbox, syncEvery } = jobsSetup(settings, { journal, ...options });
  await jobs.start(JOB);
  await syncEvery(3000, 2);
  sandbox.advance(3000);
  const { reads, writes } = await during(() => jobs.get(JOB.id));
  expect(reads + writes).toBeLessThanOrEqual(inGet);
  expect((await during(() => jobs.sync())).writes).toBeLessThanOrEqual(writesInSync);
});

describe("reading", () => {
  test("after trouble, the first good read brings the pace back to two seconds", async () => {
    const { jobs, sandbox, sent } = jobsSetup(SLOW);
    await jobs.start(JOB);
    const readsAfter = async (...pauses) => {
      const before = sent("task").length;
      for (const ms of pauses) {
        sandbox.advance(ms);
        await jobs.get(JOB.id);
      }
      return sent("task").length - before;
    };
    await readsAfter(0);
    sandbox.outage(20_000);
    expect(await readsAfter(2100, 3000, 1100, 7000, 1100)).toBe(3);
    expect(await readsAfter(16_000, 2000, 2000)).toBe(3);
  });

  test("a read with no progress keeps the last that was given", async () => {
    const { jobs, worker, sandbox } = jobsSetup({ ...STILL, taskSeconds: 100 });
    await jobs.start(JOB);
    sandbox.advance(50_000);
    await jobs.get(JOB.id);
    sandbox.advance(10_000);
    const fetch = async (...args) =>
      Response.json({ ...(await (await sandbox.fetch(...args)).json()), progress: null });
    expect((await worker({ fetch }).get(JOB.id)).progress).toBe(50);
  });

  test("a pause that a wrong clock has set far ahead is not kept", async () => {
    const { jobs, worker, sent, clock } = jobsSetup(SLOW);
    await jobs.start(JOB);
    const readsWhenFastBy = async (ms) => {
      await worker({ clock: { now: () => clock.now() + ms, sleep: clock.sleep } }).get(JOB.id);
      await jobs.get(JOB.id);
      return sent("task").length;
    };
    expect([await readsWhenFastBy(598_000), await readsWhenFastBy(HOUR)]).toEqual([1, 3]);
  });

  test("a worker of another account sees and reads nothing", async () => {
    const { jobs, worker, sent } = jobsSetup({ accountOf: (key) => key });
    await jobs.start(JOB);
    expect(await worker({ apiKey: "sk-another-key" }).get(JOB.id)).toBeNull();
    expect(sent("task")).toEqual([]);
  });

  test("a task that was only seen in a list is read for its results, however late and whatever fails first", async () => {
    const { jobs, sandbox, evolink, syncEvery } = jobsSetup();
    await jobs.start(JOB);
    await evolink.account.usage();
    sandbox.advance(2 * HOUR);
    sandbox.outage(1000);
    for (const _run of [1, 2]) expect((await syncEvery(0)).state).toBe("running");
    expect(await syncEvery(MINUTE)).toMatchObject({ state: "completed", results: { length: 1 } });
  });

  test("a late bill reaches a job that has nothing else left to do", async () => {
    const { jobs, syncEvery } = jobsSetup({ billDelaySeconds: 100 });
    await jobs.start(JOB);
    expect([(await syncEvery(0)).cost, (await syncEvery(2 * MINUTE)).cost.uc]).toEqual([
      null,
      "2600",
    ]);
  });
});

describe("sending", () => {
  test("a POST that is still in flight is not sent again, and one whose worker has gone silent is", async () => {
    const journal = memoryJournal();
    const { jobs, worker, sandbox, sent, clock } = jobsSetup(STILL, { journal });
    const stop = new AbortController();
    let isAlive = true;
    const mortal = wrapJournal((_name, run) => (isAlive ? run() : down()), journal);
    const posted = new Promise((resolve) => {
      sandbox.settings.faults = ({ route }) =>
        route === "submit" && sent("submit").length === 1
          ? (resolve() ?? "stall_before")
          : undefined;
    });
    const starting = worker({ journal: mortal }).start(JOB, { signal: stop.signal });
    await posted;
    const postsAfter = async (ms) => {
      await clock.sleep(ms);
      await jobs.get(JOB.id);
      return sent("submit").length;
    };
    expect(await postsAfter(20_500)).toBe(1);
    isAlive = false;
    expect(await postsAfter(8000)).toBe(1);
    expect(await postsAfter(3000)).toBe(2);
    stop.abort();
    await starting;
    expect(sandbox.ledger).toHaveLength(1);
  });

  test("a request in doubt outlasts an outage, with pauses that grow to ten minutes", async () => {
    const { jobs, sandbox, sent, syncEvery } = jobsSetup(STILL);
    sandbox.outage(3 * HOUR, { routes: ["submit"] });
    await jobs.start(JOB);
    await syncEvery(MINUTE, 59);
    expect(sent("submit").length).toBeGreaterThanOrEqual(8);
    expect(sent("submit").length).toBeLessThanOrEqual(11);
    await syncEvery(10 * MINUTE, 12);
    expect(await syncEvery(MINUTE, 12)).toMatchObject({ state: "completed" });
    expect(sandbox.ledger).toHaveLength(1);
  });

  test("a job that needs review is not sent again", async () => {
    const { jobs, sandbox, sent, syncEvery } = jobsSetup();
    sandbox.inject("submit", "stored_server_error");
    await jobs.start(JOB);
    await syncEvery(10 * MINUTE, 3);
    expect(sent("submit")).toHaveLength(2);
  });

  test("a job whose task a person has named has no error", async () => {
    const { jobs, sandbox, evolink, syncEvery } = jobsSetup(SLOW);
    sandbox.inject("submit", "drop_after");
    await jobs.start(JOB);
    const { error } = await syncEvery(23 * HOUR);
    await evolink.tasks.resolve(error.client_request_id, { task_id: sandbox.ledger[0].task_id });
    expect(await jobs.get(JOB.id)).toMatchObject({ state: "running", error: null });
  });

  test("a routed job is not passed to its second model because the first one's price cannot be read", async () => {
    const faults = ({ path }) => (path.includes(A) ? "server_error_before" : undefined);
    const { jobs, sandbox } = jobsSetup({ faults });
    expect([(await failure(jobs.start(ROUTED))).retryable, sandbox.ledger]).toEqual([true, []]);
  });

  test("a daily budget that is full fails a job at once, and does not queue it for tomorrow", async () => {
    const { jobs } = jobsSetup();
    const budgets = [fits(1, { per: "day" })];
    await jobs.start({ ...JOB, id: "first", budgets });
    expect(await jobs.start({ ...JOB, budgets })).toMatchObject({
      state: "failed",
      error: { code: "budget_exceeded" },
    });
  });

  test.each([
    ["is aborted before its POST", (_sandbox, stop) => stop.abort()],
    ["cannot connect", (sandbox) => sandbox.inject("submit", "connection_refused")],
  ])("a start that %s leaves the job for sync", async (_what, disturb) => {
    const stop = new AbortController();
    const journal = wrapJournal((name, run, row) => {
      if (name === "put" && row.revision === 2 && sandbox.ledger.length === 0 && isStarting)
        disturb(sandbox, stop);
      return run();
    });
    const { jobs, sandbox, syncEvery } = jobsSetup({}, { journal });
    let isStarting = true;
    const { error, task_id } = await jobs.start(JOB, { signal: stop.signal });
    isStarting = false;
    expect([error, task_id, (await syncEvery(MINUTE, 3)).state]).toEqual([null, null, "completed"]);
  });

  test("a worker whose references would refuse a job still sends it as it was approved", async () => {
    const { jobs, worker, sandbox } = jobsSetup();
    sandbox.inject("submit", "rate_limit");
    await jobs.start(JOB);
    sandbox.advance(MINUTE);
    const params = { prompt: { type: "integer" } };
    const references = [{ id: A, kind: "image", path: "/v1/images/generations", params }];
    expect((await worker({ references }).get(JOB.id)).task_id).toBe(sandbox.ledger[0].task_id);
  });

  test("a job with files needs no complete price", async () => {
    const { jobs } = jobsSetup();
    const input = { prompt: "a", image_urls: [png()] };
    expect(await jobs.start({ ...JOB, model: "gemini-3-pro-image-preview", input })).toMatchObject({
      state: "running",
      estimate: null,
    });
  });
});

describe("finishing", () => {
  test("onEnd does not wait for a store when the job has failed", async () => {
    const { jobs, ended } = jobsSetup(
      {},
      { store: bucket().store },
      {
        onStart: () => Promise.reject(new JobRefusal("No.")),
      },
    );
    await jobs.start(JOB);
    expect(ended).toMatchObject([
      { error: { next_step: "Remove the cause, and start a new job." } },
    ]);
  });

  test("a job that has fallen back still waits for its store", async () => {
    const outcome = ({ model }) => (model === A ? "failed" : undefined);
    const { jobs, ended, syncEvery } = jobsSetup({ outcome }, { store: bucket().store });
    await jobs.start(ROUTED);
    for (const _read of [1, 2]) await jobs.get(JOB.id);
    expect([(await jobs.get(JOB.id)).state, ended]).toEqual(["completed", []]);
    await syncEvery(MINUTE);
    expect(ended).toMatchObject([{ results: [{ stored_url: expect.any(String) }] }]);
  });

  test.each(["onStart", "onEnd"])(
    "a worker that comes while %s runs does not run it too",
    async (name) => {
      let calls = 0;
      const { jobs } = jobsSetup(STILL, {}, { [name]: () => ++calls < 3 && jobs.get(JOB.id) });
      await jobs.start(JOB);
      await jobs.get(JOB.id);
      expect(calls).toBe(1);
    },
  );

  test("a worker says what it lacks", async () => {
    const { jobs, worker, sandbox } = jobsSetup(
      {},
      {},
      { onStart: ({ id }) => id === "a" && down() },
    );
    for (const id of "ab") await jobs.start({ ...JOB, id });
    sandbox.advance(MINUTE);
    expect((await worker({}, {}).sync()).warnings.sort()).toEqual([
      "Job a waits for a worker with onStart.",
      "Job b waits for a worker with onEnd.",
    ]);
  });
});

describe("sync", () => {
  test("of a tenant leaves the jobs of others alone, and so does prune", async () => {
    const { jobs, evolink, sandbox, syncEvery } = jobsSetup();
    const tenant = evolink.withOptions({ accountId: "tenant" });
    await jobs.start(JOB);
    expect(await createJobs(tenant).sync()).toEqual({ checked: 0, ended: 0, warnings: [] });
    await syncEvery(0);
    sandbox.advance(HOUR);
    await tenant.orders.prune({ before: "1m" });
    expect((await jobs.get(JOB.id)).input).toEqual(JOB.input);
  });

  test("names a damaged job, and goes on", async () => {
    const journal = wrapJournal(async (name, run) =>
      name === "find"
        ? (await run()).map((row) => (row.data.includes('"id":"a"') ? { ...row, data: "{" } : row))
        : run(),
    );
    const { jobs } = jobsSetup({}, { journal });
    for (const id of "ab") await jobs.start({ ...JOB, id });
    expect(await jobs.sync()).toEqual({
      checked: 1,
      ended: 1,
      warnings: [expect.stringMatching(/damaged or newer record at/)],
    });
    expect((await failure(jobs.list())).code).toBe("journal_damaged");
  });

  test("warns of a journal that fails, and throws only when it is aborted", async () => {
    let meet = (run) => run();
    const { jobs } = jobsSetup({}, { journal: wrapJournal((_name, run) => meet(run)) });
    await jobs.list();
    meet = down;
    expect((await jobs.sync()).warnings).toContainEqual(
      expect.stringContaining("could not be read: down"),
    );
    const stop = new AbortController();
    meet = (run) => stop.abort() ?? run();
    expect((await failure(jobs.sync({ signal: stop.signal }))).code).toBe("aborted");
  });

  test("gives reading half of its time, so that a service that stalls keeps no hook waiting", async () => {
    const { jobs, worker, sandbox, clock } = jobsSetup(STILL, {}, { onEnd: down });
    await jobs.start({ ...JOB, id: "ended" });
    await jobs.sync();
    await jobs.start(JOB);
    sandbox.advance(MINUTE);
    const [from, endedAfter] = [clock.now(), []];
    const onEnd = () => endedAfter.push(clock.now() - from);
    await Promise.all([
      worker({ fetch: never }, { onEnd }).sync({ timeoutMs: 8000 }),
      clock.sleep(9000),
    ]);
    expect(endedAfter).toEqual([4000]);
  });
});

test("a pruned job is still listed, and is not pruned again", async () => {
  const { journal, during } = watchedJournal();
  const { jobs, evolink, syncEvery } = jobsSetup({}, { journal });
  await jobs.start(JOB);
  await syncEvery(HOUR);
  const prune = () => during(() => evolink.orders.prune({ before: "1m" }));
  expect((await prune()).writes).toBeGreaterThan(0);
  expect((await prune()).writes).toBe(0);
  expect((await jobs.list({ state: "completed" })).jobs).toMatchObject([{ input: {} }]);
});

test("what is wrong with a call is named", async () => {
  const { jobs, client } = jobsSetup();
  expect(() => createJobs(client({ journal: undefined }))).toThrow("For jobs, the client needs");
  expect((await failure(jobs.get(""))).problems).toMatchObject([{ path: "id" }]);
  expect((await failure(jobs.start(null))).code).toBe("invalid_input");
  const input = { prompt: "a", image_urls: [new Blob([])] };
  expect((await failure(jobs.start({ ...JOB, input }))).problems).toMatchObject([
    { path: "input.image_urls[0]" },
  ]);
});
