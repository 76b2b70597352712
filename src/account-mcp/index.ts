/**
 * A typed client of the account MCP service, which is not EvoLink's. You supply the connection.
 *
 * @example
 * ```ts
 * const account = new AccountMcpClient(mcpClient);
 * const { balance } = await account.call("get_balance");
 * ```
 *
 * @module evolink-sdk/account-mcp
 */
export { AccountMcpClient, type OperationArguments } from "./client.js";
export type { EditJob, JobFiles, UtilityJob } from "./file-jobs.js";
export type { AccountAction, Execution } from "./operations/account.js";
export type { AccountFile } from "./operations/files.js";
export type {
  ListName,
  OperationData,
  OperationInput,
  OperationName,
  Operations,
} from "./operations/index.js";
export type { ModelResponse } from "./operations/models.js";
export type { Open } from "./operations/operation.js";
export type * from "./results.js";
export type { AccountOptions, McpConnection } from "./session.js";
export type { LocalFile, UploadOptions, UploadProgress } from "./transfer.js";
export type { UtilityName } from "./utility-limits.js";
export type { ActionState, PendingAction } from "./waiting.js";
