import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import type { Command } from "commander";
import { type EvoLink, isEvoLinkError, type JsonObject, type PaidRequest } from "evolink-sdk";
import { fileJournal, saveResults } from "evolink-sdk/node";
import { approve, requireApproval } from "./approve.js";
import { runBatch } from "./batch.js";
import { connect } from "./connect.js";
import {
  approvalOf,
  type Flags,
  inputOf,
  usageOf,
  withApproval,
  withInput,
  withUsage,
} from "./flags.js";
import { describeEstimate, describeTask, EXIT, print, showProgress, tell } from "./output.js";
import { openFiles, schemaOf } from "./parameters.js";
import { UsageError } from "./read-json.js";
import { nameRow, readRows } from "./read-rows.js";
import { statePath } from "./settings.js";

/** A purchase as it is stored for `resume`. Its files are still paths. */
type StoredOrder = PaidRequest & { client_request_id: string } & (
    | { input: JsonObject }
    | { inputs: JsonObject[] }
  );

export function addBuyCommands(program: Command): void {
  const paid = (usage: string): Command =>
    withUsage(withApproval(program.command(usage))).option(
      "--id <id>",
      "your name for this purchase",
    );

  withUsage(withInput(program.command("estimate <model>")))
    .description("show the price; free")
    .option("-b, --batch <file>", "many inputs, as CSV, a JSON array or JSON Lines")
    .option("-q, --quote <file>", "save the quote here")
    .action(estimate);

  withInput(paid("generate <model>"))
    .description("PAID: generate, wait and save")
    .action((model: string, flags: Flags) =>
      place(model, { input: inputOf(schemaOf(model), flags) }, flags),
    );

  paid("batch <model> <file>")
    .description(
      "PAID: the same for every row of a CSV or JSON file; under the same --id, only for new rows",
    )
    .action((model: string, file: string, flags: Flags) =>
      place(model, { inputs: readRows(model, file) }, flags),
    );

  withApproval(program.command("resume <id>"))
    .description("finish an interrupted generate or batch; only what was not sent is PAID")
    .action(async (id: string, flags: Flags) => {
      const stored = await fileJournal(statePath("orders")).get(id);
      if (!stored) throw new UsageError(`No order in this folder has the id ${id}.`);
      await fulfil(
        await connect(),
        { ...JSON.parse(stored), ...approvalOf(flags) },
        flags.out,
        true,
      );
    });
}

async function estimate(model: string, flags: Flags): Promise<void> {
  if (flags.batch && (flags.input ?? flags.prompt ?? flags.set))
    throw new UsageError("--batch takes no --input, --prompt or --set.");
  const content = flags.batch
    ? { inputs: readRows(model, flags.batch) }
    : { input: inputOf(schemaOf(model), flags) };
  const found = await (await connect()).pricing
    .estimate({
      model,
      ...(await openFiles(content)),
      ...usageOf(flags),
    })
    .catch(nameRow);
  if (!found.pricing_quote) process.exitCode = EXIT.price;
  else if (flags.quote) await writeFile(flags.quote, JSON.stringify(found.pricing_quote, null, 2));
  print(found, describeEstimate(found), ...found.warnings);
}

/** Stores an order before it is sent, so that `resume` needs only its id. */
async function place(
  model: string,
  content: { input: JsonObject } | { inputs: JsonObject[] },
  flags: Flags,
): Promise<void> {
  const id = flags.id ?? `cli-${randomUUID()}`;
  const order = {
    model,
    ...content,
    ...usageOf(flags),
    ...approvalOf(flags),
    client_request_id: id,
  };
  requireApproval(order);
  const orders = fileJournal(statePath("orders"));
  const earlier = await orders.get(id);
  await orders.set(id, JSON.stringify(order));
  tell(`If this is interrupted, run: resume ${id}`);
  try {
    await fulfil(await connect(), order, flags.out, false);
  } catch (error) {
    // The id belongs to the earlier order, which must stay resumable.
    if (earlier && isEvoLinkError(error) && error.code === "idempotency_conflict")
      await orders.set(id, earlier);
    throw error;
  }
}

/** Sends what is not sent yet, waits, and saves the results. The journal makes a repeat safe. */
async function fulfil(
  evolink: EvoLink,
  order: StoredOrder,
  folder: string,
  isResumed: boolean,
): Promise<void> {
  if ("inputs" in order) return runBatch(evolink, order, folder, isResumed);
  const { client_request_id } = order;
  const input = await openFiles(order.input);
  const earlier = await evolink.orders.get(client_request_id);
  const approval =
    earlier && earlier.state !== "refused" ? {} : await approve(evolink, order, { input });
  const task = await evolink.tasks.run(
    { ...order, ...approval, input },
    { onProgress: ({ status, progress }) => showProgress(`${status} ${progress ?? 0}%`) },
  );
  const files = await saveResults(evolink, task, folder);
  print({ client_request_id, task, files }, describeTask(task), ...files);
}
