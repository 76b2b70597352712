import { throwIfStopped } from "../core/deadline.js";
import { toEvoLinkError } from "../core/errors.js";
import { persist } from "../journal/journal.js";
import { raiseAlert } from "../orders/alerts.js";
import { giveUp } from "../orders/transitions.js";
import { isStopping } from "./derive.js";
import { finish } from "./finish.js";
import { followTasks } from "./follow.js";
import type { Step } from "./record.js";
import { isEnded, isOpenStep, taskOf } from "./record.js";
import { sendSteps } from "./send.js";
import type { JobWorker, Try } from "./worker.js";

/** More rounds than a job takes in one call. */
const MOST_ROUNDS = 16;

/** Moves a job on as far as it can go now. It is safe to repeat, and does not throw. */
export async function advance(worker: JobWorker): Promise<void> {
  const { call } = worker;
  const attempt = (work: Promise<void>): Promise<void> =>
    work.catch((error) => {
      worker.error = toEvoLinkError(error);
    });
  await attempt(playRounds(worker));
  // Steps that have completed are stored, though the next cannot be sent.
  if (!call.signal.aborted) await attempt(finish(worker));
  if (worker.error) await worker.pauseAfter(worker.error);
  const { id: job_id, steps } = worker.job;
  const [error] = steps.flatMap((step) => (step.state === "needs_review" ? step.error : []));
  if (!error || !worker.mayStore) return;
  const message = `Job ${job_id} needs review. ${error.message} ${error.next_step}`;
  await raiseAlert(call, {
    code: "needs_review",
    message,
    job_id,
    client_request_id: error.client_request_id,
  });
}

/** Whether a step has an order to look at. */
export function isActive(step: Step): boolean {
  return isOpenStep(step) && step.state !== "waiting";
}

async function playRounds(worker: JobWorker): Promise<void> {
  for (
    let rounds = 0;
    rounds < MOST_ROUNDS && !isEnded(worker.job) && (await playRound(worker));
    rounds++
  )
    throwIfStopped(worker.call.signal);
}

/** Reads, sends or gives up every active step, and records what that has shown. True if there may be more to do at once. */
async function playRound(worker: JobWorker): Promise<boolean> {
  const shapeOf = (): string =>
    `${isStopping(worker.job)} ${worker.job.steps.map((step) => `${step.try} ${step.state}`)}`;
  const before = shapeOf();
  const tries = await worker.tries(isActive);
  await Promise.all(tries.map((one) => bringOrderInStep(worker, one)));
  await followTasks(
    worker,
    tries.filter(({ order }) => order.record?.task_id),
  );
  await worker.takeOver(tries);
  if (shapeOf() !== before) return true;

  const unsent = tries.filter(({ order }) => !order.accepted && !worker.sent.has(order.id));
  const sent = await sendSteps(worker, unsent);
  if (sent.length > 0) await persist(worker.call, () => worker.takeOver(sent));
  return shapeOf() !== before;
}

/** Tells an order what only its job or this client knows. */
async function bringOrderInStep({ job }: JobWorker, { step, order }: Try): Promise<void> {
  await order.catchUp();
  const task_id = taskOf(step);
  // The order was read before a rival recorded the task, or a job of version 1 is its only record.
  if (task_id && !order.accepted && !(await order.refresh()).accepted)
    await order.accept({
      request_hash: "",
      approved: null,
      ...order.record,
      task_id,
      reserved_uc: null,
    });
  if (order.record && !order.record.job_id && !order.record.is_deleted)
    await order.change((old) => ({ ...old, job_id: job.id }));
  if (job.is_cancelled && step.state === "needs_review") await order.change(giveUp);
  if (isStopping(job) && !order.isCounted) await order.retire();
}
