import type { JsonObject } from "../core/json.js";
import { isObject, parseJson } from "../core/json.js";
import { readText } from "../http/body.js";
import { badInput } from "./refusal.js";

const MOST_JSON_BYTES = 100_000;

export function bodyOf({ body, bodyUsed }: Request): ReadableStream<Uint8Array> {
  if (bodyUsed || body?.locked) throw alreadyRead();
  return body ?? new Blob().stream();
}

/** The app's fault, and not the browser's. */
export function alreadyRead(): Error {
  return new Error(
    "The request's body was already read. Mount the handler before any middleware that parses bodies, such as express.json().",
  );
}

/** `undefined` if it is longer than `mostBytes`. A host may hand over a body that was read as an empty one. */
export async function readBodyText(
  request: Request,
  mostBytes: number,
): Promise<string | undefined> {
  const text = await readText(bodyOf(request), mostBytes, request.signal);
  if (text === "" && Number(request.headers.get("content-length")) > 0) throw alreadyRead();
  return text;
}

export async function readJson(request: Request): Promise<JsonObject> {
  const { headers } = request;
  const text = await readBodyText(request, MOST_JSON_BYTES);
  if (text === undefined)
    throw badInput({ field: "body", message: `Must be at most ${MOST_JSON_BYTES} bytes.` });
  const json = /^application\/json\b/i.test(headers.get("content-type") ?? "")
    ? parseJson(text)
    : undefined;
  if (!isObject(json))
    throw badInput({ field: "body", message: "Must be a JSON object, sent as application/json." });
  return json;
}
