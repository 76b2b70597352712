import * as z from "zod/mini";
import { parseArguments } from "../core/arguments.js";
import { toEvoLinkError } from "../core/errors.js";
import { isObject, type JsonObject } from "../core/json.js";
import type { CallOptions } from "../http/call.js";

/** A block of an MCP tool result. */
export type ToolContent =
  | { type: "text"; text: string }
  | { type: "resource_link"; uri: string; name: string; mimeType?: string };

/** An MCP tool result. */
export type ToolResult = {
  /** Short readable text, then a link for each finished result. */
  content: ToolContent[];
  /** The same as data. On failure it has `error` and `next_step`. */
  structuredContent: JsonObject;
  /** The call failed. */
  isError?: boolean;
};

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
  /** MCP's hints. The paid tools are marked destructive, so that hosts ask before running them. */
  annotations: {
    readOnlyHint: boolean;
    destructiveHint: boolean;
    idempotentHint: boolean;
    openWorldHint: boolean;
  };
  /** Checks the arguments and runs. It never throws. */
  execute: (args?: unknown, options?: { signal?: AbortSignal }) => Promise<ToolResult>;
}

type Shape = Record<string, z.ZodMiniType>;

interface Definition<S extends Shape> extends Pick<Tool, "name" | "title" | "description"> {
  effect?: "stores" | "spends";
  shape: S;
  /** What the agent is told of each argument. */
  help: Record<keyof S, string>;
  run: (
    args: z.output<z.ZodMiniObject<S>>,
    options: Pick<CallOptions, "signal">,
  ) => Promise<ToolResult>;
}

export const anyObject = z.record(z.string(), z.unknown());

export function defineTool<S extends Shape>({
  name,
  title,
  description,
  effect,
  shape,
  help,
  run,
}: Definition<S>): Tool {
  const schema = z.strictObject(shape);
  const { $schema: _dialect, properties = {}, ...rest } = z.toJSONSchema(schema, { io: "input" });
  const described = Object.entries(properties).map(([key, property]) => [
    key,
    { ...Object(property), description: help[key] },
  ]);
  return {
    name,
    title,
    description,
    inputSchema: { ...rest, type: "object", properties: Object.fromEntries(described) },
    annotations: {
      readOnlyHint: !effect,
      destructiveHint: effect === "spends",
      idempotentHint: !effect,
      openWorldHint: true,
    },
    execute: async (args, options) => {
      try {
        return await run(parseArguments(schema, args ?? {}) as Parameters<typeof run>[0], {
          signal: options?.signal,
        });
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
  const text = [...lines, ...warnings].filter(Boolean).join("\n");
  return { content: [{ type: "text", text }, ...links], structuredContent: { ...data } };
}

function failure(thrown: unknown): ToolResult {
  const error = toEvoLinkError(thrown).toJSON();
  const { code, message, next_step, task_id } = error;
  return {
    ...reply([`Error (${code}): ${message}`, `Next: ${next_step}`], {
      ...(task_id && { task_id }),
      error,
      next_step,
    }),
    isError: true,
  };
}
