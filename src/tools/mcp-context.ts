import type { JsonObject } from "../core/json.js";
import type { ToolContext } from "./tool.js";

/** What the MCP SDK tells a handler of its request. Version 2 has it under `mcpReq`. */
export interface McpExtra {
  signal?: AbortSignal;
  requestId?: unknown;
  id?: unknown;
  _meta?: { progressToken?: string | number };
  sendNotification?: (notification: object) => Promise<void>;
  notify?: (notification: object) => Promise<void>;
  mcpReq?: McpExtra;
}

/** The low-level server inside an `McpServer`. */
export interface InnerServer {
  _requestHandlers?: Map<
    string,
    (
      request: { params?: { name?: string; arguments?: unknown } },
      extra: McpExtra,
    ) => Promise<unknown>
  >;
  getClientCapabilities(): { elicitation?: { form?: object; url?: object } } | undefined;
  elicitInput(params: object, options: object): Promise<{ action: string; content?: JsonObject }>;
}

const YES_OR_NO = {
  type: "object",
  properties: { approve: { type: "boolean", title: "Buy it", default: true } },
};

export function toContext(server: InnerServer | undefined, extra: McpExtra): ToolContext {
  const {
    signal,
    _meta,
    sendNotification,
    notify = sendNotification,
    id,
    requestId = id,
  } = extra?.mcpReq ?? extra ?? {};
  const progressToken = _meta?.progressToken;
  // Progress must rise with every notification, which a task's own does not.
  let progress = 0;
  const onProgress = (message: string): void => {
    const params = { progressToken, progress: ++progress, message };
    notify?.({ method: "notifications/progress", params }).catch(() => undefined);
  };
  const ask: ToolContext["ask"] = async (message, stop) => {
    const answer = await server?.elicitInput(
      { message, requestedSchema: YES_OR_NO },
      { signal: stop, relatedRequestId: requestId },
    );
    return answer?.action === "accept" && answer.content?.approve !== false;
  };
  const { elicitation } = server?.getClientCapabilities() ?? {};
  const hasForms = elicitation && (elicitation.form || !elicitation.url);
  return {
    signal,
    onProgress: progressToken === undefined ? undefined : onProgress,
    ask: hasForms ? ask : undefined,
  };
}
