import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";

/** Serves a fetch handler on loopback. If it rejects, the connection is dropped. */
export async function serve(handle) {
  const answer = async (request, { incoming }) => {
    try {
      return await handle(request);
    } catch {
      incoming.socket.destroy();
      return new Response();
    }
  };
  const server = createServer(getRequestListener(answer, { overrideGlobalObjects: false })).listen(
    0,
    "127.0.0.1",
  );
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    /** What points a child process's client at this server. */
    env: { EVOLINK_API_KEY: "sk-loopback", EVOLINK_BASE_URL: url, EVOLINK_FILES_BASE_URL: url },
    close: () => {
      server.closeAllConnections();
      server.close();
    },
  };
}
