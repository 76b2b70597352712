import type { ClientCall } from "../client/context.js";
import { parseArguments } from "../core/arguments.js";
import { invalid } from "../core/errors.js";
import { isObject, parseJson } from "../core/json.js";
import { asBlob } from "../files/media-file.js";
import { readText } from "../http/body.js";
import { keepsOrders } from "../journal/storage.js";
import { lacksStoredResults } from "../orders/record.js";
import { readTask, taskIdSchema } from "./read.js";
import type { Task } from "./service/task.js";
import { withWarning } from "./service/task.js";

/** A callback as a framework hands it over: the `Request`, or its body as text, bytes or parsed JSON. */
export type CallbackSource = Request | string | Uint8Array | object;

export const MOST_CALLBACK_BYTES = 1024 * 1024;

/** Callbacks are unsigned, so only the id is taken from one. */
export async function confirmCallback(call: ClientCall, source: CallbackSource): Promise<Task> {
  const task = await readTask(call, await readCallbackId(call, source));
  // A result that was tried and not stored has a warning of its own.
  if (!call.store || !keepsOrders(call) || !lacksStoredResults(task) || task.warnings) return task;
  return withWarning(
    task,
    "No order has this task yet, so its results were not stored. If this app bought it, orders.sync will store them.",
  );
}

export async function readCallbackId(call: ClientCall, source: CallbackSource): Promise<string> {
  const body = await readBody(call, source);
  if (!isObject(body) || typeof body.id !== "string")
    throw invalid("callback", "Is not JSON with a task's id.");
  return parseArguments(taskIdSchema, body.id, "callback.id");
}

async function readBody(call: ClientCall, source: CallbackSource): Promise<unknown> {
  const isRequest = isObject(source) && "bodyUsed" in source && typeof source.text === "function";
  if (isRequest && source.bodyUsed)
    throw invalid("callback", "The request's body has been read. Pass that body instead.");
  // A framework's own request object may have an id, which is not the task's.
  if (!isRequest && isObject(source) && "headers" in source && "method" in source) {
    if (source.body) return readBody(call, source.body as CallbackSource);
    throw invalid(
      "callback",
      "Is a framework's request whose body has not been read. Pass its body.",
    );
  }
  const stream = isRequest
    ? (source as unknown as Request).body
    : asBlob(source, "callback")?.stream();
  if (stream === undefined && typeof source !== "string") return source;
  const text =
    stream === undefined
      ? String(source)
      : await readText(stream, MOST_CALLBACK_BYTES, call.signal);
  if (text === undefined || text.length > MOST_CALLBACK_BYTES)
    throw invalid("callback", "Is larger than the limit of 1 MiB.");
  return parseJson(text.trimStart());
}
