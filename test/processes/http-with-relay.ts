// All 16 tools over Streamable HTTP, on default options.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import {
  createTools,
  createUploadRelay,
  registerTools,
  SERVER_INSTRUCTIONS,
} from "evolink-sdk/tools";
import { connect } from "../../examples/connect.js";

const http = createServer().listen(Number(process.env.PORT ?? 8787), "127.0.0.1");
await once(http, "listening");
const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;

const evolink = connect();
const relay = createUploadRelay(evolink, { baseUrl: `${origin}/uploads` });
const tools = createTools(evolink, { relay });

async function handle(request: Request): Promise<Response> {
  const { pathname, hostname } = new URL(request.url);
  // Without this, any web page that the user opens could spend their money.
  const isLocal = ["127.0.0.1", "localhost"].includes(hostname) && !request.headers.has("origin");
  if (!isLocal) return new Response("Forbidden", { status: 403 });
  if (pathname.startsWith("/uploads/")) return relay.handle(request);
  if (pathname !== "/mcp") return new Response("Not found", { status: 404 });
  if (request.method !== "POST") return new Response("Use POST", { status: 405 });

  const server = new McpServer(
    { name: "evolink", version: "1.0.0" },
    { instructions: SERVER_INSTRUCTIONS },
  );
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  registerTools(server, tools);
  await server.connect(transport);
  return transport.handleRequest(request);
}

http.on("request", getRequestListener(handle, { overrideGlobalObjects: false }));
console.log(`${origin}/mcp`);
