import { lstatSync, statSync } from "node:fs";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { type Command, Option } from "commander";
import { InvalidInputError } from "evolink-sdk";
import { allowedFolders, fileFromPath } from "evolink-sdk/node";
import {
  createTools,
  createUploadRelay,
  registerTools,
  SERVER_INSTRUCTIONS,
  type Tool,
  type ToolOptions,
  type UploadRelay,
} from "evolink-sdk/tools";
import { connect } from "./connect.js";
import type { Flags } from "./flags.js";
import { budgetsOf } from "./flags.js";
import { serveHttp } from "./mcp-http.js";
import { ResultKeeper, SERVER_METADATA } from "./mcp-results.js";
import { tell } from "./output.js";
import { UsageError } from "./read-json.js";
import { checkOutput } from "./results.js";
import { DATA_FOLDER, settings, statePath, toFolder, VERSION } from "./settings.js";
import { thumbnail } from "./thumbnail.js";

export function addMcpCommand(program: Command): void {
  program
    .command("mcp [folders...]")
    .description("serve the MCP tools over stdio; the agent may upload from the folders")
    .option("--budget <dollars>", "the most that may be spent in each period (default: 5)")
    .option("--no-budget", "set no limit")
    .addOption(
      new Option("--per <period>", "the budget's period").choices(["day", "month"]).default("day"),
    )
    .option("-o, --out <folder>", "where results are saved (default: in your data folder)")
    .option("--no-ask", "do not ask before a purchase; the quote and the budget still hold")
    .option("--http", "serve on loopback instead")
    .option("--port <port>", "for --http", "8787")
    .action(serve);
}

interface McpFlags extends Pick<Flags, "per"> {
  budget?: string | false;
  out?: string;
  ask: boolean;
  http?: boolean;
  port: string;
}

const DEFAULT_USD = "5";
const NO_SESSION_HINT =
  "The person cannot be asked, since this call has no MCP session. Open one, or have them start this server with --no-ask.";
const NO_ASK_HINT =
  "Some hosts decline without showing the question. If the person saw none, they can start this server with --no-ask.";

async function serve(named: string[], flags: McpFlags): Promise<void> {
  const { budget = DEFAULT_USD, per } = flags;
  const howToChange =
    flags.budget === undefined ? "Whoever runs this server changes it with --budget." : undefined;
  const budgets =
    budget === false
      ? []
      : budgetsOf({ budget, per }).map((one) => ({ ...one, howToChange, isPerOwner: true }));
  const evolink = (await connect()).derive({ budgets });
  const out = toFolder(
    flags.out ?? (settings.sandbox ? statePath("results") : join(DATA_FOLDER, "results")),
  );
  checkOutput(out);
  const keeper = new ResultKeeper(evolink, out);
  const openFile = fileAccess(existingFolders(named), keeper);
  const createServer = (relay?: UploadRelay, canAsk = true): McpServer => {
    const instructions = `${SERVER_INSTRUCTIONS}\n\nThis server saves every result in ${out}, whether or not you ask for it. Tell the user where.`;
    const server = new McpServer({ name: "evolink", version: VERSION }, { instructions });
    const tools = createTools(evolink, {
      requireQuote: "unless_skipped",
      budgets: [],
      metadata: SERVER_METADATA,
      compareModels: true,
      // A host that has no way to ask the person still has the quote and the budget between it and the money.
      approve: flags.ask ? ({ elicit }) => elicit?.() ?? (canAsk || undefined) : undefined,
      save: (task) => keeper.save(task),
      openFile,
      thumbnail,
      relay,
    });
    // Other commands may have spent since the last call.
    const countAll = (): Promise<void> => evolink.budgets.countAll();
    registerTools(
      server,
      tools.map((tool) => forThisServer(tool, countAll, canAsk ? NO_ASK_HINT : NO_SESSION_HINT)),
    );
    return server;
  };
  keeper.watch();
  if (!flags.http) return void serveStdio(() => createServer());
  if (!/^\d+$/.test(flags.port) || Number(flags.port) > 65_535)
    throw new UsageError(`--port takes a number up to 65535, not ${flags.port}.`);
  const url = await serveHttp(
    Number(flags.port),
    (baseUrl) => createUploadRelay(evolink, { baseUrl }),
    createServer,
  );
  console.log(url);
}

function existingFolders(named: string[]): string[] {
  const folders = named.map(toFolder);
  const missing = folders.filter(
    (folder) => !statSync(folder, { throwIfNoEntry: false })?.isDirectory(),
  );
  if (missing.length === 0) return folders;
  const message = `There is no folder ${missing.join(" or ")}.`;
  if (missing.length === folders.length) throw new UsageError(message);
  tell(message);
  return folders;
}

/** The agent may read the allowed folders and, among the results, only those that this server has saved. */
function fileAccess(folders: string[], { paths }: ResultKeeper): ToolOptions["openFile"] {
  const inFolders = allowedFolders(folders);
  return async (path) => {
    if (paths.has(path) && lstatSync(path).isFile()) return fileFromPath(path);
    if (folders.length > 0) return inFolders(path);
    const message =
      "Is not a result that this server has saved. For other files, the person must allow a folder, as in `mcp ~/Pictures`.";
    throw new InvalidInputError([{ path: "file_path", message }]);
  };
}

function forThisServer(tool: Tool, countAll: () => Promise<void>, hint: string): Tool {
  const isPaid = tool.annotations.destructiveHint;
  const execute: Tool["execute"] = async (args, context) => {
    if (isPaid) await countAll();
    else if (/estimate|balance/.test(tool.name)) await countAll().catch(() => undefined);
    const result = await tool.execute(args, context);
    const { error, next_step } = result.structuredContent;
    const [first] = result.content;
    if (Object(error).code !== "not_approved" || first?.type !== "text") return result;
    first.text += `\n${hint}`;
    return {
      ...result,
      structuredContent: { ...result.structuredContent, next_step: `${next_step} ${hint}` },
    };
  };
  return { ...tool, execute };
}
