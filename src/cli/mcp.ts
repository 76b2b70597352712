import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Command } from "commander";
import { memoryJournal } from "evolink-sdk";
import { allowedFolders } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";
import {
  createTools,
  createUploadRelay,
  registerTools,
  SERVER_INSTRUCTIONS,
  type UploadRelay,
} from "evolink-sdk/tools";
import { createClient } from "./connect.js";
import { serveHttp } from "./mcp-http.js";
import { UsageError } from "./read-json.js";
import { settings, VERSION } from "./settings.js";

export function addMcpCommand(program: Command): void {
  program
    .command("mcp [folders...]")
    .description("serve the MCP tools over stdio; the agent may upload from the folders")
    .option("--budget <dollars>", "the most that this run may spend", "5")
    .option("--http", "serve on loopback instead")
    .option("--port <port>", "for --http", "8787")
    .action(serve);
}

async function serve(
  folders: string[],
  flags: { budget: string; http?: boolean; port: string },
): Promise<void> {
  const budgets = [{ id: "run", limit_usd: flags.budget.replace(/^\$/, "") }];
  const evolink = createClient(
    { journal: memoryJournal(), budgets },
    settings.sandbox ? createSandbox().fetch : undefined,
  );
  const createServer = (relay?: UploadRelay): McpServer => {
    const server = new McpServer(
      { name: "evolink", version: VERSION },
      { instructions: SERVER_INSTRUCTIONS },
    );
    const tools = createTools(evolink, {
      requireQuote: true,
      compareModels: true,
      // A host that cannot ask the person still has the quote and the budget between it and the money.
      approve: ({ elicit }) => elicit?.() ?? true,
      openFile: folders.length > 0 ? allowedFolders(folders) : undefined,
      relay,
    });
    registerTools(server, tools);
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
