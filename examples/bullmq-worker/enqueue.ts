// Queues one image for each line of standard input. Run: npx tsx enqueue.ts <name of the job> <dollars for each image>
import { text } from "node:stream/consumers";
import { Queue } from "bullmq";
import type { GenerationRequest } from "evolink-sdk";
import { QUEUE, redis } from "./redis.js";

const [name, max_cost_usd] = process.argv.slice(2);
if (!name || !max_cost_usd)
  throw new Error("Give a name for the job, and the most to pay for each image in dollars.");

const lines = (await text(process.stdin)).split("\n");
const prompts = lines.map((line) => line.trim()).filter(Boolean);
const queue = new Queue<GenerationRequest>(QUEUE, { connection: redis });
await queue.addBulk(
  prompts.map((prompt, index) => {
    // The id follows from the name, so neither a second delivery nor queueing the job again buys anything twice.
    const client_request_id = `${name}-${index}`;
    const data = { model: "z-image-turbo", input: { prompt }, client_request_id, max_cost_usd };
    return {
      name,
      data,
      opts: {
        jobId: client_request_id,
        attempts: 10,
        backoff: { type: "exponential", delay: 1000 },
      },
    };
  }),
);
console.log(`Queued ${prompts.length} images.`);
await queue.close();
await redis.quit();
