import type { JsonObject } from "../core/json.js";
import { defined } from "../core/json.js";
import type { InnerServer, McpExtra } from "./mcp-context.js";
import { executeForHost } from "./mcp-context.js";
import type { Tool } from "./tool.js";

/** The part of the official SDK's `McpServer` that is used. */
export interface ToolServer {
  /** Adds one tool. */
  registerTool(name: string, config: never, handler: never): unknown;
}

/** What version 1 keeps of a tool. Its earlier releases call the handler `callback`. */
type RegisteredTool = { enabled?: boolean } & Partial<
  Record<"handler" | "callback", (args: unknown, extra: McpExtra) => Promise<unknown>>
>;

/** Rules for the agent. Pass them as the server's `instructions`. */
export const SERVER_INSTRUCTIONS: string = `The generate tools spend the user's money. All other tools are free.

Estimate, ask, then spend. Pick a model, read it with get_model, and call estimate_cost with the final input. Show the user the model, the settings, the price and any warnings, and wait for a clear yes. Then pass the same input and its pricing_quote to the generate tool. A changed input, a higher price or an expired quote needs a new estimate and a new yes. Permission to run a tool is not approval of its cost.

An unknown price is never zero. A partial estimate is no upper bound, and a token_billed one is only a reference. Do not make up usage to complete a price. If there is no total, ask once whether to go on at the actual cost. Never drop a budget, or switch key, to get round a refusal.

Never assume skip_estimate. Set it only when the user has said that no estimate is needed, and only as far as they said. Silence and a large balance do not count. If it is for the rest of the conversation, tell them once that you will no longer ask.

Leave web search and image search off unless the user asks for them or agrees, even when an example has them on. Before turning one on, say what each search costs and that their number cannot be known.

Recover with the same id. If a generate call times out, is cut off or reports an unknown outcome, repeat it within 23 hours with the same client_request_id and input; a new id buys it again. After that, look in list_tasks first. Follow a running task with get_task. A failed read is not a failed task, and a preview that does not show is no reason to generate again.

One quote buys once unless you give a new client_request_id. Budgets and limits belong to whoever runs this server.

For several tasks on one model use inputs, one for each image wanted, and collect them with list_tasks. Hand over the original result links promptly: they last about 24 hours.`;

/**
 * Adds the tools to an `McpServer` of the official SDK, from 1.20 on or version 2, beside any zod.
 *
 * @example
 * ```ts
 * const server = new McpServer({ name: "evolink", version: "1.0.0" }, { instructions: SERVER_INSTRUCTIONS });
 * registerTools(server, createTools(new EvoLink()));
 * ```
 */
export function registerTools(server: ToolServer, tools: readonly Tool[]): void {
  const inner: InnerServer | undefined = Object(server).server;
  // Version 1 takes schemas only from the app's own zod, and version 2 has no `tool` method.
  const handlers = "tool" in server ? inner?._requestHandlers : undefined;
  const registered = new Map<string, { tool: Tool; handle: RegisteredTool }>();
  for (const tool of tools) {
    const { name, title, description, annotations, inputSchema, outputSchema } = tool;
    const schemas = handlers
      ? {}
      : {
          inputSchema: listedOnly(inputSchema),
          outputSchema: outputSchema && listedOnly(outputSchema),
        };
    const handler = (args: unknown, extra: McpExtra): Promise<object> =>
      executeForHost(tool, args, inner, extra);
    const handle = server.registerTool(
      name,
      { title, description, annotations, ...schemas } as never,
      handler as never,
    );
    registered.set(name, { tool, handle: Object(handle) });
  }
  const [list, call] = [handlers?.get("tools/list"), handlers?.get("tools/call")];
  if (!handlers || !list || !call) return;

  handlers.set("tools/list", async (request, extra) => {
    const result = (await list(request, extra)) as { tools: { name: string }[] };
    const listed = result.tools.map((entry) => {
      const { inputSchema, outputSchema } = registered.get(entry.name)?.tool ?? {};
      return { ...entry, ...defined({ inputSchema, outputSchema }) };
    });
    return { ...result, tools: listed };
  });
  handlers.set("tools/call", (request, extra) => {
    // The handler as it was registered, which the app may have wrapped.
    const {
      enabled,
      callback,
      handler = callback,
    } = registered.get(request.params?.name ?? "")?.handle ?? {};
    return enabled && handler ? handler(request.params?.arguments, extra) : call(request, extra);
  });
}

/** A Standard Schema that lists the real schema but lets anything through, so that a bad argument gets the tool's own error. */
function listedOnly(schema: JsonObject): object {
  const jsonSchema = { input: () => schema, output: () => schema };
  return {
    "~standard": {
      version: 1,
      vendor: "evolink-sdk",
      validate: (value: unknown) => ({ value }),
      jsonSchema,
    },
  };
}
