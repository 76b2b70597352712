// What the tools do with no options, across restarts and among tenants.
import { memoryJournal } from "evolink-sdk";
import { createUploadRelay } from "evolink-sdk/tools";
import { describe, expect, test } from "vitest";
import { never } from "../support/journals.js";
import { HOUR, IMAGE, png, prompts, virtualSetup } from "../support/setup.js";
import { toolsOn } from "../support/tools.js";

const VIDEO = { model: "seedance-2.0-text-to-video", input: { prompt: "a", duration: 10 } };

describe.each([
  ["no journal", () => undefined],
  ["a journal of the app's own", () => new Map()],
  ["a journal with orders", memoryJournal],
])("with %s", (_what, journalOf) => {
  test("all tools on a client share $5 a day, and say that this is the default", async () => {
    const { evolink, sandbox } = virtualSetup({}, { journal: journalOf() });
    const run = (args, options) => toolsOn(evolink, options).run("generate_video", args);
    const batch = { model: VIDEO.model, inputs: prompts(50) };
    expect((await run(batch)).text).toMatch(/is the default.*budgets option of createTools/s);
    const buy = async (prompt, options) =>
      (await run({ ...VIDEO, input: { ...VIDEO.input, prompt } }, options)).error?.code;
    expect([
      await buy("a"),
      await buy("b"),
      await buy("c"),
      await buy("d", { budgets: [] }),
    ]).toEqual([undefined, undefined, "budget_exceeded", undefined]);
    expect((await toolsOn(evolink).run("check_balance")).budgets).toMatchObject([
      { limit: { usd: "5" } },
    ]);
    expect(
      (await toolsOn(evolink.withOptions({ accountId: "bob" })).run("generate_video", VIDEO)).error,
    ).toBeUndefined();
    sandbox.advance(24 * HOUR);
    expect(await buy("c")).toBeUndefined();
  });
});

test("a client's own budget stands in for the default", async () => {
  const { evolink } = virtualSetup(
    {},
    { journal: memoryJournal(), budgets: [{ id: "all", limit_usd: 100 }] },
  );
  expect(
    (await toolsOn(evolink).run("generate_video", { model: VIDEO.model, inputs: prompts(20) }))
      .task_ids,
  ).toHaveLength(20);
});

describe.each([
  ["the same quote", (first) => first],
  ["a new quote", (_first, { quoted }) => quoted(VIDEO)],
  ["no quote", () => VIDEO],
])("a call that is repeated with %s on a new server", (_how, repeat) => {
  test.each(["died before it answered", "answered a host that had gone"])(
    "gives the same task, if the first %s",
    async (fate) => {
      const { client, sandbox, clock } = virtualSetup(
        { taskSeconds: 600 },
        { journal: memoryJournal() },
      );
      let sent = () => {};
      const isSent = new Promise((resolve) => (sent = resolve));
      const dying = async (request, init) => {
        const answer = await sandbox.fetch(request, init);
        return request.url.endsWith("/generations") ? (sent() ?? never()) : answer;
      };
      const frozen = { now: clock.now, sleep: never, setTimer: () => () => {} };
      const first = await toolsOn(client()).quoted(VIDEO);
      const server = client(fate.startsWith("died") ? { fetch: dying, clock: frozen } : {});
      await Promise.race([toolsOn(server).run("generate_video", first), isSent]);
      sandbox.advance(70_000);
      const tools = toolsOn(client());
      expect((await tools.run("generate_video", await repeat(first, tools))).task_id).toBe(
        sandbox.ledger[0].task_id,
      );
      await tools.run("generate_video", { ...VIDEO, client_request_id: "another-on-purpose" });
      expect(sandbox.ledger).toHaveLength(2);
    },
  );
});

test("once the agent has seen a task end, the same input buys again on any server", async () => {
  const { client, sandbox } = virtualSetup({}, { journal: memoryJournal() });
  for (const _call of [1, 2]) await toolsOn(client()).run("generate_image", IMAGE);
  expect(sandbox.ledger).toHaveLength(2);
});

test.each([
  ["a journal", memoryJournal],
  ["none", () => undefined],
])(
  "with %s, the tools of tenants on one key show each only its own tasks",
  async (_what, journalOf) => {
    const { evolink } = virtualSetup({}, { journal: journalOf() });
    const [ann, bob] = ["ann", "bob"].map((accountId) =>
      toolsOn(evolink.withOptions({ accountId })),
    );
    const ids = [];
    for (const { run } of [ann, bob, toolsOn(evolink)])
      ids.push((await run("generate_image", IMAGE)).task_id);
    const [own, ...others] = ids;
    expect(await ann.run("list_tasks")).toMatchObject({
      total: 1,
      tasks: [{ id: own, results: { length: 1 } }],
    });
    for (const filter of [
      { type: "video" },
      { status: "processing" },
      { model: "mj-v7" },
      { page: 2 },
    ])
      expect((await ann.run("list_tasks", filter)).tasks).toEqual([]);
    expect(await ann.run("list_tasks", { task_ids: ids })).toMatchObject({
      tasks: [{ id: own }],
      missing: others,
    });
    expect((await ann.run("get_task_usage", { since: "today" })).totals.tasks).toBe(1);
    for (const task_id of others)
      expect((await ann.run("get_task", { task_id })).error.code).toBe("task_not_found");
  },
);

test.each([
  ["their own keys", (name) => ({ apiKey: `sk-${name}` })],
  ["one key", (name) => ({ accountId: name })],
  ["their own tokens", (name) => ({ apiKey: () => `token-${name}` })],
])(
  "among tenants on %s, another's upload is not found, by its receipt either",
  async (_how, optionsOf) => {
    const { evolink } = virtualSetup();
    const newRelay = () =>
      createUploadRelay(evolink, { baseUrl: "https://mcp.example.com/uploads" });
    const [relay, ann, bob] = [
      newRelay(),
      ...["ann", "bob"].map((name) => evolink.withOptions(optionsOf(name))),
    ];
    const { upload_id, upload_url } = await toolsOn(ann, { relay }).run("prepare_upload", {
      file_name: "a.png",
    });
    await relay.handle(new Request(upload_url, { method: "PUT", body: png() }));
    for (const options of [{ relay }, { relay: newRelay() }]) {
      expect((await toolsOn(ann, options).run("get_upload", { upload_id })).state).toBe("done");
      for (const other of [bob, evolink])
        expect((await toolsOn(other, options).run("get_upload", { upload_id })).error.code).toBe(
          "upload_not_found",
        );
    }
  },
);

test("tenants on one key do not overwrite each other's files", async () => {
  const { evolink } = virtualSetup();
  const upload = async (accountId) => {
    const args = {
      base64_data: btoa(String.fromCharCode(...png())),
      mime_type: "image/png",
      file_name: "cup.png",
      upload_path: "shots",
    };
    return (await toolsOn(evolink.withOptions({ accountId })).run("upload_file", args)).file_url;
  };
  expect(await upload("ann")).not.toBe(await upload("bob"));
});

test("numbers and booleans that a host sends as text are read", async () => {
  const { run } = toolsOn(virtualSetup().evolink, { requireQuote: "unless_skipped" });
  expect((await run("search_models", { limit: "2", query: "7" })).models).toHaveLength(2);
  expect((await run("estimate_cost", { ...IMAGE, media_seconds: "4.5" })).input_valid).toBe(true);
  expect((await run("generate_image", { ...IMAGE, skip_estimate: "false" })).error.code).toBe(
    "quote_required",
  );
  expect(
    await run("generate_image", {
      ...IMAGE,
      skip_estimate: "True",
      max_cost_usd: "0.5",
      wait_seconds: "0",
    }),
  ).toMatchObject({ status: "submitted", estimate_skipped: true });
});
