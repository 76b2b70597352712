import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import {
  createMcpHandler,
  WebStandardStreamableHTTPServerTransport as HttpTransport,
  isLegacyRequest,
  type McpServer,
} from "@modelcontextprotocol/server";
import type { UploadRelay } from "evolink-sdk/tools";
import { sha256 } from "./purchases.js";
import { Records, statePath } from "./settings.js";

interface Session {
  transport: HttpTransport;
  /** Its requests that are being answered, streams included, and when the last one ended. */
  open: number;
  idleSince: number;
}

const MOST_SESSIONS = 100;
/** At the limit, a session that has been silent for this long makes room for a new one. */
const IDLE_MS = 30 * 60_000;

/** Version 1 of the secret in the server's address. It is kept, so that a host's configuration outlasts a restart. */
const secrets = new Records<{ version: 1; secret: string }>(() => statePath("mcp"));

/**
 * Serves MCP and the upload relay on loopback, and gives the address. `createMcpServer` is told
 * whether the host can be asked a question, which before protocol 2026-07-28 takes a session.
 */
export async function serveHttp(
  port: number,
  createRelay: (baseUrl: string) => UploadRelay,
  createMcpServer: (relay: UploadRelay, canAsk: boolean) => McpServer,
): Promise<string> {
  const { secret } = await secrets.setOnce("secret", {
    version: 1,
    secret: randomBytes(24).toString("hex"),
  });
  const http = createServer().listen(port, "127.0.0.1");
  await once(http, "listening");
  const origins = ["127.0.0.1", "localhost"].map(
    (host) => new URL(`http://${host}:${(http.address() as AddressInfo).port}`).origin,
  );
  const relay = createRelay(`${origins[0]}/uploads`);
  const modern = createMcpHandler(() => createMcpServer(relay, true), { legacy: "reject" });
  const sessions = new Map<string, Session>();

  const hasRoom = (): boolean => {
    for (const [id, { transport, open, idleSince }] of sessions)
      if (
        sessions.size >= MOST_SESSIONS &&
        open === 0 &&
        Date.now() - idleSince >= IDLE_MS &&
        sessions.delete(id)
      )
        transport.close().catch(() => undefined);
    return sessions.size < MOST_SESSIONS;
  };

  /** A request that starts no session is answered by itself. */
  const answerFirst = async (request: Request): Promise<Response> => {
    const parsedBody = await request.json().catch(() => null);
    const isSession = parsedBody?.method === "initialize";
    if (isSession && !hasRoom())
      return new Response("Too many sessions are open.", {
        status: 503,
        headers: { "retry-after": "60" },
      });
    const transport: HttpTransport = new HttpTransport({
      sessionIdGenerator: isSession ? randomUUID : undefined,
      enableJsonResponse: !isSession,
      onsessionclosed: (id) => void sessions.delete(id),
      onsessioninitialized: (id) =>
        void sessions.set(id, { transport, open: 0, idleSince: Date.now() }),
    });
    await createMcpServer(relay, isSession).connect(transport);
    return transport.handleRequest(request, { parsedBody });
  };

  const handle = async (request: Request): Promise<Response> => {
    const { pathname, hostname } = new URL(request.url);
    const origin = request.headers.get("origin");
    if (!["127.0.0.1", "localhost"].includes(hostname) || (origin && !origins.includes(origin)))
      return new Response("Forbidden", { status: 403 });
    // An upload's address has a secret of its own.
    if (pathname.startsWith("/uploads/")) return relay.handle(request);
    // Hashes are compared, so that the time taken tells nothing of the secret.
    if (sha256(pathname) !== sha256(`/${secret}/mcp`))
      return new Response("Not found", { status: 404 });
    const id = request.headers.get("mcp-session-id");
    if (!id && request.method !== "POST")
      return new Response("Use POST", { status: 405, headers: { allow: "POST" } });
    if (!(await isLegacyRequest(request))) return modern.fetch(request);
    if (!id) return answerFirst(request);
    return (
      sessions.get(id)?.transport.handleRequest(request) ??
      new Response("Not found", { status: 404 })
    );
  };

  http.on("request", ({ headers }, response) => {
    const session = sessions.get(`${headers["mcp-session-id"]}`);
    if (!session) return;
    session.open++;
    response.once("close", () =>
      Object.assign(session, { open: session.open - 1, idleSince: Date.now() }),
    );
  });
  http.on("request", getRequestListener(handle, { overrideGlobalObjects: false }));
  return `${origins[0]}/${secret}/mcp`;
}
