import * as z from "zod/mini";
import { parseArguments } from "../core/arguments.js";
import { toEvoLinkError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { isObject } from "../core/json.js";
import type { CallOptions } from "../http/call.js";
import { readArguments, toOutputSchema } from "./schemas.js";

/** A block of an MCP tool result. */
export type ToolContent =
  | { type: "text"; text: string }
  | { type: "resource_link"; uri: string; name: string; mimeType?: string }
  | { type: "image"; data: string; mimeType: string };

/** An MCP tool result. */
export type ToolResult = {
  /** Short readable text, then a link for each finished result, and a small picture inline. */
  content: ToolContent[];
  /** The same as data. On failure it has `error` and `next_step`. */
  structuredContent: JsonObject;
  /** The call failed. */
  isError?: boolean;
};

/** What the host of a tool call can offer it. */
export interface ToolContext {
  /** Stops the call. */
  signal?: AbortSignal;
  /** Told how a task is getting on, while the tool waits for it. */
  onProgress?: (message: string) => unknown;
  /** Asks the person a question of yes or no. Absent if the host cannot. */
  ask?: (question: string, signal: AbortSignal) => Promise<boolean>;
}

/** A tool, as data and a handler. */
export interface Tool {
  /** As on EvoLink's own MCP server. */
  name: string;
  /** For people. */
  title: string;
  /** For the agent. */
  description: string;
  /** JSON Schema of its arguments, for any agent framework. */
  inputSchema: JsonObject & { type: "object" };
  /** JSON Schema of the main members of `structuredContent`. */
  outputSchema?: JsonObject & { type: "object" };
  /** MCP's hints. The paid tools are marked destructive, so that hosts ask before running them. */
  annotations: {
    readOnlyHint: boolean;
    destructiveHint: boolean;
    idempotentHint: boolean;
    openWorldHint: boolean;
  };
  /**
   * Checks the arguments and runs. It never throws.
   *
   * @example
   * ```ts
   * const { structuredContent } = await createTools(evolink)[0]!.execute({ query: "seedream" });
   * ```
   */
  execute: (args?: unknown, options?: ToolContext) => Promise<ToolResult>;
}

type Shape = Record<string, z.ZodMiniType>;

interface Definition<S extends Shape> extends Pick<Tool, "name" | "title" | "description"> {
  effect?: "stores" | "spends";
  shape: S;
  /** What the agent is told of each argument. */
  help: Record<keyof S, string>;
  /** The members of the answer, as `name:type|type`. */
  gives: string;
  run: (
    args: z.output<z.ZodMiniObject<S>>,
    options: CallOptions,
    context: ToolContext,
  ) => Promise<ToolResult>;
}

/** Hosts give up on a call after 60 s. */
export const CALL_MS = 50_000;

export const anyObject = z.record(z.string(), z.unknown());

/** An agent has tools where a program has methods. */
const TOOL_WORDS: [RegExp, string][] = [
  [/, then record what you find with tasks\.resolve/g, ""],
  [/,? or give the client a probe from evolink-sdk\/media/g, ""],
  [
    /For a file on disk, (pass|use) fileFromPath(\(path\))?/g,
    "For a file on disk, use upload_file with file_path. If it has no file_path, the person must first allow a folder",
  ],
  [/\bmodels\.search\b/g, "search_models"],
  [/\btasks\.list\b/g, "list_tasks"],
  [/\bfiles\.upload\b/g, "upload_file"],
  [/Wait for it again by its id/g, "Call get_task with its id"],
];

export function defineTool<S extends Shape>({
  name,
  title,
  description,
  effect,
  shape,
  help,
  gives,
  run,
}: Definition<S>): Tool {
  const schema = z.strictObject(shape);
  const { $schema: _dialect, properties = {}, ...rest } = z.toJSONSchema(schema, { io: "input" });
  const described = Object.entries(properties).map(([key, property]) => [
    key,
    { ...Object(property), description: help[key] },
  ]);
  const inputSchema = {
    ...rest,
    type: "object",
    properties: Object.fromEntries(described),
  } as const;
  return {
    name,
    title,
    description,
    inputSchema,
    outputSchema: toOutputSchema(`${gives} error:object|null next_step:string warnings:array`),
    annotations: {
      readOnlyHint: !effect,
      destructiveHint: effect === "spends",
      idempotentHint: !effect,
      openWorldHint: true,
    },
    execute: async (args, context) => {
      try {
        const parsed = parseArguments(schema, readArguments(inputSchema, args)) as Parameters<
          typeof run
        >[0];
        const options = {
          signal: context?.signal,
          timeoutMs: effect === "stores" ? undefined : CALL_MS,
        };
        return await run(parsed, options, context ?? {});
      } catch (error) {
        return failure(error);
      }
    },
  };
}

/** Empty lines are left out, and the first of the `warnings` in the data are added. */
export function reply(
  lines: (string | false | null | undefined)[],
  data: object,
  links: ToolContent[] = [],
): ToolResult {
  const warnings =
    isObject(data) && Array.isArray(data.warnings)
      ? data.warnings.slice(0, 10).map((warning) => `Note: ${warning}`)
      : [];
  const text = inToolWords([...lines, ...warnings].filter(Boolean).join("\n"));
  return { content: [{ type: "text", text }, ...links], structuredContent: { ...data } };
}

/** Data whose messages name tools, and not the SDK's methods. */
export function forAgent<T>(data: T): T {
  return JSON.parse(inToolWords(JSON.stringify(data)));
}

function inToolWords(text: string): string {
  return TOOL_WORDS.reduce((changed, [words, tool]) => changed.replace(words, tool), text);
}

export function failure(thrown: unknown): ToolResult {
  const error = forAgent(toEvoLinkError(thrown).toJSON());
  const { code, message, next_step, task_id } = error;
  const data = { ...(task_id && { task_id }), error, next_step };
  return { ...reply([`Error (${code}): ${message}`, `Next: ${next_step}`], data), isError: true };
}
