import type { Command } from "commander";
import { formatUsd } from "evolink-sdk";
import { fileFromPath, saveResults } from "evolink-sdk/node";
import pLimit from "p-limit";
import { connect } from "./connect.js";
import { type Flags, toCount, withFolder } from "./flags.js";
import { describeTask, EXIT, print } from "./output.js";
import { checkOutput } from "./results.js";

export function addAccountCommands(program: Command): void {
  program
    .command("tasks [ids...]")
    .description("show these tasks, or the latest")
    .option("--status <status>", "processing, completed, failed or cancelled")
    .option("-t, --type <type>", "image, video or audio")
    .option("--model <model>", "an exact id")
    .option("--since <time>", "such as 2h or 2026-11-01")
    .option("--until <time>", "the same")
    .option("--page <number>", "from 1", toCount)
    .option("--limit <count>", "tasks on a page, up to 50", toCount)
    .action(async (ids: string[], filters) => {
      const { tasks } = await connect();
      const found =
        ids.length > 0 ? await tasks.getMany(ids) : { ...(await tasks.list(filters)), missing: [] };
      if (found.missing.length > 0) process.exitCode = EXIT.failed;
      print(
        found,
        ...found.tasks.map(describeTask),
        ...found.missing.map((id) => `${id}  not found`),
        ...("next_page" in found && found.next_page
          ? [`There are more: --page ${found.next_page}`]
          : []),
      );
    });

  withFolder(program.command("download <task-ids...>"))
    .description("wait for tasks and save their results")
    .action(download);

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

/** One task that fails keeps no other from being saved. */
async function download(ids: string[], { out }: Flags): Promise<void> {
  checkOutput(out);
  const evolink = await connect();
  const save = async (id: string): Promise<{ files: string[]; lines: string[] }> => {
    const task = await evolink.tasks.wait(id);
    const files = await saveResults(evolink, task, out);
    return { files, lines: files.length > 0 ? files : [describeTask(task)] };
  };
  const limit = pLimit(10);
  const distinct = [...new Set(ids)];
  const outcomes = await Promise.allSettled(distinct.map((id) => limit(save, id)));
  const saved = outcomes.flatMap((outcome) =>
    outcome.status === "fulfilled" ? outcome.value : [],
  );
  const errors = outcomes.flatMap((outcome, at) =>
    outcome.status === "rejected" ? { task_id: distinct[at], error: outcome.reason } : [],
  );
  if (errors[0] && distinct.length === 1) throw errors[0].error;
  if (errors.length > 0) process.exitCode = EXIT.failed;
  const files = saved.flatMap((one) => one.files);
  const lines = [
    ...saved.flatMap((one) => one.lines),
    ...errors.map(({ task_id, error }) => `${task_id}  ${error.message}`),
  ];
  print({ files, ...(errors.length > 0 && { errors }) }, ...lines);
}
