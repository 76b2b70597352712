// A film of ten steps, on the sandbox: one price, one purchase, and then one shot again. Run: npx tsx examples/film.ts
import { EvoLink, formatUsd, memoryJournal } from "evolink-sdk";
import { createJobs, resultOf, type Steps } from "evolink-sdk/jobs";
import { folderStore } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";

const { fetch, clock } = createSandbox();
const options = { journal: memoryJournal(), store: folderStore("output/film") };
const jobs = createJobs(new EvoLink({ apiKey: "sk-sandbox", fetch, clock, ...options }));

function film(shots: string[]): Steps {
  const steps: Steps = {
    hero: { model: "z-image-turbo", input: { prompt: "a paper fox" } },
    voice: { model: "qwen-audio-3.1-tts-flash", input: { prompt: "A fox went out to sea." } },
  };
  for (const [at, prompt] of shots.entries()) {
    const [image_urls, image_start] = [[resultOf("hero")], resultOf(`still ${at + 1}`)];
    steps[`still ${at + 1}`] = { model: "doubao-seedream-4.5", input: { prompt, image_urls } };
    steps[`clip ${at + 1}`] = { model: "kling-v3-image-to-video", input: { prompt, image_start } };
  }
  return steps;
}

async function make(id: string, steps: Steps, reuse?: string): Promise<void> {
  const price = await jobs.estimate({ steps, reuse });
  for (const [name, { estimate, is_reused }] of Object.entries(price.steps))
    console.log(name.padEnd(8), is_reused ? "reused" : estimate && formatUsd(estimate));
  await jobs.start({ id, steps, reuse, max_cost_usd: 3 });
  const { state, cost, results } = await jobs.wait(id);
  console.log(`${id} is ${state}, for ${cost && formatUsd(cost)}: ${results.length} results\n`);
}

const shots = ["it folds a boat", "it sets sail", "a storm comes", "it reaches land"];
await make("film-1", film(shots));
await make("film-2", film(shots.with(2, "a whale comes")), "film-1");
