import type { Command } from "commander";
import { formatUsd } from "evolink-sdk";
import { fileFromPath, saveResults } from "evolink-sdk/node";
import { connect } from "./connect.js";
import { type Flags, withFolder } from "./flags.js";
import { describeTask, EXIT, print } from "./output.js";

export function addAccountCommands(program: Command): void {
  program
    .command("tasks [ids...]")
    .description("show these tasks, or the latest")
    .option("--status <status>", "processing, completed, failed or cancelled")
    .option("--since <time>", "such as 2h or 2026-11-01")
    .action(async (ids: string[], filters) => {
      const { tasks } = await connect();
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
      const evolink = await connect();
      const files = await saveResults(evolink, await evolink.tasks.wait(id), out);
      print({ files }, ...files);
    });

  program
    .command("upload <file>")
    .description("store a local file or a link for about 72 hours, and show its link")
    .action(async (source: string) => {
      const file = await (await connect()).files.upload(
        /^https?:\/\//i.test(source) ? source : await fileFromPath(source),
      );
      print(file, file.file_url);
    });

  program
    .command("balance")
    .description("show the account's balance")
    .action(async () => {
      const found = await (await connect()).account.balance();
      print(found, `${found.balance.credits} credits (${formatUsd(found.balance)})`);
    });

  program
    .command("usage")
    .description("sum what recent tasks have cost")
    .option("--since <time>", "such as 7d or 2026-11-01", "30d")
    .option("--until <time>", "the same")
    .option("--model <model>", "an exact id")
    .action(async (filters) => {
      const found = await (await connect()).account.usage({ ...filters, max_pages: 20 });
      const { totals, by_model, running, coverage } = found;
      const lines = [...by_model, { ...totals, model: "In all" }].map(
        ({ model, tasks, reported_cost }) =>
          `${model}  ${tasks} tasks  ${formatUsd(reported_cost)}`,
      );
      if (running.tasks > 0)
        lines.push(
          `Still running  ${running.tasks} tasks  ${running.reserved ? formatUsd(running.reserved) : "amount unknown"}`,
        );
      if (!coverage.complete_for_retained_tasks) lines.push("The scan did not see every task.");
      print(found, ...lines);
    });
}
