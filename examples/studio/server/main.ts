import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { EvoLink } from "evolink-sdk";
import { createJobs } from "evolink-sdk/jobs";
import { createProbe } from "evolink-sdk/media";
import { folderStore } from "evolink-sdk/node";
import { sqlJournal } from "evolink-sdk/sql";
import { Hono } from "hono";
import * as alerts from "./alerts.js";
import * as credits from "./credits.js";
import { query } from "./database.js";
import { ownerRoutes } from "./owner.js";
import { openSandbox } from "./sandbox/index.js";
import { folder, isLive, port } from "./settings.js";
import { createShop } from "./shop.js";
import { accountRoutes, loopbackOnly, ownerOnly, ownPagesOnly, userOf } from "./stub-account.js";

const SYNC_PAUSE_MS = 2000;

const journal = sqlJournal({ dialect: "postgres", query });
await journal.migrate();
await credits.migrate();
await alerts.migrate();

const service = isLive ? {} : openSandbox(join(folder, "submits.jsonl"));
const evolink = new EvoLink({
  journal,
  store: folderStore(join(folder, "files")),
  probe: createProbe(),
  onAlert: alerts.add,
  ...service,
});
const jobs = createJobs(evolink, {
  onStart: credits.debit,
  onEnd: (job) => (job.state === "completed" ? undefined : credits.refund(job)),
});
const shop = createShop(jobs, userOf);

const app = new Hono()
  .use(loopbackOnly)
  .all("/api/media/*", ({ req }) => shop(req.raw))
  .use("/api/*", ownPagesOnly)
  .route("/api/account", accountRoutes(evolink))
  .use("/api/owner/*", ownerOnly)
  .route("/api/owner", ownerRoutes(evolink, jobs, new EvoLink(service)))
  .get("/*", serveStatic({ root: "web/dist" }));

serve({ fetch: app.fetch, hostname: "127.0.0.1", port }, (address) => {
  console.log(`The studio is at http://127.0.0.1:${address.port}`);
  console.log(
    isLive
      ? "It buys from EvoLink, with your key."
      : "It runs on the sandbox, and nothing is charged.",
  );
});

// This finishes the jobs that nobody is watching. On a serverless host, callbacks and a cron do that.
for (;;) {
  const { warnings } = await jobs
    .sync({ timeoutMs: 60_000 })
    .catch((error) => ({ warnings: [String(error)] }));
  for (const warning of warnings) console.warn(warning);
  await setTimeout(SYNC_PAUSE_MS);
}
