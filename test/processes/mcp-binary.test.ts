// The binary's MCP server with no options, over HTTP, and on both eras of the protocol.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createSandbox } from "evolink-sdk/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI, inFolder } from "../support/cli.js";
import { SAFE_ENV } from "../support/process.js";
import { IMAGE, temporaryFolder } from "../support/setup.js";

const VIDEO = {
  model: "seedance-2.0-text-to-video",
  input: { prompt: "a", duration: 10 },
  skip_estimate: true,
};

async function connect(transport, options) {
  const mcp = new Client({ name: "test", version: "1" }, options);
  const questions = [];
  if (options)
    mcp.setRequestHandler(
      "elicitation/create",
      ({ params }) => questions.push(params.message) && { action: "accept", content: {} },
    );
  await mcp.connect(transport);
  onTestFinished(() => mcp.close());
  const call = async (name, input) =>
    (await mcp.callTool({ name, arguments: input })).structuredContent;
  return { mcp, call, questions };
}

const stdio = (env, ...args) =>
  new StdioClientTransport({
    command: process.execPath,
    args: [CLI, "mcp", ...args],
    cwd: temporaryFolder(),
    env: { ...SAFE_ENV, ...env },
    stderr: "ignore",
  });

async function http({ text }) {
  const { child, printed, ended } = text("mcp --http --port 0");
  const stop = () => child.kill() && ended;
  onTestFinished(stop);
  return { url: await printed(/http:\S+\/mcp/), stop };
}

const post = (url, message, headers) =>
  fetch(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }),
  });
const calling = (name, input = {}) => ({
  method: "tools/call",
  params: { name, arguments: input },
});

test("$5 a day outlasts a restart, counts what the CLI has spent, and says that it is the default", async () => {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const { env, run } = await inFolder(sandbox);
  const buy = async (prompt, ...args) =>
    (await connect(stdio(env, ...args))).call("generate_video", {
      ...VIDEO,
      input: { ...VIDEO.input, prompt },
    });
  expect((await buy("a")).status).toBe("submitted");
  await run("generate seedance-2.0-text-to-video -p b -s duration=10 --max-cost 5");
  expect((await buy("c")).error).toMatchObject({
    code: "budget_exceeded",
    message: expect.stringMatching(/is the default.*--budget/),
  });
  expect((await buy("d", "--no-budget")).status).toBe("submitted");
  expect(sandbox.ledger).toHaveLength(3);
});

test("a result that the agent never asks for is saved, at the next start if need be", async () => {
  const sandbox = createSandbox({
    taskSeconds: ({ input }) => (input.prompt === "slow" ? 600 : 0),
  });
  const { env, home } = await inFolder(sandbox);
  const folder = join(home, "data/evolink-sdk/results");
  const untilSaved = (count) =>
    vi.waitFor(
      () => expect(readdirSync(folder).filter((name) => name.endsWith(".mp4"))).toHaveLength(count),
      20_000,
    );
  const { call, mcp } = await connect(stdio(env));
  expect(mcp.getInstructions()).toContain(folder);
  const { task_id } = await call("generate_video", VIDEO);
  await call("generate_video", { ...VIDEO, input: { prompt: "slow" } });
  await untilSaved(1);
  await mcp.close();
  sandbox.advance(600_000);
  const next = await connect(stdio(env));
  await untilSaved(2);
  expect((await next.call("get_task", { task_id })).saved_files).toEqual([
    join(folder, `${task_id}-1.mp4`),
  ]);
  expect(sandbox.requests.filter(({ route }) => route === "result")).toHaveLength(2);
});

test.each(["stdio", "HTTP"])(
  "over %s, a host on protocol 2026-07-28 is served and asked",
  async (kind) => {
    const user = await inFolder(createSandbox({ taskSeconds: 0 }));
    const transport =
      kind === "HTTP"
        ? new StreamableHTTPClientTransport(new URL((await http(user)).url))
        : stdio(user.env);
    const { call, questions, mcp } = await connect(transport, {
      capabilities: { elicitation: { form: {} } },
      versionNegotiation: { mode: { pin: "2026-07-28" } },
    });
    const { pricing_quote } = await call("estimate_cost", IMAGE);
    expect((await call("generate_image", { ...IMAGE, pricing_quote })).status).toBe("completed");
    expect([mcp.getNegotiatedProtocolVersion(), questions.length]).toEqual(["2026-07-28", 1]);
  },
);

test("over HTTP, nothing is served without the secret or to another origin, and nothing is bought unasked", async () => {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const user = await inFolder(sandbox);
  const { url, stop } = await http(user);
  const { origin, pathname } = new URL(url);
  const statusOf = async (...args) => (await post(...args)).status;
  const balance = calling("check_balance");
  expect([
    await statusOf(`${origin}/mcp`, balance),
    await statusOf(url, balance, { origin: "https://example.com" }),
    await statusOf(url, balance, { origin }),
  ]).toEqual([404, 403, 200]);
  const get = await fetch(url);
  expect([get.status, get.headers.get("allow")]).toEqual([405, "POST"]);
  const { result } = await (await post(url, calling("generate_video", VIDEO))).json();
  expect([result.structuredContent.error.code, result.content[0].text, sandbox.ledger]).toEqual([
    "not_approved",
    expect.stringContaining("no MCP session"),
    [],
  ]);
  await stop();
  expect(new URL((await http(user)).url).pathname).toBe(pathname);
});

test("at its limit of sessions, a new one is refused and none is dropped", async () => {
  const { url } = await http(await inFolder());
  const params = {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  };
  const answers = [];
  for (let count = 0; count <= 100; count++)
    answers.push(await post(url, { method: "initialize", params }));
  await Promise.all(answers.map((answer) => answer.text()));
  const first = await post(url, calling("check_balance"), {
    "mcp-session-id": answers[0].headers.get("mcp-session-id"),
  });
  expect([answers[99].status, answers[100].status, await first.text()]).toEqual([
    200,
    503,
    expect.stringContaining("Balance"),
  ]);
});
