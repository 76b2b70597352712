// What a job of many steps shows on its way, and how it ends when its steps end differently.
import { JobRefusal } from "evolink-sdk/jobs";
import { describe, expect, test, vi } from "vitest";
import { A, B, JOB } from "../support/jobs.js";
import { bucket, down, privateStore, watchedJournal, wrapJournal } from "../support/journals.js";
import { fits, gate } from "../support/order-contract.js";
import { failure, HOUR, isSubmit, STILL, withTasks } from "../support/setup.js";
import { edit, FILM, failing, picture, promptsIn, setup, statesOf } from "../support/steps.js";

const MINUTE = 60_000;
const PAIR = { hero: FILM.hero, poster: { model: B, input: { prompt: "poster" } } };
const slowPoster = { taskSeconds: ({ input }) => (input.prompt === "poster" ? 600 : 1) };

test("its progress is the mean of its steps', and it has no cost until it has ended", async () => {
  const { jobs, syncEvery } = setup({ ...STILL, taskSeconds: 100 });
  expect((await jobs.start({ id: "a", steps: FILM })).progress).toBeNull();
  expect((await syncEvery(50_000)).progress).toBe((50 + 50) / 4);
  expect(await syncEvery(50_000)).toMatchObject({ progress: 50, cost: null, error: null });
});

test("a step that is being sent shows as running, and its job cannot be deleted", async () => {
  const { jobs, worker, sandbox } = setup();
  const [sending, allowed] = [gate(), gate()];
  const fetch = async (request, init) => {
    if (isSubmit(request)) await (sending.resolve() ?? allowed.promise);
    return sandbox.fetch(request, init);
  };
  const clock = { now: Date.now, sleep: () => new Promise(() => {}) };
  const starting = worker({ fetch, clock }, {}).start({ id: "a", steps: PAIR });
  await sending.promise;
  expect(statesOf((await jobs.list()).jobs[0])).toBe("running running");
  expect((await failure(jobs.delete("a"))).code).toBe("job_open");
  allowed.resolve();
  await starting;
});

describe("with one step in the queue", () => {
  test.each([
    ["runs", "rate_limit", undefined, "queued running"],
    ["needs review", "rate_limit", "stored_server_error", "queued needs_review"],
  ])("and one that %s, sync sends the first", async (_what, first, second, states) => {
    const { jobs, sandbox, syncEvery, worker, clock } = setup({ ...STILL, taskSeconds: 1e4 });
    const faultOf = { [A]: first, [B]: second };
    const fetch = (request, init) => {
      if (isSubmit(request)) sandbox.inject("submit", faultOf[JSON.parse(init.body).model]);
      return sandbox.fetch(request, init);
    };
    const limited = worker({ fetch });
    await limited.start({ id: "a", steps: PAIR });
    await clock.sleep(MINUTE);
    await limited.get("a");
    expect(statesOf((await jobs.list()).jobs[0])).toBe(states);
    expect((await syncEvery(2 * MINUTE)).steps.hero.state).toBe("running");
  });

  test.each([undefined, "stored_server_error"])(
    "that must wait long, sync follows the other, whose answer was %s",
    async (fault) => {
      const { jobs, worker, sandbox, evolink } = setup({ ...STILL, taskSeconds: 100 });
      const limit = { status: 429, code: "rate_limit_exceeded", headers: { "retry-after": "200" } };
      const fetch = (request, init) => {
        if (isSubmit(request))
          sandbox.inject("submit", JSON.parse(init.body).model === A ? limit : fault);
        return sandbox.fetch(request, init);
      };
      const limited = worker({ fetch });
      await limited.start({ id: "a", steps: PAIR });
      sandbox.advance(MINUTE);
      const { error } = await limited.get("a");
      if (error)
        await evolink.tasks.resolve(error.client_request_id, {
          task_id: sandbox.ledger[0].task_id,
        });
      sandbox.advance(MINUTE);
      await limited.sync();
      expect(statesOf((await jobs.list()).jobs[0])).toBe("queued completed");
    },
  );

  test("a step that has completed is stored, and the job goes on when there is room", async () => {
    const { store, files } = privateStore();
    const { jobs, sandbox, syncEvery } = setup({ ...STILL }, { store });
    await jobs.start({ id: "a", steps: { hero: FILM.hero, still: FILM.still } });
    sandbox.outage(10 * MINUTE, { fault: "rate_limit", routes: ["submit"] });
    expect([statesOf(await syncEvery(MINUTE)), files.size]).toEqual(["completed queued", 1]);
    expect((await syncEvery(10 * MINUTE, 2)).state).toBe("completed");
  });
});

describe("a cancel", () => {
  test("of a job that is failing leaves it failed, with the error on its step", async () => {
    const { jobs, syncEvery } = setup({ ...STILL, ...failing("still"), ...slowPoster });
    await jobs.start({ id: "a", steps: FILM });
    expect(statesOf(await syncEvery(MINUTE, 2))).toBe("completed failed skipped running");
    await jobs.cancel("a");
    expect(await syncEvery(HOUR)).toMatchObject({
      state: "failed",
      steps: { hero: { error: null }, still: { error: { code: "content_policy_violation" } } },
    });
  });

  test("skips the waiting steps at once, and a step that then fails gives the job no error", async () => {
    const { jobs, syncEvery } = setup({ ...STILL, ...failing("hero"), taskSeconds: 10 });
    await jobs.start({ id: "a", steps: FILM });
    expect(statesOf(await jobs.cancel("a"))).toBe("running skipped skipped running");
    expect(await syncEvery(MINUTE)).toMatchObject({ state: "cancelled", error: null });
  });

  test("ends a failing job that a step in doubt keeps open, and that step counts as spent", async () => {
    const { jobs, sandbox, syncEvery, standing } = setup({ ...STILL, ...failing("hero") });
    sandbox.inject("submit", undefined, "stored_server_error");
    await jobs.start({ id: "a", steps: { hero: FILM.hero, poster: FILM.poster } });
    await jobs.get("a", { timeoutMs: 1000 });
    sandbox.advance(MINUTE);
    const { state, steps } = await syncEvery(MINUTE, 2);
    expect([state, steps.hero.state]).toEqual(["needs_review", "failed"]);
    expect([(await jobs.cancel("a")).state, await standing()]).toEqual([
      "cancelled",
      { held: "0", spent: "2600" },
    ]);
  });

  test("of a job that has completed changes nothing", async () => {
    const { jobs, run } = setup();
    const job = await run("a", PAIR);
    expect(await jobs.cancel("a")).toEqual(job);
  });
});

describe("late bills", () => {
  const late = {
    ...STILL,
    billDelaySeconds: 600,
    billFactor: ({ model }) => (model === A ? 2 : 1),
  };
  const costsOf = ({ cost, steps }) =>
    [cost, ...Object.values(steps).map((step) => step.cost)].map((money) => money?.uc);

  test("leave the job with no cost until the last has come, each on its own step", async () => {
    const { jobs, syncEvery } = setup({ ...late, ...slowPoster });
    await jobs.start({ id: "a", steps: PAIR });
    expect(costsOf(await syncEvery(11 * MINUTE))).toEqual([undefined, "5200", undefined]);
    expect(costsOf(await syncEvery(10 * MINUTE))).toEqual(["35200", "5200", "30000"]);
    expect((await jobs.sync()).checked).toBe(0);
  });

  test("are not those of a job that reuses the step", async () => {
    const { jobs, run, evolink, sandbox } = setup(late);
    const { steps } = await run("first", PAIR);
    await run("second", PAIR, { reuse: "first" });
    sandbox.advance(HOUR);
    await evolink.tasks.get(steps.hero.task_id);
    expect((await jobs.list()).jobs.map(costsOf)).toEqual([
      ["0", "0", "0"],
      [undefined, "5200", undefined],
    ]);
  });
});

describe("a link that dies before it is stored", () => {
  /** A worker for which the links of the first so many tasks are dead. */
  const losing = ({ worker, sandbox }, count, store = bucket().store) =>
    worker({
      store,
      fetch: (request, init) =>
        request.url.includes("/results/") &&
        sandbox.ledger.slice(0, count).some(({ task_id }) => request.url.includes(task_id))
          ? new Response("", { status: 404 })
          : sandbox.fetch(request, init),
    });

  async function endOf(steps, count, store) {
    const context = setup({ ...STILL, quirks: { resultHours: 100 } });
    const jobs = losing(context, count, store);
    await jobs.start({ id: "a", steps });
    for (const ms of [MINUTE, 25 * HOUR, MINUTE]) {
      context.sandbox.advance(ms);
      if (ms > MINUTE || steps.still) await jobs.sync();
    }
    return (await jobs.list()).jobs[0];
  }

  test("fails its own step, if the job has no other result to give", async () => {
    expect(statesOf(await endOf(PAIR, 1, down))).toBe("failed completed");
  });

  test("does not fail a job that has another result stored", async () => {
    expect((await endOf(PAIR, 1)).state).toBe("completed");
  });

  test("does not fail a job whose result it is not", async () => {
    expect((await endOf({ hero: FILM.hero, still: FILM.still }, 1, down)).state).toBe("completed");
  });
});

describe("reuse", () => {
  test.each([
    [
      "a step whose parent is another task of the same request",
      { a: picture("x"), b: picture("x"), c: edit("c", "a") },
      { a: picture("x"), b: picture("x"), c: edit("c", "b") },
      ["c"],
    ],
    [
      "only the step whose name is taken by a new request",
      { a: picture("x") },
      { b: picture("x"), a: picture("y") },
      ["y"],
    ],
    [
      "one of two copies under new names",
      { a: picture("x") },
      { b: picture("x"), c: picture("x") },
      ["x"],
    ],
  ])("buys %s", async (_what, first, second, bought) => {
    const { run, sandbox } = setup();
    await run("first", first);
    await run("second", second, { reuse: "first" });
    expect(promptsIn(sandbox, Object.keys(first).length)).toEqual(bought);
  });

  test("takes a step that makes no file however old it is, until its job is pruned", async () => {
    const { run, jobs, sandbox, evolink } = setup({ outcome: () => "voice" }, { budgets: [] });
    const steps = { voice: { model: "qwen-audio-3.1-tts-flash", input: { prompt: "hello" } } };
    const isReused = async () =>
      (await jobs.estimate({ steps, reuse: "first" })).steps.voice.is_reused;
    await run("first", steps);
    sandbox.advance(48 * HOUR);
    expect(await isReused()).toBe(true);
    await jobs.sync();
    await evolink.orders.prune({ before: "1d" });
    expect(await isReused()).toBe(false);
  });

  test("buys a step again whose links have died with only some of its results stored", async () => {
    const store = ({ key }) => (/-1\./.test(key) ? `https://bucket.invalid/${key}` : down());
    const { run, jobs, sandbox } = setup(
      { ...STILL, outcome: () => "songs" },
      { store, maxRetries: 0 },
    );
    await run("first", { hero: FILM.hero });
    sandbox.advance(30 * HOUR);
    expect((await jobs.estimate({ steps: { hero: FILM.hero }, reuse: "first" })).total.uc).toBe(
      "2600",
    );
  });

  test("is the same job whatever the order of redo, and another with another redo", async () => {
    const { run, jobs } = setup({ ...STILL, taskSeconds: 10 });
    await run("first", PAIR);
    const start = (...redo) => jobs.start({ id: "second", steps: PAIR, reuse: "first", redo });
    const { steps } = await start("hero", "poster");
    expect((await start("poster", "hero", "hero")).steps).toEqual(steps);
    expect((await failure(start("hero"))).code).toBe("idempotency_conflict");
  });

  test("of every step still runs onStart first, which may refuse", async () => {
    const { run, worker } = setup();
    await run("first", PAIR);
    const start = (id, onStart) =>
      worker({}, { onStart }).start({ id, steps: PAIR, reuse: "first" });
    const onStart = vi.fn();
    expect([
      await start("refused", () => Promise.reject(new JobRefusal("No credits."))),
      await start("waiting", down),
      await start("allowed", onStart),
    ]).toMatchObject([
      { state: "failed", results: [] },
      { state: "queued", results: [] },
      { state: "completed" },
    ]);
    expect(onStart).toHaveBeenCalledOnce();
  });

  test("lets a task find every job that has it, the newest first, and a callback its buyer", async () => {
    const { run, jobs, sandbox } = setup(STILL);
    for (const id of ["first", "second", "third"]) {
      await run(id, PAIR, id === "first" ? {} : { reuse: "first" });
      sandbox.advance(MINUTE);
    }
    const { task_id } = sandbox.ledger[0];
    expect((await jobs.find(task_id)).map(({ id }) => id)).toEqual(["third", "second", "first"]);
    expect((await jobs.fromCallback({ id: task_id })).id).toBe("first");
    await jobs.delete("first");
    expect((await jobs.fromCallback({ id: task_id })).id).toBe("second");
  });
});

test("a job is found by an order that has no task", async () => {
  const { jobs, sandbox, evolink } = setup();
  sandbox.inject("submit", "drop_before");
  await jobs.start(JOB);
  const [{ client_request_id }] = (await evolink.orders.list()).orders;
  expect(await jobs.find(client_request_id)).toMatchObject([{ id: JOB.id }]);
});

test("a new job takes the room of one that has failed unseen", async () => {
  const { jobs, sandbox } = setup({ ...STILL, ...failing("hero") }, { budgets: [fits(1)] });
  await jobs.start({ id: "a", ...FILM.hero });
  sandbox.advance(MINUTE);
  expect((await jobs.start(JOB)).state).toBe("running");
});

test("a job's times are the service's, if its worker's clock is far from that", async () => {
  const { worker, clock } = setup(STILL);
  const offBy = async (ms) => {
    const jobs = worker({ clock: { ...clock, now: () => clock.now() + ms } });
    return (await jobs.start({ ...JOB, id: `${ms}` })).created_at * 1000 - clock.now();
  };
  expect([await offBy(HOUR), await offBy(-HOUR), await offBy(MINUTE)]).toEqual([0, 0, MINUTE]);
});

describe("reads of the journal", () => {
  async function readsOf(prepare, work) {
    const { journal, during } = watchedJournal();
    const context = setup({ ...STILL, taskSeconds: 1e4 }, { journal });
    await prepare(context);
    return (await during(() => work(context))).reads;
  }
  const warmUp = ({ jobs }) => jobs.start({ ...JOB, id: "first" });
  const chain = Object.fromEntries(
    Array.from({ length: 30 }, (_, at) => [at, at ? edit("next", `${at - 1}`) : FILM.hero]),
  );

  test("are none for the steps that wait", async () => {
    const start = ({ jobs }) => jobs.start({ id: "a", steps: chain });
    expect(await readsOf(warmUp, start)).toBeLessThan(12);
    expect(await readsOf(start, ({ jobs }) => jobs.get("a"))).toBeLessThan(8);
  });
});

describe("a step in doubt", () => {
  test("is resent as it was, though its price has risen, and stays on its order", async () => {
    const { jobs, sandbox, syncEvery } = setup(STILL);
    sandbox.inject("submit", "drop_after");
    await jobs.start(JOB);
    sandbox.settings.priceFactor = 2;
    expect(await syncEvery(HOUR, 2)).toMatchObject({
      state: "completed",
      task_id: sandbox.ledger[0].task_id,
    });
    expect(sandbox.requests.filter(({ route }) => /rules/.test(route))).toHaveLength(1);
  });

  test("that is given up leaves nothing for sync to do, unless it has a task to follow", async () => {
    const left = [];
    for (const fault of ["stored_server_error", undefined]) {
      const { jobs, sandbox, syncEvery, evolink } = setup({ ...STILL, taskSeconds: 1e6 });
      sandbox.inject("submit", fault);
      await jobs.start(JOB);
      await syncEvery(13 * HOUR, 2);
      await jobs.cancel(JOB.id);
      left.push((await evolink.orders.sync()).checked);
    }
    expect(left).toEqual([0, 1]);
  });
});

test("a job whose onStart has failed for an hour expires, and one whose worker is stopped in it does not", async () => {
  const { worker, sandbox, clock } = setup(STILL);
  const stop = new AbortController();
  await worker({}, { onStart: down }).start(JOB);
  sandbox.advance(2 * HOUR);
  await worker({}, { onStart: () => stop.abort() ?? clock.sleep(1000) })
    .get(JOB.id, { signal: stop.signal })
    .catch(() => {});
  sandbox.advance(MINUTE);
  expect((await worker({}, { onStart: down }).get(JOB.id)).error.message).toContain(
    "The last error was callback_failed.",
  );
});

test("sync stores a result from the link that it has just read, where the recorded one is refused", async () => {
  const { jobs, worker, sandbox } = setup(STILL, { store: bucket().store });
  await jobs.start(JOB);
  sandbox.advance(MINUTE);
  await jobs.get(JOB.id);
  const resigned = withTasks(sandbox, ["task", "tasks"], (row) => ({
    ...row,
    results: row.results.map((url) => `${url}?anew`),
  }));
  const fetch = (request, init) =>
    /\.png$/.test(request.url) ? new Response("", { status: 403 }) : resigned(request, init);
  await worker({ fetch }).sync();
  expect((await jobs.list()).jobs[0].results[0].stored_url).toBeDefined();
});

test("a bill below its job's hold frees the rest as soon as its order is settled", async () => {
  const { jobs, evolink, standing } = setup({ ...STILL, billFactor: 0.5 });
  await evolink.tasks.get((await jobs.start(JOB)).task_id);
  expect(await standing()).toEqual({ held: "1300", spent: "0" });
});

test("a step that one worker gives up is ended by another with the same error", async () => {
  let isDown = true;
  const journal = wrapJournal((name, run, row) =>
    isDown && name === "put" && /"identity".*"state":"failed"/.test(row.data) ? down() : run(),
  );
  const { jobs, sandbox, syncEvery } = setup(STILL, { journal });
  sandbox.inject("submit", { status: 400, code: "invalid_parameter" });
  expect((await jobs.start(JOB)).error).toBeNull();
  isDown = false;
  expect((await syncEvery(MINUTE)).error.code).toBe("invalid_parameter");
});
