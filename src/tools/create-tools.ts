import * as z from "zod/mini";
import type { EvoLink } from "../client.js";
import { parseArguments } from "../core/arguments.js";
import { callback } from "../http/call.js";
import { capSchema } from "../purchase/request.js";
import { accountTools } from "./account-tools.js";
import { generateTools } from "./generate-tools.js";
import { modelTools } from "./model-tools.js";
import { pricingTools } from "./pricing-tools.js";
import type { UploadRelay } from "./relay.js";
import { taskTools } from "./task-tools.js";
import type { Tool } from "./tool.js";
import { relayTools, uploadFileTool } from "./upload-tools.js";

/** What the tools may do. */
export interface ToolOptions {
  /** Refuse a generation that has no `pricing_quote`, or has `skip_estimate`. Default: `false`. */
  requireQuote?: boolean;
  /** A cap on each call's estimate that an agent can lower but not raise. It rules out models whose price is incomplete. */
  maxCostUsd?: number | string;
  /** From `createUploadRelay`. Adds `prepare_upload` and `get_upload`. */
  relay?: UploadRelay;
  /** From `allowedFolders` in `evolink-sdk/node`. Adds `file_path` to `upload_file`. */
  openFile?: (path: string) => Promise<Blob>;
}

const optionsSchema = z.strictObject({
  requireQuote: z._default(z.boolean(), false),
  maxCostUsd: z.optional(capSchema),
  relay: z.optional(z.object({ prepare: callback.def.innerType })),
  openFile: callback,
});

/** EvoLink's MCP tools over a client: 16 with a relay, 14 without. */
export function createTools(client: EvoLink, options: ToolOptions = {}): Tool[] {
  const { requireQuote, maxCostUsd: capUsd } = parseArguments(optionsSchema, options);
  return [
    ...modelTools(client),
    ...pricingTools(client),
    ...generateTools(client, { requireQuote, capUsd }),
    ...taskTools(client),
    ...accountTools(client),
    uploadFileTool(client, options.openFile),
    ...(options.relay ? relayTools(options.relay) : []),
  ];
}
