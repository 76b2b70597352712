import type { BudgetStatus } from "./amounts.js";
import type { ErrorCode, QuoteErrorCode } from "./error-codes.js";
import { passesByItself } from "./error-codes.js";
import { defined } from "./json.js";

const BRAND = Symbol.for("evolink-sdk.error");
export const MAX_PROBLEMS = 100;

/** Whether money is at stake: `none`, `possible` (a task may exist) or `accepted` (a task exists). */
export type Charge = "none" | "possible" | "accepted";

/** How to repeat a paid call: under the `same_id`, under a `new_id`, or not before you `reconcile` with the history. */
export type RetryAdvice = "same_id" | "new_id" | "reconcile";

/** One fault in the arguments or in a model's input. */
export interface Problem {
  /** Where it is, such as `input.image_urls[2]`. */
  path: string;
  /** What is wrong there. */
  message: string;
  /** The values that would do. */
  allowed?: readonly unknown[];
  /** The nearest known name, for a misspelt one. */
  suggestion?: string;
}

/** The facts that every error carries. */
export interface ErrorFields {
  /** Stable and lower-case: branch on this, never on the message. */
  code: ErrorCode;
  /** What to do about it. */
  next_step: string;
  /** Whether money is at stake. */
  charge: Charge;
  /** How to repeat the call. Only on errors of a paid call. */
  retry?: RetryAdvice;
  /** The same call, unchanged, can succeed later with nobody doing anything. */
  retryable?: boolean;
  /** The service's reference, for its support. */
  request_id?: string;
  /** The id under which a paid request can be repeated safely. */
  client_request_id?: string;
  /** For a batch or one of its items: the `client_request_id` to call again with. */
  batch_id?: string;
  /** The task, where one is known. */
  task_id?: string;
  /** From `watch`, every task that has not been yielded. From `runBatch`, every task bought. */
  task_ids?: string[];
  /** With `retry: "reconcile"`: the tasks in the history that the request may have made. */
  candidates?: string[];
  /** In a job of many steps: the step at fault. */
  step?: string;
  /** From the router: every model that was tried. */
  attempts?: RoutedAttempt[];
}

/** One model that the router tried. */
export interface RoutedAttempt {
  /** `null` if the journal cannot tell. */
  model: string | null;
  /** `null` if it was refused. */
  task_id: string | null;
  /** Why it gave no result; `null` for the one that did. */
  error: ErrorJson | null;
}

/** An error as plain JSON, as it stands in batch reports and tool results. */
export interface ErrorJson extends ErrorFields {
  /** The error's class. */
  name: string;
  /** Names the cause. */
  message: string;
  /** What the class adds, such as `problems`, `status` or `task`. */
  [field: string]: unknown;
}

/** What an error is made from. `charge` defaults to `"none"`. */
export type ErrorInit = Omit<ErrorFields, "charge"> & Partial<ErrorFields> & ErrorOptions;

/** The base of every error that the SDK throws. */
export class EvoLinkError extends Error implements ErrorFields {
  /** Tells the classes apart, in JSON too. */
  override name = "EvoLinkError";
  /** Stable and lower-case: branch on this, never on the message. */
  declare code: ErrorCode;
  /** What to do about it. */
  declare next_step: string;
  /** Whether money is at stake. */
  declare charge: Charge;
  /** How to repeat the call. Only on errors of a paid call. */
  declare retry?: RetryAdvice;
  /** The same call, unchanged, can succeed later with nobody doing anything. */
  declare retryable: boolean;
  /** The service's reference, for its support. */
  declare request_id?: string;
  /** The id under which a paid request can be repeated safely. */
  declare client_request_id?: string;
  /** The task, where one is known. */
  declare task_id?: string;
  /** For a batch or one of its items: the `client_request_id` to call again with. */
  declare batch_id?: string;
  /** From `watch`, every task that has not been yielded. From `runBatch`, every task bought. */
  declare task_ids?: string[];
  /** With `retry: "reconcile"`: the tasks in the history that the request may have made. */
  declare candidates?: string[];
  /** In a job of many steps: the step at fault. */
  declare step?: string;
  /** From the router: every model that was tried. */
  declare attempts?: RoutedAttempt[];

  constructor(message: string, { cause, ...fields }: ErrorInit) {
    super(message, cause === undefined ? undefined : { cause });
    Object.defineProperty(this, BRAND, { value: true });
    Object.assign(this, { charge: "none", retryable: passesByItself(fields) }, defined(fields));
  }

  /**
   * The error as plain data, without its stack or cause.
   *
   * @example
   * ```ts
   * await evolink.tasks.wait(taskId).catch((error: EvoLinkError) => console.log(error.toJSON()));
   * ```
   */
  toJSON(): ErrorJson {
    return { ...(this as ErrorFields), name: this.name, message: this.message };
  }
}

/** Bad arguments or model input. */
export class InvalidInputError extends EvoLinkError {
  /** Tells the classes apart, in JSON too. */
  override name = "InvalidInputError";
  /** The faults that were found, 100 at most. */
  readonly problems: Problem[];

  constructor(problems: Problem[], init: Partial<ErrorInit> = {}) {
    super(summarise(problems), {
      code: "invalid_input",
      next_step: "Correct the input and call again.",
      ...init,
    });
    this.problems = problems.slice(0, MAX_PROBLEMS);
  }
}

/** The price is unknown, or is not the one that was approved. */
export class QuoteError extends EvoLinkError {
  /** Tells the classes apart, in JSON too. */
  override name = "QuoteError";
  /** Stable and lower-case: branch on this, never on the message. */
  declare code: QuoteErrorCode;
  /** For `budget_exceeded`: the id of the budget that has too little left, and how it stands. */
  declare budget?: { id: string } & BudgetStatus;

  constructor(message: string, init: ErrorInit & Pick<QuoteError, "budget">) {
    super(message, init);
  }
}

/** The service refused, or gave an answer that cannot be read. */
export class ApiError extends EvoLinkError {
  /** Tells the classes apart, in JSON too. */
  override name = "ApiError";
  /** The HTTP status. Some refusals come with 200. */
  readonly status: number;
  /** The other members of the service's error, such as `estimated_credits`, and `retry_after_seconds`. */
  readonly details: Record<string, unknown>;

  constructor(
    message: string,
    {
      status,
      details = {},
      ...init
    }: ErrorInit & Pick<ApiError, "status"> & Partial<Pick<ApiError, "details">>,
  ) {
    super(message, { retryable: passesByItself({ code: init.code, status }), ...init });
    this.status = status;
    this.details = details;
  }
}

/** A free call, or a paid one that provably never left, got no answer. */
export class ConnectionError extends EvoLinkError {
  /** Tells the classes apart, in JSON too. */
  override name = "ConnectionError";
}

/** A paid call may have been accepted. Follow `retry`; never repeat it under a new id. */
export class OutcomeUnknownError extends EvoLinkError {
  /** Tells the classes apart, in JSON too. */
  override name = "OutcomeUnknownError";
}

/** Tells the SDK's errors from others, even when they come from another copy of the package. */
export function isEvoLinkError(value: unknown): value is EvoLinkError {
  return typeof value === "object" && value !== null && BRAND in value;
}

/** A copy of an error, of the same class, with what a caller knows. Undefined fields change nothing. */
export function withFields<E extends EvoLinkError>(
  error: E,
  fields: Partial<ErrorFields> | Partial<E>,
): E {
  const init = { ...error, cause: error.cause, stack: error.stack, ...defined(fields) };
  return Reflect.construct(EvoLinkError, [error.message, init], error.constructor);
}

/** Wraps what foreign code threw, so that it can carry a charge and ids. */
export function toEvoLinkError(thrown: unknown): EvoLinkError {
  if (isEvoLinkError(thrown)) return thrown;
  return new EvoLinkError(messageOf(thrown), {
    code: "unexpected_error",
    next_step: "See the error's cause.",
    cause: thrown,
  });
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

export function invalid(path: string, message: string, code = "invalid_input"): InvalidInputError {
  return new InvalidInputError([{ path, message }], { code });
}

export function describeProblem({ path, message }: Problem): string {
  return `${path}: ${message}`;
}

function summarise(problems: Problem[]): string {
  const shown = problems.slice(0, 10).map(describeProblem);
  if (problems.length > shown.length) shown.push(`and ${problems.length - shown.length} more`);
  return shown.join("\n");
}
