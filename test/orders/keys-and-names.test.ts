// How a client finds its records from its key and its name, on every kind of journal.
import { EvoLink, memoryJournal } from "evolink-sdk";
import { createRouter } from "evolink-sdk/router";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { down, wrapJournal } from "../support/journals.js";
import { fits, order } from "../support/order-contract.js";
import { batchOf, failure, HOUR, STILL, virtualSetup } from "../support/setup.js";
import { toolsOn } from "../support/tools.js";

const ID = "an-id-that-is-its-own-key";
const accountOf = (key) => key.split("-")[1];
const setup = (options) =>
  virtualSetup(
    { ...STILL, accountOf },
    { apiKey: "sk-ann-1", journal: memoryJournal(), maxRetries: 0, ...options },
  );
const buy = ({ tasks }, id = ID) => tasks.submit(order(id));
const idsOf = async ({ orders }) =>
  (await orders.list()).orders.map(({ client_request_id }) => client_request_id);

describe("a name", () => {
  test("that came first shares its records with its key alone, and not with a second name", async () => {
    const { client, sandbox } = setup();
    await buy(client({ accountId: "main" }));
    expect([await idsOf(client()), await idsOf(client({ accountId: "second" }))]).toEqual([
      [ID],
      [],
    ]);
    for (const options of [{}, { accountId: "second" }]) await buy(client(options));
    expect(sandbox.ledger.map(({ idempotency_key }) => idempotency_key === ID)).toEqual([
      true,
      false,
    ]);
  });

  test("is a tenant's on a key that has another name, and wherever it goes after beginning as one", async () => {
    const { client, sandbox } = setup();
    const [ann, bob] = [{ accountId: "ann" }, { accountId: "bob", apiKey: "sk-bob-1" }];
    for (const options of [ann, bob, { accountId: "guest" }])
      await buy(client(options), `first-of-${options.accountId}-0123456789`);
    await buy(client({ ...bob, apiKey: "sk-ann-1" }), `${ID}-1`);
    await buy(client(ann).withOptions({ accountId: "bob" }), `${ID}-2`);
    await buy(client({ accountId: "guest", apiKey: "sk-cy-1" }), `${ID}-3`);
    await buy(client(bob), `${ID}-4`);
    expect(
      sandbox.ledger.slice(3).map(({ idempotency_key }) => idempotency_key.startsWith(ID)),
    ).toEqual([false, false, false, true]);
  });

  test("with a token takes over what a former token of its account has stored, and with a key does not", async () => {
    const seen = [];
    for (const apiKey of [() => "sk-ann-2", "sk-ann-2"]) {
      const { client } = setup();
      await buy(client());
      seen.push(await idsOf(client({ accountId: "main", apiKey })));
      seen.push(
        await idsOf(client().withOptions({ accountId: "guest", apiKey: () => "sk-ann-3" })),
      );
    }
    expect(seen).toEqual([[ID], [], [], []]);
  });

  test("reads its orders with no token, and with no key", async () => {
    const { client } = setup({ accountId: "main" });
    const apiKey = vi.fn(() => "sk-ann-1");
    expect(await idsOf(client({ apiKey: undefined }))).toEqual([]);
    await buy(client({ apiKey }));
    expect(await idsOf(client({ apiKey: undefined }))).toEqual([ID]);
  });

  test("keeps a token's ids with no journal, when the token changes", async () => {
    let token = 0;
    const { evolink, sandbox } = setup({
      journal: undefined,
      accountId: "main",
      apiKey: () => `sk-ann-${token}`,
    });
    for (; token < 2; token++) await buy(evolink).then(() => sandbox.advance(25 * HOUR));
    expect([sandbox.ledger.length, sandbox.ledger[0].idempotency_key]).toEqual([1, ID]);
  });
});

test("a client that was given no key at all reads every key's orders, and one that was given undefined none", async () => {
  vi.stubEnv("EVOLINK_API_KEY", "");
  onTestFinished(() => vi.unstubAllEnvs());
  const journal = memoryJournal();
  const { client, sandbox } = setup({ journal });
  await buy(client(), "ann's");
  sandbox.advance(1000);
  await buy(client({ apiKey: "sk-bob-1" }), "bob's");
  expect([
    await idsOf(new EvoLink({ journal })),
    await idsOf(client({ apiKey: undefined })),
  ]).toEqual([["bob's", "ann's"], []]);
});

test("two accounts that begin at once have a budget each, and each its own batch under one id", async () => {
  const { client, sandbox } = setup({ budgets: [fits(1)] });
  const both = [client(), client({ apiKey: "sk-bob-1" })];
  await Promise.all(both.map((one, at) => buy(one, `${at}`)));
  expect(sandbox.ledger).toHaveLength(2);
  for (const [at, apiKey] of ["sk-ann-1", "sk-bob-1"].entries()) {
    const batch = batchOf(1, {
      inputs: [{ prompt: `${at}` }],
      item_ids: [`${at}`],
      model: ["z-image-turbo", "krea-2-turbo"][at],
    });
    expect((await client({ apiKey, budgets: [] }).tasks.submitBatch(batch)).complete).toBe(true);
  }
});

describe("in a journal of the app's own", () => {
  async function withDoubt(options) {
    const context = setup({ journal: new Map() });
    const first = context.client(options);
    await buy(first, "earlier");
    context.sandbox.inject("submit", "drop_after");
    await failure(buy(first));
    return context;
  }

  test.each([{}, { accountId: "main" }])(
    "a new key with %j resends an order in doubt, and is asked about once",
    async (name) => {
      const { client, sandbox, sent } = await withDoubt();
      const rotated = () => client({ apiKey: "sk-ann-2", ...name });
      expect((await buy(rotated())).task_id).toBe(sandbox.ledger[1].task_id);
      const asked = sent("tasks").length;
      expect([(await buy(rotated(), "earlier")).task_id, sent("tasks").length]).toEqual([
        sandbox.ledger[0].task_id,
        asked,
      ]);
    },
  );

  test("a tenant, or a client with no key, is not shown the orders of a key with no name", async () => {
    const { evolink, client } = await withDoubt();
    for (const other of [
      evolink.withOptions({ accountId: "guest", apiKey: "sk-ann-2" }),
      client({ apiKey: undefined }),
    ])
      expect(await other.orders.get("earlier")).toBeNull();
  });

  test("another account's key resends nothing, and says why", async () => {
    const { client, sandbox } = await withDoubt();
    expect(await failure(buy(client({ apiKey: "sk-bob-1" })))).toMatchObject({
      code: "credential_changed",
      charge: "possible",
    });
    expect(sandbox.ledger).toHaveLength(2);
  });

  test.each([
    [
      "a tenant with a key of the account",
      ({ evolink }) => evolink.withOptions({ accountId: "guest", apiKey: "sk-ann-2" }),
      false,
    ],
    [
      "another name than the key's own",
      ({ client }) => client({ accountId: "other", apiKey: "sk-ann-2" }),
      false,
    ],
    ["a new key with no name", ({ client }) => client({ apiKey: "sk-ann-2" }), true],
  ])("%s takes over a named key's order: %s", async (_who, clientOf, takesOver) => {
    const context = setup({ journal: new Map() });
    const { task_id } = await buy(context.evolink, "a");
    await buy(context.client({ accountId: "main" }), "a");
    expect(((await clientOf(context).orders.get("a"))?.task_id ?? null) === task_id).toBe(
      takesOver,
    );
  });
});

describe("where the account cannot be told, a new id is not called unsent", () => {
  const failingOn = (pattern, journal) =>
    wrapJournal(
      (name, run, key) => (name === "get" && pattern.test(key) ? down() : run()),
      journal,
    );

  test.each([
    ["under a name", { accountId: "main" }, /\/name$/],
    ["under a key that may have a name", {}, /\/key\//],
  ])("%s", async (_where, options, pattern) => {
    const { client } = setup({ journal: failingOn(pattern) });
    expect(await failure(buy(client(options)))).toMatchObject({
      code: "journal_unavailable",
      charge: "possible",
    });
  });

  test.each([
    [{}, "none"],
    [{ accountId: "main" }, "possible"],
  ])("unless its key is known to have none: %j", async (first, charge) => {
    const journal = memoryJournal();
    const { client } = setup({ journal });
    await buy(client(first), "earlier");
    let reads = 0;
    const once = failingOn({ test: (key) => /\/key\//.test(key) && reads++ < 2 }, journal);
    expect((await failure(buy(client({ journal: once })))).charge).toBe(charge);
  });

  test("or there is no journal", async () => {
    const { client } = setup({ journal: undefined });
    for (const name of [{}, { accountId: "main" }])
      expect((await failure(buy(client({ apiKey: down, ...name })))).charge).toBe("none");
  });
});

test("budgets.status tells a tenant's budget from its parent's of the same id", async () => {
  const [parents, own] = [fits(5, { per: "day" }), fits(3, { per: "day" })];
  const { evolink } = setup({ budgets: [parents] });
  const tenant = evolink.withOptions({ accountId: "guest", budgets: [own] });
  const heir = evolink.withOptions({ accountId: "heir" });
  await Promise.all([buy(evolink), buy(tenant), buy(heir)]);
  const [monthly, other] = [
    { ...parents, per: "month" },
    { ...parents, id: "other" },
  ];
  await heir.tasks.submit(order("b", { budgets: [monthly, other] }));
  const heldOf = async ({ budgets }, budget) => (await budgets.status(budget)).held.uc / 2600;
  expect([
    await heldOf(tenant, parents),
    await heldOf(tenant, own),
    await heldOf(tenant, fits(9, { per: "day" })),
    await heldOf(heir, fits(9, { per: "day" })),
    await heldOf(heir, monthly),
    await heldOf(heir, other),
  ]).toEqual([4, 1, 1, 4, 1, 1]);
});

test("the command line's budgets count all that was bought in their period without them", async () => {
  const { evolink, client, sandbox } = setup();
  for (const hours of [-1, 2, 10 * 24, 24, 1]) {
    sandbox.advance(hours === -1 ? 30 * 24 * HOUR - HOUR : hours * HOUR);
    await evolink.tasks.run(order(`${hours}`));
  }
  sandbox.advance(HOUR);
  const budgets = [fits(9, { per: "day" }), fits(9, { per: "month" }), fits(9)];
  const limited = client({ budgets });
  await limited.tasks.run(order("under them"));
  for (const _time of [1, 2]) await limited.budgets.countAll();
  const counts = await Promise.all(
    budgets.map(async (one) => (await limited.budgets.status(one)).spent.uc / 2600),
  );
  expect(counts).toEqual([3, 5, 1]);
});

test("tenants have their own batches and routed requests under one id", async () => {
  const { evolink, sandbox } = setup();
  for (const prompt of ["ann", "bob"]) {
    const tenant = evolink.withOptions({ accountId: prompt });
    await tenant.tasks.submitBatch(batchOf(1, { inputs: [{ prompt }] }));
    await createRouter(tenant).run({ type: "image", input: { prompt }, client_request_id: "a" });
  }
  expect(sandbox.ledger).toHaveLength(4);
});

describe("the tools' default limit", () => {
  /** Whether a clip of $3.60 is bought. */
  const buys = async (client, prompt) =>
    Boolean(
      (
        await toolsOn(client).run("generate_video", {
          model: "kling-v3-text-to-video",
          prompt,
          input: { duration: 15 },
        })
      ).task_id,
    );
  const dear = (options) => {
    const context = setup({ journal: undefined, ...options });
    context.sandbox.settings.priceFactor = 3;
    return context;
  };

  test("does not fill again when a token changes", async () => {
    let token = 1;
    const { evolink } = dear({ apiKey: () => `sk-ann-${token}` });
    const first = await buys(evolink, "a");
    token++;
    expect([first, await buys(evolink, "b")]).toEqual([true, false]);
  });

  test.each([(key) => key, (key) => () => key])("is each account's own", async (given) => {
    const { evolink } = dear();
    const clients = ["sk-bob-1", "sk-cy-1", "sk-bob-1"].map((key) =>
      evolink.withOptions({ apiKey: given(key) }),
    );
    const bought = [];
    for (const [at, client] of [evolink, ...clients].entries())
      bought.push(await buys(client, `${at}`));
    expect(bought).toEqual([true, true, true, false]);
  });

  test("is not used up by an order that the app's own journal did not take", async () => {
    const entries = new Map();
    let isDown = true;
    const set = (key, value) =>
      isDown && key.includes("/rows/") ? down() : entries.set(key, value);
    const { evolink } = dear({ journal: { get: (key) => entries.get(key), set } });
    const first = await buys(evolink, "a");
    isDown = false;
    expect([first, await buys(evolink, "b")]).toEqual([false, true]);
  });
});
