// How long jobs wait: in the queue, for a callback, and in jobs.wait.
import { describe, expect, test, vi } from "vitest";
import { A, B, JOB, jobsSetup, ROUTED } from "../support/jobs.js";
import { bucket, down, wrapJournal } from "../support/journals.js";
import { HOUR, isSubmit, STILL } from "../support/setup.js";

const MINUTE = 60_000;

/** Jobs that are queued on a model each. `tried` has the time and prompt of each POST from then on. */
async function queueOf(models, isRefused, settings) {
  const context = jobsSetup({ ...STILL, taskSeconds: 1e6, ...settings });
  const { sandbox, clock, worker } = context;
  sandbox.outage(1, { fault: "rate_limit", routes: ["submit"] });
  for (const [at, model] of models.entries())
    await worker().start({ id: `${at}`, model, input: { prompt: `${at}` } });
  sandbox.advance(MINUTE);
  const [from, tried] = [clock.now(), []];
  const fetch = (request, init) => {
    if (!isSubmit(request)) return sandbox.fetch(request, init);
    const { model, prompt } = JSON.parse(init.body);
    tried.push({ at: clock.now() - from, model, prompt });
    sandbox.inject("submit", isRefused(tried.at(-1)) ? "rate_limit" : undefined);
    return sandbox.fetch(request, init);
  };
  const states = async () => (await context.jobs.list()).jobs.map(({ state }) => state).reverse();
  return { ...context, jobs: worker({ fetch }), tried, states, elapsed: () => clock.now() - from };
}

describe("under a rate limit that does not end", () => {
  test("a sync with no time limit tries each job once at most, and returns", async () => {
    const { jobs, tried, elapsed } = await queueOf([A, A, A], () => true);
    await jobs.sync();
    expect(tried.length).toBeLessThanOrEqual(3);
    expect(elapsed()).toBeLessThan(5000);
  });

  test("a sync with a time limit goes on trying, but not in its last moments", async () => {
    const { jobs, tried, elapsed } = await queueOf([A], () => true);
    await jobs.sync({ timeoutMs: 50_000 });
    expect(tried.length).toBeGreaterThan(5);
    expect(tried.at(-1).at).toBeGreaterThan(30_000);
    expect(elapsed()).toBeLessThan(49_000);
  });

  test("the jobs of another model are sent at once", async () => {
    const { jobs, tried } = await queueOf([...Array(17).fill(A), B], ({ model }) => model === A);
    await jobs.sync({ timeoutMs: 2000 });
    expect(tried.find(({ model }) => model === B).at).toBe(0);
  });

  test.each([{}, { timeoutMs: 10_000 }])(
    "a job expires after an hour, with %j",
    async (options) => {
      const { jobs, states, sandbox } = await queueOf([A], () => true);
      await jobs.sync(options);
      expect(await states()).toEqual(["queued"]);
      sandbox.advance(HOUR);
      await jobs.sync(options);
      expect(await states()).toEqual(["failed"]);
    },
  );

  test("and so does one that only jobs.get tries", async () => {
    const { jobs, sandbox } = await queueOf([A], () => true);
    sandbox.advance(HOUR);
    expect((await jobs.get("0")).error).toMatchObject({ code: "job_expired" });
  });
});

describe("a job that has waited for over an hour", () => {
  test("does not expire while the queue moves", async () => {
    const { jobs, states, sandbox } = await queueOf([A, A], ({ prompt }) => prompt === "1");
    sandbox.advance(HOUR);
    await jobs.sync({ timeoutMs: 10_000 });
    expect(await states()).toEqual(["running", "queued"]);
  });

  test("does not expire for a limit that only another job has met", async () => {
    const { jobs, states, sandbox } = await queueOf([A, A], () => true, {});
    sandbox.advance(HOUR);
    sandbox.inject("submit", {
      status: 429,
      code: "rate_limit_exceeded",
      headers: { "retry-after": "100" },
    });
    await jobs.start(JOB);
    await jobs.get("0");
    await jobs.sync();
    expect(await states()).toEqual(["queued", "queued", "queued"]);
  });

  test("expires after two days, though its turn never comes, and is not sent", async () => {
    const { jobs, states, sandbox, tried } = await queueOf([A], () => false);
    sandbox.advance(48 * HOUR);
    sandbox.inject("submit", {
      status: 429,
      code: "rate_limit_exceeded",
      headers: { "retry-after": "100" },
    });
    await jobs.start(JOB);
    await jobs.sync();
    expect([await states(), tried.length]).toEqual([["failed", "queued"], 1]);
  });

  test("is not sent by jobs.get after two days", async () => {
    const { jobs, sandbox, tried } = await queueOf([A], () => false);
    sandbox.advance(48 * HOUR);
    expect([(await jobs.get("0")).state, tried]).toEqual(["failed", []]);
  });

  test("does not expire because its worker was stopped", async () => {
    const { worker, sandbox, states } = await queueOf([A], () => false);
    sandbox.advance(HOUR);
    sandbox.inject("account_rules", "stall_before");
    await worker()
      .get("0", { timeoutMs: 1000 })
      .catch(() => {});
    expect(await states()).not.toEqual(["failed"]);
  });

  test("does not expire while its request is in doubt", async () => {
    const { jobs, sandbox, states } = await queueOf([A], () => false);
    sandbox.advance(HOUR);
    sandbox.inject("submit", "drop_before");
    const { warnings } = await jobs.sync();
    expect([await states(), warnings]).toEqual([["running"], [expect.stringContaining("Job 0: ")]]);
  });
});

test("when a limit ends, the oldest job goes first", async () => {
  const { jobs, sandbox } = await queueOf(Array(4).fill(A), ({ at }) => at < 5000);
  await jobs.sync({ timeoutMs: 50_000 });
  expect(sandbox.ledger.map(({ input }) => input.prompt).join("")).toBe("0123");
});

test("a sync sends a job that has just met a rate limit, without waiting for its pause", async () => {
  const { worker, sandbox } = jobsSetup(STILL);
  sandbox.inject("submit", "rate_limit");
  await worker().start(JOB);
  await worker().sync();
  expect(sandbox.ledger).toHaveLength(1);
});

test("a sync whose queue cannot be read says so", async () => {
  const journal = wrapJournal((_name, run, query) => (query?.oldestFirst ? down() : run()));
  expect((await jobsSetup(STILL, { journal }).jobs.sync()).warnings).toEqual([
    expect.stringMatching(/^The sync did not finish\. .*down/),
  ]);
});

describe("a callback", () => {
  test("that comes before the job has recorded its task has that task read, and no other", async () => {
    let isCut = true;
    const journal = wrapJournal((name, run, row) =>
      isCut && name === "put" && /"identity".*task-unified/.test(row.data) ? down() : run(),
    );
    const { jobs, sandbox } = jobsSetup({ ...STILL, taskSeconds: 0 }, { journal });
    const { id, ...step } = JOB;
    await jobs.start({ id, steps: { one: step, two: step } });
    isCut = false;
    const { steps } = await jobs.fromCallback({ id: sandbox.ledger[0].task_id });
    expect(
      Object.values(steps)
        .map(({ state }) => state)
        .sort(),
    ).toEqual(["completed", "running"]);
  });

  test("whose task cannot be read leaves the job running, and the next one ends it", async () => {
    const { jobs, sandbox } = jobsSetup(STILL);
    const { task_id: id } = await jobs.start(JOB);
    sandbox.advance(MINUTE);
    sandbox.inject("task", "key_expired");
    expect((await jobs.fromCallback({ id })).state).toBe("running");
    sandbox.advance(2000);
    expect((await jobs.fromCallback({ id })).state).toBe("completed");
  });
});

test("a slow onEnd is not run again by the workers that come meanwhile", async () => {
  const onEnd = vi.fn(() => clock.sleep(20_000));
  const { jobs, worker, clock } = jobsSetup(STILL, {}, { onEnd });
  await jobs.start(JOB);
  await clock.sleep(MINUTE);
  await Promise.all([0, 5000, 10_000].map((ms) => clock.sleep(ms).then(() => worker().sync())));
  expect(onEnd).toHaveBeenCalledOnce();
});

describe("jobs.wait", () => {
  async function timeOf(settings, options, hooks, waiter) {
    const { jobs, clock, sent, worker } = jobsSetup(
      { ...STILL, taskSeconds: 0, ...settings },
      options,
      hooks,
    );
    const from = clock.now();
    await jobs.start(JOB);
    const job = await (waiter ? worker(...waiter) : jobs).wait(JOB.id);
    return { job, ms: clock.now() - from, reads: sent("task").length + sent("tasks").length };
  }
  const failsTwice = (then) =>
    vi.fn(then).mockRejectedValueOnce(new Error("down")).mockRejectedValueOnce(new Error("down"));

  test.each([7, 33, 61, 200])(
    "sees a task of %i s end on time, with few reads",
    async (seconds) => {
      const { ms, reads } = await timeOf({ taskSeconds: seconds });
      expect(ms - seconds * 1000).toBeLessThan(250);
      expect(reads).toBeLessThan(12 + seconds / 4);
    },
  );

  test("reads ever less often while the service is down", async () => {
    const faults = ({ route }) =>
      /task/.test(route) && ++count <= 5 ? "server_error_before" : undefined;
    let count = 0;
    expect((await timeOf({ faults }, { maxRetries: 0 })).ms).toBeGreaterThan(30_000);
  });

  test("tries a store and an onEnd again that fail at first", async () => {
    const stored = await timeOf(
      {},
      { store: failsTwice(bucket().store), maxRetries: 0 },
      { onEnd: undefined },
    );
    expect(stored.job.results[0].stored_url).toBeDefined();
    const onEnd = vi.fn().mockRejectedValueOnce(new Error("down"));
    await timeOf({}, {}, { onEnd });
    expect(onEnd).toHaveBeenCalledTimes(2);
  });

  test("gives a store that stays down about ten seconds", async () => {
    const { job, ms } = await timeOf({}, { store: down, maxRetries: 0 });
    expect([job.state, Math.floor(ms / 10_000)]).toEqual(["completed", 1]);
  });

  test("returns at once when all is done, or when the rest is for another worker", async () => {
    const { store } = bucket();
    for (const waiter of [undefined, [{ store: undefined }, {}]])
      expect((await timeOf({}, { store }, {}, waiter)).ms).toBe(0);
  });
});

test("no POST begins so near the end of a sync that it would be cut off", async () => {
  const { jobs, states } = await queueOf(Array(17).fill(A), () => false, { submitMs: 950 });
  await jobs.sync({ timeoutMs: 1000 });
  expect((await states()).slice(15)).toEqual(["running", "queued"]);
});

test.each([
  ["on the model that a job falls back to", "submit"],
  ["on reading prices", "account_rules"],
])("a sync does not spin under a limit %s", async (_where, limited) => {
  let calls = 0;
  const journal = wrapJournal((_name, run) => (++calls > 5000 ? down() : run()));
  const { jobs, sandbox } = jobsSetup(STILL, { journal });
  sandbox.inject("submit", "rate_limit", { status: 403, code: "model_access_denied" });
  await jobs.start(ROUTED);
  sandbox.advance(HOUR / 2);
  sandbox.settings.faults = ({ route }) =>
    route === limited || (route === "rules" && limited !== "submit") ? "rate_limit" : undefined;
  await jobs.sync({ timeoutMs: 10_000 });
  expect(calls).toBeLessThan(500);
});
