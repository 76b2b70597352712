import { memoryJournal } from "evolink-sdk";
import { createClient } from "evolink-sdk/browser";
import { createJobs } from "evolink-sdk/jobs";
import { createHandler } from "evolink-sdk/server";
import { sqlJournal } from "evolink-sdk/sql";
import { connect } from "./job.js";

const PNG = Uint8Array.from(
  atob(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  ),
  (character) => character.charCodeAt(0),
);

function memoryStore() {
  const files = new Map();
  return {
    put: async ({ key, body }) => void files.set(key, await new Response(body).arrayBuffer()),
    get: (key) => (files.has(key) ? new Response(files.get(key)) : null),
    delete: (key) => files.delete(key),
  };
}

/** Jobs and their handler. With `query`, on SQLite. */
export async function openShop(url, { query, store = memoryStore(), ...options } = {}) {
  const journal = query ? sqlJournal({ dialect: "sqlite", query }) : memoryJournal();
  await journal.migrate?.();
  const handler = createHandler(createJobs(connect(url, { journal, store })), {
    basePath: "/shop",
    user: (request) => request.headers.get("x-user"),
    offers: { clip: { model: "kling-v3-image-to-video", fields: ["prompt", "image_start"] } },
    price: ({ estimate }) => Math.ceil(Number(estimate.usd) * 200),
    ...options,
  });
  return { handler };
}

/** A visit, with an upload, a double click, a private file and a delete. No cron runs, so only the handler can finish the job. */
export async function buyFromShop(origin, fetch = (...args) => globalThis.fetch(...args)) {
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
  const open = async (user) => {
    const file = await fetch(job.results[0].url, { headers: { "x-user": user } });
    return (await file.arrayBuffer()) && file.status;
  };
  const remove = (tries) =>
    ann
      .delete(job.id)
      .catch((error) =>
        error.code === "job_open" && tries > 0
          ? new Promise((resolve) => setTimeout(resolve, 100)).then(() => remove(tries - 1))
          : error.code,
      );
  return {
    fields: (await ann.form("clip")).fields.map(({ name }) => name),
    price,
    state: job.state,
    listed: (await ann.list()).jobs.length,
    seenByOthers: await bob.get(job.id),
    refusal: await ann.start("clip", { ...input, model: "another" }).catch(({ code }) => code),
    file: [await open("ann"), await open("bob"), await remove(100), await open("ann")],
  };
}
