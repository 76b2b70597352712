import { throwIfStopped, unlessStopped, withDeadline } from "../core/deadline.js";
import { ApiError, ConnectionError, type EvoLinkError, messageOf } from "../core/errors.js";
import { isObject, type JsonObject, parseJson } from "../core/json.js";
import { toApiError } from "../http/refusal.js";
import type { Session } from "./session.js";

/** The service collects a model's output for up to 300 s. */
const ATTEMPT_MS = 330_000;

/** JSON-RPC's own refusals, as the HTTP statuses that they amount to. */
const RPC_STATUSES: Record<number, number> = { [-32600]: 400, [-32601]: 404, [-32602]: 400 };

/** Calls a tool once, and gives the object that it answered. A refusal, returned or thrown, becomes an `ApiError`. */
export function callOnce(session: Session, name: string, args: JsonObject): Promise<JsonObject> {
  // Whatever comes back from a reveal may hold the secret, so none of its words go into an error.
  const secretive = name === "reveal_api_key";
  return withDeadline(session, ATTEMPT_MS, async ({ signal }) => {
    let result: JsonObject;
    try {
      result = Object(
        await unlessStopped(
          session.connection.callTool({ name, arguments: args }, undefined, {
            signal,
            timeout: 2 * ATTEMPT_MS,
          }),
          signal,
        ),
      );
    } catch (thrown) {
      throwIfStopped(signal);
      throw fromThrown(name, thrown, secretive);
    }
    const text = Array.isArray(result.content)
      ? String(result.content.find((block) => block?.type === "text")?.text ?? "")
      : "";
    const body = result.structuredContent ?? parseJson(text);
    if (result.isError) throw toRefusal(name, isObject(body) ? body : { message: text }, secretive);
    if (isObject(body)) return body;
    throw new ApiError(`The answer to ${name} cannot be read.`, {
      code: "invalid_response",
      status: 0,
      next_step: "Try again.",
    });
  });
}

function fromThrown(name: string, thrown: unknown, secretive: boolean): EvoLinkError {
  const { code, data } = Object(thrown);
  const message = messageOf(thrown);
  const status = RPC_STATUSES[code] ?? (code >= 400 ? code : undefined);
  if (status || isObject(data) || /execution_(pending|unknown)/.test(message))
    return toRefusal(name, { status, message, ...Object(data) }, secretive);
  return new ConnectionError(`No answer to ${name}${secretive ? "." : `: ${message}`}`, {
    code: "connection_lost",
    next_step: "Check the connection and try again.",
  });
}

/** The reference does not give the shape of an error, so its members are looked for at the top and under `error`. */
function toRefusal(name: string, body: JsonObject, secretive: boolean): ApiError {
  const inner = isObject(body.error) ? body.error : { code: body.error ?? body.code };
  const {
    error: _error,
    code,
    message,
    ...details
  }: JsonObject = { ...body, ...inner, ...Object(inner.details ?? body.details) };
  const said = String(message ?? "");
  const unresolved =
    /execution_(pending|unknown)/.exec(said)?.[0] ??
    (body.status === "unknown" ? "execution_unknown" : undefined);
  const named =
    typeof code === "string" && /^[a-z_]{1,64}$/i.test(code) ? code.toLowerCase() : undefined;
  const stated = [
    details.status,
    details.http_status,
    details.statusCode,
    RPC_STATUSES[Number(/^MCP error (-\d+)/.exec(said)?.[1])],
  ];
  return new ApiError(
    `${name} was refused (${named ?? unresolved ?? "no code"})${said && !secretive ? `: ${said.slice(0, 1000)}` : "."}`,
    {
      code: named ?? unresolved ?? "tool_error",
      status: Number(stated.find((status) => typeof status === "number") ?? 0),
      details: secretive ? { execution_id: details.execution_id } : details,
      next_step: "Correct what the message names.",
    },
  );
}

/** A model call's own answer comes inside a successful one. This gives its refusal, if it is one. */
export function modelRefusal({
  status,
  response,
  credits_charged,
}: JsonObject): ApiError | undefined {
  if (typeof status !== "number" || status < 400) return undefined;
  const answer = {
    status,
    headers: new Headers(),
    text: JSON.stringify(response),
    json: response,
    redact: (text: string) => text,
  };
  return toApiError(answer, { credits_charged });
}
