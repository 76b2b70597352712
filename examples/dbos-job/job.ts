// A picture, and then a video from it, as a workflow that survives a crash in either step.
// Run: DATABASE_URL=postgres://… EVOLINK_API_KEY=… npx tsx job.ts <job id> <user> <prompt>
// Running it again with the same job id finishes the job, and buys nothing twice.
import { DBOS } from "@dbos-inc/dbos-sdk";
import {
  type ErrorJson,
  EvoLink,
  errorFromJSON,
  type GenerationRequest,
  isEvoLinkError,
} from "evolink-sdk";
import { fileFromPath, folderStore } from "evolink-sdk/node";
import { sqlJournal } from "evolink-sdk/sql";
import pg from "pg";

const { DATABASE_URL } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL });
const journal = sqlJournal({
  dialect: "postgres",
  query: async (sql, params) => (await pool.query(sql, params)).rows,
});
const evolink = new EvoLink({ journal, store: folderStore("output") });

/** Buys one result, and gives the path at which it is stored. */
async function buy(
  job: string,
  step: string,
  user: string,
  request: () => Promise<GenerationRequest>,
): Promise<string> {
  const order = {
    // The id follows from the job's, so a step that runs again finds its own task.
    client_request_id: `${job}:${step}`,
    budgets: [{ id: `user:${user}`, limit_usd: 1, per: "day" } as const],
    metadata: { user },
  };
  const attempt = async (): Promise<string | ErrorJson> => {
    try {
      const { results, warnings } = await evolink.tasks.run({ ...(await request()), ...order });
      if (results[0]?.stored_key) return `output/${results[0].stored_key}`;
      throw new Error(`Nothing was stored. ${warnings.join(" ")}`);
    } catch (error) {
      // DBOS retries a step that throws, so an error that no retry can cure is returned instead.
      if (isEvoLinkError(error) && !error.retryable) return error.toJSON();
      throw error;
    }
  };
  const result = await DBOS.runStep(attempt, { name: step, retriesAllowed: true, maxAttempts: 8 });
  if (typeof result !== "string") throw errorFromJSON(result);
  return result;
}

async function animate(
  job: string,
  user: string,
  prompt: string,
): Promise<{ picture: string; video: string }> {
  const picture = await buy(job, "picture", user, async () => ({
    model: "z-image-turbo",
    input: { prompt },
  }));
  const video = await buy(job, "video", user, async () => ({
    model: "kling-v3-image-to-video",
    input: { prompt, image_start: await fileFromPath(picture), duration: 5 },
  }));
  return { picture, video };
}

/** DBOS replays the error of a workflow that has failed, so a job that is run again gets a new one. */
async function workflowIdFor(job: string): Promise<string> {
  for (let run = 1; ; run++) {
    const id = run === 1 ? job : `${job}#${run}`;
    if ((await DBOS.getWorkflowStatus(id))?.status !== "ERROR") return id;
  }
}

const workflow = DBOS.registerWorkflow(animate, { name: "animate" });
const [job, user, prompt] = process.argv.slice(2);
if (!job || !user || !prompt) throw new Error("Usage: job.ts <job id> <user> <prompt>");

await journal.migrate();
DBOS.setConfig({ name: "evolink-job", systemDatabaseUrl: DATABASE_URL, logLevel: "error" });
await DBOS.launch();
try {
  const workflowID = await workflowIdFor(job);
  const handle = await DBOS.startWorkflow(workflow, { workflowID })(job, user, prompt);
  console.log(JSON.stringify(await handle.getResult()));
} finally {
  await DBOS.shutdown();
  await pool.end();
}
