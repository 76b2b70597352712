import { ApiError, toEvoLinkError } from "../core/errors.js";
import { hashText } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { invoke, outcomeUnknown, unresolvedError } from "./invoke.js";
import type { Execution } from "./operations/account.js";
import type { OperationInput, OperationName } from "./operations/index.js";
import type { Unresolved, WriteResult } from "./results.js";
import { poll, type Session } from "./session.js";

/** Reads `get_execution` until the write is no longer pending. */
export async function settle(
  given: Session,
  { execution_id, idempotencyKey }: Unresolved,
): Promise<Execution> {
  const session = { ...given, key: idempotencyKey };
  if (!execution_id) throw outcomeUnknown(session, "The service gave no execution_id to look up.");
  return poll(session, `execution ${execution_id}`, async (looking) => {
    const execution = await invoke(looking, "get_execution", { execution_id });
    return /^(pending|running|processing)$/.test(execution.status) ? undefined : execution;
  }).catch((error: unknown) => {
    throw unresolvedError(session, toEvoLinkError(error));
  });
}

/** A write that a job depends on. Gives its data or, if it had already taken effect, its receipt. */
export async function complete<N extends OperationName>(
  session: Session,
  name: N,
  input: OperationInput<N>,
): Promise<{ isFirst: boolean; facts: JsonObject }> {
  const result = (await invoke(session, name, input)) as WriteResult;
  if (result.outcome === "completed") return { isFirst: true, facts: result.data };
  if (result.outcome === "replayed") return { isFirst: false, facts: result.receipt };
  const { status, receipt, id: _execution, ...identifiers } = await settle(session, result);
  if (status === "completed")
    return { isFirst: false, facts: { ...identifiers, ...Object(receipt) } };
  if (status !== "failed")
    throw outcomeUnknown(
      session,
      `The service does not know how ${name} ended.`,
      result.execution_id,
    );
  throw new ApiError(`${name} failed.`, {
    code: "execution_failed",
    status: 0,
    details: { execution_id: result.execution_id },
    next_step: "Read get_execution for the cause.",
  });
}

/** The session for one step of a job. Its key follows from the job's, so repeating the job repeats the step. */
export function step(session: Session, name: string): Session {
  return { ...session, key: `${hashText(session.key).slice(0, 40)}:${name}` };
}

/** The id of what a write made, from its data or its receipt. */
export function idIn(facts: JsonObject, name: string): string {
  const id = facts[name] ?? facts.id;
  if (typeof id === "string") return id;
  throw new ApiError(`The service's answer holds no ${name}.`, {
    code: "invalid_response",
    status: 0,
    charge: "possible",
    next_step: "Look in list_executions.",
  });
}
