import type { EvoLink } from "../client/client.js";
import type { AccountCall } from "../client/context.js";
import type { ErrorJson } from "../core/errors.js";
import { toEvoLinkError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { isObject } from "../core/json.js";
import { quoteSchema } from "../pricing/engine/quote.js";
import { newRequestId } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import type { RecentCall } from "./recent.js";
import { describeRecent, isAwaited, readRecent, recentEntry, withCall } from "./recent.js";
import { readArguments } from "./schemas.js";
import type { Tool, ToolContext, ToolResult } from "./tool.js";
import { CALL_MS, failure } from "./tool.js";

const ANOTHER = "To buy another on purpose, give a new client_request_id.";

/**
 * Settles a generate call's id before anything can fail, so that every result and error reports it.
 * An agent that repeats a call which timed out buys nothing more: the id follows from the quote, or
 * is that of the call whose answer the agent never got.
 */
export function withRequestId(client: EvoLink, tool: Tool): Tool["execute"] {
  return async (args, context = {}) => {
    const read = readArguments(tool.inputSchema, args);
    const given = isObject(read) ? read : {};
    const quote =
      given.client_request_id === undefined && quoteSchema.safeParse(given.pricing_quote).data;
    const id =
      given.client_request_id ?? (quote ? `quote_${hashJson(quote).slice(0, 32)}` : newRequestId());
    if (typeof id !== "string") return tool.execute(given, context);
    return withCall(client, (call) => generateOnce(call, tool, given, id, context)).catch(
      (thrown) => {
        const failed = { type: "not_sent", error: toEvoLinkError(thrown) } as const;
        return withNotes(
          failure(withVerdict(failed, { isUnresolved: true }, { client_request_id: id })),
          id,
          [],
        );
      },
    );
  };
}

async function generateOnce(
  call: AccountCall,
  { execute }: Tool,
  given: JsonObject,
  ownId: string,
  context: ToolContext,
): Promise<ToolResult> {
  const entry = recentEntry(call, given);
  const recent = await readRecent(entry);
  const earlier = recent?.id === ownId ? undefined : recent;
  const isNamed = given.client_request_id !== undefined;
  // A call that this client is still answering, to a host that still listens, is not lost yet.
  const running = call.cache.get<ToolContext>(`answering ${earlier?.id}`, 2 * CALL_MS);
  const isLost = earlier?.is_lost && !(isNamed && running && !running.signal?.aborted);
  const isRepeat = earlier && (isLost || (!isNamed && (await isAwaited(call, earlier))));
  const id = isRepeat ? earlier.id : ownId;

  const begun = { version: 1, at: call.clock.now(), id, is_lost: true } as const;
  call.cache.set(`answering ${id}`, context);
  await entry.write(recent?.id === id ? { ...recent, ...begun } : begun);
  const result = await execute({ ...given, client_request_id: id }, context);
  // If this fails, the call counts as lost, which is the safe side.
  await entry
    .write(outcomeOf(begun, result, context) ?? recent ?? { ...begun, at: 0 })
    .catch(() => undefined);
  call.cache.set(`answering ${id}`, undefined);

  if (isRepeat)
    return withNotes(result, id, [
      `${describeRecent(earlier)} This is that purchase, and nothing more was bought. ${ANOTHER}`,
    ]);
  if (earlier && !result.isError)
    return withNotes(result, id, [
      `${describeRecent(earlier)} This is another purchase. Tell the user.`,
    ]);
  const byQuote = `That id follows from the quote, so a repeat buys nothing more. ${ANOTHER}`;
  return withNotes(result, id, id.startsWith("quote_") && !isNamed ? [byQuote] : []);
}

function withNotes(result: ToolResult, id: string, notes: string[]): ToolResult {
  const [first] = result.content;
  if (first?.type === "text")
    first.text += `\n${[`client_request_id: ${JSON.stringify(id)}`, ...notes].join("\n")}`;
  return { ...result, structuredContent: { ...result.structuredContent, client_request_id: id } };
}

/** Nothing, if the call has certainly bought nothing. A batch is followed by its first task. */
function outcomeOf(
  begun: RecentCall,
  { isError, structuredContent }: ToolResult,
  { signal }: ToolContext,
): RecentCall | undefined {
  const {
    task_ids,
    task_id = task_ids?.[0],
    error,
  } = structuredContent as {
    task_ids?: string[];
    task_id?: string;
    error?: Partial<ErrorJson>;
  };
  if (isError && error?.charge !== "possible" && error?.charge !== "accepted") return undefined;
  const isInDoubt = error?.charge === "possible" && error.retry === "same_id";
  return { ...begun, task_id, is_lost: signal?.aborted === true || isInDoubt };
}
