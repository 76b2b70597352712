// Price, approve, generate, save. Run it with `npm start`, or `npm start -- "your prompt"`.
import { createInterface } from "node:readline";
import { EvoLink, formatUsd, isEvoLinkError } from "evolink-sdk";
import { saveResults } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";

const isLive = Boolean(process.env.EVOLINK_API_KEY?.trim());
const request = {
  model: "z-image-turbo",
  input: { prompt: process.argv[2] ?? "a paper lighthouse" },
} as const;

async function main(): Promise<void> {
  if (!isLive)
    console.log(
      "EVOLINK_API_KEY is not set, so this runs on the sandbox. Its prices are examples.",
    );
  const evolink = new EvoLink(
    isLive ? {} : { apiKey: "sk-sandbox", fetch: createSandbox({ taskSeconds: 2 }).fetch },
  );

  const estimate = await evolink.pricing.estimate(request);
  for (const warning of estimate.warnings) console.log(`Note: ${warning}`);
  if (estimate.status !== "estimated")
    return console.log(`No complete price (${estimate.status}). Nothing was spent.`);
  console.log(
    `Price: ${formatUsd(estimate.total)} (${estimate.total.credits} credits) on ${estimate.model}`,
  );
  if (isLive && !(await confirm("Spend it? [y/N] "))) return console.log("Nothing was spent.");

  const task = await evolink.tasks.run(
    { ...request, pricing_quote: estimate.pricing_quote },
    {
      onSubmit: ({ task_id }) => console.log(`Submitted ${task_id}`),
      onProgress: ({ status, progress }) =>
        console.log(`${String(progress ?? 0).padStart(4)}% ${status}`),
    },
  );
  if (task.cost) console.log(`Charged: ${formatUsd(task.cost)}`);
  if (task.results.length === 0) console.log("The task completed without an image.");
  for (const path of await saveResults(evolink, task, "output")) console.log(`Saved ${path}`);
}

async function confirm(question: string): Promise<boolean> {
  process.stdout.write(question);
  const lines = createInterface({ input: process.stdin });
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^y(es)?$/i.test(value.trim());
}

main().catch((error: unknown) => {
  if (!isEvoLinkError(error)) throw error;
  const { message, next_step, charge, client_request_id, task_id } = error;
  console.error(
    `${message}\n${next_step}`,
    charge === "none" ? "" : { charge, client_request_id, task_id },
  );
  process.exitCode = 1;
});
