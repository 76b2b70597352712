import type { AccountCall } from "../client/context.js";
import { EvoLinkError, invalid } from "../core/errors.js";
import { isStored } from "../tasks/service/task.js";
import type { CompletedStep } from "./parent-results.js";
import { hasFreshLinks } from "./parent-results.js";
import type { JobRecord } from "./record.js";
import { isEnded, jobsWithTag, orderIdOf, readJob } from "./record.js";
import type { ParsedJobRequest, ParsedStep } from "./request.js";

/** The steps that an earlier job has made already, by their new names. `user` is that of a sale. */
export async function findReusable(
  call: AccountCall,
  { reuse, redo = [], inOrder }: ParsedJobRequest,
  user: string | undefined,
): Promise<Map<string, CompletedStep>> {
  const found = new Map<string, CompletedStep>();
  if (reuse === undefined) return found;
  const earlier = await readJob(call, reuse);
  if (!earlier || earlier.deletion || (user !== undefined && earlier.sale?.user !== user))
    throw invalid("reuse", "Is not the id of a job.");
  if (!isEnded(earlier)) throw jobOpen(`The job to reuse is ${earlier.state}.`);

  const byName = new Map(earlier.steps.map((step) => [step.name, step]));
  const free = new Set(
    earlier.steps.filter(
      (step): step is CompletedStep => step.state === "completed" && isToBeHad(call, earlier, step),
    ),
  );
  const isSame = (step: ParsedStep, old: CompletedStep): boolean =>
    step.hash === old.hash &&
    step.parents.every(
      (parent, at) =>
        found.has(parent) &&
        found.get(parent)?.task_id === (byName.get(old.parents[at] ?? "") as CompletedStep).task_id,
    );
  const isKeptFor = ({ name, hash }: CompletedStep): boolean =>
    inOrder.some((step) => step.name === name && step.hash === hash);
  for (const step of inOrder.filter(({ name }) => !redo.includes(name))) {
    const same = [...free].filter((old) => isSame(step, old));
    const old =
      same.find(({ name }) => name === step.name) ?? same.find((other) => !isKeptFor(other));
    if (!old) continue;
    free.delete(old);
    const is_paid =
      old.reused?.is_paid ||
      earlier.state === "completed" ||
      (user !== undefined && (await isInCompletedJob(call, old)));
    const price_uc = old.reused ? old.reused.price_uc : old.estimate_uc;
    const reused = { order_id: orderIdOf(earlier, earlier.steps.indexOf(old)), price_uc, is_paid };
    const { task_id, model, results, measured, bought_at } = old;
    const { name, parents, hash } = step;
    found.set(name, {
      state: "completed",
      name,
      parents,
      hash,
      try: 0,
      model,
      estimate_uc: "0",
      hold_uc: 0,
      cost_uc: "0",
      reused,
      task_id,
      results,
      measured,
      bought_at,
    });
  }
  return found;
}

export function jobOpen(message: string): EvoLinkError {
  return new EvoLinkError(message, {
    code: "job_open",
    retryable: true,
    next_step: "Wait for it to finish, or cancel it.",
  });
}

/** A pruned step that has no results left may have had some. */
function isToBeHad(call: AccountCall, { content }: JobRecord, step: CompletedStep): boolean {
  if (step.results.length === 0) return content !== undefined;
  return step.results.every(isStored) || hasFreshLinks(step, call.clock.now());
}

async function isInCompletedJob(call: AccountCall, { task_id }: CompletedStep): Promise<boolean> {
  return (await jobsWithTag(call, "job task", task_id)).some(({ state }) => state === "completed");
}
