// Jobs over months: callbacks and a rare cron, the queue, results that go wrong, and alerts.
import { memoryJournal } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { JOB, jobsSetup } from "../support/jobs.js";
import { bucket, down, never, privateStore } from "../support/journals.js";
import { fits, order } from "../support/order-contract.js";
import { failure, HOUR, STILL } from "../support/setup.js";

const [MINUTE, DAY] = [60_000, 24 * HOUR];
const codesOf = (alerts) => alerts.map(({ code }) => code);
const startMany = async (jobs, count) => {
  for (let at = 0; at < count; at++)
    await jobs.start({ ...JOB, id: `job ${at}`, input: { prompt: `${at}` } });
};

describe("with no cron", () => {
  test("jobs.wait stores the results and runs onEnd", async () => {
    const { store, files } = privateStore();
    const { jobs, ended } = jobsSetup({ taskSeconds: 90 }, { store });
    await jobs.start(JOB);
    const job = await jobs.wait(JOB.id);
    expect(job.results).toMatchObject([{ stored_key: [...files.keys()][0] }]);
    expect(job.results[0]).not.toHaveProperty("stored_url");
    expect(ended).toEqual([job]);
    expect(await failure(jobs.wait("none"))).toMatchObject({ code: "invalid_input" });
  });

  test("a callback does too, while get leaves the store alone", async () => {
    const { store, keys } = bucket();
    const { jobs, ended, sandbox } = jobsSetup({ taskSeconds: 90 }, { store });
    const { task_id } = await jobs.start(JOB);
    sandbox.advance(2 * MINUTE);
    expect([(await jobs.get(JOB.id)).state, keys, ended]).toEqual(["completed", [], []]);
    sandbox.advance(MINUTE);
    await jobs.fromCallback({ id: task_id });
    expect(ended).toMatchObject([{ results: [{ stored_url: expect.any(String) }] }]);
  });

  test("jobs.wait returns for a job that needs review", async () => {
    const { jobs, sandbox, alerts } = jobsSetup();
    sandbox.inject("submit", "stored_server_error");
    await jobs.start(JOB);
    expect((await jobs.wait(JOB.id)).state).toBe("needs_review");
    expect(codesOf(alerts)).toEqual(["needs_review"]);
  });
});

describe("the queue", () => {
  test("goes oldest first, and uses a rate limit nearly whole", async () => {
    const { jobs, sandbox, clock, worker } = jobsSetup({
      ...STILL,
      submitLimit: { requests: 8, periodMs: MINUTE },
    });
    await startMany(jobs, 48);
    const [from, before] = [clock.now(), sandbox.ledger.length];
    for (let minute = 1; minute <= 6; minute++) {
      sandbox.advance(Math.max(0, from + minute * MINUTE - clock.now()));
      await worker().sync({ timeoutMs: 50_000 });
    }
    const sent = sandbox.ledger.slice(before).map(({ input }) => Number(input.prompt));
    expect(sandbox.ledger).toHaveLength(48);
    expect(sent.every((at, place) => Math.abs(at - before - place) <= 2)).toBe(true);
  });

  test.each([HOUR, DAY])(
    "a job that has met a 429 is tried again by a cron that comes after %i ms",
    async (period) => {
      const { jobs, sandbox, syncEvery } = jobsSetup();
      sandbox.inject("submit", "rate_limit");
      await jobs.start(JOB);
      expect((await syncEvery(period, 2)).state).toBe("completed");
    },
  );

  test("a job that nobody has tried for two days expires unsent", async () => {
    const { jobs, sandbox, syncEvery } = jobsSetup();
    sandbox.inject("submit", "rate_limit");
    await jobs.start(JOB);
    expect((await syncEvery(2 * DAY)).error).toMatchObject({ code: "job_expired" });
    expect(sandbox.ledger).toEqual([]);
  });

  test("a worker whose clock is an hour fast expires nothing", async () => {
    const { jobs, sandbox, worker, clock } = jobsSetup();
    sandbox.inject("submit", "rate_limit");
    await jobs.start(JOB);
    sandbox.advance(MINUTE);
    await worker({ clock: { ...clock, now: () => clock.now() + HOUR } }).sync();
    expect((await jobs.wait(JOB.id)).state).toBe("completed");
  });

  test.each([
    ["insufficient_quota", { balanceCredits: 0 }],
    ["key_quota_exhausted", { keyLimitCredits: 0 }],
    ["key_expired", { faults: ({ route }) => (route === "submit" ? "key_expired" : undefined) }],
  ])("%s fails no job for an hour, and the owner is told at most hourly", async (code, fault) => {
    const { jobs, sandbox, syncEvery, alerts, ended, worker } = jobsSetup(fault);
    await startMany(jobs, 3);
    await syncEvery(10 * MINUTE, 5);
    await worker().sync();
    expect({ ended, alerts }).toMatchObject({ ended: [], alerts: [{ code, job_id: null }] });
    Object.assign(sandbox.settings, {
      balanceCredits: 100,
      keyLimitCredits: undefined,
      faults: undefined,
    });
    await syncEvery(2 * MINUTE, 2);
    expect(ended.map(({ state }) => state)).toEqual(Array(3).fill("completed"));
  });

  test("one onEnd that hangs delays no other job", async () => {
    const times = [];
    const onEnd = ({ id }) => (id === "job 20" ? never() : times.push(clock.now()));
    const { jobs, clock, sandbox } = jobsSetup({ ...STILL, taskSeconds: 10 }, {}, { onEnd });
    await startMany(jobs, 41);
    sandbox.advance(MINUTE);
    const from = clock.now();
    await Promise.all([jobs.sync({ timeoutMs: 50_000 }), clock.sleep(50_000)]);
    expect(times.filter((time) => time - from < 5000)).toHaveLength(40);
  });

  test("a store that needs 40 s gets them from a sync of 50 s", async () => {
    const store = ({ key }) => clock.sleep(40_000).then(() => `https://bucket.invalid/${key}`);
    const { jobs, clock, ended } = jobsSetup({}, { store });
    await jobs.start(JOB);
    await clock.sleep(MINUTE);
    await jobs.sync({ timeoutMs: 50_000 });
    expect(ended).toMatchObject([{ results: [{ stored_url: expect.any(String) }] }]);
  });

  test("starts at a full budget share its settling", async () => {
    const { jobs, sandbox, evolink } = jobsSetup(
      { ...STILL, taskSeconds: 1e4 },
      { budgets: [fits(10)] },
    );
    for (let at = 0; at < 10; at++) await evolink.tasks.submit(order(`${at}`));
    const before = sandbox.requests.length;
    await startMany(jobs, 100);
    expect(sandbox.requests.length - before).toBeLessThanOrEqual(150);
  });
});

describe("a result", () => {
  test.each([
    [
      "a web page",
      () =>
        new Response("<!doctype html><title>Busy</title>", {
          headers: { "content-type": "text/html" },
        }),
    ],
    [
      "a web page that calls itself a picture",
      () => new Response("\n<html><body>Busy", { headers: { "content-type": "image/png" } }),
    ],
    ["no bytes", () => new Response("")],
  ])("whose link gives %s is stored later", async (_what, answer) => {
    const { store, files } = privateStore();
    const { jobs, worker, sandbox, syncEvery } = jobsSetup({}, { store });
    const fetch = (request, init) =>
      request.url.includes("/results/") ? answer() : sandbox.fetch(request, init);
    await jobs.start(JOB);
    sandbox.advance(MINUTE);
    await worker({ fetch }).sync();
    expect(files.size).toBe(0);
    await syncEvery(MINUTE);
    expect([...files.values()]).toMatchObject([{ type: "image/png" }]);
  });

  test("that is missing for ten minutes fails its job, and is not bought again", async () => {
    const { jobs, syncEvery, sandbox, evolink } = jobsSetup(
      { outcome: () => "no_output" },
      { budgets: [fits(5)] },
    );
    await jobs.start(JOB);
    expect((await syncEvery(3 * MINUTE, 3)).state).toBe("running");
    expect(await syncEvery(5 * MINUTE)).toMatchObject({
      state: "failed",
      error: { code: "no_result", charge: "accepted" },
    });
    await jobs.start(JOB);
    expect([sandbox.ledger.length, (await evolink.budgets.status(fits(5))).spent.uc]).toEqual([
      1,
      "2600",
    ]);
  });

  test("whose link has died before anybody had it fails its job", async () => {
    const { jobs, syncEvery, ended, alerts } = jobsSetup({}, { store: bucket().store });
    await jobs.start(JOB);
    await syncEvery(2 * DAY);
    await syncEvery(HOUR, 2);
    expect(ended).toMatchObject([
      { state: "failed", error: { code: "result_expired" }, cost: { uc: "2600" } },
    ]);
    expect(codesOf(alerts)).toEqual(["result_not_stored"]);
  });

  test("whose link dies after onEnd is only an alert", async () => {
    const { jobs, syncEvery, ended, alerts } = jobsSetup({}, { store: down });
    await jobs.start(JOB);
    expect((await syncEvery(HOUR, 30)).state).toBe("completed");
    expect({ ended, alerts }).toMatchObject({
      ended: [{ state: "completed" }],
      alerts: [{ code: "result_not_stored", job_id: JOB.id }],
    });
    expect((await jobs.sync()).checked).toBe(0);
  });

  test("stays through a prune if it is stored", async () => {
    const { jobs, evolink, sandbox } = jobsSetup({}, { store: bucket().store });
    await jobs.start(JOB);
    const { results } = await jobs.wait(JOB.id);
    sandbox.advance(2 * DAY);
    await evolink.orders.prune({ before: "1d" });
    expect(await jobs.get(JOB.id)).toMatchObject({
      input: {},
      results: [{ stored_url: results[0].stored_url }],
    });
  });
});

describe("a task that runs for a day", () => {
  const overdue = async () => {
    const context = jobsSetup({ taskSeconds: 30 * 3600 }, { budgets: [fits(5)] });
    await context.jobs.start(JOB);
    expect(await context.syncEvery(HOUR, 26)).toMatchObject({
      state: "needs_review",
      error: { code: "task_overdue" },
    });
    expect(context.alerts).toMatchObject([{ code: "needs_review", job_id: JOB.id }]);
    return context;
  };

  test("needs review, and its job goes on if it ends", async () => {
    expect(await (await overdue()).syncEvery(HOUR, 5)).toMatchObject({
      state: "completed",
      error: null,
    });
  });

  test("can be cancelled for good, and counts as spent", async () => {
    const { jobs, syncEvery, evolink, ended } = await overdue();
    expect((await jobs.cancel(JOB.id)).state).toBe("cancelled");
    expect(await evolink.budgets.status(fits(5))).toMatchObject({
      spent: { uc: "2600" },
      held: { uc: "0" },
    });
    await syncEvery(HOUR, 5);
    expect(ended).toMatchObject([{ state: "cancelled" }]);
    expect(await evolink.budgets.status(fits(5))).toMatchObject({
      spent: { uc: "2600" },
      held: { uc: "0" },
    });
  });
});

describe("an alert", () => {
  test("comes once for a job across workers, and again only if onAlert has failed", async () => {
    const told = [];
    const onAlert = (alert) => (told.push(alert) === 1 ? down() : undefined);
    const { jobs, worker, sandbox } = jobsSetup({}, { onAlert }, { onEnd: down });
    await jobs.start(JOB);
    for (let run = 0; run < 10; run++) {
      sandbox.advance(2 * MINUTE);
      await Promise.all([worker().sync(), worker().sync()]);
    }
    expect(told).toMatchObject(
      Array(2).fill({
        code: "hook_failing",
        job_id: JOB.id,
        message: expect.stringContaining("down"),
      }),
    );
  });

  test("and every event of a job's order name the job", async () => {
    const events = [];
    const { jobs } = jobsSetup(
      {},
      { journal: memoryJournal(), onEvent: (event) => events.push(event) },
    );
    await jobs.start({ ...JOB, metadata: { user: "7" } });
    await jobs.wait(JOB.id);
    expect(events.filter((event) => event.client_request_id)).toMatchObject(
      ["approved", "accepted", "ended"].map((type) => ({
        type,
        job_id: JOB.id,
        metadata: { user: "7" },
      })),
    );
  });
});
