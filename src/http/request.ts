import type * as z from "zod/mini";
import { firstIssue } from "../core/arguments.js";
import { type Answer, attempt, type HttpRequest } from "./attempt.js";
import { requireKey, type Transport } from "./connection.js";
import { isRefusal, toApiError, unreadable } from "./refusal.js";
import { withRetries } from "./retry.js";

export type Query = Record<string, string | number | undefined>;

/** A free request with the caller's credential, retried, and read by a schema. */
export async function requestJson<S extends z.ZodMiniType>(
  transport: Transport,
  request: HttpRequest,
  schema: S,
): Promise<z.output<S>> {
  const key = request.key ?? (await requireKey(transport));
  return withRetries(transport, async () =>
    readAnswer(await attempt(transport, { ...request, key }), schema),
  );
}

export function readAnswer<S extends z.ZodMiniType>(answer: Answer, schema: S): z.output<S> {
  if (isRefusal(answer)) throw toApiError(answer);
  if (answer.json === undefined)
    throw unreadable(answer, answer.text === undefined ? "it is too large" : "it is not JSON");
  const parsed = schema.safeParse(answer.json);
  if (!parsed.success) throw unreadable(answer, firstIssue(schema, answer.json));
  return parsed.data;
}

export function withQuery(url: string, query: Query): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query))
    if (value !== undefined) params.append(name, String(value));
  const text = params.toString();
  return text ? `${url}?${text}` : url;
}
