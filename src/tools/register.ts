import * as z from "zod/mini";
import type { Tool, ToolResult } from "./tool.js";

/** The part of the official SDK's `McpServer` that is used. */
export interface ToolServer {
  /** Adds one tool. */
  registerTool(name: string, config: never, handler: never): unknown;
}

/** Rules for the agent. Pass them as the server's `instructions`. */
export const SERVER_INSTRUCTIONS: string = `The generate tools spend the user's money. All other tools are free.

Estimate, ask, then spend. Pick a model, read it with get_model, and call estimate_cost with the final input. Show the user the model, the settings, the price and any warnings, and wait for a clear yes. Then pass the same input and its pricing_quote to the generate tool. A changed input, a higher price or an expired quote needs a new estimate and a new yes. Permission to run a tool is not approval of its cost.

An unknown price is never zero. A partial estimate is no upper bound, and a token_billed one is only a reference. Do not make up usage to complete a price. If there is no total, ask once whether to go on at the actual cost. Never drop a budget, or switch key, to get round a refusal.

Never assume skip_estimate. Set it only when the user has said that no estimate is needed, and only as far as they said. Silence and a large balance do not count. If it is for the rest of the conversation, tell them once that you will no longer ask.

Leave web search and image search off unless the user asks for them or agrees, even when an example has them on. Before turning one on, say what each search costs and that their number cannot be known.

Recover with the same id. If a generate call times out, is cut off or reports an unknown outcome, repeat it within 23 hours with the same client_request_id and input; a new id buys it again. After that, look in list_tasks first. Follow a running task with get_task. A failed read is not a failed task, and a preview that does not show is no reason to generate again.

For several tasks on one model use inputs, one for each image wanted, and collect them with list_tasks. Hand over the original result links promptly: they last about 24 hours.`;

/**
 * Adds the tools to an `McpServer` of the official SDK.
 *
 * @example
 * ```ts
 * const server = new McpServer({ name: "evolink", version: "1.0.0" }, { instructions: SERVER_INSTRUCTIONS });
 * registerTools(server, createTools(new EvoLink()));
 * ```
 */
export function registerTools(server: ToolServer, tools: readonly Tool[]): void {
  for (const { name, title, description, annotations, inputSchema, execute } of tools) {
    // The server lists the real schema but lets any object through, so that a bad argument gets the tool's own error.
    const open = z.looseObject({}).register(z.globalRegistry, inputSchema);
    const handler = (args: unknown, { signal }: { signal?: AbortSignal }): Promise<ToolResult> =>
      execute(args, { signal });
    server.registerTool(
      name,
      { title, description, annotations, inputSchema: open } as never,
      handler as never,
    );
  }
}
