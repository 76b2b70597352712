import { hashText } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import type { Tool, ToolContext } from "./tool.js";

/** What the MCP SDK tells a handler of its request. Version 2 has it under `mcpReq`. */
export interface McpExtra {
  signal?: AbortSignal;
  requestId?: unknown;
  id?: unknown;
  _meta?: { progressToken?: string | number };
  sendNotification?: (notification: object) => Promise<void>;
  notify?: (notification: object) => Promise<void>;
  mcpReq?: McpExtra;
  /** From protocol 2026-07-28 on, each request says what its host can do, and brings the answers to earlier questions. */
  envelope?: JsonObject;
  inputResponses?: Record<string, Answer | undefined>;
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
  getClientCapabilities(): Capabilities | undefined;
  elicitInput(params: object, options: object): Promise<Answer>;
}

interface Capabilities {
  elicitation?: { form?: object; url?: object };
}

interface Answer {
  action: string;
  content?: JsonObject;
}

const YES_OR_NO = {
  type: "object",
  properties: { approve: { type: "boolean", title: "Buy it", default: true } },
};

/** Runs a tool for an MCP host. Where the host is asked by returning a question, that is the result. */
export async function executeForHost(
  tool: Tool,
  args: unknown,
  server: InnerServer | undefined,
  extra: McpExtra,
): Promise<object> {
  const inputRequests: JsonObject = {};
  const result = await tool.execute(args, toContext(server, extra, inputRequests));
  const isWaiting =
    Object.keys(inputRequests).length > 0 &&
    Object(result.structuredContent.error).code === "not_approved";
  return isWaiting ? { resultType: "input_required", inputRequests } : result;
}

function toContext(
  server: InnerServer | undefined,
  extra: McpExtra,
  inputRequests: JsonObject,
): ToolContext {
  const {
    signal,
    _meta,
    sendNotification,
    notify = sendNotification,
    id,
    requestId = id,
    envelope,
    inputResponses,
  } = extra?.mcpReq ?? extra ?? {};
  const progressToken = _meta?.progressToken;
  // Progress must rise with every notification, which a task's own does not.
  let progress = 0;
  const onProgress = (message: string): void => {
    const params = { progressToken, progress: ++progress, message };
    notify?.({ method: "notifications/progress", params }).catch(() => undefined);
  };
  const declared = envelope?.["io.modelcontextprotocol/clientCapabilities"] as
    | Capabilities
    | undefined;
  const ask: ToolContext["ask"] = async (message, stop) => {
    const params = { message, requestedSchema: YES_OR_NO };
    // An answer counts only for the very question that was asked, price and all.
    const name = `approve_${hashText(message).slice(0, 32)}`;
    const answer = declared
      ? inputResponses?.[name]
      : await server?.elicitInput(params, { signal: stop, relatedRequestId: requestId });
    if (declared && !answer)
      inputRequests[name] = { method: "elicitation/create", params: { ...params, mode: "form" } };
    return answer?.action === "accept" && answer.content?.approve !== false;
  };
  const { elicitation } = declared ?? server?.getClientCapabilities() ?? {};
  const hasForms = elicitation && (elicitation.form || !elicitation.url);
  return {
    signal,
    onProgress: progressToken === undefined ? undefined : onProgress,
    ask: hasForms ? ask : undefined,
  };
}
