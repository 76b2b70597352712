import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { extname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { EvoLink, type Store } from "evolink-sdk";
import { createJobs } from "evolink-sdk/jobs";
import { createProbe } from "evolink-sdk/media";
import { sqlJournal } from "evolink-sdk/sql";
import { Hono } from "hono";
import { Credits } from "./credits.js";
import { openDatabase } from "./database.js";
import { createShop } from "./shop.js";
import { openSimulator } from "./simulator/index.js";
import { accountRoutes, loopbackOnly, userOf } from "./stub-account.js";

const SYNC_PAUSE_MS = 2000;
const { EVOLINK_API_KEY, PORT = 5173, STUDIO_DATA = ".evolink" } = process.env;
const isLive = Boolean(EVOLINK_API_KEY?.trim());
const folder = resolve(STUDIO_DATA, isLive ? "live" : "sandbox");
await mkdir(join(folder, "files"), { recursive: true });

const query = openDatabase(folder);
const journal = sqlJournal({ dialect: "postgres", query });
const credits = new Credits(query);
await journal.migrate();
await credits.migrate();

// The service's links last a day. A copy gets a name that nobody can guess.
const store: Store = async ({ key, body }) => {
  const path = `/files/${randomUUID()}${extname(key)}`;
  await writeFile(join(folder, path), body);
  return path;
};

const simulator = isLive ? undefined : await openSimulator(join(folder, "submits.jsonl"));
const evolink = new EvoLink({ journal, store, probe: createProbe(), ...simulator?.options });
const jobs = createJobs(evolink, {
  onStart: (job) => credits.debit(job),
  onEnd: (job) => (job.state === "completed" ? undefined : credits.refund(job)),
});
const shop = createShop(jobs, userOf);

const app = new Hono()
  .use(loopbackOnly)
  .route("/api/account", accountRoutes(credits))
  .get("/api/mode", (context) => context.json({ isLive }))
  .all("/api/media/*", ({ req }) => shop(req.raw))
  .get("/results/*", (context) => simulator?.serve(context.req.path) ?? context.notFound())
  .get("/files/*", serveStatic({ root: folder }))
  .get("/*", serveStatic({ root: "web/dist" }));

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(PORT) }, ({ port }) => {
  console.log(`The studio is at http://127.0.0.1:${port}`);
  console.log(
    isLive
      ? "It buys from EvoLink, with your key."
      : "It runs on a simulator, and nothing is charged.",
  );
});

// This finishes the jobs that nobody is watching. On a serverless host, a cron makes the same call.
for (;;) {
  const { warnings } = await jobs
    .sync({ timeoutMs: 60_000 })
    .catch((error) => ({ warnings: [String(error)] }));
  for (const warning of warnings) console.warn(warning);
  await setTimeout(SYNC_PAUSE_MS);
}
