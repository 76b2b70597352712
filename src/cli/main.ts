#!/usr/bin/env node
import { isMainThread } from "node:worker_threads";
import { Command } from "commander";
import { addAccountCommands } from "./account-commands.js";
import { addBuyCommands } from "./buy-commands.js";
import { addSignInCommands } from "./login.js";
import { addMcpCommand } from "./mcp.js";
import { addModelCommands } from "./model-commands.js";
import { addOrdersCommand } from "./orders-command.js";
import { EXIT_HELP, report } from "./output.js";
import { settings, toFolder, VERSION } from "./settings.js";
import { takeOverEarlierState } from "./take-over.js";
import { answerWithThumbnail } from "./thumbnail.js";

const program = new Command("evolink-sdk")
  .description("Images, video and audio from EvoLink. Set EVOLINK_API_KEY, or run login.")
  .version(VERSION)
  .option("--json", "print JSON")
  .option("--sandbox", "run on the sandbox, with no key and no cost")
  .option("--state <folder>", "where ids and budgets are kept (default: in your data folder)")
  .on("option:state", (folder) => Object.assign(settings, { state: toFolder(folder) }))
  .on("option:json", () => Object.assign(settings, { json: true }))
  .on("option:sandbox", () => Object.assign(settings, { sandbox: true }))
  .hook("preAction", takeOverEarlierState)
  .addHelpText("after", EXIT_HELP)
  .exitOverride();

for (const addCommands of [
  addModelCommands,
  addBuyCommands,
  addOrdersCommand,
  addAccountCommands,
  addMcpCommand,
  addSignInCommands,
])
  addCommands(program);

// The thread that makes a thumbnail runs this same file.
const work = isMainThread ? program.parseAsync() : answerWithThumbnail();
await work.catch((error: unknown) => {
  process.exitCode = report(error);
});
