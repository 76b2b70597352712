import { parseArguments } from "../core/arguments.js";
import { invalid } from "../core/errors.js";
import { isObject, parseJson } from "../core/json.js";
import { asBlob } from "../files/media-file.js";
import { readText } from "../http/body.js";
import type { ClientCall } from "../purchase/context.js";
import { readTask, taskIdSchema } from "./read.js";
import type { Task } from "./task.js";

/** A callback as a framework hands it over: the `Request`, or its body as text, bytes or parsed JSON. */
export type CallbackSource = Request | string | Uint8Array | object;

const MAX_BYTES = 1024 * 1024;

/** Callbacks are unsigned, so only the id is taken from one. */
export async function confirmCallback(call: ClientCall, source: CallbackSource): Promise<Task> {
  const body = await readBody(call, source);
  if (!isObject(body) || typeof body.id !== "string")
    throw invalid("callback", "Is not JSON with a task's id.");
  return readTask(call, parseArguments(taskIdSchema, body.id, "callback.id"));
}

async function readBody(call: ClientCall, source: CallbackSource): Promise<unknown> {
  const isRequest = isObject(source) && "bodyUsed" in source && typeof source.text === "function";
  if (isRequest && source.bodyUsed)
    throw invalid("callback", "The request's body has been read. Pass that body instead.");
  const stream = isRequest
    ? (source as unknown as Request).body
    : asBlob(source, "callback")?.stream();
  if (stream === undefined && typeof source !== "string") return source;
  const text =
    stream === undefined ? String(source) : await readText(stream, MAX_BYTES, call.signal);
  if (text === undefined || text.length > MAX_BYTES)
    throw invalid("callback", "Is larger than the limit of 1 MiB.");
  return parseJson(text.trimStart());
}
