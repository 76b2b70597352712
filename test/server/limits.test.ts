// The handler's limits when requests race, and what it does after it has answered.
import { resultOf } from "evolink-sdk/jobs";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { A } from "../support/jobs.js";
import { down, privateStore } from "../support/journals.js";
import { picture } from "../support/media.js";
import { HOUR, STILL } from "../support/setup.js";
import { OFFERS, shopSetup } from "../support/shop.js";

const MINUTE = 60_000;
const offers = {
  ...OFFERS,
  pair: {
    schema: z.object({ prompt: z.string() }),
    steps: ({ prompt }) => ({
      hero: { model: A, input: { prompt: "hero" } },
      still: { model: "doubao-seedream-4.5", input: { prompt, image_urls: [resultOf("hero")] } },
    }),
  },
};
const outcome = ({ input }) => (/fails/.test(input.prompt) ? "content_failure" : undefined);

describe("open jobs", () => {
  const startAll = (api, ids) =>
    Promise.all(
      ids.map((id) => api.start("picture", { prompt: "a cup" }, { id }).catch((error) => error)),
    );

  test("that start at once fill the limit exactly, and again when they have ended", async () => {
    const { as, sandbox, syncEvery } = shopSetup(STILL, { limits: { openJobs: 3 } });
    for (const ids of [[..."abcdefgh"], [..."ijklmnop"]]) {
      const codes = (await startAll(as("ann"), ids)).flatMap(({ code }) => code ?? []);
      expect(codes).toEqual(Array(5).fill("limit_reached"));
      await syncEvery(MINUTE);
    }
    expect(sandbox.ledger).toHaveLength(6);
  });

  test("do not keep the last one's own repeat out", async () => {
    const { as, sandbox } = shopSetup(STILL, { limits: { openJobs: 1 } });
    const answers = await Promise.all(
      [as("ann"), as("ann"), as("ann")].map((api) => startAll(api, ["a"])),
    );
    expect([answers.flat().map(({ id }) => id), sandbox.ledger.length]).toEqual([
      ["a", "a", "a"],
      1,
    ]);
  });
});

test.each([
  ["openJobs", "picture", 11],
  ["failedUsdPerDay", "pair", 2],
  ["uploadsPerDay", undefined, 51],
])("a refusal by the default of %s names it", async (limit, offer, tries) => {
  const { as, syncEvery } = shopSetup(
    { ...STILL, outcome, priceFactor: offer === "pair" ? 1400 : 1, balanceCredits: 1e6 },
    { offers, budgets: () => [] },
  );
  let error = null;
  for (let at = 0; at < tries; at++) {
    const api = as("ann");
    error = await (offer
      ? api.start(offer, { prompt: `fails ${at}` })
      : api.upload(picture(9, 9))
    ).catch((thrown) => thrown);
    if (offer === "pair") await syncEvery(MINUTE, 2);
  }
  expect(error.message).toMatch(
    new RegExp(`^[A-Z][a-z].*\\. This limit is the default, .* limits\\.${limit}\\.$`),
  );
});

test("only jobs that fail count as failures, so a limit of nothing allows the others", async () => {
  const { as, syncEvery } = shopSetup(
    { ...STILL, outcome },
    { offers, limits: { failedUsdPerDay: 0 } },
  );
  const codes = [];
  for (const prompt of ["fine", "fails", "fine again"]) {
    codes.push(
      (
        await as("ann")
          .start("pair", { prompt })
          .catch((error) => error)
      ).code,
    );
    await syncEvery(MINUTE, 2);
  }
  expect(codes).toEqual([undefined, undefined, "limit_reached"]);
});

describe("after its answer", () => {
  async function started(offer, store, fault) {
    const later = [];
    const shop = shopSetup(
      { ...STILL, taskSeconds: 10 },
      { offers, waitUntil: (work) => later.push(work) },
      {},
      { store },
    );
    shop.sandbox.inject("submit", fault);
    const api = shop.as("ann");
    await api.start(offer, { prompt: "a cup" }, { id: "a" });
    shop.sandbox.advance(MINUTE);
    /** How much work a call leaves for after its answer. */
    const leftBy = async (call) => {
      await call;
      return (await Promise.all(later.splice(0))).length;
    };
    return { ...shop, api, leftBy };
  }

  test("a read stores each step as it completes, and leaves no work when there is none", async () => {
    const { store, files } = privateStore();
    const { api, leftBy, sandbox } = await started("pair", store);
    expect([
      await leftBy(api.list()),
      await leftBy(api.get("a")),
      files.size,
      await leftBy(api.get("a")),
    ]).toEqual([0, 1, 1, 0]);
    sandbox.advance(MINUTE);
    expect([
      await leftBy(api.get("a")),
      files.size,
      await leftBy(api.get("a")),
      await leftBy(api.list()),
    ]).toEqual([1, 2, 0, 0]);
  });

  test("a list finishes the jobs that have ended", async () => {
    const { store, files } = privateStore();
    const { api, leftBy, jobs, ended } = await started("picture", store);
    await jobs.get((await jobs.list()).jobs[0].id);
    expect([await leftBy(api.list()), files.size, ended.length]).toEqual([1, 1, 1]);
  });

  test("a read tells the owner of a job that needs review", async () => {
    const { api, leftBy, alerts } = await started("picture", undefined, "stored_server_error");
    await leftBy(api.get("a"));
    expect(alerts).toMatchObject([{ code: "needs_review" }]);
  });

  test("a purchase whose steps are all reused runs onEnd", async () => {
    const { api, leftBy, syncEvery, ended } = await started("pair", privateStore().store);
    await syncEvery(MINUTE, 2);
    await leftBy(api.start("pair", { prompt: "a cup" }, { id: "b", reuse: "a" }));
    expect(ended).toHaveLength(2);
  });

  test.each([
    ["has been shown its results is not", ({ api }) => api.list(), "completed"],
    ["was only shown as running is", () => {}, "failed"],
  ])("a job that %s refunded when its links die", async (_what, look, state) => {
    const context = await started("picture", down);
    const { jobs, api, sandbox, syncEvery, leftBy } = context;
    await api.list();
    await jobs.get((await jobs.list()).jobs[0].id);
    await leftBy(look(context));
    sandbox.advance(25 * HOUR);
    expect((await syncEvery(MINUTE, 2)).state).toBe(state);
  });
});
