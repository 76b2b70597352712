import { EvoLink, memoryJournal } from "evolink-sdk";
import { createUploadRelay } from "evolink-sdk/tools";
import { describe, expect, test } from "vitest";
import { HOUR, IMAGE, png, prompts, virtualSetup } from "../support/setup.js";
import { toolsOn } from "../support/tools.js";

function setup(sandboxOptions, options) {
  const context = virtualSetup(sandboxOptions, { journal: memoryJournal() });
  return { ...context, ...toolsOn(context.evolink, options) };
}

test("a call that is repeated with its quote and no id buys once, and says how to buy another", async () => {
  const { sandbox, evolink } = virtualSetup();
  const { run, quoted } = toolsOn(evolink);
  const args = await quoted(IMAGE);
  await run("generate_image", args);
  const again = await run("generate_image", {
    ...args,
    pricing_quote: JSON.stringify(args.pricing_quote),
    client_request_id: null,
  });
  expect([again.replayed, again.text, sandbox.ledger.length]).toEqual([
    true,
    expect.stringContaining("To buy another on purpose"),
    1,
  ]);
  await run("generate_image", { ...args, client_request_id: "another-on-purpose" });
  expect(sandbox.ledger).toHaveLength(2);
});

test.each([
  [25_000, IMAGE, undefined],
  [90_000, IMAGE, "possible"],
  [90_000, { model: IMAGE.model, inputs: prompts(2) }, "possible"],
])("with a submit of %i ms, the call ends within 55 s", async (submitMs, args, charge) => {
  const { run, clock } = setup({ submitMs, taskSeconds: 600 });
  const from = clock.now();
  expect([(await run("generate_image", args)).error?.charge, clock.now() - from < 55_000]).toEqual([
    charge,
    true,
  ]);
});

describe("limits", () => {
  test("a budget bounds one quote that is used ten times, and every tool shows it", async () => {
    const { sandbox, run, quoted } = setup(
      {},
      { requireQuote: true, maxCostUsd: 2, budgets: [{ id: "run", limit_usd: 0.01 }] },
    );
    const args = await quoted(IMAGE);
    const results = [];
    for (const { prompt } of prompts(10))
      results.push(
        await run("generate_image", {
          ...args,
          client_request_id: `purchase-number-${prompt.at(-1)}`,
        }),
      );
    expect([sandbox.ledger.length, results[9].text]).toEqual([
      2,
      expect.stringMatching(/budget "run".*whoever runs this server/s),
    ]);
    expect((await run("estimate_cost", IMAGE)).text).toMatch(
      /\$0.00235 left of \$0.01.*budget "run" will refuse this/s,
    );
    expect((await run("check_balance")).budgets).toMatchObject([
      { id: "run", remaining: { uc: "1600" } },
    ]);
  });

  test("the server's cap is named at once, and is not blamed on the agent", async () => {
    const { run } = setup({}, { maxCostUsd: 0.003 });
    expect((await run("estimate_cost", IMAGE)).warnings).toEqual([
      expect.stringContaining("This server's limit of $0.003"),
    ]);
    expect((await run("generate_image", { ...IMAGE, max_cost_usd: 9 })).text).toContain(
      "This server's limit",
    );
    expect((await run("generate_image", { ...IMAGE, max_cost_usd: 0.001 })).text).toContain(
      "max_cost_usd 0.001",
    );
  });
});

describe("approve", () => {
  test("is asked with the model and the price, and not for a repeat", async () => {
    const asked = [];
    const { run, sandbox } = setup({}, { approve: (request) => asked.push(request) > 0 });
    for (const _call of [1, 2])
      await run("generate_image", {
        ...IMAGE,
        client_request_id: "sixteen-characters",
        skip_estimate: true,
      });
    await run("generate_image", { model: IMAGE.model, inputs: prompts(3) });
    expect(asked).toMatchObject([
      { model: IMAGE.model, price: { uc: "2600" }, tasks: 1 },
      { price: { uc: "7800" }, tasks: 3 },
    ]);
    expect(sandbox.ledger).toHaveLength(4);
  });

  test.each([
    ["no", () => false],
    ["something else", () => "yes"],
    ["an error", () => Promise.reject(new Error("closed"))],
    ["a host that cannot ask", ({ elicit }) => elicit?.()],
    ["no answer", (_request, clock) => clock.sleep(HOUR).then(() => true)],
  ])("%s sends nothing", async (_what, approve) => {
    const { run, sent, clock } = setup({}, { approve: (request) => approve(request, clock) });
    expect((await run("generate_image", IMAGE)).error).toMatchObject({
      code: "not_approved",
      charge: "none",
    });
    await clock.sleep(2 * HOUR);
    expect(sent("submit")).toEqual([]);
  });

  test("holds the price that was shown", async () => {
    const approve = () => {
      sandbox.advance(HOUR / 60 / 2);
      sandbox.settings.priceFactor = 2;
      return true;
    };
    const { run, sandbox, evolink } = setup({}, { approve });
    await evolink.pricing.estimate(IMAGE);
    sandbox.advance(40_000);
    expect((await run("generate_image", { ...IMAGE, skip_estimate: true })).error.code).toBe(
      "price_changed",
    );
  });
});

test("no answer is over 10,000 tokens on default arguments", async () => {
  const { run, evolink } = setup({}, { compareModels: true });
  await evolink.tasks.submitBatch({ model: IMAGE.model, inputs: prompts(60) });
  const calls = [
    ...["search_models", "get_pricing_rules", "list_tasks", "get_task_usage"].map((name) => [
      name,
      {},
    ]),
    ["search_docs", { query: "image" }],
    ["recommend_models", { type: "video" }],
    ["compare_models", { type: "video", input: { prompt: "a" } }],
    ["estimate_cost", { model: IMAGE.model, inputs: prompts(50) }],
    ["generate_image", { model: IMAGE.model, inputs: prompts(50) }],
    ...evolink.models.references().map(({ id }) => ["get_model", { model: id }]),
  ];
  for (const [name, args] of calls) {
    const { text: _text, ...answer } = await run(name, args);
    // JSON comes to about three characters a token.
    expect([answer.error, JSON.stringify(answer).length < 30_000], name).toEqual([undefined, true]);
  }
  const ids = [];
  for (let page = 1; page; ) {
    const answer = await run("get_pricing_rules", { page });
    ids.push(...answer.models.map(({ model_id }) => model_id));
    page = answer.next_page;
  }
  expect([ids.length, new Set(ids).size]).toEqual([187, 187]);
});

test('"Did I pay?" is answered by the list and by the usage', async () => {
  const { run, evolink } = setup({ taskSeconds: 600 });
  await evolink.tasks.submit(IMAGE);
  expect((await run("list_tasks")).text).toMatch(/z-image-turbo, \d{4}-.*\$0.00382 reserved/);
  expect((await run("get_task_usage")).text).toContain("$0.00382 reserved");
});

test("usage stops at since, and is complete", async () => {
  const { sandbox, run, evolink, sent } = setup();
  await evolink.tasks.submitBatch({ model: IMAGE.model, inputs: prompts(300) });
  sandbox.advance(5 * HOUR);
  await evolink.tasks.submitBatch({ model: IMAGE.model, inputs: prompts(3) });
  expect(await run("get_task_usage", { since: "1h" })).toMatchObject({
    totals: { tasks: 3 },
    coverage: { complete_for_retained_tasks: true, truncated: false },
  });
  expect(sent("list")).toHaveLength(1);
});

test("JSON text and nulls are understood, a wait reports progress, and a small picture comes inline", async () => {
  const { run } = setup({ taskSeconds: 5 });
  const messages = [];
  const args = {
    model: IMAGE.model,
    input: '{"prompt":"a","seed":null}',
    inputs: null,
    wait_seconds: null,
  };
  const { content } = await run("generate_image", args, {
    onProgress: (message) => messages.push(message),
  });
  expect(content).toMatchObject([
    { type: "text" },
    { type: "resource_link" },
    { type: "image", mimeType: "image/png", data: expect.stringMatching(/^iVBOR/) },
  ]);
  expect(messages.at(-1)).toContain("processing");
  expect(
    (await run("generate_image", { model: IMAGE.model, inputs: ['{"prompt":"a"}'] })).complete,
  ).toBe(true);
});

test("errors name tools, and get_model gives the rules between parameters", async () => {
  const { run } = setup();
  const error = JSON.stringify(await run("get_model", { model: "nothing-like-it" }));
  expect([error.includes("search_models"), error.includes("models.search")]).toEqual([true, false]);
  expect((await run("get_model", { model: "wan2.7-image-to-video" })).text).toContain("atMostOne");
});

test("compare_models is an option, and its quotes can be used", async () => {
  expect(setup().tools.compare_models).toBeUndefined();
  const { run } = setup({}, { compareModels: true, requireQuote: true });
  const [{ model, input, pricing_quote }] = (
    await run("compare_models", { type: "image", input: { prompt: "a", aspect_ratio: "1:1" } })
  ).ranked;
  expect(await run("generate_image", { model, input, pricing_quote })).toMatchObject({
    status: "completed",
  });
});

test("one client serves many tenants, each with its own key, ids, budget and uploads", async () => {
  const { sandbox } = virtualSetup({ quirks: { keyScope: "api_key" } });
  const seen = [];
  const fetch = (input, init) => {
    if (/generations|upload/.test(input)) seen.push(init.headers.authorization);
    return sandbox.fetch(input, init);
  };
  const evolink = new EvoLink({ apiKey: "sk-operator", fetch, journal: memoryJournal() });
  const relay = createUploadRelay(evolink, { baseUrl: "https://mcp.example.com/uploads" });
  const tenant = (accountId, apiKey) =>
    toolsOn(
      evolink.withOptions({
        apiKey,
        accountId,
        budgets: [{ id: "day", limit_usd: 0.005, per: "day" }],
      }),
      { relay },
    );
  const buy = (one, client_request_id) =>
    one.run("generate_image", { ...IMAGE, client_request_id, wait_seconds: 0 });

  const { upload_url } = await tenant("a", "sk-a").run("prepare_upload", { file_name: "a.png" });
  const codes = [];
  for (const [name, key, id] of [
    ["a", "sk-a", "1"],
    ["b", "sk-b", "1"],
    ["a", "sk-a", "2"],
    ["c", undefined, "1"],
  ])
    codes.push((await buy(tenant(name, key), `the-same-order-id-${id}`)).error?.code);
  await relay.handle(new Request(upload_url, { method: "PUT", body: png() }));
  expect([codes, seen]).toEqual([
    [undefined, undefined, "budget_exceeded", "missing_api_key"],
    ["Bearer sk-a", "Bearer sk-b", "Bearer sk-a"],
  ]);
});
