#!/usr/bin/env node
import { Command } from "commander";
import { addAccountCommands } from "./account-commands.js";
import { addBuyCommands } from "./buy-commands.js";
import { addMcpCommand } from "./mcp.js";
import { addModelCommands } from "./model-commands.js";
import { EXIT_HELP, report } from "./output.js";
import { settings, VERSION } from "./settings.js";

const program = new Command("evolink-sdk")
  .description("Images, video and audio from EvoLink. The key is read from EVOLINK_API_KEY.")
  .version(VERSION)
  .option("--json", "print JSON")
  .option("--sandbox", "run on the simulator, with no key and no cost")
  .on("option:json", () => Object.assign(settings, { json: true }))
  .on("option:sandbox", () => Object.assign(settings, { sandbox: true }))
  .addHelpText("after", EXIT_HELP)
  .exitOverride();

for (const addCommands of [addModelCommands, addBuyCommands, addAccountCommands, addMcpCommand])
  addCommands(program);

await program.parseAsync().catch((error: unknown) => {
  process.exitCode = report(error);
});
