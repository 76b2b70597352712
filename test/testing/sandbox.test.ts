import { describe, expect, test } from "vitest";
import { collect, failure, HOUR, IMAGE, png, setup } from "../support/setup.js";

test.each([
  { keyScope: "api_key" },
  { normalisesJson: true },
  { malformedKey: "ignored" },
  { refusesUnknownFields: true },
  { acceptsAliases: false },
  { batchReadRefreshes: false },
  { maxPageSize: 1 },
  { billing: true },
  { nullForAbsent: true },
  { upperCaseCodes: true },
  { accountPrices: false },
  { stableUploadUrls: false },
  { receipts: "nobody" },
  { fileManagement: false },
  { filesRefuseWith200: false },
])("the main job holds when the service turns out to have %j", async (quirks) => {
  const { sandbox, evolink } = setup({ quirks, balanceCredits: 4 });
  const order = { ...IMAGE, client_request_id: "order-42" };
  const edit = { model: "doubao-seedream-5.0-lite", input: { prompt: "a", image_urls: [png()] } };
  sandbox.inject("submit", "id_only");
  const tasks = [
    await evolink.tasks.run(order),
    await evolink.tasks.run(order),
    await evolink.tasks.run(edit),
  ];
  expect(tasks.map(({ cost, results }) => [cost.uc, results.length])).toEqual([
    ["2600", 1],
    ["2600", 1],
    ["20000", 1],
  ]);
  expect((await failure(evolink.tasks.run(edit))).code).toBe("insufficient_quota");
  expect((await collect(evolink.tasks.iterate())).map(({ id }) => id)).toEqual([
    tasks[2].id,
    tasks[0].id,
  ]);
});

describe("the sandbox", () => {
  test("reserves, then charges or refunds on its own clock", async () => {
    const outcome = ({ input }) => input.prompt;
    const { sandbox, evolink } = setup({ taskSeconds: 3600, balanceCredits: 1, outcome });
    for (const prompt of ["completed", "failed"])
      await evolink.tasks.submit({ ...IMAGE, input: { prompt } });
    expect((await evolink.account.balance()).balance.credits).toBe("0.48");
    sandbox.advance(HOUR);
    expect(sandbox.ledger.map(({ state }) => state)).toEqual(["charged", "refunded"]);
    expect((await evolink.account.balance()).balance.credits).toBe("0.74");
  });

  test("forgets an idempotency key and a result link after 24 hours, as the service does", async () => {
    const { sandbox, evolink, client } = setup();
    const order = { ...IMAGE, client_request_id: "order-42" };
    const { results } = await evolink.tasks.run(order);
    sandbox.advance(24 * HOUR + 1000);
    expect((await client().tasks.submit(order)).replayed).toBe(false);
    expect((await failure(evolink.files.download(results[0].url))).status).toBe(403);
  });

  test.each([
    [{ keyLimitCredits: 0.3 }, "key_quota_exhausted"],
    [{ dailyLimitCredits: 0.3 }, "key_daily_quota_exhausted"],
  ])("holds a key to %j", async (limits, code) => {
    const { evolink } = setup({ ...limits, now: () => 0 });
    await evolink.tasks.submit(IMAGE);
    expect((await failure(evolink.tasks.submit(IMAGE))).code).toBe(code);
  });
});
