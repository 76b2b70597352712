// Jobs of many steps: one price, one hold and one end.
import { resultOf } from "evolink-sdk/jobs";
import { describe, expect, test } from "vitest";
import { A, B } from "../support/jobs.js";
import { privateStore, watchedJournal } from "../support/journals.js";
import { order } from "../support/order-contract.js";
import { failure, HOUR, png, STILL } from "../support/setup.js";
import {
  clip,
  EDITED,
  edit,
  FILM,
  failing,
  picture,
  probeOf,
  promptsIn,
  restyle,
  setup,
  statesOf,
} from "../support/steps.js";

const MINUTE = 60_000;

describe("a film", () => {
  test("has one price, one hold, one onStart and one onEnd", async () => {
    const started = [];
    const { jobs, sandbox, ended, standing, sent } = setup(
      { taskSeconds: 30 },
      {},
      { onStart: (job) => started.push(job) },
    );
    const { total, steps } = await jobs.estimate({ steps: FILM });
    expect(steps.hero).toEqual({
      model: A,
      estimate: expect.objectContaining({ uc: "2600" }),
      is_reused: false,
    });
    expect([Number(total.uc), sent("submit")]).toEqual([
      Object.values(steps).reduce((sum, { estimate }) => sum + Number(estimate.uc), 0),
      [],
    ]);

    const job = await jobs.start({ id: "film", steps: FILM });
    expect([statesOf(job), job.estimate, await standing()]).toEqual([
      "running waiting waiting running",
      total,
      { held: total.uc, spent: "0" },
    ]);
    const done = await jobs.wait("film");
    expect(done).toMatchObject({
      state: "completed",
      cost: total,
      results: [...done.steps.clip.results, ...done.steps.poster.results],
    });
    expect(
      sandbox.ledger.slice(2).map(({ input }) => input.image_urls?.[0] ?? input.image_start),
    ).toEqual([done.steps.hero.results[0].url, done.steps.still.results[0].url]);
    expect([started.length, ended, await standing()]).toEqual([
      1,
      [done],
      { held: "0", spent: total.uc },
    ]);
    expect(await jobs.start({ id: "film", steps: FILM })).toEqual(done);
    expect(
      await failure(jobs.start({ id: "film", steps: { ...FILM, poster: picture("other") } })),
    ).toMatchObject({ code: "idempotency_conflict" });
  });

  test("buys nothing unless the whole fits its cap and its budgets", async () => {
    const { jobs, sandbox } = setup();
    const limit_usd = Number((await jobs.estimate({ steps: FILM })).total.usd) - 0.001;
    expect(
      await failure(jobs.start({ id: "a", steps: FILM, max_cost_usd: limit_usd })),
    ).toMatchObject({ code: "cost_exceeds_cap" });
    expect(
      await jobs.start({ id: "a", steps: FILM, budgets: [{ id: "small", limit_usd }] }),
    ).toMatchObject({ state: "failed", error: { code: "budget_exceeded" } });
    expect(sandbox.ledger).toEqual([]);
  });

  test("is stopped by no other spending and no high bill, but by a higher price", async () => {
    const { jobs, evolink, sandbox, run } = setup({ billFactor: 3, taskSeconds: 5 });
    const budgets = [
      { id: "exact", limit_usd: Number((await jobs.estimate({ steps: FILM })).total.usd) + 0.001 },
    ];
    await jobs.start({ id: "a", steps: FILM, budgets });
    expect(await failure(evolink.tasks.submit(order("x", { budgets })))).toMatchObject({
      code: "budget_exceeded",
    });
    expect((await run("a", FILM)).state).toBe("completed");

    await jobs.start({ id: "b", steps: FILM });
    sandbox.settings.priceFactor = 2;
    sandbox.advance(HOUR);
    expect((await jobs.wait("b")).error).toMatchObject({ code: "price_changed", step: "still" });
  });

  test.each(["wait", "callbacks"])(
    "takes little more than its longest path under %s",
    async (how) => {
      const callbackHandler =
        how === "callbacks" ? (request) => jobs.fromCallback(request) : undefined;
      const taskSeconds = ({ model }) => (/kling/.test(model) ? 120 : 20);
      const { jobs, clock, ended } = setup(
        { ...STILL, taskSeconds, callbackHandler },
        { store: privateStore().store },
        { callbackUrl: "https://app.example.com/hook" },
      );
      const from = clock.now();
      await jobs.start({ id: "film", steps: FILM });
      await (how === "wait" ? jobs.wait("film") : clock.sleep(176_000));
      expect(ended).toMatchObject([{ state: "completed" }]);
      expect(ended[0].ended_at * 1000 - from).toBeLessThanOrEqual(1.1 * 160_000);
    },
  );

  test("of 100 steps reads each model's prices once, and is stored in proportion", async () => {
    const sizeOf = async (count) => {
      let size = 0;
      const { journal } = watchedJournal();
      const { put } = journal.orderStore;
      journal.orderStore.put = (row) => {
        size += row.data.length;
        return put(row);
      };
      const { jobs, sandbox } = setup({}, { journal });
      const steps = Array.from({ length: count }, (_, at) => [
        `${at}`,
        at % 2 ? edit(`${at}`, `${at - 1}`) : picture(`${at}`),
      ]);
      await jobs.start({ id: "long", steps: Object.fromEntries(steps) });
      expect(sandbox.requests.filter(({ route }) => /rules/.test(route))).toHaveLength(2);
      return size;
    };
    expect((await sizeOf(100)) / (await sizeOf(10))).toBeLessThan(11);
  });
});

test.each([
  ["an unknown step", { a: edit("a", "heor"), hero: picture("hero") }, /steps\.a\..*hero/],
  ["a circle", { a: edit("a", "b"), b: edit("b", "a") }, /a → b → a/],
  [
    "a result of the wrong kind",
    { ...FILM, again: clip("again", "clip") },
    /steps\.again\.input\.image_start.*video/,
  ],
  [
    "a result where none fits",
    { hero: picture("hero"), a: picture(resultOf("hero")) },
    /steps\.a\.input\.prompt/,
  ],
  ["a bad input in a late step", { ...FILM, last: picture(5) }, /steps\.last\.input\.prompt/],
  [
    "101 steps",
    Object.fromEntries(Array.from({ length: 101 }, (_, at) => [at, picture("a")])),
    /steps.*100/,
  ],
  ["no steps", {}, /steps/],
])("%s is refused before anything is bought", async (_what, steps, message) => {
  const { jobs, sandbox } = setup();
  expect(await failure(jobs.start({ id: "a", steps }))).toMatchObject({
    code: "invalid_input",
    message: expect.stringMatching(message),
  });
  expect([sandbox.ledger, await jobs.get("a")]).toEqual([[], null]);
});

describe("a parent's result", () => {
  test("is its task in a field for a task", async () => {
    const { run, sandbox } = setup();
    const steps = {
      grid: { model: "mj-v7", input: { prompt: "a fox" } },
      one: {
        model: "mj-v7-variation",
        input: { model_params: { task_id: resultOf("grid"), image_number: 1 } },
      },
    };
    await run("a", steps);
    expect(sandbox.ledger[1].input.model_params.task_id).toBe(sandbox.ledger[0].task_id);
  });

  test("that is a clip is priced at its duration and a second", async () => {
    const { jobs, evolink } = setup();
    const { steps } = await jobs.estimate({ steps: { ...FILM, again: restyle("clip") } });
    const input = { prompt: "restyle", video_urls: ["https://example.com/a.mp4"] };
    expect(steps.again.estimate).toEqual(
      (await evolink.pricing.estimate({ model: restyle("a").model, input, media_seconds: 6 }))
        .total,
    );
  });

  test("of no stated length needs max_seconds and a probe, and is measured before it is used", async () => {
    const stepsWith = (options) => ({ edited: EDITED, restyled: restyle("edited", options) });
    for (const [options, probe] of [
      [{}, probeOf(5)],
      [{ max_seconds: 10 }, undefined],
    ])
      expect(
        (await failure(setup({}, { probe }).jobs.estimate({ steps: stepsWith(options) }))).message,
      ).toMatch(/steps\.restyled.*max_seconds/);
    expect(
      (await setup({}, { probe: probeOf(9) }).run("a", stepsWith({ max_seconds: 10 }))).state,
    ).toBe("completed");
    expect(
      (await setup({}, { probe: probeOf(12) }).run("a", stepsWith({ max_seconds: 10 }))).error,
    ).toMatchObject({ code: "price_changed", step: "restyled" });
  });

  test("that lacks the index asked for fails the step that asks", async () => {
    const { run } = setup();
    const { error } = await run("a", {
      hero: picture("hero"),
      still: edit("still", resultOf("hero", { index: 1 })),
    });
    expect(error).toMatchObject({ code: "no_result", step: "still" });
  });
});

describe("a step that fails", () => {
  test("at no cost is tried three times, on its next model if it has one", async () => {
    const { run, sandbox, standing } = setup({
      outcome: ({ model }) => (model === A ? "failed" : undefined),
    });
    expect((await run("a", { one: picture("one") })).state).toBe("failed");
    const routed = await run("b", {
      one: { type: "image", models: [A, B], input: { prompt: "one" } },
    });
    expect(sandbox.ledger.map(({ model }) => model)).toEqual([A, A, A, A, B]);
    expect([routed.steps.one.model, await standing()]).toEqual([
      B,
      { held: "0", spent: routed.cost.uc },
    ]);
  });

  test("for good stops the job, whose running steps finish and are stored", async () => {
    const { store, files } = privateStore();
    const { run, sandbox, ended, standing } = setup(
      { ...failing("still"), taskSeconds: ({ input }) => (input.prompt === "poster" ? 600 : 1) },
      { store },
    );
    const job = await run("a", FILM);
    expect(job).toMatchObject({
      state: "failed",
      results: [],
      cost: { uc: "5200" },
      error: { code: "content_policy_violation", step: "still" },
    });
    expect([statesOf(job), promptsIn(sandbox), files.size]).toEqual([
      "completed failed skipped completed",
      ["hero", "poster", "still"],
      2,
    ]);
    expect([ended, await standing()]).toEqual([[job], { held: "0", spent: "5200" }]);
  });
});

test("cancel sends no more steps, and changes nothing once all are sent", async () => {
  const { jobs, sandbox } = setup({ taskSeconds: 60 });
  await jobs.start({ id: "a", steps: FILM });
  await jobs.start({ id: "b", steps: { hero: FILM.hero } });
  for (const id of "ab") expect((await jobs.cancel(id)).state).toBe("running");
  const cancelled = await jobs.wait("a");
  expect([cancelled.state, statesOf(cancelled), (await jobs.wait("b")).state]).toEqual([
    "cancelled",
    "completed skipped skipped completed",
    "completed",
  ]);
  expect(sandbox.ledger).toHaveLength(3);
});

test("a step's hour in the queue starts when it is ready", async () => {
  const { jobs, sandbox, syncEvery } = setup({ taskSeconds: 7200 });
  await jobs.start({ id: "a", steps: { hero: FILM.hero, still: FILM.still } });
  sandbox.inject("submit", "rate_limit", "rate_limit", "rate_limit");
  await syncEvery(2 * HOUR);
  await syncEvery(MINUTE, 4);
  expect((await syncEvery(2 * HOUR)).state).toBe("completed");
});

describe("reuse", () => {
  test.each([
    ["nothing", FILM, {}, []],
    [
      "a changed step, and what follows from it",
      { ...FILM, still: edit("new still", "hero") },
      {},
      ["clip", "new still"],
    ],
    ["what redo names, and what follows", FILM, { redo: ["still"] }, ["clip", "still"]],
    ["no step that is only renamed", { fox: FILM.hero, shot: edit("still", "fox") }, {}, []],
    [
      "the second of two steps that are alike",
      { copy: FILM.poster, poster: FILM.poster },
      {},
      ["poster"],
    ],
  ])("buys %s", async (_what, steps, more, bought) => {
    const { run, jobs, sandbox, standing } = setup();
    const first = await run("first", FILM);
    const estimate = await jobs.estimate({ steps, reuse: "first", ...more });
    const job = await run("second", steps, { reuse: "first", ...more });
    expect([job.state, job.cost, promptsIn(sandbox, 4)]).toEqual([
      "completed",
      estimate.total,
      bought,
    ]);
    expect(Object.values(job.steps).filter(({ is_reused }) => !is_reused)).toHaveLength(
      bought.length,
    );
    expect(job.steps.poster?.task_id ?? first.steps.poster.task_id).toBe(
      first.steps.poster.task_id,
    );
    expect(await standing()).toEqual({
      held: "0",
      spent: `${Number(first.cost.uc) + Number(job.cost.uc)}`,
    });
    expect(await failure(jobs.start({ id: "second", steps }))).toMatchObject({
      code: "idempotency_conflict",
    });
  });

  test("takes the finished steps of a failed job, and knows a file by its content", async () => {
    const { run, sandbox } = setup(failing("clip"));
    const stepsWith = (prompt) => ({
      still: edit("still", new Blob([png()])),
      clip: clip(prompt, "still"),
    });
    await run("first", stepsWith("clip"));
    expect((await run("second", stepsWith("calm clip"), { reuse: "first" })).state).toBe(
      "completed",
    );
    expect(promptsIn(sandbox, 2)).toEqual(["calm clip"]);
  });

  test("after a day takes the stored copy, or buys again if there is none", async () => {
    const bought = [];
    for (const store of [privateStore().store, undefined]) {
      const { run, sandbox } = setup({}, { store });
      await run("first", { hero: FILM.hero });
      sandbox.advance(30 * HOUR);
      await run("second", { hero: FILM.hero, still: FILM.still }, { reuse: "first" });
      bought.push(
        promptsIn(sandbox, 1),
        /\/files\//.test(sandbox.ledger.at(-1).input.image_urls[0]),
      );
    }
    expect(bought).toEqual([["still"], true, ["hero", "still"], false]);
  });

  test("keeps a file until the last job that has it is deleted", async () => {
    const { store, files } = privateStore();
    const { run, jobs } = setup({}, { store });
    await run("first", { hero: FILM.hero, poster: FILM.poster });
    const { results } = await run("second", { hero: FILM.hero }, { reuse: "first" });
    await jobs.delete("first");
    expect([[...files.keys()], (await jobs.get("second")).results]).toEqual([
      [results[0].stored_key],
      results,
    ]);
    await jobs.delete("second");
    expect(files.size).toBe(0);
  });

  test("needs a job of this account that has ended", async () => {
    const { jobs, worker } = setup({ taskSeconds: 60 });
    await jobs.start({ id: "first", steps: FILM });
    const codeOf = async (more, { start } = jobs) =>
      (await failure(start({ id: "second", steps: FILM, reuse: "first", ...more }))).code;
    expect(await codeOf()).toBe("job_open");
    await jobs.wait("first");
    await worker({ accountId: "main" }).list();
    for (const code of [
      codeOf({ reuse: "none" }),
      codeOf({ redo: ["none"] }),
      codeOf({}, worker({ accountId: "other" })),
    ])
      expect(await code).toBe("invalid_input");
  });
});
