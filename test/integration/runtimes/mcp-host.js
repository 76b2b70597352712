// Registers the tools on whichever MCP SDK and zod are installed here, and prints what a client sees.
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { EvoLink } from "evolink-sdk";
import { createSandbox } from "evolink-sdk/testing";
import { createTools, registerTools } from "evolink-sdk/tools";

const isVersion2 = process.argv[2] === "2";
const load = (first, second) =>
  import(`@modelcontextprotocol/${isVersion2 ? second : `sdk/${first}.js`}`);
const { McpServer } = await load("server/mcp", "server");
const { Client } = await load("client/index", "client");
const { InMemoryTransport } = await load("inMemory", "client");

const sandbox = createSandbox({ taskSeconds: ({ input }) => (input.prompt === "slow" ? 600 : 1) });
const tools = createTools(new EvoLink({ apiKey: "sk-test", fetch: sandbox.fetch }), {
  approve: ({ elicit }) => elicit?.(),
});
const server = new McpServer({ name: "app", version: "1" });
server.registerTool("own", { description: "The app's own tool" }, () => ({
  content: [{ type: "text", text: "own" }],
}));
registerTools(server, tools);
const client = new Client({ name: "host", version: "1" }, { capabilities: { elicitation: {} } });
const elicit = isVersion2 ? "elicitation/create" : (await load("types")).ElicitRequestSchema;
client.setRequestHandler(elicit, () => ({ action: "accept", content: { approve: true } }));
const [near, far] = InMemoryTransport.createLinkedPair();
await Promise.all([server.connect(far), client.connect(near)]);
const call = (name, input, options) =>
  client.callTool({ name, arguments: input }, ...(isVersion2 ? [options] : [undefined, options]));

const listed = (await client.listTools()).tools;
const isListed = ({ name, inputSchema, outputSchema }) => {
  const found = listed.find((one) => one.name === name);
  return isDeepStrictEqual([found.inputSchema, found.outputSchema], [inputSchema, outputSchema]);
};
let progress = 0;
const bought = await call(
  "generate_image",
  { model: "z-image-turbo", prompt: "a" },
  { onprogress: () => progress++ },
);
await call(
  "generate_image",
  { model: "z-image-turbo", prompt: "slow" },
  { signal: AbortSignal.timeout(600) },
).catch(() => {});
await setTimeout(100);
const polls = sandbox.requests.length;
await setTimeout(2500);

console.log(
  JSON.stringify({
    unlisted: tools.filter((tool) => !isListed(tool)).map(({ name }) => name),
    own: (await call("own", {})).content[0].text,
    bought: bought.content.map(({ type }) => type),
    hasProgress: progress > 0,
    pollsAfterCancel: sandbox.requests.length - polls,
    badArgument: (await call("get_task", { task_id: 1 })).structuredContent.error.code,
  }),
);
await client.close();
