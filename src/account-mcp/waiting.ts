import { EvoLinkError, toEvoLinkError, withFields } from "../core/errors.js";
import type { CallOptions } from "../http/call.js";
import { modelRefusal } from "./answer.js";
import { invoke } from "./invoke.js";
import type { OperationData, OperationInput } from "./operations/index.js";
import type { Open } from "./operations/operation.js";
import { poll, type Session, withSession } from "./session.js";
import { complete, idIn, step } from "./settle.js";

/** An action that waits for the user's approval on the web. */
export interface PendingAction<Result> {
  /** For `get_account_action`. */
  action_id: string;
  /** Where the user approves it. */
  confirmation_url: string;
  /** When it lapses unapproved. */
  expires_at: string;
  /** Waits, 30 minutes by default, until the action has been approved and carried out. */
  wait: (options?: CallOptions) => Promise<Result>;
}

/** An action as `get_account_action` gives it. */
export type ActionState = OperationData<"get_account_action">;

const SUCCEEDED = /^(completed|succeeded|success)$/i;
const FAILED = /^(failed|error|timeout|cancell?ed|expired|rejected|denied)$/i;

export async function waitForTask(session: Session, task_id: string): Promise<Open> {
  try {
    return await poll(session, `task ${task_id}`, async (looking) => {
      const task = await invoke(looking, "get_task", { task_id });
      // The task may come bare, or inside the answer of a model call, whose own status is HTTP's.
      const status =
        [task, task.response, task.task]
          .map((part) => Object(part).status)
          .find((value) => typeof value === "string") ?? "";
      const refusal = modelRefusal(task);
      if (refusal) throw refusal;
      if (FAILED.test(status))
        throw new EvoLinkError(`Task ${task_id} ended as ${status}.`, {
          code: "task_failed",
          next_step: "Call diagnose_request for the cause and any refund.",
        });
      return SUCCEEDED.test(status) ? task : undefined;
    });
  } catch (thrown) {
    const error = toEvoLinkError(thrown);
    throw withFields(error, {
      task_id,
      charge: /not_found|invalid_input|http_404/.test(error.code) ? "none" : "accepted",
    });
  }
}

/** Starts an action. A repeat under the same key finds the same action. */
export async function startAction<
  N extends "start_reveal_key_action" | "cancel_subscription" | "start_account_action",
  Result,
>(
  session: Session,
  name: N,
  input: OperationInput<N>,
  finish: (session: Session, action_id: string) => Promise<Result>,
): Promise<PendingAction<Result>> {
  const { facts } = await complete(session, name, input);
  const action_id = idIn(facts, "action_id");
  const { confirmation_url, expires_at } = facts.confirmation_url
    ? facts
    : await invoke(session, "get_account_action", { action_id });
  const idempotencyKey = step(session, "finish").key;
  return {
    action_id,
    confirmation_url: String(confirmation_url ?? ""),
    expires_at: String(expires_at ?? ""),
    wait: (options) =>
      withSession(session.connection, { ...options, idempotencyKey }, (waiting) =>
        finish(waiting, action_id),
      ),
  };
}

export function awaitAction(
  session: Session,
  action_id: string,
  isEnough = SUCCEEDED,
): Promise<ActionState> {
  return poll(session, `the approval of action ${action_id}`, async (looking) => {
    const action = await invoke(looking, "get_account_action", { action_id });
    if (FAILED.test(action.status))
      throw new EvoLinkError(`Action ${action_id} ended as ${action.status}.`, {
        code: "action_not_approved",
        next_step: "Start a new action if it is still wanted.",
      });
    return isEnough.test(action.status) ? action : undefined;
  });
}

export async function revealWhenApproved(
  session: Session,
  action_id: string,
): Promise<OperationData<"reveal_api_key">> {
  await awaitAction(session, action_id, /^(approved|confirmed|completed|consumed)$/);
  const { isFirst, facts } = await complete(session, "reveal_api_key", { action_id });
  if (isFirst) return facts as OperationData<"reveal_api_key">;
  throw new EvoLinkError(
    "The key was already revealed under this action, and the service gives it only once.",
    {
      code: "secret_already_revealed",
      next_step: "Start a new reveal, and have it approved.",
    },
  );
}
