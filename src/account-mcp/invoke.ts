import { parseArguments, unknownName } from "../core/arguments.js";
import {
  ApiError,
  type EvoLinkError,
  InvalidInputError,
  OutcomeUnknownError,
  toEvoLinkError,
  withFields,
} from "../core/errors.js";
import { isObject, type JsonObject, own } from "../core/json.js";
import { withRetries } from "../http/retry.js";
import type { Failure, Outcome } from "../purchase/outcome.js";
import { sendWithRetries } from "../purchase/outcome.js";
import { provesNoTask } from "../purchase/post.js";
import { withVerdict } from "../purchase/verdict.js";
import { callOnce, modelRefusal } from "./answer.js";
import { OPERATIONS, type OperationInput, type OperationName } from "./operations/index.js";
import type { OperationResult, Unresolved, WriteResult } from "./results.js";
import type { Session } from "./session.js";

const SAME_KEY =
  "again with this error's client_request_id as the idempotencyKey. Never use a new key.";

const REFUSED =
  /scope|forbidden|permission|unauthori[sz]ed|invalid_(?!response)|validation|not_found|insufficient|rate_limit/;

/** Checks an input and runs its operation. Every attempt at a write carries the session's key. */
export async function invoke<N extends OperationName>(
  session: Session,
  name: N,
  given: OperationInput<N>,
): Promise<OperationResult<N>> {
  const input = checkInput(name, given);
  try {
    if (OPERATIONS[name].writes) return (await write(session, name, input)) as OperationResult<N>;
    const body = await withRetries(session, () =>
      callOnce(session, name, name === "get_capabilities" ? {} : { input }),
    );
    return (
      "execution_id" in body || "replayed" in body ? (body.data ?? body) : unwrap(body)
    ) as OperationResult<N>;
  } catch (error) {
    throw await explain(session, name, input, toEvoLinkError(error));
  }
}

export function checkInput(name: OperationName, given: unknown): JsonObject {
  const operation = own(OPERATIONS, name);
  if (!operation)
    throw new InvalidInputError([unknownName("name", String(name), Object.keys(OPERATIONS))]);
  return parseArguments(operation.input, given ?? {}, "input") as JsonObject;
}

/** The error for a write that failed, by the same verdict as any paid call. */
function writeError({ key, isGenerated }: Session, failure: Failure): EvoLinkError {
  const { error } = failure;
  // The service names its own refusals, and stores none that would use up a key.
  const isNamed =
    error instanceof ApiError && error.status === 0 && error.code !== "invalid_response";
  const isUnresolved = failure.type === "unknown";
  const ending = isUnresolved && !isNamed ? failure : ({ type: "not_sent", error } as const);
  const next_step = isUnresolved && !isNamed ? `Call ${SAME_KEY}` : undefined;
  return withVerdict(ending, { isUnresolved, isGenerated }, { client_request_id: key, next_step });
}

export function outcomeUnknown(
  session: Session,
  reason: string,
  execution_id?: string | null,
): EvoLinkError {
  const look = execution_id ? `Read get_execution for ${execution_id}, or call` : "Call";
  const error = new OutcomeUnknownError(`The write may have taken effect. ${reason}`, {
    code: "outcome_unknown",
    next_step: `${look} ${SAME_KEY}`,
  });
  return unresolvedError(session, error);
}

/** For an error that came while the outcome of a write was still open. */
export function unresolvedError({ key }: Session, error: EvoLinkError): EvoLinkError {
  return withVerdict(
    { type: "not_sent", error },
    { isUnresolved: true },
    { client_request_id: key },
  );
}

/** A read may come without the envelope of an execution, or with only its `data`. */
function unwrap(body: JsonObject): unknown {
  return isObject(body.data) ? body.data : body;
}

async function write(
  session: Session,
  name: OperationName,
  input: JsonObject,
): Promise<WriteResult> {
  const outcome = await sendWithRetries(session, () => writeOnce(session, name, input));
  if (outcome.type !== "accepted") throw writeError(session, outcome);
  const { value } = outcome;
  const error =
    value.outcome === "completed" &&
    OPERATIONS[name].scopes.includes("models:invoke") &&
    modelRefusal(value.data);
  if (!error) return value;
  // The execution is stored under its key, so a repeat would only get its receipt.
  const stored = withFields(error, {
    details: { ...error.details, replayed: true, execution_id: value.execution_id },
  });
  const isFree = provesNoTask(error) && !error.details.credits_charged;
  throw withVerdict(
    { type: isFree ? "refused" : "unknown", error: stored },
    {},
    { client_request_id: session.key },
  );
}

async function writeOnce(
  session: Session,
  name: string,
  input: JsonObject,
): Promise<Outcome<WriteResult>> {
  const { key: idempotencyKey } = session;
  try {
    const body = await callOnce(session, name, { input, idempotencyKey });
    return { type: "accepted", value: toResult(body, idempotencyKey) };
  } catch (error) {
    if (!(error instanceof ApiError)) return { type: "unknown", error: toEvoLinkError(error) };
    const { code, status, details } = error;
    if (code === "execution_pending" || code === "execution_unknown") {
      const receipt = { ...details, ...Object(details.receipt) };
      const outcome = code as Unresolved["outcome"];
      return {
        type: "accepted",
        value: { ...identify(details, idempotencyKey), outcome, receipt },
      };
    }
    const isRefused =
      status === 0
        ? REFUSED.test(code)
        : status < 500 && status !== 408 && !code.includes("idempotency");
    return { type: isRefused ? "refused" : "unknown", error };
  }
}

function toResult(body: JsonObject, key: string): WriteResult {
  const base = identify(body, key);
  const receipt = Object(body.receipt);
  if (body.status === "unknown") return { ...base, outcome: "execution_unknown", receipt };
  if (body.status === "pending") return { ...base, outcome: "execution_pending", receipt };
  if (body.status === "completed" && body.replayed === true)
    return { ...base, outcome: "replayed", receipt };
  if (body.status === "completed" && "data" in body)
    return { ...base, outcome: "completed", data: Object(body.data) };
  const failed = body.status === "failed";
  throw new ApiError(
    failed ? `Execution ${base.execution_id} failed.` : "The answer is not that of an execution.",
    {
      code: failed ? "execution_failed" : "invalid_response",
      status: 0,
      details: { execution_id: base.execution_id },
      next_step: "Read get_execution for the cause.",
    },
  );
}

function identify(
  { execution_id }: JsonObject,
  idempotencyKey: string,
): Pick<WriteResult, "execution_id" | "idempotencyKey"> {
  return { idempotencyKey, execution_id: typeof execution_id === "string" ? execution_id : null };
}

/** A tool that a scope hides is refused like an unknown one, so the connection's scopes are read to name what it lacks. */
async function explain(
  session: Session,
  name: OperationName,
  input: JsonObject,
  error: EvoLinkError,
): Promise<EvoLinkError> {
  const mayLackScope =
    error instanceof ApiError &&
    ([0, 400, 401, 403, 404].includes(error.status) || error.code.includes("scope"));
  if (!mayLackScope || name === "get_capabilities") return error;
  const usesFiles =
    Object.keys(input.files ?? {}).length > 0 ||
    (name === "run_utility" && /files:write/.test(error.message));
  const needed = [
    ...OPERATIONS[name].scopes,
    ...(usesFiles ? ["files:write"] : []),
    ...(input.include_content ? ["usage:content"] : []),
  ];
  const granted = (
    await invoke({ ...session, maxRetries: 0 }, "get_capabilities", {}).catch(() => undefined)
  )?.scopes;
  const missing_scopes = needed.filter((scope) =>
    Array.isArray(granted) ? !granted.includes(scope) : error.code.includes("scope"),
  );
  if (missing_scopes.length === 0) return error;
  const { client_request_id, charge, retry } = error;
  return new ApiError(
    `${name} needs the scope ${missing_scopes.join(" and ")}, which this connection lacks.`,
    {
      code: "missing_scope",
      status: 403,
      details: { missing_scopes },
      next_step: "Connect with a credential that has it.",
      client_request_id,
      charge,
      retry,
    },
  );
}
