// Offers of many steps.
import { resultOf } from "evolink-sdk/jobs";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { A } from "../support/jobs.js";
import { privateStore } from "../support/journals.js";
import { picture } from "../support/media.js";
import { component, document, row } from "../support/rules.js";
import { failure, HOUR } from "../support/setup.js";
import { shopSetup } from "../support/shop.js";

const edit = (prompt, source) => ({
  model: "doubao-seedream-4.5",
  input: { prompt, image_urls: [source] },
});
const offers = {
  story: {
    schema: z.object({
      hero: z.string().min(1, "Name a hero."),
      shots: z.array(z.string().min(1)).max(4),
    }),
    steps: async ({ hero, shots }) => ({
      hero: { model: A, input: { prompt: hero } },
      ...Object.fromEntries(shots.map((shot, at) => [`shot${at}`, edit(shot, resultOf("hero"))])),
    }),
    max_cost_usd: 0.12,
  },
  restyle: {
    schema: z.object({ photo: z.any() }),
    steps: ({ photo }) => ({ only: edit("restyle", photo) }),
  },
  upscale: {
    schema: z.object({ task: z.string() }),
    steps: ({ task }) => ({
      only: { model: "mj-v7-upscale", input: { model_params: { task_id: task, image_number: 0 } } },
    }),
  },
};
const STORY = { hero: "a fox", shots: ["at sea", "at home"] };

function storySetup(options) {
  const outcome = ({ input }) => (/fails/.test(input.prompt) ? "content_failure" : undefined);
  const price = ({ estimate }) => Number(estimate.uc);
  const shop = shopSetup(
    { outcome, taskSeconds: 5 },
    { offers, price, ...options },
    {},
    { store: privateStore().store },
  );
  const buy = async (id, input, more) => {
    await shop.as("ann").start("story", input, { id, ...more });
    await shop.syncEvery(60_000, 3);
    return shop.as("ann").get(id);
  };
  return { ...shop, buy, ann: shop.as("ann") };
}

const [HERO, SHOT] = [2600, 30_000];

test("a story has one price, shows each step's state, and its results only once it is whole", async () => {
  const { ann, syncEvery, fetch } = storySetup();
  expect([await ann.form("story"), await ann.price("story", STORY)]).toEqual([
    { fields: [] },
    { price: HERO + 2 * SHOT, problems: [] },
  ]);
  const { steps } = await ann.start("story", STORY, { id: "one" });
  expect(Object.values(steps).map(({ state }) => state)).toEqual(["running", "waiting", "waiting"]);
  await syncEvery(60_000);
  expect((await ann.get("one")).steps.hero).toEqual({ state: "completed", results: [] });
  await syncEvery(60_000);
  const done = await ann.get("one");
  expect(done.results).toEqual([...done.steps.shot0.results, ...done.steps.shot1.results]);
  expect(Object.values(done.steps).map(({ results }) => results[0].file_id)).toEqual(
    [0, 1, 2].map((place) => `result:${place}.0:one`),
  );
  const { url } = done.steps.hero.results[0];
  expect((await fetch(url, { headers: { "x-user": "ann" } })).status).toBe(200);
});

test.each([
  [{ hero: "", shots: [] }, "hero", "Name a hero."],
  [{ hero: "a", shots: ["b", 1] }, "shots.1", "string"],
  [{ hero: "a", shots: [..."bcdef"] }, "shots", "4"],
  [{ hero: "a", shots: [{ from_step: "hero" }] }, "shots.0.from_step", "Must not hold from_step."],
])("the problem of %j reaches the page", async (input, field, words) => {
  const { ann, sandbox } = storySetup();
  const problems = [{ field, message: expect.stringContaining(words) }];
  expect(await ann.price("story", input)).toEqual({ price: null, problems });
  expect([(await failure(ann.start("story", input))).problems, sandbox.ledger]).toEqual([
    problems,
    [],
  ]);
});

test("a story that passes the offer's cap is not sold", async () => {
  const { ann } = storySetup();
  expect((await ann.price("story", { hero: "a", shots: [..."bcde"] })).problems).toEqual([
    { field: "input", message: "These settings cost more than this offer allows." },
  ]);
});

describe("nothing that a user typed is followed", () => {
  test("text in a field for a file is one of this user's files", async () => {
    const { as, ann, sandbox } = storySetup();
    const { file_id } = await as("bob").upload(picture(512, 512));
    for (const photo of [
      file_id,
      "https://files.example.com/a.png",
      "data:image/png;base64,AA==",
      "/etc/hosts",
    ])
      expect((await failure(ann.start("restyle", { photo }))).problems).toEqual([
        { field: "photo", message: expect.stringContaining("Is not one of your files") },
      ]);
    expect(sandbox.ledger).toEqual([]);
    expect((await ann.start("restyle", { photo: picture(512, 512) })).state).toBe("running");
  });

  test("a field for a task takes none", async () => {
    expect(
      (await failure(storySetup().ann.start("upscale", { task: "task-unified-1-a" }))).problems,
    ).toEqual([{ field: "task", message: "Cannot name a task." }]);
  });
});

describe("reuse", () => {
  test("a user pays for the shot that is redone, and no more", async () => {
    const { ann, buy, sandbox } = storySetup();
    await buy("one", STORY);
    const again = { reuse: "one", redo: ["shot1"] };
    expect((await ann.price("story", STORY, again)).price).toBe(SHOT);
    expect(await buy("two", STORY, again)).toMatchObject({ state: "completed", price: SHOT });
    expect((await ann.price("story", STORY, { reuse: "two" })).price).toBe(0);
    expect(sandbox.ledger).toHaveLength(4);
    expect(await failure(ann.start("story", STORY, { id: "two", reuse: "one" }))).toMatchObject({
      code: "idempotency_conflict",
    });
  });

  test("the steps of a failed job are hidden, and are paid for by the user once, and by the owner never again", async () => {
    const { ann, buy, sandbox, fetch } = storySetup();
    const failed = await buy("one", { hero: "a fox", shots: ["it fails"] });
    expect(failed).toMatchObject({
      state: "failed",
      steps: { hero: { state: "completed", results: [] } },
    });
    const photo = "result:0.0:one";
    expect((await ann.price("restyle", { photo })).problems).toHaveLength(1);
    const address = `/api/media/files/${Buffer.from(photo).toString("base64url")}`;
    expect((await fetch(address, { headers: { "x-user": "ann" } })).status).toBe(404);

    const mended = { hero: "a fox", shots: ["at sea"] };
    expect((await buy("two", mended, { reuse: "one" })).price).toBe(HERO + SHOT);
    expect((await ann.price("story", mended, { reuse: "one" })).price).toBe(SHOT);
    expect(sandbox.ledger.filter(({ input }) => input.prompt === "a fox")).toHaveLength(1);
  });

  test("takes only this user's jobs, once they have ended, and only their steps", async () => {
    const { as, ann, buy } = storySetup();
    await buy("one", STORY);
    await ann.start("story", STORY, { id: "open" });
    const fieldOf = async (api, options) =>
      (await api.price("story", STORY, options)).problems[0].field;
    expect([
      await fieldOf(as("bob"), { reuse: "one" }),
      await fieldOf(ann, { reuse: "one", redo: ["shot9"] }),
      (await failure(ann.start("story", STORY, { reuse: "open" }))).code,
    ]).toEqual(["reuse", "redo", "job_open"]);
  });
});

test("a user whose failed jobs have cost too much waits for the next day, and nobody else does", async () => {
  const { as, ann, buy, sandbox } = storySetup({ limits: { failedUsdPerDay: 0.007 } });
  for (const id of ["one", "two"]) await buy(id, { hero: "a fox", shots: ["it fails"] });
  expect(await failure(ann.start("story", STORY))).toMatchObject({ code: "limit_reached" });
  expect((await as("bob").start("story", STORY)).state).toBe("running");
  sandbox.advance(24 * HOUR);
  expect((await ann.start("story", STORY)).state).toBe("running");
});

test("a model that is newer than the SDK is sold as a step", async () => {
  const model = "model-of-next-year";
  const rules = document(row(model, "image", [], [component("image", 5000, 1)]));
  const offer = {
    schema: z.object({ prompt: z.string() }),
    steps: (input) => ({ only: { model, input } }),
  };
  const { as, sandbox } = shopSetup({ rules }, { offers: { offer } });
  expect(await as("ann").start("offer", { prompt: "a fox" })).toMatchObject({
    state: "running",
    price: 2,
  });
  expect(sandbox.ledger).toMatchObject([{ model }]);
});
