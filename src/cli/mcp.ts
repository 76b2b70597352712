import { lstatSync, statSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Command } from "commander";
import { type EvoLink, InvalidInputError, memoryJournal } from "evolink-sdk";
import { allowedFolders, fileFromPath, saveResults } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";
import {
  createTools,
  createUploadRelay,
  registerTools,
  SERVER_INSTRUCTIONS,
  type Tool,
  type ToolOptions,
  type UploadRelay,
} from "evolink-sdk/tools";
import { connect, createClient } from "./connect.js";
import type { Flags } from "./flags.js";
import { budgetsOf, PERIOD } from "./flags.js";
import { serveHttp } from "./mcp-http.js";
import { tell } from "./output.js";
import { UsageError } from "./read-json.js";
import { checkOutput } from "./results.js";
import { settings, toFolder, userStateFolder, VERSION } from "./settings.js";
import { thumbnail } from "./thumbnail.js";

export function addMcpCommand(program: Command): void {
  program
    .command("mcp [folders...]")
    .description("serve the MCP tools over stdio; the agent may upload from the folders")
    .option("--budget <dollars>", "the most that this run may spend, or each period", "5")
    .addOption(PERIOD)
    .option("-o, --out <folder>", "save each result here")
    .option("--no-ask", "do not ask before a purchase; the quote and the budget still hold")
    .option("--http", "serve on loopback instead")
    .option("--port <port>", "for --http", "8787")
    .action(serve);
}

interface McpFlags extends Pick<Flags, "budget" | "per"> {
  out?: string;
  ask: boolean;
  http?: boolean;
  port: string;
}

const NO_ASK_HINT =
  "Some hosts decline without showing the question. If the person saw none, they can start this server with --no-ask.";

async function serve(named: string[], flags: McpFlags): Promise<void> {
  if (flags.per) settings.state ??= userStateFolder();
  const evolink = settings.state
    ? await connect(budgetsOf(flags))
    : createClient(
        { journal: memoryJournal(), budgets: budgetsOf(flags, "run") },
        settings.sandbox ? createSandbox().fetch : undefined,
      );
  const access = fileAccess(evolink, existingFolders(named), flags.out && toFolder(flags.out));
  const createServer = (relay?: UploadRelay): McpServer => {
    const server = new McpServer(
      { name: "evolink", version: VERSION },
      { instructions: SERVER_INSTRUCTIONS },
    );
    const tools = createTools(evolink, {
      requireQuote: true,
      compareModels: true,
      // A host that cannot ask the person still has the quote and the budget between it and the money.
      approve: flags.ask ? ({ elicit }) => elicit?.() ?? true : undefined,
      thumbnail,
      relay,
      ...access,
    });
    registerTools(server, tools.map(withNoAskHint));
    return server;
  };
  if (!flags.http) return createServer().connect(new StdioServerTransport());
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

/** The agent may read the allowed folders and, in `out`, only the files that this server has saved there. */
function fileAccess(
  evolink: EvoLink,
  folders: string[],
  out: string | undefined,
): Pick<ToolOptions, "openFile" | "save"> {
  const inFolders = allowedFolders(folders);
  if (!out) return { openFile: folders.length > 0 ? inFolders : undefined };
  checkOutput(out);
  const saved = new Set<string>();
  return {
    save: async (task) => {
      const paths = await saveResults(evolink, task, out);
      for (const path of paths) saved.add(path);
      return paths;
    },
    openFile: async (path) => {
      if (saved.has(path) && lstatSync(path).isFile()) return fileFromPath(path);
      if (folders.length > 0) return inFolders(path);
      const message =
        "Is not a result that this server has saved. For other files, the person must allow a folder.";
      throw new InvalidInputError([{ path: "file_path", message }]);
    },
  };
}

function withNoAskHint(tool: Tool): Tool {
  const execute: Tool["execute"] = async (args, context) => {
    const result = await tool.execute(args, context);
    const { error, next_step } = result.structuredContent;
    const [first] = result.content;
    if (Object(error).code !== "not_approved" || first?.type !== "text") return result;
    first.text += `\n${NO_ASK_HINT}`;
    return {
      ...result,
      structuredContent: { ...result.structuredContent, next_step: `${next_step} ${NO_ASK_HINT}` },
    };
  };
  return { ...tool, execute };
}
