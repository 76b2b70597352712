// Starts its share of the jobs, and syncs until it is killed. `place` is a PostgreSQL URL or a folder.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { EvoLink } from "evolink-sdk";
import { createJobs } from "evolink-sdk/jobs";
import { fileJournal } from "evolink-sdk/node";
import { sqlJournal } from "evolink-sdk/sql";
import pg from "pg";

const { place, folder, ids, budgets } = JSON.parse(process.argv[2]);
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
  onEnd: ({ id }) => writeFileSync(join(folder, `${id}.ended`), ""),
});

async function startAll() {
  for (let id = ids.shift(); id !== undefined; id = ids.shift()) {
    const choice =
      id % 2 ? { type: "image", models: ["mj-v7", "z-image-turbo"] } : { model: "z-image-turbo" };
    await jobs.start({ id: `job-${id}`, ...choice, input: { prompt: `job-${id}` } }).then(
      () => console.log(id),
      () => ids.push(id),
    );
  }
}
await Promise.all([1, 2, 3, 4].map(startAll));
for (;;) await Promise.all([jobs.sync({ timeoutMs: 20_000 }), setTimeout(2000)]);
