// The tools and the binary, from the packed package, among other people's programs.
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { createTools, registerTools } from "evolink-sdk/tools";
import { toStrictJsonSchema } from "openai/lib/transform";
import { expect, test } from "vitest";
import { succeed } from "../support/process.js";
import { IMAGE, setup, temporaryFolder } from "../support/setup.js";
import { binary, CONSUMER, install, TARBALL } from "./consumer.js";

async function emptyApp(...packages) {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "package.json"), '{"type":"module"}');
  await install(cwd, TARBALL, ...packages);
  return cwd;
}

const SDKS = { "1.20": ["sdk@1.20"], 1: ["sdk@1"], 2: ["server@2", "client@2"] };
test.each(
  Object.keys(SDKS).flatMap((sdk) => [
    [sdk, "3.25"],
    [sdk, "4.1"],
  ]),
)("registerTools on MCP SDK %s beside zod %s", async (sdk, zod) => {
  const cwd = await emptyApp(
    `zod@${zod}`,
    ...SDKS[sdk].map((name) => `@modelcontextprotocol/${name}`),
  );
  copyFileSync(join(CONSUMER, "mcp-host.js"), join(cwd, "mcp-host.js"));
  expect(JSON.parse(await succeed(process.execPath, ["mcp-host.js", sdk], { cwd }))).toEqual({
    unlisted: [],
    own: "own",
    bought: ["text", "resource_link", "image"],
    hasProgress: true,
    pollsAfterCancel: 0,
    badArgument: "invalid_input",
  });
});

test("strict schemas pass OpenAI's own converter unchanged, and use only keywords that Gemini has", async () => {
  const tools = createTools(setup().evolink, { strictSchemas: true, compareModels: true });
  const keywords = ({ properties = {}, items, anyOf = [], ...rest }) => [
    ...Object.keys(rest),
    ...[...Object.values(properties), ...(items ? [items] : []), ...anyOf].flatMap(keywords),
  ];
  for (const { inputSchema } of tools)
    expect(toStrictJsonSchema(structuredClone(inputSchema))).toEqual(inputSchema);
  expect([...new Set(tools.flatMap(({ inputSchema }) => keywords(inputSchema)))].sort()).toEqual([
    "additionalProperties",
    "description",
    "enum",
    "required",
    "type",
  ]);
  const { inputSchema, execute } = tools.find(({ name }) => name === "generate_image");
  const nulls = Object.fromEntries(inputSchema.required.map((name) => [name, null]));
  expect(
    (await execute({ ...nulls, model: IMAGE.model, input: JSON.stringify(IMAGE.input) }))
      .structuredContent.status,
  ).toBe("completed");
});

test("in an empty folder, npx saves a picture, and the MCP Inspector buys one", async () => {
  const cwd = await emptyApp();
  const npx = ["--no-install", "evolink-sdk"];
  await succeed(
    "npx",
    [...npx, "--sandbox", "generate", "z-image-turbo", "--prompt", "a cup", "--max-cost", "0.05"],
    { cwd },
  );
  expect(readdirSync(join(cwd, "output"))).toEqual([expect.stringMatching(/\.png$/)]);

  // The Inspector only starts where it finds ../package.json.
  const inspect = async (tool, args) => {
    const pairs = Object.entries(args).flatMap(([name, value]) => [
      "--tool-arg",
      `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
    ]);
    const command = [
      "--cli",
      "npx",
      "evolink-sdk",
      "mcp",
      "--sandbox",
      "--method",
      "tools/call",
      "--tool-name",
      tool,
      ...pairs,
    ];
    return JSON.parse(
      await succeed(binary("mcp-inspector-cli"), command, { cwd: join(cwd, "output") }),
    ).structuredContent;
  };
  const { pricing_quote } = await inspect("estimate_cost", IMAGE);
  expect(await inspect("generate_image", { ...IMAGE, pricing_quote })).toMatchObject({
    status: "completed",
    cost: { uc: "2600" },
  });
});

test("under Jest's defaults, every entry can be required, and a purchase runs", async () => {
  const cwd = await emptyApp();
  writeFileSync(join(cwd, "package.json"), "{}");
  copyFileSync(join(CONSUMER, "jest-job.cjs"), join(cwd, "job.test.js"));
  expect(JSON.parse(await succeed(binary("jest"), ["--json"], { cwd })).numPassedTests).toBe(1);
});

test("on protocol 2026-07-28, the person is asked by a returned question, and a no buys nothing", async () => {
  const { evolink, sandbox } = setup();
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "app", version: "1" });
    registerTools(server, createTools(evolink, { approve: ({ elicit }) => elicit?.() ?? true }));
    return server;
  });
  const options = {
    capabilities: { elicitation: {} },
    versionNegotiation: { mode: { pin: "2026-07-28" } },
  };
  const client = new Client({ name: "host", version: "1" }, options);
  const [questions, answers] = [[], ["decline", "accept"]];
  client.setRequestHandler(
    "elicitation/create",
    ({ params }) => questions.push(params.message) && { action: answers.shift(), content: {} },
  );
  const fetch = (url, init) => handler.fetch(new Request(url, init));
  await client.connect(
    new StreamableHTTPClientTransport(new URL("http://127.0.0.1/mcp"), { fetch }),
  );
  const buy = async () =>
    (await client.callTool({ name: "generate_image", arguments: IMAGE })).structuredContent;
  expect([(await buy()).error.code, sandbox.ledger.length]).toEqual(["not_approved", 0]);
  expect([(await buy()).status, sandbox.ledger.length]).toEqual(["completed", 1]);
  expect(questions).toEqual(Array(2).fill(expect.stringContaining("a paper lighthouse")));
  await client.close();
});
