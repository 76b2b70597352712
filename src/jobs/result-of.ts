import * as z from "zod/mini";
import type { MediaType } from "../catalog/reference.js";
import { integer, parseArguments, text } from "../core/arguments.js";
import { defined } from "../core/json.js";

/** Stands for a result of an earlier step, or for its task in a field that takes a task's id. */
export interface ResultOf {
  /** That step's name. */
  from_step: string;
  /** Which of its results, from 0. Default: 0. */
  index?: number;
  /** The longest that the clip can be, where its step has no duration and a price depends on it. */
  max_seconds?: number;
}

export const resultOfSchema = z.strictObject({
  from_step: text(1, 100),
  index: z.optional(integer(0, 999)),
  max_seconds: z.optional(z.number().check(z.gt(0), z.lte(86_400))),
});

/**
 * Puts the result of one step in the input of another.
 *
 * @example
 * ```ts
 * const clip = { model: "kling-v3-image-to-video", input: { prompt: "it sails", image_start: resultOf("still") } };
 * ```
 */
export function resultOf(name: string, options: Omit<ResultOf, "from_step"> = {}): ResultOf {
  return defined(parseArguments(resultOfSchema, { ...options, from_step: name }));
}

/** A `resultOf` inside a job. `parent` is its place among the step's parents, so it does not depend on any name. */
export interface Placeholder {
  parent: number;
  index: number;
  isTask: boolean;
}

/** Until its step is sent, a `resultOf` stands as a link with this prefix, so that it is checked and priced as one. */
export const PLACEHOLDER = "https://step-result.invalid/";

const EXTENSIONS: Record<MediaType, string> = { image: "png", video: "mp4", audio: "mp3" };

export function toLink({ parent, index, isTask }: Placeholder, kind: MediaType): string {
  return `${PLACEHOLDER}${parent}/${index}.${isTask ? "task" : EXTENSIONS[kind]}`;
}

export function fromLink(value: unknown): Placeholder | undefined {
  if (typeof value !== "string" || !value.startsWith(PLACEHOLDER)) return undefined;
  const [parent, index, extension] = value.slice(PLACEHOLDER.length).split(/[/.]/);
  return { parent: Number(parent), index: Number(index), isTask: extension === "task" };
}

/** The name under which a job keeps what it has assumed of a placeholder. */
export function assumedName(step: string, link: string): string {
  return `${link}#${step}`;
}
