import * as z from "zod/mini";
import type { AccountCall } from "../client/context.js";
import { EvoLinkError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import { freezeInputs } from "../files/input-files.js";
import { Entry, entryKey } from "../journal/journal.js";
import { openOrder } from "../orders/handle.js";
import type { ModelChoice, ParsedJob } from "./job.js";
import type { Known, Try } from "./next-move.js";
import type { Candidate } from "./plan.js";
import { findReference, nameOf, toCandidate } from "./plan.js";

// What earlier calls did for a routed request.

/** Version 1 of the entry that says what it asked for, whichever model took it. */
const routedSchema = z.object({ version: z.literal(1), input_hash: z.string() });

export function attemptId(id: string, number: number): string {
  return number === 1 ? id : `${id}.try${number}`;
}

/** What is under one of a request's ids, and whether an earlier call has moved on to the next. */
export async function readAttempt(
  call: AccountCall,
  job: ParsedJob,
  id: string,
  number: number,
): Promise<Known & { passed?: Try }> {
  const order = await openOrder(call, attemptId(id, number));
  const { record } = order;
  if (!record) return { refused: [] };
  const references = [...call.references.values()];
  const choiceOf = (model: string): ModelChoice | undefined =>
    job.models?.find(
      (choice) => findReference(references, nameOf(choice)) === findReference(references, model),
    );
  // What was sent, whether or not its model would be chosen today.
  const rebuild = (model: string): Candidate[] => {
    const candidate = toCandidate(references, job, choiceOf(model) ?? model, { isRepeat: true });
    return "input" in candidate ? [candidate] : [];
  };
  const models = [...new Set([record.model ?? [], ...record.refused_models].flat())];
  const [model = null] = models;
  const task_id = order.accepted?.task_id;
  const [candidate] = rebuild(model ?? "");
  if ((await openOrder(call, attemptId(id, number + 1))).record) {
    const message = `An earlier call moved on from this attempt, which is ${task_id ? "failed" : "refused"}.`;
    const fields = {
      code: task_id ? "task_failed" : "refused",
      task_id,
      next_step: "See the next attempt.",
    };
    const error = new EvoLinkError(message, fields);
    return {
      refused: [],
      passed: { number, model: candidate?.model ?? model, ending: "used_up", error },
    };
  }
  if (!order.isCounted) return { refused: models.flatMap(rebuild) };
  const hasLeftList = job.models !== undefined && !choiceOf(model ?? "");
  return {
    live: { model, task_id, candidate, hasLeftList },
    refused: models.slice(1).flatMap(rebuild),
  };
}

/**
 * Ties an id to what its request asks for, which no single model's request does. It is false if the
 * id has bought something else. An id that has bought nothing yet may be used for anything.
 */
export async function bindInput(
  call: AccountCall,
  job: ParsedJob,
  id: string,
  isFree: boolean,
): Promise<boolean> {
  const { inputs } = await freezeInputs({ ...call, probe: undefined }, [job.input], () => "input");
  const input_hash = hashJson([job.type, inputs[0]]);
  const { scopes, budgetScope } = call.account;
  const entry = new Entry(
    call,
    entryKey(call, scopes[0] || budgetScope, id, "routed"),
    routedSchema,
  );
  if (isFree) await entry.write({ version: 1, input_hash });
  return isFree || ((await entry.read())?.input_hash ?? input_hash) === input_hash;
}
