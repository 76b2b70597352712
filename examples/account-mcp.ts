// Reads an account through its MCP service, and uploads a file if given one. None of it is paid.
// Run: ACCOUNT_MCP_URL=… ACCOUNT_MCP_TOKEN=… npx tsx examples/account-mcp.ts [file]
import { basename } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { AccountMcpClient } from "evolink-sdk/account-mcp";
import { fileFromPath } from "evolink-sdk/node";

const { ACCOUNT_MCP_URL: url, ACCOUNT_MCP_TOKEN: token } = process.env;
if (!url)
  throw new Error(
    "Set ACCOUNT_MCP_URL to the service's address, and ACCOUNT_MCP_TOKEN to your credential.",
  );

const connection = new Client({ name: "account-example", version: "1.0.0" });
const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
await connection.connect(
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
);
const account = new AccountMcpClient(connection);

console.log(`Balance: ${(await account.call("get_balance")).balance}`);
for await (const key of account.paginate("list_api_keys")) console.log(`Key: ${key.title}`);

const path = process.argv[2];
if (path) {
  const file = await account.upload(
    { data: await fileFromPath(path), name: basename(path) },
    { onProgress: ({ chunks_sent, chunks }) => console.log(`${chunks_sent} of ${chunks} chunks`) },
  );
  console.log(`Uploaded ${file.id}, SHA-256 ${file.sha256}`);
}
await connection.close();
