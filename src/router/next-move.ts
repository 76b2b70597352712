import { isAboutContent } from "../core/error-codes.js";
import type { RoutedAttempt } from "../core/errors.js";
import {
  ApiError,
  type EvoLinkError,
  InvalidInputError,
  invalid,
  QuoteError,
} from "../core/errors.js";
import { isRateLimit } from "../purchase/backoff.js";
import { isReplayed } from "../purchase/outcome.js";
import { withVerdict } from "../purchase/verdict.js";
import { wasCharged } from "../tasks/service/task.js";
import { TaskFailedError } from "../tasks/task-errors.js";
import type { Candidate, Plan } from "./plan.js";

// The router's choices, with no I/O.
//
// A routed request is sent under numbered ids. It moves to the next id only when nothing can be
// bought under this one: its task has failed, or the service has stored a refusal under its key.
// After any other refusal the next model is sent under the same id, which can take only one task.

/** How one try ended without a result. */
export type Ending =
  /** Nothing can be bought under its id any more. */
  | "used_up"
  /** It cost nothing, and its id may still be used. */
  | "refused"
  /** The journal has another request under the id. */
  | "id_taken"
  /** The service has another request under the key. */
  | "key_taken"
  | "fatal";

export interface Try {
  /** Which id it was under, from 1. */
  number: number;
  model: string | null;
  ending: Ending;
  error: EvoLinkError;
  /** It repeated what the journal had under the id. */
  wasRepeat?: boolean;
}

/** What the journal has under the present id. */
export interface Known {
  /** A request that has a task or may have one. */
  live?: { model: string | null; task_id?: string; candidate?: Candidate; hasLeftList: boolean };
  /** The requests that were refused under it, the latest first. */
  refused: Candidate[];
}

export type Move =
  | { type: "choose" }
  | { type: "send"; candidate: Candidate }
  /** Waits for a task whose request can no longer be rebuilt. */
  | { type: "follow"; candidate: Candidate; task_id: string }
  /** Sends an earlier request again, since only a replay shows which request has the key. */
  | { type: "probe"; candidate: Candidate }
  | { type: "stop"; error: EvoLinkError };

export function numberAfter(tries: Try[]): number {
  return 1 + tries.filter(({ ending }) => ending === "used_up").length;
}

/** The tries under the present id. */
export function triesHere(tries: Try[]): Try[] {
  const present = numberAfter(tries);
  return tries.filter(({ number }) => number === present);
}

/** `possiblySent` are the requests that an earlier call may have sent under the present id. */
export function nextMove(tries: Try[], { live }: Known, possiblySent: Candidate[]): Move {
  const here = triesHere(tries);
  const last = here.at(-1);
  if (last?.ending === "fatal") return { type: "stop", error: last.error };
  if (last?.ending === "key_taken") {
    const cleared = here.filter(({ ending }) => ending === "key_taken").map(({ model }) => model);
    const candidate = possiblySent.find(({ model }) => !cleared.includes(model));
    return candidate ? { type: "probe", candidate } : { type: "stop", error: last.error };
  }
  if (!live) return { type: "choose" };
  const { candidate, task_id } = live;
  if (!candidate) return { type: "stop", error: usedForAnother(live) };
  if (last?.ending !== "id_taken" || !last.wasRepeat) return { type: "send", candidate };
  // A model that has left the list has taken its own parameters with it.
  return task_id && live.hasLeftList
    ? { type: "follow", candidate, task_id }
    : { type: "stop", error: last.error };
}

/** The best model that has not been tried. It throws if there is none. */
export function chooseModel(tries: Try[], plan: Plan, maxAttempts: number): Candidate {
  const attempts = toAttempts(tries);
  const next = plan.ranked.find(({ model }) => !attempts.some((tried) => tried.model === model));
  if (next && attempts.length < maxAttempts) return next;
  throw tries.at(-1)?.error ?? nothingFits(plan);
}

/** The tries as users see them: a conflict or a probe is no attempt of its own. */
export function toAttempts(tries: Try[]): RoutedAttempt[] {
  const own = tries.filter(({ ending }) => ending !== "id_taken" && ending !== "key_taken");
  const isFirst = (one: Try): boolean =>
    one ===
    own.find(
      ({ number, model, error }) =>
        number === one.number && model === one.model && error.task_id === one.error.task_id,
    );
  return own
    .filter(isFirst)
    .map(({ model, error }) => ({ model, task_id: error.task_id ?? null, error: error.toJSON() }));
}

export function endingOf(error: EvoLinkError): Ending {
  if (error.code === "idempotency_conflict")
    return error instanceof InvalidInputError ? "id_taken" : "key_taken";
  if (error.code === "id_retired") return "used_up";
  if (!mayFallBack(error)) return "fatal";
  return error instanceof TaskFailedError ? "used_up" : "refused";
}

/** Whether it cost nothing: it was refused for want of capacity or access, or failed for a reason that another model may not share. */
export function mayFallBack(error: EvoLinkError): boolean {
  if (error instanceof TaskFailedError)
    return error.task.status === "failed" && !wasCharged(error.task) && !isAboutContent(error.code);
  if (!(error instanceof ApiError) || error.charge !== "none") return false;
  return (
    isRateLimit(error) ||
    error.details.no_available_service === true ||
    /^(key_model_not_allowed|model_access_denied)$/.test(error.code)
  );
}

/** Once the service has said that another request has the key, only a replay shows that it made no task. */
export function withOpenConflict(error: EvoLinkError, tries: Try[]): EvoLinkError {
  const isTaken = triesHere(tries).some(({ ending }) => ending === "key_taken");
  return isTaken && error.charge === "none" && !isReplayed(error)
    ? withVerdict({ type: "not_sent", error }, { isUnresolved: true }, {})
    : error;
}

export function usedForAnother({
  model,
  task_id,
}: {
  model: string | null;
  task_id?: string;
}): EvoLinkError {
  const error = invalid(
    "client_request_id",
    `Was already used for another job, on ${model}.`,
    "idempotency_conflict",
  );
  return withVerdict({ type: "not_sent", error }, { task_id, isUnresolved: true }, {});
}

export function nothingFits({ excluded }: Plan): EvoLinkError {
  const priced = excluded.filter(({ estimate }) => estimate?.total);
  const [cheapest] = priced.sort(
    (a, b) => Number(a.estimate?.total?.uc) - Number(b.estimate?.total?.uc),
  );
  const next_step = "See router.plan for the reason of each model.";
  if (cheapest)
    return new QuoteError(`${cheapest.reason} No other model costs less. Nothing was sent.`, {
      code: "cost_exceeds_cap",
      next_step,
    });
  const problems = excluded.map(({ model, reason }) => ({ path: model, message: reason }));
  return new InvalidInputError(
    [{ path: "input", message: "No model can do this job." }, ...problems],
    { code: "no_model_fits", next_step },
  );
}
