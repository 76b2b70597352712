// A complete MCP server over stdio. Run: npx tsx examples/mcp-server/stdio.ts [folders that it may upload from]
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { allowedFolders } from "evolink-sdk/node";
import { createTools, registerTools, SERVER_INSTRUCTIONS } from "evolink-sdk/tools";
import { connect } from "../connect.js";

const folders = process.argv.slice(2);
const server = new McpServer(
  { name: "evolink", version: "1.0.0" },
  { instructions: SERVER_INSTRUCTIONS },
);
registerTools(
  server,
  createTools(connect(), { openFile: folders.length > 0 ? allowedFolders(folders) : undefined }),
);
await server.connect(new StdioServerTransport());
