import { EvoLinkError, toEvoLinkError } from "../core/errors.js";
import type { Entry } from "../ledger/entry.js";
import type { KeptOrder, OrderRecord } from "../ledger/order-record.js";
import { isUnstored } from "../ledger/order-record.js";
import type { Acceptance } from "../ledger/records.js";
import { settleIfLost, settleOrder } from "../ledger/settle.js";
import { withVerdict } from "../purchase/verdict.js";
import { fetchTask } from "../service/fetch-tasks.js";
import { fetchShared } from "../service/shared-reads.js";
import type { Task } from "../service/task.js";
import { hasEnded } from "../service/task.js";
import { TaskFailedError } from "../tasks/task-errors.js";
import type { JobRecord } from "./record.js";
import { withAcceptance } from "./send.js";
import { afterError, type JobWorker, PAUSE_MS, toJobError } from "./worker.js";
/** The step of a job whose request has a task. True if there may be more to do at once. */
export async function follow(
  worker: JobWorker,
  entry: Entry,
  accepted: Acceptance,
): Promise<boolean> {
  await worker.updateUnsent(() => withAcceptance(worker, accepted));
  if (worker.isBehind()) return true;
  // The job may be the only record of its task.
  if (!entry.order?.task_id) await entry.accept(accepted);
  if (!entry.order?.task_id) throw new Error(entry.warnings.join(" "));

  const order =
    entry.order.task || entry.order.is_lost
      ? entry.order
      : await readOrderTask(worker, entry.order);
  if (order.state === "running" || (!order.task && !order.is_lost && !order.is_pruned))
    return false;
  await worker.updateStep((job) => ({
    accepted: { ...accepted, task_id: order.task_id as string },
    ...endingFor(worker, job, order),
  }));
  return true;
}

/** Reads the task if that is due, and gives its order, which is settled if the task has ended. */
async function readOrderTask(worker: JobWorker, order: KeptOrder): Promise<KeptOrder> {
  const { call, seen } = worker;
  const task_id = order.task_id as string;
  const mayRead = !seen || order.state !== "running";
  let task = seen?.get(task_id);
  if (!task && mayRead && (await worker.isOwner()) && (await worker.takeTurn())) {
    try {
      task = await (worker.isCalledBack ? fetchTask : fetchShared)(
        { ...call, maxRetries: 0 },
        task_id,
      );
    } catch (error) {
      if (toEvoLinkError(error).code !== "task_not_found") throw error;
      // An order that is known to have ended has no more to wait for.
      if (order.state !== "running") return { ...order, is_pruned: true };
      if (!(await settleIfLost(call, order))) throw error;
      return { ...order, state: "cancelled", is_lost: true };
    }
  }
  if (!task) return order;
  if (hasEnded(task)) return settleOrder(call, order, task);
  await noteProgress(worker, task);
  return order;
}

export async function noteProgress(worker: JobWorker, { progress }: Task): Promise<void> {
  await worker.updateStep((job) => {
    const isNews = (progress !== null && progress !== job.progress) || job.trouble !== undefined;
    const next_at = Math.min(job.next_at, worker.now + PAUSE_MS.first);
    return isNews
      ? {
          progress: progress ?? job.progress,
          trouble: undefined,
          pause_ms: PAUSE_MS.first,
          next_at,
        }
      : undefined;
  });
}

function endingFor(worker: JobWorker, job: JobRecord, order: OrderRecord): Partial<JobRecord> {
  if (order.state === "completed")
    return { ...worker.movedOn(job, "completed"), ...outcomeOf(job, order), progress: 100 };
  const ids = { client_request_id: order.client_request_id };
  const cause = order.task
    ? new TaskFailedError(order.task)
    : new EvoLinkError(`The service no longer shows task ${order.task_id}.`, {
        code: order.is_lost ? "task_not_found" : "task_failed",
        next_step: "Check whether it was charged.",
      });
  const error = withVerdict({ type: "accepted", error: cause }, { task_id: order.task_id }, ids);
  return {
    cost_uc: order.cost_uc,
    ...worker.movedOn(job, afterError(job, error), toJobError(error)),
  };
}

/** What a completed job takes from its order, which may gain its bill and its stored URLs later. */
export function outcomeOf({ content, needs }: JobRecord, order: OrderRecord): Partial<JobRecord> {
  return {
    content: content && { ...content, results: order.task?.results ?? content.results },
    cost_uc: order.cost_uc,
    needs: {
      ...needs,
      store: needs.store && isUnstored(order),
      bill: order.due_until !== undefined,
    },
  };
}
