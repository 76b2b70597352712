import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport as HttpTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { UploadRelay } from "evolink-sdk/tools";

const MOST_SESSIONS = 100;

/** Serves MCP and the upload relay, and gives the address. It has no sign-in, so it listens on loopback only. */
export async function serveHttp(
  port: number,
  createRelay: (baseUrl: string) => UploadRelay,
  createMcpServer: (relay: UploadRelay) => McpServer,
): Promise<string> {
  const http = createServer().listen(port, "127.0.0.1");
  await once(http, "listening");
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const relay = createRelay(`${origin}/uploads`);
  const sessions = new Map<string, HttpTransport>();

  // Elicitation needs a session. A request that starts none is answered by itself.
  const openTransport = async (isSession: boolean): Promise<HttpTransport> => {
    const transport: HttpTransport = new HttpTransport({
      sessionIdGenerator: isSession ? randomUUID : undefined,
      enableJsonResponse: !isSession,
      onsessionclosed: (id) => void sessions.delete(id),
      onsessioninitialized: async (id) => {
        sessions.set(id, transport);
        const [[oldestId, oldest] = [id, transport]] = sessions;
        if (sessions.size > MOST_SESSIONS && sessions.delete(oldestId)) await oldest.close();
      },
    });
    await createMcpServer(relay).connect(transport);
    return transport;
  };

  const handle = async (request: Request): Promise<Response> => {
    const { pathname, hostname } = new URL(request.url);
    // Without this, any web page that the user opens could spend their money.
    const isLocal = ["127.0.0.1", "localhost"].includes(hostname) && !request.headers.has("origin");
    if (!isLocal) return new Response("Forbidden", { status: 403 });
    if (pathname.startsWith("/uploads/")) return relay.handle(request);
    const session = request.headers.get("mcp-session-id");
    if (pathname !== "/mcp" || (session && !sessions.has(session)))
      return new Response("Not found", { status: 404 });
    if (session) return (sessions.get(session) as HttpTransport).handleRequest(request);
    if (request.method !== "POST") return new Response("Use POST", { status: 405 });
    const parsedBody = await request.json().catch(() => null);
    return (await openTransport(parsedBody?.method === "initialize")).handleRequest(request, {
      parsedBody,
    });
  };

  http.on("request", getRequestListener(handle, { overrideGlobalObjects: false }));
  return `${origin}/mcp`;
}
