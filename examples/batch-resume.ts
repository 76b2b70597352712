// Makes a product shot of every photo in a folder. Kill it at any moment and run it again: nothing is bought twice.
// Run: npx tsx examples/batch-resume.ts [folder of photos] [budget in dollars]
import { readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { formatUsd } from "evolink-sdk";
import { fileFromPath, fileJournal, saveResults } from "evolink-sdk/node";
import { connectAcrossRuns, isLive } from "./connect.js";

const [folder, max_cost_usd] = process.argv.slice(2);
const evolink = connectAcrossRuns({ journal: fileJournal(".evolink/journal") });

const prompt = "the product on a white background, in soft light";
const inputs = folder
  ? (await photosIn(folder)).map((photo) => ({ prompt, image_urls: [photo] }))
  : Array.from({ length: 40 }, (_, index) => ({ prompt: `${prompt}, variant ${index + 1}` }));
// The id names the purchase, so it must be the same in every run, however the folder is typed. Change it to buy a new set.
const client_request_id = `shots ${folder ? basename(resolve(folder)) : "demo"}`;
const batch = { model: "doubao-seedream-5.0-lite", inputs, client_request_id };

const { total } = await evolink.pricing.estimate({ model: batch.model, inputs });
console.log(`${inputs.length} shots: ${total ? formatUsd(total) : "no complete price"}`);
if (isLive && !max_cost_usd) {
  console.log("Nothing was spent. To go on, pass a folder and a budget in dollars.");
  process.exit();
}

let ended = 0;
let saved = 0;
for await (const { index, task, error } of evolink.tasks.runBatch({ ...batch, max_cost_usd })) {
  if (task) saved += (await saveResults(evolink, task, "output/shots")).length;
  else console.error(`\nShot ${index}: ${error.message} ${error.next_step}`);
  if (error) process.exitCode = 1;
  const bar = "#".repeat(Math.round((30 * ++ended) / inputs.length)).padEnd(30, ".");
  process.stdout.write(`\r[${bar}] ${ended}/${inputs.length}`);
}
console.log(`\n${saved} files are in output/shots.`);

/** Sorted, since a batch is the same only if its inputs come in the same order. */
async function photosIn(path: string): Promise<Blob[]> {
  const names = (await readdir(path)).filter((name) => /^[^.].*\.(jpe?g|png|webp)$/i.test(name));
  return Promise.all(names.sort().map((name) => fileFromPath(join(path, name))));
}
