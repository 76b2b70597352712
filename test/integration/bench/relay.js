// A relay in a process of its own. It sends its parent an address and, when asked, its peak growth in MiB.
import { serve } from "@hono/node-server";
import { createUploadRelay, EvoLink } from "./sdk.js";

let relay = null;
serve(
  {
    fetch: (request) => relay.handle(request),
    hostname: "127.0.0.1",
    port: 0,
    overrideGlobalObjects: false,
  },
  ({ port }) => {
    relay = createUploadRelay(
      new EvoLink({ apiKey: "sk-bench", baseUrl: process.argv[2], filesBaseUrl: process.argv[2] }),
      { baseUrl: `http://127.0.0.1:${port}` },
    );
    const before = process.memoryUsage.rss();
    let peak = before;
    setInterval(() => {
      peak = Math.max(peak, process.memoryUsage.rss());
    }, 2);
    process.on("message", () => process.send((peak - before) / 2 ** 20));
    process.send(relay.prepare({ file_name: "a.mp4" }).upload_url);
  },
);
