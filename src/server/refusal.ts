import type * as z from "zod/mini";
import { parseArguments } from "../core/arguments.js";
import type { InvalidInputError } from "../core/errors.js";
import type { FieldProblem, PublicErrorCode } from "../core/public.js";

const STATUS: Record<PublicErrorCode, number> = {
  invalid_input: 400,
  unauthorized: 401,
  not_found: 404,
  price_changed: 409,
  idempotency_conflict: 409,
  job_open: 409,
  file_too_large: 413,
  limit_reached: 429,
  unavailable: 503,
};

/** An error whose every word may go to a browser. No other error does. */
export class PublicError extends Error {
  constructor(
    readonly code: PublicErrorCode,
    message: string,
    readonly problems: FieldProblem[] = [],
  ) {
    super(message);
  }

  toResponse(): Response {
    const { code, message, problems } = this;
    return answer({ error: { code, message, problems } }, STATUS[code]);
  }
}

export function badInput(...problems: FieldProblem[]): PublicError {
  return new PublicError(
    "invalid_input",
    problems.map(({ field, message }) => `${field}: ${message}`).join(" "),
    problems,
  );
}

/** Checks what a browser has sent. A message names the field, and repeats nothing that the app keeps. */
export function parsePublic<S extends z.ZodMiniType>(schema: S, value: unknown): z.output<S> {
  try {
    return parseArguments(schema, value);
  } catch (error) {
    const { problems } = error as InvalidInputError;
    throw badInput(
      ...problems.map(({ path, message }) => ({ field: path.slice(0, 100), message })),
    );
  }
}

export function answer(body: unknown, status = 200): Response {
  const headers = { "cache-control": "no-store", "x-content-type-options": "nosniff" };
  return body === undefined
    ? new Response(null, { status, headers })
    : Response.json(body, { status, headers });
}
