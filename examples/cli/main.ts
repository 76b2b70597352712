// A CLI that only parses flags and prints. Run: npx tsx examples/cli/main.ts --help
import { writeFile } from "node:fs/promises";
import { Command } from "commander";
import { formatUsd, type PricingQuote } from "evolink-sdk";
import { fileJournal, saveResults } from "evolink-sdk/node";
import { connectAcrossRuns } from "../connect.js";
import { readObject, readObjects, UsageError } from "./files.js";
import { fulfil, loadOrder, place } from "./orders.js";
import { describeEstimate, describeTask, EXIT, EXIT_HELP, print, report } from "./output.js";

type Flags = Partial<Record<"prompt" | "input" | "batch" | "quote" | "maxCost" | "id", string>> & {
  mediaSeconds?: number;
  out: string;
};

const program = new Command("evolink")
  .option("--json", "print JSON")
  .addHelpText("after", EXIT_HELP)
  .exitOverride();
const client = () => connectAcrossRuns({ journal: fileJournal(".evolink/journal") });

const withInput = (command: Command): Command =>
  command
    .option("-p, --prompt <text>", "the prompt")
    .option("-i, --input <file>", "the model's parameters, as JSON");
const withUsage = (command: Command): Command =>
  command.option("--media-seconds <seconds>", "the length of the input video or audio", Number);
const withFolder = (command: Command): Command =>
  command.option("-o, --out <folder>", "where results go", "output");
const withApproval = (command: Command): Command =>
  withFolder(command)
    .option("-q, --quote <file>", "a quote saved by estimate")
    .option("--max-cost <dollars>", "refuse an estimate above this");
const paid = (usage: string): Command =>
  withUsage(withApproval(program.command(usage))).option(
    "--id <id>",
    "your name for this purchase",
  );

function inputOf({ input, prompt }: Flags): object {
  return { ...(input && readObject(input)), ...(prompt !== undefined && { prompt }) };
}

function approvalOf({ quote, maxCost }: Flags): {
  pricing_quote?: PricingQuote;
  max_cost_usd?: string;
} {
  return {
    ...(quote && { pricing_quote: readObject(quote) as PricingQuote }),
    ...(maxCost && { max_cost_usd: maxCost }),
  };
}

async function buy(
  model: string,
  content: { input: object } | { inputs: object[] },
  flags: Flags,
): Promise<void> {
  if (!flags.quote && !flags.maxCost)
    throw new UsageError("Approve the price with --quote (see estimate) or --max-cost.");
  const order = {
    model,
    ...content,
    ...approvalOf(flags),
    media_seconds: flags.mediaSeconds,
    client_request_id: flags.id,
  };
  await place(await client(), order, flags.out);
}

program
  .command("models [words...]")
  .description("search the models")
  .option("-t, --type <type>", "image, video or audio")
  .action(async (words: string[], { type }) => {
    const found = await (await client()).models.search({ query: words.join(" "), type, limit: 50 });
    const lines = found.models.map(
      ({ id, starting_price: price }) =>
        `${id}  ${price ? `from ${formatUsd(price.rate)} per ${price.unit}` : "price unknown"}`,
    );
    print(found, ...lines, `${lines.length} of ${found.total_matches} matches.`, ...found.warnings);
  });

withUsage(withInput(program.command("estimate <model>")))
  .description("show the price; free")
  .option("-b, --batch <file>", "many inputs, as a JSON array or JSON Lines")
  .option("-q, --quote <file>", "save the quote here")
  .action(async (model: string, flags: Flags) => {
    if (flags.batch && (flags.input ?? flags.prompt))
      throw new UsageError("--batch takes no --input or --prompt.");
    const content = flags.batch ? { inputs: readObjects(flags.batch) } : { input: inputOf(flags) };
    const estimate = await (await client()).pricing.estimate({
      model,
      ...content,
      media_seconds: flags.mediaSeconds,
    });
    if (!estimate.pricing_quote) process.exitCode = EXIT.price;
    else if (flags.quote)
      await writeFile(flags.quote, JSON.stringify(estimate.pricing_quote, null, 2));
    print(estimate, describeEstimate(estimate), ...estimate.warnings);
  });

withInput(paid("generate <model>"))
  .description("PAID: generate, wait and save")
  .action((model: string, flags: Flags) => buy(model, { input: inputOf(flags) }, flags));

paid("batch <model> <file>")
  .description("PAID: the same for every input in a JSON array or JSON Lines file")
  .action((model: string, file: string, flags: Flags) =>
    buy(model, { inputs: readObjects(file) }, flags),
  );

withApproval(program.command("resume <id>"))
  .description("finish an interrupted generate or batch; only what was not sent is PAID")
  .action(async (id: string, flags: Flags) =>
    fulfil(await client(), { ...(await loadOrder(id)), ...approvalOf(flags) }, flags.out),
  );

program
  .command("tasks [ids...]")
  .description("show these tasks, or the latest")
  .option("--status <status>", "processing, completed, failed or cancelled")
  .option("--since <time>", "such as 2h or 2026-11-01")
  .action(async (ids: string[], filters) => {
    const { tasks } = await client();
    const found =
      ids.length > 0 ? await tasks.getMany(ids) : { ...(await tasks.list(filters)), missing: [] };
    if (found.missing.length > 0) process.exitCode = EXIT.failed;
    print(
      found,
      ...found.tasks.map(describeTask),
      ...found.missing.map((id) => `${id}  not found`),
    );
  });

withFolder(program.command("download <task-id>"))
  .description("wait for a task and save its results")
  .action(async (id: string, { out }: Flags) => {
    const evolink = await client();
    const files = await saveResults(evolink, await evolink.tasks.wait(id), out);
    print({ files }, ...files);
  });

program
  .command("balance")
  .description("show the account's balance")
  .action(async () => {
    const found = await (await client()).account.balance();
    print(found, `${found.balance.credits} credits (${formatUsd(found.balance)})`);
  });

await program.parseAsync().catch((error: unknown) => {
  process.exitCode = report(error);
});
