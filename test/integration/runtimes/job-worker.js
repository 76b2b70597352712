// Starts its share of the jobs, and syncs until it is killed. `place` is a PostgreSQL URL or a folder.
import { appendFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { EvoLink } from "evolink-sdk";
import { createJobs, resultOf } from "evolink-sdk/jobs";
import { fileJournal } from "evolink-sdk/node";
import { sqlJournal } from "evolink-sdk/sql";
import pg from "pg";

const { place, folder, ids, budgets, films } = JSON.parse(process.argv[2]);
const pool = new pg.Pool({ connectionString: place });
const query = async (sql, params) => (await pool.query(sql, params)).rows;
const journal = place.startsWith("postgres:")
  ? sqlJournal({ dialect: "postgres", query })
  : fileJournal(place, { orders: true });
const store = async ({ key, body }) => {
  const part = join(folder, `${process.pid}-${key}.part`);
  writeFileSync(part, Buffer.from(await new Response(body).arrayBuffer()));
  renameSync(part, join(folder, key));
  return key;
};
const jobs = createJobs(new EvoLink({ journal, store, budgets }), {
  onStart:
    films && (({ id }) => query("INSERT INTO paid VALUES ($1, true) ON CONFLICT DO NOTHING", [id])),
  onEnd: async ({ id, state }) => {
    if (films && state !== "completed")
      await query(
        "INSERT INTO paid VALUES ($1, false) ON CONFLICT (job) DO UPDATE SET is_paid = false",
        [id],
      );
    appendFileSync(join(folder, `${id}.ended`), `${state}\n`);
  },
});

/** Ten steps: a character, a poster, and four stills with a clip of each. */
function film(id) {
  const step = (name, model, more) => [
    name,
    { model, input: { prompt: `job-${id} ${name}`, ...more } },
  ];
  const shots = [1, 2, 3, 4].flatMap((at) => [
    step(`still${at}`, "doubao-seedream-4.5", { image_urls: [resultOf("hero")] }),
    step(`clip${at}`, "kling-v3-image-to-video", { image_start: resultOf(`still${at}`) }),
  ]);
  const steps = [step("hero", "z-image-turbo"), step("poster", "z-image-turbo"), ...shots];
  return { steps: Object.fromEntries(steps), max_cost_usd: 2.6 };
}

async function startAll() {
  for (let id = ids.shift(); id !== undefined; id = ids.shift()) {
    const choice =
      id % 2 ? { type: "image", models: ["mj-v7", "z-image-turbo"] } : { model: "z-image-turbo" };
    const content = films ? film(id) : { ...choice, input: { prompt: `job-${id}` } };
    await jobs.start({ id: `job-${id}`, ...content }).then(
      () => console.log(id),
      () => ids.push(id),
    );
  }
}
await Promise.all([1, 2, 3, 4].map(startAll));
for (;;) await Promise.all([jobs.sync({ timeoutMs: 20_000 }), setTimeout(2000)]);
