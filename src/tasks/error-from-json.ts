import * as z from "zod/mini";
import { parseArguments } from "../core/arguments.js";
import type { ErrorJson } from "../core/errors.js";
import {
  ApiError,
  ConnectionError,
  EvoLinkError,
  InvalidInputError,
  OutcomeUnknownError,
  QuoteError,
} from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { own, parseJson } from "../core/json.js";
import { TaskFailedError, WaitTimeoutError } from "./task-errors.js";

const CLASSES: Record<string, new (...args: never[]) => EvoLinkError> = {
  ApiError,
  ConnectionError,
  InvalidInputError,
  OutcomeUnknownError,
  QuoteError,
  TaskFailedError,
  WaitTimeoutError,
};

const errorSchema = z.looseObject({ name: z.string(), message: z.string(), code: z.string() });

/**
 * Rebuilds an error, with its class and fields, from its `toJSON()` or that as text.
 *
 * @example
 * ```ts
 * const shouldRetry = (stored: string) => errorFromJSON(stored).retryable;
 * ```
 */
export function errorFromJSON(json: ErrorJson | JsonObject | string): EvoLinkError {
  const data = typeof json === "string" ? parseJson(json) : json;
  const { message, ...fields } = parseArguments(errorSchema, data, "json");
  const members = Object.entries(fields).filter(
    ([name]) => name === "name" || !(name in EvoLinkError.prototype),
  );
  // Stored errors may lack a charge, and an unknown outcome is not a refusal.
  const init = { charge: "possible", retryable: false, ...Object.fromEntries(members) };
  return Reflect.construct(
    EvoLinkError,
    [message, init],
    own(CLASSES, fields.name) ?? EvoLinkError,
  );
}
