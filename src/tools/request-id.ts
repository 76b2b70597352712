import type { EvoLink } from "../client/client.js";
import { onAbort } from "../core/abort.js";
import type { ErrorJson } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import { isObject } from "../core/json.js";
import { quoteSchema } from "../pricing/engine/quote.js";
import { newRequestId } from "../purchase/request.js";
import type { RecentCall } from "./recent.js";
import { describeRecent, isAwaited, recallRecent, recentName, rememberRecent } from "./recent.js";
import { readArguments } from "./schemas.js";
import type { Tool, ToolResult } from "./tool.js";

const ANOTHER = "To buy another on purpose, give a new client_request_id.";

/**
 * Settles a generate call's id before anything can fail, so that every result and error reports it.
 * An agent that repeats a call which timed out buys nothing more: the id follows from the quote, or
 * is that of the call whose answer the agent never got.
 */
export function withRequestId(client: EvoLink, { execute, inputSchema }: Tool): Tool["execute"] {
  return async (args, context) => {
    const read = readArguments(inputSchema, args);
    const given = isObject(read) ? read : {};
    const quote =
      given.client_request_id === undefined && quoteSchema.safeParse(given.pricing_quote).data;
    const own =
      given.client_request_id ?? (quote ? `quote_${hashJson(quote).slice(0, 32)}` : newRequestId());
    if (typeof own !== "string") return execute(given, context);

    const name = await recentName(client, given).catch(() => "");
    const recent = recallRecent(client, name);
    const earlier = recent?.id === own ? undefined : recent;
    const isRepeat = earlier && (earlier.isLost || (quote && isAwaited(client, earlier)));
    const id = isRepeat ? earlier.id : own;
    const call: RecentCall = { id, isLost: false };
    if (!recent) rememberRecent(client, name, call);
    const stopListening =
      context?.signal && onAbort(context.signal, () => Object.assign(call, { isLost: true }));
    const result = await execute({ ...given, client_request_id: id }, context);
    stopListening?.();
    rememberRecent(client, name, outcomeOf(call, result) ?? recent);

    const notes = [`client_request_id: ${JSON.stringify(id)}`];
    if (isRepeat)
      notes.push(
        `${describeRecent(earlier)} This is that purchase, and nothing more was bought. ${ANOTHER}`,
      );
    else if (earlier && !result.isError)
      notes.push(`${describeRecent(earlier)} This is another purchase. Tell the user.`);
    else if (quote)
      notes.push(`That id follows from the quote, so a repeat buys nothing more. ${ANOTHER}`);
    const [first] = result.content;
    if (first?.type === "text") first.text += `\n${notes.join("\n")}`;
    return { ...result, structuredContent: { ...result.structuredContent, client_request_id: id } };
  };
}

/** Nothing, if the call has certainly bought nothing. */
function outcomeOf(
  call: RecentCall,
  { isError, structuredContent }: ToolResult,
): RecentCall | undefined {
  const { task_id, error } = structuredContent as { task_id?: string; error?: Partial<ErrorJson> };
  if (isError && error?.charge !== "possible" && error?.charge !== "accepted") return undefined;
  return {
    ...call,
    task_id,
    isLost: call.isLost || (error?.charge === "possible" && error.retry === "same_id"),
  };
}
