import * as z from "zod/mini";
import type { EvoLink } from "../client/client.js";
import type { ClientBudget } from "../client/context.js";
import type { Budget } from "../core/amounts.js";
import { parseArguments } from "../core/arguments.js";
import { callback } from "../http/call.js";
import { budgetsSchema } from "../orders/budget.js";
import { metadataSchema } from "../orders/record.js";
import { capSchema } from "../purchase/request.js";
import type { Task } from "../tasks/service/task.js";
import { accountTools } from "./account-tools.js";
import { compareTool } from "./compare-tool.js";
import { generateTools } from "./generate-tools.js";
import { modelTools } from "./model-tools.js";
import { fetchOwnHistoryPage } from "./own-tasks.js";
import { pricingTools } from "./pricing-tools.js";
import type { UploadRelay } from "./relay.js";
import { toStrictSchema } from "./schemas.js";
import type { ApprovalRequest } from "./spending.js";
import { taskTools } from "./task-tools.js";
import type { Tool } from "./tool.js";
import { relayTools, uploadFileTool } from "./upload-tools.js";

/** What the tools may do. */
export interface ToolOptions {
  /** Refuse a generation that has no `pricing_quote`, or has `skip_estimate`. `"unless_skipped"` allows the second. Default: `false`. */
  requireQuote?: boolean | "unless_skipped";
  /** A cap on each call's estimate that an agent can lower but not raise. It rules out models whose price is incomplete. */
  maxCostUsd?: number | string;
  /** Budgets for these tools, besides the client's. Default: $5 in a UTC day, unless the client has a budget. `[]` means none. */
  budgets?: readonly Budget[];
  /** Recorded on each order that the tools make. */
  metadata?: Record<string, string>;
  /** Asked before each purchase. Anything but `true` within 40 seconds sends nothing. */
  approve?: (request: ApprovalRequest) => boolean | undefined | Promise<boolean | undefined>;
  /** Adds `compare_models`. Default: `false`. */
  compareModels?: boolean;
  /** Gives input schemas that OpenAI's strict mode and Gemini accept. Default: `false`. */
  strictSchemas?: boolean;
  /** From `createUploadRelay`. Adds `prepare_upload` and `get_upload`. */
  relay?: UploadRelay;
  /** From `allowedFolders` in `evolink-sdk/node`. Adds `file_path` to `upload_file`. */
  openFile?: (path: string) => Promise<Blob>;
  /** Makes a JPEG, PNG, GIF or WebP of under 200 kB, to show beside each finished picture's link. If it fails, the link stands alone. */
  thumbnail?: (picture: Blob, options: { signal: AbortSignal }) => Promise<Blob | Uint8Array>;
  /** Keeps a completed task's results, and gives the paths that the agent is told. `saveResults` does that. */
  save?: (task: Task) => Promise<string[]>;
}

/** With no journal it is counted in the client's memory, so all tools on that client share it. */
const DEFAULT_BUDGET: ClientBudget = {
  id: "tools",
  limit_usd: 5,
  per: "day",
  howToChange: "Whoever runs this server changes it with the budgets option of createTools.",
};

const optionsSchema = z.strictObject({
  requireQuote: z._default(z.literal([true, false, "unless_skipped"]), false),
  metadata: metadataSchema,
  maxCostUsd: z.optional(capSchema),
  relay: z.optional(z.object({ prepare: callback.def.innerType })),
  openFile: callback,
  thumbnail: callback,
  save: callback,
  budgets: budgetsSchema,
  approve: callback,
  compareModels: z.optional(z.boolean()),
  strictSchemas: z.optional(z.boolean()),
});

/**
 * EvoLink's MCP tools over a client: 14, and two more with a relay.
 *
 * @example
 * ```ts
 * const tools = createTools(evolink, { requireQuote: true, approve: ({ elicit }) => elicit?.() });
 * ```
 */
export function createTools(given: EvoLink, options: ToolOptions = {}): Tool[] {
  const {
    requireQuote,
    maxCostUsd: capUsd,
    budgets,
    metadata,
  } = parseArguments(optionsSchema, options);
  const isUnlimited = !budgets && given.getContext().budgets.length === 0;
  const client = given
    .withOptions({ budgets })
    .derive({ history: fetchOwnHistoryPage, ...(isUnlimited && { budgets: [DEFAULT_BUDGET] }) });
  const delivery = { client, thumbnail: options.thumbnail, save: options.save };
  const tools = [
    ...modelTools(client),
    ...pricingTools(client, capUsd),
    ...(options.compareModels ? [compareTool(client, capUsd)] : []),
    ...generateTools(
      client,
      { requireQuote, capUsd, metadata, approve: options.approve },
      delivery,
    ),
    ...taskTools(delivery),
    ...accountTools(client),
    uploadFileTool(client, options.openFile),
    ...(options.relay ? relayTools(options.relay, client) : []),
  ];
  return options.strictSchemas
    ? tools.map((tool) => ({ ...tool, inputSchema: toStrictSchema(tool.inputSchema) }))
    : tools;
}
