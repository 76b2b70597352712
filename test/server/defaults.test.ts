// What a handler allows when its owner has set nothing.
import { describe, expect, test } from "vitest";
import { privateStore } from "../support/journals.js";
import { failure, HOUR } from "../support/setup.js";
import { shopSetup } from "../support/shop.js";

const offers = {
  clip: { model: "seedance-2.0-text-to-video", fields: ["prompt"], fixed: { duration: 10 } },
};

/** How many of six clips, at about $1.80 each, are bought for each user. */
async function buySix({ as, sandbox }, users = ["ann"]) {
  const bought = [];
  for (const user of users) {
    const before = sandbox.ledger.length;
    for (let at = 0; at < 6; at++) await as(user).start("clip", { prompt: `clip ${at}` });
    bought.push(sandbox.ledger.length - before);
  }
  return bought;
}

describe("spending", () => {
  test("each user has $5 a day, and is told that it is the default and when it ends", async () => {
    const shop = shopSetup({}, { offers });
    expect(await buySix(shop, ["ann", "bob"])).toEqual([2, 2]);
    expect((await shop.as("ann").start("clip", { prompt: "more" })).error).toEqual({
      code: "limit_reached",
      message: expect.stringMatching(/afresh at [\d-]+ 00:00 UTC.*default.*budgets option/),
    });
    shop.sandbox.advance(24 * HOUR);
    expect(await buySix(shop)).toEqual([2]);
  });

  test("each user has the budget that the app gives them", async () => {
    const budgets = (user) => [{ id: user, limit_usd: { ann: 3, bob: 9 }[user] }];
    const shop = shopSetup({}, { offers, budgets });
    expect(await buySix(shop, ["ann", "bob"])).toEqual([1, 5]);
    expect((await shop.as("ann").start("clip", { prompt: "more" })).error.message).not.toContain(
      "default",
    );
  });

  test.each([
    ["no budgets", { budgets: () => [] }],
    ["an onStart", {}, { onStart: () => undefined }],
    ["a budget of the client's", {}, {}, { budgets: [{ id: "all", limit_usd: 50 }] }],
  ])("the default gives way to %s", async (_name, options, ...more) => {
    expect(await buySix(shopSetup({}, { offers, ...options }, ...more))).toEqual([6]);
  });
});

test("a handler needs a store, unless results may expire", () => {
  expect(() => shopSetup({}, { keepResults: undefined })).toThrow(
    /folderStore.*keepResults: false/,
  );
  expect(
    shopSetup({}, { keepResults: undefined }, {}, { store: privateStore().store }).handler,
  ).toBeTypeOf("function");
});

describe("what belongs to the account, and not to one user", () => {
  const speech = { model: "qwen-audio-3.1-tts-flash", fields: ["prompt", "voice"] };

  test.each([speech, { model: "suno-v5-beta", fields: ["prompt", "persona_id"] }])(
    "$fields.1 cannot be offered without its options",
    (offer) => {
      expect(() => shopSetup({}, { offers: { offer } })).toThrow("Needs the values");
    },
  );

  test("the form shows the options, and nothing else is sold", async () => {
    const { as, sandbox } = shopSetup(
      {},
      { offers: { speech: { ...speech, options: { voice: ["ours"] } } } },
    );
    expect((await as("ann").form("speech")).fields[1]).toMatchObject({
      control: "select",
      options: ["ours"],
    });
    const buy = (voice) => as("ann").start("speech", { prompt: "hello", voice });
    expect((await failure(buy("bobs-clone"))).problems).toEqual([
      { field: "voice", message: "Must be one of ours." },
    ]);
    await buy("ours");
    expect(sandbox.ledger.map(({ input }) => input.voice)).toEqual(["ours"]);
  });

  test.each([
    { model: "mj-v7", fields: ["prompt"] },
    { type: "image", models: ["z-image-turbo", "mj-v7"], fields: ["prompt"] },
  ])("a link in a prompt that Midjourney may get is refused: %j", async (offer) => {
    const { as, sandbox } = shopSetup({}, { offers: { offer } });
    for (const prompt of ["https://files.example.com/a.png a fox", "a fox --sref HTTP://x.test/a"])
      expect((await failure(as("ann").start("offer", { prompt }))).problems).toEqual([
        { field: "prompt", message: "Must not hold a link." },
      ]);
    await as("ann").start("offer", { prompt: "a fox: at sea" });
    expect(sandbox.ledger).toHaveLength(1);
  });
});
