import { memoryJournal } from "evolink-sdk";
import { createClient } from "evolink-sdk/browser";
import { createJobs } from "evolink-sdk/jobs";
import { createHandler } from "evolink-sdk/server";
import { sqlJournal } from "evolink-sdk/sql";
import { connect } from "./job.js";

const PNG = new Uint8Array([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 2]);

/** Jobs and their handler. With `query`, on SQLite. */
export async function openShop(url, query) {
  const journal = query ? sqlJournal({ dialect: "sqlite", query }) : memoryJournal();
  await journal.migrate?.();
  const handler = createHandler(createJobs(connect(url, { journal })), {
    basePath: "/shop",
    user: (request) => request.headers.get("x-user"),
    offers: { clip: { model: "kling-v3-image-to-video", fields: ["prompt", "image_start"] } },
    price: ({ estimate }) => Math.ceil(Number(estimate.usd) * 200),
  });
  return { handler };
}

/** A visit, with an upload and a double click. */
export async function buyFromShop(origin, fetch) {
  const [ann, bob] = ["ann", "bob"].map((user) =>
    createClient({
      baseUrl: `${origin}/shop`,
      fetch,
      headers: { "x-user": user },
      storage: { getItem() {}, setItem() {} },
    }),
  );
  const input = { prompt: "a", image_start: new Blob([PNG]) };
  const { price } = await ann.price("clip", input);
  let [job] = await Promise.all([1, 2].map(() => ann.start("clip", input, { price })));
  for await (const next of ann.watch(job.id)) job = next;
  return {
    fields: (await ann.form("clip")).fields.map(({ name }) => name),
    price,
    state: job.state,
    listed: (await ann.list()).jobs.length,
    seenByOthers: await bob.get(job.id),
    refusal: await ann.start("clip", { ...input, model: "another" }).catch(({ code }) => code),
  };
}
