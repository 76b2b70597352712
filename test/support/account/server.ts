// A stateful account service on loopback. reference.json holds the facts of the service's reference, and owes nothing
// to the client's own table.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { onTestFinished } from "vitest";
import { serve } from "../serve.js";
import { createAccount, refuse } from "./effects.js";
import reference from "./reference.json" with { type: "json" };

export const { operations: OPERATIONS, utilities: UTILITIES } = reference;

const jsonSchemaValidator = new AjvJsonSchemaValidator();
const strict = (properties, required) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
const TOOLS = Object.entries(OPERATIONS).map(([name, { writes, properties, required }]) => {
  const envelope = {
    ...(name !== "get_capabilities" && { input: strict(properties, required) }),
    ...(writes && { idempotencyKey: { type: "string", pattern: "^[!-~]{1,191}$" } }),
  };
  return { name, inputSchema: strict(envelope, Object.keys(envelope)) };
});

/** `trouble(name, args)` may return `lose_answer`, `pending` or `unknown`, or throw a refusal. */
export async function startAccountService({ without = [] } = {}) {
  const { state, handlers } = createAccount();
  const scopes = [
    ...new Set(Object.values(OPERATIONS).flatMap((operation) => operation.scopes)),
  ].filter((scope) => !without.includes(scope));
  const tools = TOOLS.filter(({ name }) =>
    OPERATIONS[name].scopes.every((scope) => scopes.includes(scope)),
  );
  const service = { state, effects: [], calls: [], trouble: () => undefined };
  handlers.get_capabilities = () => ({ audience: "user", ownership: "self", scopes, oauth: false });

  function execute(name, args, trouble) {
    const tool = tools.find((one) => one.name === name) ?? refuse("unknown_tool", 404);
    const { valid, errorMessage } = jsonSchemaValidator.getValidator(tool.inputSchema)(args);
    if (!valid) refuse("invalid_arguments", 400, { message: errorMessage });
    const run = () => handlers[name]?.(args.input) ?? { items: [] };
    if (!OPERATIONS[name].writes)
      return { execution_id: "read", replayed: false, status: "completed", data: run() };

    const fingerprint = JSON.stringify([name, args.input]);
    const known = state.executions.get(args.idempotencyKey);
    if (known && known.fingerprint !== fingerprint) refuse("idempotency_conflict", 409);
    if (known && known.status !== "completed")
      refuse(`execution_${known.status}`, 409, { execution_id: known.id });
    if (known)
      return {
        execution_id: known.id,
        replayed: true,
        status: "completed",
        receipt: known.receipt,
      };

    const data = run();
    const status = ["pending", "unknown"].includes(trouble) ? trouble : "completed";
    const id = `exec_${service.effects.push(name)}`;
    state.executions.set(args.idempotencyKey, {
      id,
      status,
      fingerprint,
      receipt: { id: data.id, request_id: data.request_id },
    });
    return status === "completed"
      ? { execution_id: id, replayed: false, status, data }
      : execute(name, args);
  }

  const { url, close } = await serve(async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 405 });
    let trouble = null;
    const server = new Server(
      { name: "account", version: "1" },
      { capabilities: { tools: {} }, jsonSchemaValidator },
    );
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
    server.setRequestHandler(CallToolRequestSchema, ({ params: { name, arguments: args } }) => {
      const answer = (body, isError) => ({
        structuredContent: body,
        content: [{ type: "text", text: JSON.stringify(body) }],
        isError,
      });
      try {
        service.calls.push({ name, key: args.idempotencyKey });
        trouble = service.trouble(name, args);
        return answer(execute(name, args, trouble), false);
      } catch (refusal) {
        return answer(refusal, true);
      }
    });
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    const response = await transport.handleRequest(request);
    return trouble === "lose_answer" ? Promise.reject() : response;
  });

  const connection = new Client({ name: "test", version: "1" });
  await connection.connect(new StreamableHTTPClientTransport(new URL(url)));
  onTestFinished(() => connection.close().finally(close));
  return Object.assign(service, { url, connection });
}
