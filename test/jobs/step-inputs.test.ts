// What a step takes from its parents, and how that is priced before it exists.
import { resultOf } from "evolink-sdk/jobs";
import { describe, expect, test, vi } from "vitest";
import { A, B } from "../support/jobs.js";
import { bucket, down, privateStore } from "../support/journals.js";
import { bySeconds, component, document, row } from "../support/rules.js";
import { failure, HOUR, STILL } from "../support/setup.js";
import { EDITED, edit, FILM, picture, probeOf, restyle, setup } from "../support/steps.js";

const MINUTE = 60_000;
const shot = (input, more) => ({
  model: "kling-v3-text-to-video",
  input: { prompt: "shot", ...input },
  ...more,
});
const SPEECH = { model: "qwen-audio-3.1-tts-flash", input: { prompt: "hello" } };

describe("resultOf", () => {
  const parents = { hero: FILM.hero, shot: shot(), speech: SPEECH };
  const routed = (type, input, more) => ({ type, input: { prompt: "a", ...input }, ...more });

  test.each([
    ["video", { first_frame: resultOf("hero"), last_frame: resultOf("hero") }, 2],
    ["image", { reference_images: [resultOf("hero")], mask: resultOf("hero") }, 2],
    ["video", { reference_videos: [resultOf("shot")], reference_audio: [resultOf("speech")] }, 2],
  ])("fits a routed %s step with %j", async (type, input, links) => {
    const { run, sandbox } = setup({}, { budgets: [] });
    expect((await run("a", { ...parents, last: routed(type, input) })).state).toBe("completed");
    expect(JSON.stringify(sandbox.ledger[3].input).match(/\/results\//g)).toHaveLength(links);
  });

  test("of the wrong kind is refused in a routed step, and in a model's own input", async () => {
    const { jobs } = setup();
    const own = { model: "kling-v3-image-to-video", input: { image_end: resultOf("shot") } };
    const paths = [];
    for (const last of [
      routed("video", { first_frame: resultOf("shot") }),
      routed("video", { first_frame: resultOf("hero") }, { models: [own] }),
    ])
      paths.push((await failure(jobs.estimate({ steps: { ...parents, last } }))).message);
    expect(paths).toEqual([
      expect.stringContaining("steps.last.input.first_frame: Takes image"),
      expect.stringContaining("steps.last.models[0].input.image_end: Takes image"),
    ]);
  });

  test("fits past the tenth place of a list, and in an input with no prototype", async () => {
    const { run, sandbox } = setup();
    const { model, input } = edit("many", ...Array(11).fill("hero"));
    await run("a", {
      hero: { ...FILM.hero, model: ` ${A} ` },
      many: { model, input: Object.assign(Object.create(null), input) },
    });
    expect(sandbox.ledger[1].input.image_urls).toEqual(
      Array(11).fill(expect.stringContaining(sandbox.ledger[0].task_id)),
    );
  });

  test("goes by the field's name for a model that has no reference", async () => {
    const model = "model-of-next-year";
    const rules = document(row(model, "image", [], [component("image", 5000, 1)]));
    const { run, sandbox } = setup({ rules });
    const step = (input) => ({ model, type: "image", input });
    const { steps } = await run("a", {
      one: step({ prompt: "a" }),
      two: step({ source: resultOf("one"), source_task_id: resultOf("one") }),
    });
    expect(sandbox.ledger[1].input).toEqual({
      source: steps.one.results[0].url,
      source_task_id: steps.one.task_id,
    });
  });

  test("makes the same step, in whatever order its fields are written", async () => {
    const { run, sandbox } = setup();
    const frames = [
      ["image_start", resultOf("hero")],
      ["image_end", resultOf("poster")],
    ];
    const stepsWith = (entries) => ({
      hero: FILM.hero,
      poster: FILM.poster,
      clip: { model: FILM.clip.model, input: { prompt: "a", ...Object.fromEntries(entries) } },
    });
    await run("first", stepsWith(frames));
    await run("second", stepsWith(frames.toReversed()), { reuse: "first" });
    expect(sandbox.ledger).toHaveLength(3);
  });

  test("is not looked for in an input that holds itself", async () => {
    const [list, object] = [[], {}];
    list.push(list);
    object.self = object;
    for (const prompt of [list, object])
      expect((await failure(setup().jobs.estimate({ steps: { a: picture(prompt) } }))).code).toBe(
        "invalid_input",
      );
  });
});

describe("a clip that is not made yet", () => {
  /** The length at which `again` is priced, among those given. */
  async function pricedAt({ jobs }, plan, lengths) {
    const { evolink } = setup();
    const { estimate } = (await jobs.estimate(plan)).steps.again;
    const { model, input } = restyle("a");
    for (const media_seconds of lengths) {
      const request = {
        model,
        input: {
          ...input,
          video_urls: [media_seconds].flat().map((_, at) => `https://example.com/${at}.mp4`),
        },
      };
      const priced = await evolink.pricing
        .estimate({ ...request, media_seconds }, { validate: false })
        .catch(() => ({}));
      if (priced.total?.uc === estimate.uc) return media_seconds;
    }
    return undefined;
  }
  const LENGTHS = [5, 6, 7, 8, 9, 10, 11, 12, 15, 16];
  const ROUNDED = {
    type: "video",
    input: { prompt: "shot", duration: 7 },
    models: ["kling-v3-text-to-video", "veo-3.1-fast-generate-preview"],
    fit: "at_least",
  };

  test.each([
    ["its model's default and a second", shot(), {}, 6],
    ["its duration and a second", shot({ duration: 8 }), {}, 9],
    ["the longest of its models' durations and a second", ROUNDED, {}, 9],
    ["max_seconds, if that is longer", shot(), { max_seconds: 10 }, 10],
  ])("is priced at %s", async (_what, parent, options, seconds) => {
    const steps = { parent, again: restyle("parent", options) };
    expect(await pricedAt(setup(), { steps }, LENGTHS)).toBe(seconds);
  });

  test("is held to its model's limit by its duration, and not by the second that is added", async () => {
    const { jobs } = setup();
    const again = restyle("parent");
    again.input.video_urls.push(resultOf("other"));
    const twoOf = (duration) => ({
      parent: shot({ duration: 8 }),
      other: shot({ duration }),
      again,
    });
    expect(
      await pricedAt({ jobs }, { steps: twoOf(7) }, [
        [8, 7],
        [9, 8],
      ]),
    ).toEqual([9, 8]);
    expect(await failure(jobs.estimate({ steps: twoOf(8) }))).toMatchObject({
      code: "invalid_input",
      step: "again",
    });
    const steps = { parent: shot({ duration: 15 }), again: restyle("parent") };
    expect(await pricedAt(setup(), { steps }, [15, 16])).toBeGreaterThanOrEqual(15);
  });

  test("gets its second beside a picture, which needs no length", async () => {
    const again = restyle("parent");
    again.input.image_urls = [resultOf("hero")];
    const steps = { hero: FILM.hero, parent: shot(), again };
    expect(await pricedAt(setup(), { steps }, LENGTHS)).toBe(6);
  });

  test("with no length is no trouble where no price depends on it", async () => {
    const again = restyle("parent");
    again.input.audio_urls = [resultOf("speech")];
    const steps = { speech: SPEECH, parent: shot(), again };
    expect(await pricedAt(setup(), { steps }, LENGTHS)).toBe(6);
  });

  test("with no length does not hide another fault of its step", async () => {
    const again = restyle("edited");
    again.input.duration = 99;
    expect(
      (await failure(setup().jobs.estimate({ steps: { edited: EDITED, again } }))).message,
    ).toContain("steps.again.input.duration");
  });

  test.each([[{ name: "duration_seconds", default: "5" }], [{}]])(
    "with no length is refused where its rule has %j for one",
    async (parameter) => {
      const { rules, references, model } = bySeconds(parameter);
      const { jobs } = setup({ rules }, { budgets: [], references });
      const steps = {
        edited: { model, input: EDITED.input, media_seconds: 5 },
        again: { model, input: { prompt: "a", video_url: resultOf("edited") } },
      };
      expect((await failure(jobs.estimate({ steps }))).message).toContain("max_seconds");
    },
  );

  test("is priced with less than a second more where its rule has no price for that", async () => {
    const { rules, references, model } = bySeconds(
      { maximum: "5.2" },
      { duration: { type: "integer", default: 5 } },
    );
    const steps = {
      edited: { model, input: EDITED.input, media_seconds: 5 },
      again: { model, input: { prompt: "a", video_url: resultOf("edited") } },
    };
    const estimate = await setup({ rules }, { references }).jobs.estimate({ steps });
    expect(estimate.steps.again.estimate.uc).toBe("5200");
  });

  describe("but is reused", () => {
    const plan = (parent) => ({ steps: { parent, again: restyle("parent") }, reuse: "first" });

    test.each([0, 30])("is measured, %i hours later", async (hours) => {
      const probe = vi.fn(probeOf(7));
      const context = setup({}, { probe, store: privateStore().store });
      await context.run("first", { parent: EDITED });
      context.sandbox.advance(hours * HOUR);
      expect(await pricedAt(context, plan(EDITED), LENGTHS)).toBe(7);
      const [source, { isResult }] = probe.mock.calls.find(([, options]) => options.isResult);
      expect([source instanceof Blob, isResult]).toEqual([hours > 0, true]);
    });

    test("is not measured again, nor fetched", async () => {
      const { store } = privateStore();
      const context = setup({}, { probe: probeOf(7), store });
      await context.run("first", { parent: shot(), again: restyle("parent") });
      context.sandbox.advance(30 * HOUR);
      const jobs = context.worker({ probe: undefined, store: { ...store, get: down } });
      expect(await pricedAt({ jobs }, { ...plan(shot()), redo: ["again"] }, LENGTHS)).toBe(7);
    });

    test.each([undefined, down])("goes by its duration if it cannot be measured", async (probe) => {
      const context = setup();
      await context.run("first", { parent: shot({ duration: 8 }) });
      const jobs = context.worker({ probe });
      expect(await pricedAt({ jobs }, plan(shot({ duration: 8 })), LENGTHS)).toBe(9);
    });
  });

  test("is bought for with no probe, as it was priced, in each step that takes it", async () => {
    const { run } = setup();
    const steps = { short: shot(), long: shot({ duration: 9 }) };
    const job = await run("a", { ...steps, one: restyle("short"), two: restyle("long") });
    expect(job.state).toBe("completed");
  });

  test("is measured by itself, and its length is not taken for another's", async () => {
    const probe = (link) => probeOf(link.includes(context.sandbox.ledger[0].task_id) ? 5 : 9)();
    const context = setup({}, { probe });
    const parents = { short: shot(), long: shot({ duration: 9 }) };
    await context.run("first", { ...parents, one: restyle("short"), two: restyle("long") });
    const jobs = context.worker({ probe: undefined });
    const lengths = [];
    for (const parent of ["short", "long"]) {
      const plan = {
        steps: { ...parents, again: restyle(parent) },
        reuse: "first",
        redo: ["again"],
      };
      lengths.push(await pricedAt({ jobs }, plan, LENGTHS));
    }
    expect(lengths).toEqual([5, 9]);
  });

  test("with no length is the one that the refusal names", async () => {
    const { jobs, run } = setup({}, { probe: probeOf(3) });
    await run("first", { made: EDITED });
    const other = (prompt) => ({ ...EDITED, input: { ...EDITED.input, prompt } });
    const parents = {
      hero: FILM.hero,
      made: EDITED,
      timed: shot({ duration: 3 }),
      bounded: other("a"),
      open: other("b"),
    };
    const refusalOf = async (...video_urls) => {
      const again = {
        ...restyle("hero"),
        input: {
          prompt: "a",
          image_urls: [resultOf("hero")],
          video_urls: [...video_urls, resultOf("open")],
        },
      };
      return (await failure(jobs.estimate({ steps: { ...parents, again }, reuse: "first" })))
        .message;
    };
    for (const known of [
      resultOf("made"),
      resultOf("timed"),
      resultOf("bounded", { max_seconds: 3 }),
    ])
      expect(await refusalOf(known)).toContain('the length of "open"');
  });

  test.each([{ name: "input_seconds" }, { name: "duration_seconds", default: "5" }])(
    "with no length is refused with no budget too, where the rest of the price is known: %j",
    async (parameter) => {
      const { rules, references, model } = bySeconds(parameter);
      rules.models[0].components.push(component("fee", 100, 1));
      const { jobs } = setup({ rules }, { budgets: [], references });
      const steps = {
        edited: { model, input: EDITED.input, pricing_parameters: { [parameter.name]: 5 } },
        again: { model, input: { prompt: "a", video_url: resultOf("edited") } },
      };
      expect((await failure(jobs.estimate({ steps }))).message).toContain(
        "steps.again.input: Its price depends",
      );
    },
  );
});

describe("a parent's result that has grown old in the queue", () => {
  async function sentAfter(hours, store) {
    const context = setup(STILL, { store });
    const { jobs, sandbox, syncEvery } = context;
    sandbox.inject("submit", undefined, "rate_limit");
    await jobs.start({
      id: "a",
      steps: { hero: FILM.hero, still: edit("still", "hero", new Blob([PNG])) },
    });
    await syncEvery(MINUTE);
    await syncEvery(hours * HOUR);
    return { ...context, link: sandbox.ledger[1]?.input.image_urls[0] };
  }
  const deleting = {
    put: ({ key }) => `https://example.com/${key}`,
    get: () => new Response(PNG),
    delete() {},
  };
  const PNG = new Uint8Array([0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10]);

  test.each([
    ["by its own link while that works", 23, () => undefined, "/results/"],
    ["by its own link while it is fresh", 21, () => privateStore().store, "/results/"],
    [
      "from a public store",
      30,
      () =>
        ({ key }) =>
          `https://example.com/${key}`,
      "example.com",
    ],
    ["as a copy, if the store may delete it", 30, () => deleting, "/files/"],
    ["as a copy from a private store", 23, () => privateStore().store, "/files/"],
  ])("is sent %s", async (_how, hours, storeOf, part) => {
    expect((await sentAfter(hours, storeOf())).link).toContain(part);
  });

  test("has its copy deleted with the job", async () => {
    const { jobs, evolink } = await sentAfter(30, privateStore().store);
    await jobs.wait("a");
    const uploads = async () => (await evolink.files.list()).files.length;
    expect([await uploads(), await jobs.delete("a"), await uploads()]).toEqual([2, true, 0]);
  });

  test("does not fail its step while its host is only down", async () => {
    const { jobs, sandbox, syncEvery } = setup(STILL);
    await jobs.start({ id: "a", steps: { hero: FILM.hero, still: FILM.still } });
    sandbox.advance(23 * HOUR);
    sandbox.outage(5 * MINUTE, { routes: ["result"] });
    expect((await syncEvery(0)).steps.still.state).toBe("queued");
    expect((await syncEvery(5 * MINUTE, 2)).state).toBe("completed");
  });
});

test("a routed step holds the price of its dearest model", async () => {
  const { jobs, standing } = setup({ taskSeconds: 60 });
  const one = { type: "image", models: [A, B], input: { prompt: "one" } };
  const { estimate } = await jobs.start({ id: "a", steps: { one } });
  expect([estimate.uc, (await standing()).held]).toEqual(["30000", "30000"]);
});

test("the prices of a film's models are read side by side, and none for a step that is reused", async () => {
  const { run, worker, sandbox, clock } = setup(STILL, { store: bucket().store });
  await run("first", { hero: FILM.hero });
  const begun = [];
  const fetch = async (request, init) => {
    begun.push([request.url, clock.now()]);
    await clock.sleep(1000);
    return sandbox.fetch(request, init);
  };
  const from = clock.now();
  const { poster: _poster, ...steps } = FILM;
  await worker({ fetch }).estimate({ steps, reuse: "first" });
  expect(begun.filter(([url, at]) => at > from || url.includes(A))).toEqual([]);
  expect(begun.join()).toMatch(new RegExp(`${FILM.still.model}.*${FILM.clip.model}`));
});
