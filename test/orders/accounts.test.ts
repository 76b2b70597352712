// Whose order it is: tenants, names, keys and services on one journal.
import { EvoLink, memoryJournal } from "evolink-sdk";
import { createJobs } from "evolink-sdk/jobs";
import { fileJournal } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { JOB } from "../support/jobs.js";
import { watchedJournal } from "../support/journals.js";
import { fits, order } from "../support/order-contract.js";
import { failure, HOUR, png, temporaryFolder, virtualSetup } from "../support/setup.js";
import { migrated } from "../support/sqlite.js";

/** The keys `sk-ann-1` and `sk-ann-2` are of one account. */
const accountOf = (key) => key.split("-")[1];
const setup = (options, settings) =>
  virtualSetup(
    { accountOf, ...settings },
    { apiKey: "sk-ann-1", journal: memoryJournal(), ...options },
  );
const codeOf = (buying) =>
  buying.then(
    () => "bought",
    ({ code }) => code,
  );
const idsOf = async ({ orders }) =>
  (await orders.list()).orders.map(({ client_request_id }) => client_request_id);
const ROOMY = { id: "all", limit_usd: 5 };

describe("a key", () => {
  test("that is passed as undefined is no key, whatever the environment has", async () => {
    vi.stubEnv("EVOLINK_API_KEY", "sk-operator");
    onTestFinished(() => vi.unstubAllEnvs());
    const { client, sandbox } = setup({ journal: undefined });
    const operator = new EvoLink({ fetch: sandbox.fetch });
    for (const { tasks } of [
      client({ apiKey: undefined }),
      operator.withOptions({ apiKey: undefined }),
    ])
      expect(await failure(tasks.submit(order("a")))).toMatchObject({
        code: "missing_api_key",
        charge: "none",
      });
    expect(sandbox.ledger).toEqual([]);
    expect(await codeOf(operator.tasks.submit(order("a")))).toBe("bought");
  });

  test("of a tenant, or from a function, needs a name of its own", () => {
    const { client } = setup();
    for (const make of [
      () => client({ accountId: "main" }).withOptions({ apiKey: "sk-bob-1" }),
      () => client().withOptions({ accountId: undefined }),
      () => client({ apiKey: () => "sk-bob-1" }),
    ])
      expect(make).toThrow(
        expect.objectContaining({ problems: [expect.objectContaining({ path: "accountId" })] }),
      );
  });
});

describe("tenants", () => {
  test("are bounded together by their parent's budget, and each by its own", async () => {
    const { evolink, sandbox } = setup({ budgets: [fits(5)] }, { taskSeconds: 1e6 });
    const own = fits(2, { id: "mine" });
    const bought = [];
    for (const [name, apiKey] of [["a"], ["b", "sk-bob-1"], ["c"], ["d"]]) {
      const tenant = evolink.withOptions({
        accountId: name,
        ...(apiKey && { apiKey }),
        budgets: [own],
      });
      for (const id of "xyz") await codeOf(tenant.tasks.submit(order(id)));
      bought.push(Number((await tenant.budgets.status(own)).held.uc) / 2600);
    }
    expect(bought).toEqual([2, 2, 1, 0]);
    expect(sandbox.ledger).toHaveLength(5);
    expect((await evolink.budgets.status(fits(5))).held.uc).toBe("13000");
  });

  test.each([
    ["on their own keys", (name) => ({ apiKey: `sk-${name}-1`, accountId: name })],
    ["on one key", (name) => ({ accountId: name })],
  ])("%s share no id, order or job", async (_how, optionsOf) => {
    const { evolink, sandbox } = setup();
    const all = [evolink, ...["bob", "cy"].map((name) => evolink.withOptions(optionsOf(name)))];
    for (const [at, client] of [...all, ...all].entries()) {
      await client.tasks.submit(order("same id for them all"));
      await client.tasks.submit(order(`only ${at % 3}`));
      await createJobs(client).start({ ...JOB, metadata: { at: `${at % 3}` } });
    }
    expect(sandbox.ledger).toHaveLength(9);
    for (const [at, client] of all.entries()) {
      expect((await idsOf(client)).filter((id) => id.startsWith("only"))).toEqual([`only ${at}`]);
      expect((await createJobs(client).list()).jobs).toMatchObject([{ metadata: { at: `${at}` } }]);
      expect(await createJobs(client).find(sandbox.ledger[(3 * at + 5) % 9].task_id)).toEqual([]);
    }
  });

  test("with keys and no names see nothing of each other, and have a budget each", async () => {
    const { client, sandbox } = setup({ budgets: [fits(1)] });
    const [ann, bob] = [client(), client({ apiKey: "sk-bob-1" })];
    await ann.tasks.run(order("a"));
    expect(await failure(bob.tasks.submit(order("a")))).toMatchObject({
      code: "credential_changed",
    });
    await bob.tasks.run(order("b"));
    expect([await idsOf(ann), await idsOf(bob), await bob.orders.get("a")]).toEqual([
      ["a"],
      ["b"],
      null,
    ]);
    expect(sandbox.ledger).toHaveLength(2);
  });

  test("cost no query once they are known", async () => {
    const { journal, during } = watchedJournal();
    const { evolink } = setup({ journal });
    const buy = (id) => evolink.withOptions({ accountId: "bob" }).tasks.submit(order(id));
    await Promise.all([buy("a"), evolink.tasks.submit(order("a"))]);
    expect(await during(() => buy("b"))).toEqual(
      await during(() => evolink.tasks.submit(order("b"))),
    );
  });
});

describe.each([
  ["is given a name", { accountId: "main" }],
  ["gets a new key", { apiKey: "sk-ann-2" }],
])("an account that %s", (_what, change) => {
  test("keeps its ids, orders, jobs and spend", async () => {
    const { client, sandbox } = setup({ budgets: [ROOMY], maxRetries: 0 }, { taskSeconds: 60 });
    const before = client();
    const { task_id } = await before.tasks.submit(order("a"));
    await createJobs(before).start(JOB);
    sandbox.inject("submit", "drop_after", "rate_limit");
    await failure(before.tasks.submit(order("in doubt")));
    await createJobs(before).start({ ...JOB, id: "queued" });
    const budget = await before.budgets.status(ROOMY);

    const after = client(change);
    expect(await after.budgets.status(ROOMY)).toEqual(budget);
    expect(await idsOf(after)).toEqual(await idsOf(before));
    expect((await after.tasks.submit(order("a"))).task_id).toBe(task_id);
    expect((await after.tasks.submit(order("in doubt"))).task_id).toBe(sandbox.ledger[2].task_id);
    for (const id of [JOB.id, "queued"])
      expect((await createJobs(after).wait(id)).state).toBe("completed");
    expect(sandbox.ledger).toHaveLength(4);
  });

  test("keeps its ids in a journal of the app's own", async () => {
    const { client, sandbox } = setup({ journal: new Map() });
    await client().tasks.submit(order("a long enough id"));
    sandbox.advance(48 * HOUR);
    await client(change).tasks.submit(order("a long enough id"));
    expect(sandbox.ledger).toHaveLength(1);
  });

  test("takes over only its own key's records", async () => {
    const { client } = setup();
    await client().tasks.submit(order("ann's"));
    await client({ apiKey: "sk-bob-1" }).tasks.submit(order("bob's"));
    expect(await idsOf(client(change))).toEqual(["ann's"]);
  });
});

test("only a key's first name takes over, and a name outlasts its key", async () => {
  const { client, evolink, sandbox } = setup();
  await evolink.tasks.submit(order("a"));
  expect(await idsOf(evolink.withOptions({ accountId: "tenant" }))).toEqual([]);
  expect(await idsOf(client({ accountId: "first" }))).toEqual(["a"]);
  expect(await idsOf(client({ accountId: "second" }))).toEqual([]);
  await client({ accountId: "second" }).tasks.submit(order("a"));
  await client({ accountId: "first", apiKey: () => "sk-ann-2" }).tasks.submit(order("a"));
  expect(sandbox.ledger).toHaveLength(2);
});

test("a new key sends and remembers nothing while the service cannot say whose it is", async () => {
  const { client, evolink, sandbox } = setup();
  await evolink.tasks.submit(order("a"));
  const rotated = client({ apiKey: "sk-ann-2" });
  sandbox.outage(60_000, { routes: ["task", "tasks"] });
  expect((await failure(rotated.tasks.submit(order("b")))).retryable).toBe(true);
  expect(sandbox.ledger).toHaveLength(1);
  sandbox.advance(60_000);
  expect(await idsOf(rotated)).toEqual(["a"]);
});

test("a trial on the sandbox and the service keep separate records in one journal", async () => {
  const { client, evolink, sandbox } = setup();
  const trial = createSandbox({ taskSeconds: 0 });
  const trying = client({ fetch: trial.fetch });
  await trying.tasks.run(order("a"));
  trial.inject("submit", "rate_limit");
  await createJobs(trying).start(JOB);
  sandbox.advance(60_000);
  expect((await createJobs(evolink).sync()).checked).toBe(0);
  await evolink.tasks.run(order("a"));
  expect(sandbox.ledger).toHaveLength(1);
});

test("a move from disk to SQL keeps ids, spend and running jobs, and can be repeated", async () => {
  const previous = fileJournal(temporaryFolder(), { orders: true });
  const { client, sandbox } = setup({ budgets: [ROOMY], accountId: "main" }, { taskSeconds: 60 });
  const before = client({ journal: previous });
  await before.tasks.run(order("a"));
  await createJobs(before).start(JOB);
  const { journal } = await migrated({ previous });
  const after = client({ journal });
  expect(await after.budgets.status(ROOMY)).toEqual(await before.budgets.status(ROOMY));
  expect((await createJobs(after).wait(JOB.id)).state).toBe("completed");
  await journal.migrate();
  sandbox.advance(48 * HOUR);
  await after.tasks.submit(order("a"));
  expect(await after.budgets.status(ROOMY)).toMatchObject({
    held: { uc: "0" },
    spent: { uc: "5200" },
  });
  expect(sandbox.ledger).toHaveLength(2);
});

test("a folder that has kept orders is not bought from again when it is opened without them", async () => {
  const folder = temporaryFolder();
  const { client, sandbox } = setup();
  await client({ journal: fileJournal(folder, { orders: true }) }).tasks.submit(order("a"));
  sandbox.advance(48 * HOUR);
  await client({ journal: fileJournal(folder) }).tasks.submit(order("a"));
  expect(sandbox.ledger).toHaveLength(1);
});

test("with no journal, a client remembers its ids, apart for each key and name", async () => {
  const { evolink, sandbox } = setup({ journal: undefined });
  for (const _day of [1, 2]) {
    for (const options of [{}, { apiKey: "sk-bob-1" }, { accountId: "cy" }])
      await evolink.withOptions(options).tasks.submit(order("a"));
    sandbox.advance(25 * HOUR);
  }
  expect(sandbox.ledger).toHaveLength(3);
});

test("behind a gateway, nothing goes to EvoLink's files host", async () => {
  const { client, sandbox } = setup({ baseUrl: "https://gateway.example.com" });
  const request = {
    model: "kling-v3-image-to-video",
    input: { prompt: "a", image_start: new Blob([png()]) },
    client_request_id: "a",
  };
  expect(await failure(client().tasks.submit(request))).toMatchObject({
    charge: "none",
    message: expect.stringContaining("filesBaseUrl"),
  });
  expect(sandbox.requests.filter(({ route }) => /upload|submit/.test(route))).toEqual([]);
  await client({ filesBaseUrl: "https://files.example.com" }).tasks.submit(request);
});
