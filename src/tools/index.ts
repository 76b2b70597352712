/**
 * EvoLink's MCP tools as data and handlers, for any MCP server or agent framework.
 *
 * @module evolink-sdk/tools
 */
export { createTools, type ToolOptions } from "./create-tools.js";
export { describeEstimate } from "./describe-estimate.js";
export { registerTools, SERVER_INSTRUCTIONS, type ToolServer } from "./register.js";
export {
  createUploadRelay,
  type PreparedUpload,
  type RelayOptions,
  type UploadRelay,
  type UploadStatus,
} from "./relay.js";
export type { ApprovalRequest } from "./spending.js";
export type { Tool, ToolContent, ToolContext, ToolResult } from "./tool.js";
