import { memoryJournal } from "evolink-sdk";
import { createProvider } from "evolink-sdk/ai-sdk";
import { createProbe } from "evolink-sdk/media";
import { createRouter } from "evolink-sdk/router";
import { sqlJournal } from "evolink-sdk/sql";

import { connect } from "./job.js";

/** Budgets, a store, the router, the probe and the provider. With `query`, on SQLite. */
export async function runAddOns(url, query) {
  const journal = query ? sqlJournal({ dialect: "sqlite", query }) : memoryJournal();
  await journal.migrate?.();
  const budget = { id: "all", limit_usd: 5, per: "day", time_zone: "Europe/Berlin" };
  const probe = createProbe({ allowUrl: ({ origin }) => origin === url });
  const store = async ({ body }) => `${(await new Response(body).arrayBuffer()).byteLength} bytes`;
  const evolink = connect(url, { journal, probe, store, budgets: [budget] });
  const job = {
    type: "video",
    input: { prompt: "a" },
    models: ["kling-v3-text-to-video"],
    client_request_id: "add-ons",
  };
  const [result] = (await createRouter(evolink).run(job)).task.results;
  const { images } = await createProvider(evolink)
    .image("z-image-turbo")
    .doGenerate({ prompt: "a", n: 1 });
  return {
    seconds: (await probe(result.url)).seconds,
    width: (await probe(images[0])).width,
    stored: result.stored_url,
    spent: (await evolink.budgets.status(budget)).spent.uc,
  };
}
