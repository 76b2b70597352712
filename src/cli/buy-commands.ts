import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { Command } from "commander";
import {
  type EvoLink,
  InvalidInputError,
  type JsonObject,
  QuoteError,
  type Task,
  toMoney,
} from "evolink-sdk";
import { saveResults } from "evolink-sdk/node";
import { askForApproval, requireApproval } from "./ask.js";
import { type Run, runBatch } from "./batch.js";
import { connect, withBudgets } from "./connect.js";
import {
  approvalOf,
  type Flags,
  inputOf,
  usageOf,
  withApproval,
  withColumns,
  withInput,
  withParameters,
  withUsage,
} from "./flags.js";
import {
  describeTask,
  EXIT,
  inFlagWords,
  print,
  showEstimate,
  showProgress,
  tell,
} from "./output.js";
import { openFiles, schemaOf } from "./parameters.js";
import {
  claimId,
  type Details,
  forgetUnfinished,
  ownDetails,
  requests,
  type StoredRequest,
  storeDetails,
} from "./purchases.js";
import { UsageError } from "./read-json.js";
import { nameRow, readRows, type Source } from "./read-rows.js";
import { checkOutput, collect, lackOfFiles } from "./results.js";
import { isBought, openRows, type Row, recallRows } from "./rows.js";
import { settings } from "./settings.js";
import { findId, firstId, recordId } from "./sheet-ids.js";

export function addBuyCommands(program: Command): void {
  const paid = (usage: string): Command =>
    withUsage(withApproval(program.command(usage))).option(
      "--id <id>",
      "your name for this purchase",
    );

  withColumns(withUsage(withInput(program.command("estimate <model>"))))
    .description("show the price; free")
    .option("-b, --batch <file>", "many inputs, as CSV, .xlsx, a JSON array or JSON Lines")
    .option("--id <id>", "with --batch: price only the rows that this id has not bought")
    .option("-q, --quote <file>", "save the quote here")
    .action(estimate);

  withInput(paid("generate <model>"))
    .description("PAID: generate, wait and save")
    .action((model: string, flags: Flags) =>
      place(model, { input: inputOf(schemaOf(model), flags) }, flags),
    );

  withColumns(withParameters(paid("batch <model> <file>")))
    .description("PAID: the same for every row of a sheet; run again, only for new rows")
    .action(async (model: string, file: string, flags: Flags) => {
      const { inputs, source } = await readRows(model, file, flags);
      await place(model, { inputs }, flags, source);
    });

  withApproval(program.command("resume <id>"))
    .description("finish an interrupted generate or batch; only what was not sent is PAID")
    .action(resume);
}

async function estimate(model: string, flags: Flags): Promise<void> {
  if (flags.batch && flags.input)
    throw new UsageError("--batch takes no --input. Use --prompt and --set.");
  if (
    !flags.batch &&
    (flags.id ?? flags.name ?? flags.keep ?? flags.sheet ?? flags.new ?? flags.retryFailed)
  )
    throw new UsageError("--id, --name, --keep, --sheet, --new and --retry-failed need --batch.");
  const evolink = await connect();
  let rows: Row[] = [];
  if (flags.batch) {
    const { inputs, source } = await readRows(model, flags.batch, flags);
    const all = (await openRows(model, inputs)).map((row) => ({
      ...row,
      number: source.rows[row.index]?.number,
    }));
    const id = await knownId(evolink, flags, source);
    if (id)
      await ownDetails(evolink, id).then(() => recallRows(evolink, id, all, flags.retryFailed));
    rows = all.filter((row) => !isBought(row));
    if (id) tell(`${rows.length} of ${all.length} rows are still to be bought.`);
    if (id && rows.length === 0)
      return print({ model, items: [], total: toMoney(0) }, "Nothing is left to buy.");
  }
  const content = flags.batch
    ? { inputs: rows.map(({ input }) => input as JsonObject) }
    : { input: await openFiles(inputOf(schemaOf(model), flags)) };
  const found = await evolink.pricing
    .estimate({ model, ...content, ...usageOf(flags) })
    .catch((error) => nameRow(error, rows));
  if (!found.pricing_quote) process.exitCode = EXIT.price;
  else if (flags.quote) await writeFile(flags.quote, JSON.stringify(found.pricing_quote, null, 2));
  print(
    inFlagWords(found),
    ...showEstimate(found, { ...content, labels: rows.map(({ index }) => index + 1) }),
  );
}

/** The id that a sheet is already known by, unless it is to be bought afresh. */
async function knownId(
  evolink: EvoLink,
  flags: Flags,
  source: Source,
): Promise<string | undefined> {
  if (flags.new && flags.id)
    throw new UsageError("--new takes no --id. A new id buys afresh by itself.");
  return flags.id ?? (flags.new ? undefined : await findId(evolink, source));
}

/** Stores a request before it is sent, so that `resume` needs only its id. */
async function place(
  model: string,
  content: { input: JsonObject } | { inputs: JsonObject[] },
  flags: Flags,
  source?: Source,
): Promise<void> {
  const terms = { model, ...content, ...usageOf(flags), ...approvalOf(flags) };
  const out = resolve(flags.out);
  requireApproval(terms);
  checkOutput(out);
  const evolink = await connect();
  const known = source ? await knownId(evolink, flags, source) : flags.id;
  const named = known ?? (source && !flags.new ? await firstId(source) : undefined);
  const command = [model, out, source ? [source.path, flags.prompt, flags.set] : content];
  const { id, isResumed } = named
    ? { id: named, isResumed: false }
    : await claimId(evolink, command);
  const request = { ...terms, client_request_id: id };
  const [earlier, before] = [await requests.get(id), await ownDetails(evolink, id)];
  if (earlier && "inputs" in earlier !== "inputs" in request)
    throw new UsageError(
      `The id ${id} belongs to a ${"inputs" in earlier ? "batch" : "single purchase"}. Choose another --id.`,
    );
  let isStored = false;
  const store = async (details: Details): Promise<void> => {
    isStored = true;
    await storeDetails(id, details);
    await requests.set(id, request);
    if (source) await recordId(source, id);
    tell(
      isResumed
        ? `Resuming ${id}, which was left unfinished. Nothing is bought twice.`
        : `If this is interrupted, run: resume ${id}`,
    );
  };
  const run = { evolink, folder: out, isResumed, store, retryFailed: flags.retryFailed };
  try {
    await buy(
      { ...run, wait: flags.wait !== false, details: { ...before, out, source, names: undefined } },
      request,
    );
  } catch (error) {
    // A run that is refused leaves the earlier one as it was, so that it can still be resumed.
    const isRefused = error instanceof QuoteError || error instanceof InvalidInputError;
    if (earlier && isStored && isRefused && !settings.hasBought)
      await Promise.all([requests.set(id, earlier), storeDetails(id, before)]);
    throw error;
  }
}

async function resume(id: string, flags: Flags, command: Command): Promise<void> {
  const stored = await requests.get(id);
  if (!stored) throw new UsageError(`No purchase has the id ${id}. \`orders\` lists them.`);
  const evolink = await connect();
  const details = await ownDetails(evolink, id);
  const isDefault = command.getOptionValueSource("out") === "default";
  const folder = (isDefault && details.out) || resolve(flags.out);
  checkOutput(folder);
  const store = (changed: Details): Promise<void> => storeDetails(id, changed);
  const run = { evolink, folder, isResumed: true, wait: flags.wait !== false, details, store };
  await buy(run, { ...stored, ...approvalOf(flags) }, true);
}

async function buy(
  given: Run,
  { budgets, ...request }: StoredRequest,
  isStored = false,
): Promise<void> {
  const run = { ...given, evolink: await withBudgets(given.evolink, budgets) };
  await ("inputs" in request ? runBatch(run, request) : runOne(run, request, isStored));
  if (process.exitCode !== EXIT.unfinished) forgetUnfinished(request.client_request_id);
}

/** Sends the request unless it is sent, waits, and saves the results. A stored one is collected without its files. */
async function runOne(
  { evolink, folder, wait, details, store }: Run,
  request: StoredRequest & { input: JsonObject },
  isStored: boolean,
): Promise<void> {
  const { client_request_id } = request;
  const earlier = await evolink.orders.get(client_request_id);
  const isSent = earlier !== null && earlier.state !== "refused";
  settings.hasBought ||= isStored && isSent;
  const toSend = async (): Promise<typeof request> => {
    const input = await openFiles(request.input);
    const approval = isSent ? {} : await askForApproval(evolink, request, { input });
    await store(details);
    return { ...request, ...approval, input };
  };
  if (!wait) {
    const { task_id } = await evolink.tasks.submit(await toSend());
    return print(
      { client_request_id, task_id, files: [] },
      `${task_id}  submitted`,
      `To collect it, run: resume ${client_request_id}`,
    );
  }
  const onProgress = ({ status, progress }: Task): void =>
    showProgress(`${status} ${progress ?? 0}%`);
  const hasFiles = JSON.stringify(request.input).includes('"$file"');
  const task =
    isStored && hasFiles && earlier?.task_id
      ? await collect(evolink, earlier)
      : await evolink.tasks.run(await toSend(), { onProgress });
  const files = await saveResults(evolink, task, folder);
  const error = lackOfFiles(task);
  if (error) process.exitCode = EXIT.failed;
  print(
    { client_request_id, task, files, error },
    describeTask(task),
    ...files,
    ...(error ? [error.message] : []),
  );
}
