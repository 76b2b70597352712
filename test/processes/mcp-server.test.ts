// The official MCP client against servers in child processes, which talk to a sandbox on loopback.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createTools } from "evolink-sdk/tools";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { SAFE_ENV, start, userEnv } from "../support/process.js";
import { program } from "../support/programs.js";
import { serve } from "../support/serve.js";
import { failure, HOUR, IMAGE, png, prompts, setup, temporaryFolder } from "../support/setup.js";

const COFFEE = {
  model: "z-image-turbo",
  input: { prompt: "A cream ceramic coffee cup on a white background" },
};

const stdio = (path, args, env) =>
  new StdioClientTransport({
    command: process.execPath,
    args: [program(path), ...args],
    env: { ...SAFE_ENV, ...(env ?? userEnv(temporaryFolder())) },
    stderr: "ignore",
  });

const SERVERS = {
  stdio: async (env) => ({ transport: stdio("test/processes/stdio-with-relay.ts", [], env) }),
  HTTP: async (env) => {
    const { child, printed } = start(
      process.execPath,
      [program("test/processes/http-with-relay.ts")],
      {
        env: { ...env, PORT: "0" },
      },
    );
    return {
      child,
      transport: new StreamableHTTPClientTransport(new URL(await printed(/http:\S+\/mcp/))),
    };
  },
};

describe.each(Object.keys(SERVERS))("over %s", (kind) => {
  const { sandbox, client } = setup({}, { apiKey: "sk-loopback" });
  const mcp = new Client({ name: "test", version: "1" });
  const stops = [];
  beforeAll(async () => {
    const { env, close } = await serve(sandbox.fetch);
    const { transport, child } = await SERVERS[kind](env);
    stops.push(
      () => mcp.close(),
      () => child?.kill(),
      close,
    );
    await mcp.connect(transport);
  });
  afterAll(async () => {
    for (const stop of stops) await stop();
  });

  const called = new Set();
  const attempt = (name, args, options) =>
    mcp.callTool({ name, arguments: args }, undefined, options);
  async function call(name, args) {
    const { isError, content, structuredContent } = await attempt(name, args);
    expect(isError, content[0].text).toBeFalsy();
    called.add(name);
    return { ...structuredContent, links: content.filter(({ type }) => type === "resource_link") };
  }

  test("the tools are listed with their real schemas, and every one is called as the reference shows", async () => {
    const { tools } = await mcp.listTools();
    const local = createTools(client()).find(({ name }) => name === "generate_image");
    expect(tools.find(({ name }) => name === local.name)).toMatchObject({
      inputSchema: local.inputSchema,
      annotations: { readOnlyHint: false },
    });
    expect(mcp.getInstructions()).toContain("skip_estimate");

    expect(
      await call("search_models", { type: "image", query: "seedream", limit: 5, page: 1 }),
    ).toMatchObject({
      page: 1,
      page_size: 5,
      next_page: 2,
    });
    expect(
      (
        await call("recommend_models", {
          type: "video",
          query: "seedance",
          references: ["image"],
          limit: 3,
        })
      ).models,
    ).toHaveLength(3);
    expect(
      (await call("search_docs", { query: "first frame", type: "video", limit: 5 })).documents,
    ).toHaveLength(5);
    expect((await call("get_model", { model: "z-image-turbo" })).input_schema.required).toEqual([
      "prompt",
    ]);
    expect(
      await call("get_pricing_rules", { model: "seedance-2.5-text-to-video", view: "full" }),
    ).toMatchObject({
      price_scope: "public_default",
      models: [{ modality: "video" }],
    });

    const { pricing_quote, ...estimated } = await call("estimate_cost", COFFEE);
    expect(estimated).toMatchObject({
      input_valid: true,
      final_budget_enforced: false,
      estimate: { total: { uc: "2600" } },
    });
    const image = await call("generate_image", {
      ...COFFEE,
      client_request_id: "coffee-image-demo-001",
    });
    expect(image).toMatchObject({
      status: "completed",
      client_request_id: "coffee-image-demo-001",
      links: [{ mimeType: "image/png" }],
    });
    const approved = await call("generate_image", { ...COFFEE, pricing_quote, wait_seconds: 0 });
    const video = await call("generate_video", { model: "kling-v3-text-to-video", prompt: "a" });
    const audio = await call("generate_audio", { model: "suno-v6", prompt: "a" });

    const collected = await call("get_task", { task_id: approved.task_id, wait_seconds: 30 });
    expect([
      collected.cost.uc,
      (await fetch(collected.links[0].uri)).headers.get("content-type"),
    ]).toEqual(["2600", "image/png"]);
    expect(
      (await call("list_tasks", { type: "video", since: "2h", page: 1, limit: 20 })).tasks,
    ).toMatchObject([{ id: video.task_id }]);
    expect(
      (await call("list_tasks", { task_ids: [video.task_id, audio.task_id] })).links,
    ).toHaveLength(2);
    expect(
      (await call("list_tasks", { task_ids: ["TASK_ID_ONE", "TASK_ID_TWO"] })).missing,
    ).toHaveLength(2);
    expect(
      (await call("get_task_usage", { since: "7d", type: "video", max_pages: 5 })).totals
        .reported_cost.credits,
    ).toBe("27");
    expect((await call("check_balance", {})).spent_credits).toBe(33.52);
    await call("check_balance");

    expect(
      (
        await call("upload_file", {
          file_url: "https://example.com/reference.png",
          file_name: "reference.png",
        })
      ).file_url,
    ).toMatch(/reference\.png$/);
    const { upload_id, upload_url, method } = await call("prepare_upload", {
      file_name: "reference.mp4",
    });
    await fetch(upload_url, {
      method,
      body: await (
        await fetch((await call("get_task", { task_id: video.task_id })).links[0].uri)
      ).blob(),
    });
    expect(await call("get_upload", { upload_id })).toMatchObject({
      state: "done",
      mime_type: "video/mp4",
    });

    expect([...called].sort()).toEqual(tools.map(({ name }) => name).sort());
    expect(tools).toHaveLength(16);
  });

  test("a changed input, a higher price and an expired quote buy nothing", async () => {
    const before = sandbox.ledger.length;
    const quoted = async (request) => ({
      ...request,
      pricing_quote: (await client().pricing.estimate(request)).pricing_quote,
    });
    const changed = { ...(await quoted(IMAGE)), input: COFFEE.input };
    // A model whose rule the server has not cached.
    const risen = await quoted({ ...IMAGE, model: "mj-v7" });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 25 * HOUR });
    const expired = await quoted(IMAGE).finally(() => vi.useRealTimers());
    sandbox.settings.priceFactor = 2;
    const results = await Promise.all(
      [changed, risen, expired].map((args) => attempt("generate_image", args)),
    );
    sandbox.settings.priceFactor = 1;
    expect(results).toMatchObject(
      ["quote_input_changed", "price_changed", "quote_expired"].map((code) => ({
        isError: true,
        structuredContent: {
          error: { code },
          next_step: expect.stringContaining("Estimate again"),
        },
      })),
    );
    expect(sandbox.ledger).toHaveLength(before);
  });

  test("an interrupted batch is finished with the same id", async () => {
    const before = sandbox.ledger.length;
    const batch = { model: IMAGE.model, inputs: prompts(25) };
    const args = {
      ...batch,
      pricing_quote: (await call("estimate_cost", batch)).pricing_quote,
      client_request_id: "interrupted-batch-01",
    };
    const controller = new AbortController();
    sandbox.settings.faults = ({ route, idempotency_key }) => {
      if (route !== "submit" || idempotency_key < "interrupted-batch-01.12") return undefined;
      controller.abort();
      return "key_expired";
    };
    await failure(attempt("generate_image", args, { signal: controller.signal }));
    expect(await call("generate_image", args)).toMatchObject({
      complete: false,
      task_ids: { length: 12 },
    });

    sandbox.settings.faults = undefined;
    const { complete, task_ids } = await call("generate_image", args);
    expect([
      complete,
      sandbox.ledger.length - before,
      (await call("list_tasks", { task_ids })).links.length,
    ]).toEqual([true, 25, 25]);
  });

  test("a bad argument gets the tool's own error", async () => {
    expect(
      (await attempt("get_task", { task_id: "a" })).structuredContent.error.problems,
    ).toMatchObject([{ path: "task_id" }]);
  });
});

test("the binary serves stdio without a key, and uploads from its allowed folder", async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, "a.png"), png());
  const mcp = new Client({ name: "test", version: "1" });
  await mcp.connect(stdio("src/cli/main.ts", ["mcp", "--sandbox", folder]));
  const upload = (file_path) => mcp.callTool({ name: "upload_file", arguments: { file_path } });
  const results = [
    await mcp.listTools(),
    await upload(join(folder, "a.png")),
    await upload(`${folder}/../a.png`),
  ];
  await mcp.close();
  expect(results).toMatchObject([
    { tools: { length: 15 } },
    { structuredContent: { mime_type: "image/png" } },
    { isError: true },
  ]);
});

test.each(["stdio", "HTTP"])(
  "over %s, the binary needs a quote and a yes, and keeps to its budget",
  async (kind) => {
    const args = ["mcp", "--sandbox", "--budget", "0.005"];
    const http =
      kind === "HTTP" &&
      start(process.execPath, [program("src/cli/main.ts"), ...args, "--http", "--port", "0"], {
        env: userEnv(temporaryFolder()),
      });
    const mcp = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
    const [questions, answers] = [[], ["decline", "accept", "accept"]];
    mcp.setRequestHandler(
      ElicitRequestSchema,
      ({ params }) => questions.push(params.message) && { action: answers.shift(), content: {} },
    );
    await mcp.connect(
      http
        ? new StreamableHTTPClientTransport(new URL(await http.printed(/http:\S+\/mcp/)))
        : stdio("src/cli/main.ts", args),
    );
    await mcp.listTools();
    const call = async (name, input) =>
      (await mcp.callTool({ name, arguments: input })).structuredContent;
    const { pricing_quote } = await call("estimate_cost", IMAGE);
    const endings = [];
    for (const more of [
      {},
      { pricing_quote },
      { pricing_quote },
      { pricing_quote },
      { pricing_quote, client_request_id: "another-on-purpose" },
    ]) {
      const { error, status } = await call("generate_image", { ...IMAGE, ...more });
      endings.push(error?.code ?? status);
    }
    await mcp.close();
    http.child?.kill();
    expect(endings).toEqual([
      "quote_required",
      "not_approved",
      "completed",
      "completed",
      "budget_exceeded",
    ]);
    expect(questions).toEqual(
      Array(3).fill(
        expect.stringMatching(
          /^Spend about \$0.00382 on one task with z-image-turbo\?\n.*a paper lighthouse/,
        ),
      ),
    );
  },
);
