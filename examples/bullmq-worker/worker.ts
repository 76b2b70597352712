// Start as many as you like, on any machines, and kill them when you like.
// Run it from this folder, with EVOLINK_API_KEY and REDIS_URL set: npm install && npx tsx worker.ts
import { type Job, UnrecoverableError, Worker } from "bullmq";
import {
  EvoLink,
  type GenerationRequest,
  InvalidInputError,
  isEvoLinkError,
  QuoteError,
} from "evolink-sdk";
import { journal, QUEUE, redis } from "./redis.js";

const evolink = new EvoLink({ journal });

async function generate({ data }: Job<GenerationRequest>): Promise<object> {
  try {
    const { id, results } = await evolink.tasks.run(data);
    return { task_id: id, urls: results.map(({ url }) => url) };
  } catch (error) {
    // BullMQ repeats a job under the same id. That is always safe, but these need a person.
    const isHopeless = error instanceof InvalidInputError || error instanceof QuoteError;
    if (isEvoLinkError(error) && (isHopeless || error.retry !== "same_id"))
      throw new UnrecoverableError(`${error.message} ${error.next_step}`);
    throw error;
  }
}

// A dead worker's jobs go to another within seconds, however often that happens.
const options = {
  connection: redis,
  concurrency: 10,
  lockDuration: 5000,
  stalledInterval: 2000,
  maxStalledCount: 100,
};
new Worker(QUEUE, generate, options).on("failed", (job, error) =>
  console.error(`${job?.id}: ${error.message}`),
);
