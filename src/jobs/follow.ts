import { unlessAborted } from "../core/deadline.js";
import { EvoLinkError } from "../core/errors.js";
import type { KeptOrder } from "../orders/record.js";
import { lacksFile } from "../orders/record.js";
import { settleIfLost, settleOrder } from "../orders/settle.js";
import { fetchTask } from "../tasks/service/fetch-tasks.js";
import type { Reading } from "../tasks/service/poller.js";
import { pollTasks } from "../tasks/service/poller.js";
import { hasEnded } from "../tasks/service/task.js";
import { PAUSE_MS } from "./derive.js";
import { afterAcceptance, baseOf, hasOutcome, toJobError } from "./step-state.js";
import type { JobWorker, Try } from "./worker.js";

/** A task that runs for longer needs a person. */
const LONGEST_RUN_MS = 86_400_000;

/** Reads the tasks that are due, and settles the orders of those that have ended. */
export async function followTasks(worker: JobWorker, tries: Try[]): Promise<void> {
  const { call, known, fresh, calledBackFor } = worker;
  const open = tries.filter(({ order }) => !hasOutcome(order.record as KeptOrder));
  const idOf = ({ order }: Try): string => order.record?.task_id as string;
  const unread = open.filter((one) => !known?.tasks.has(idOf(one)) && !fresh.has(idOf(one)));
  let readings = new Map<string, Reading>();
  if (calledBackFor && unread.some((one) => idOf(one) === calledBackFor)) {
    const read = fetchTask({ ...call, maxRetries: 0 }, calledBackFor);
    readings.set(
      calledBackFor,
      await read.then(
        (task) => ({ task }),
        (error) => ({ error: unlessAborted(call, error) }),
      ),
    );
  } else if (unread.length > 0 && !calledBackFor && (await worker.claimNextPoll())) {
    readings = await pollTasks(
      call,
      unread.map((one) => ({ id: idOf(one), since: one.order.record?.held_at ?? 0 })),
    );
  }
  for (const [id, { task }] of readings) fresh.set(id, task);
  await Promise.all(
    open.map((one) =>
      noteReading(worker, one, readings.get(idOf(one)) ?? { task: known?.tasks.get(idOf(one)) }),
    ),
  );
  if (!worker.error && open.some(({ amend }) => amend))
    await worker.update(({ last_error_code, next_at }) =>
      last_error_code
        ? {
            last_error_code: undefined,
            pause_ms: PAUSE_MS.first,
            next_at: Math.min(next_at, worker.now + PAUSE_MS.first),
          }
        : undefined,
    );
}

async function noteReading(worker: JobWorker, one: Try, { task, error }: Reading): Promise<void> {
  const { call } = worker;
  const record = one.order.record as KeptOrder;
  if (task && hasEnded(task)) return one.order.adopt(await settleOrder(call, record, task));
  if (task && call.clock.now() - record.held_at >= LONGEST_RUN_MS) {
    const overdue = new EvoLinkError(`Task ${task.id} has run for a day.`, {
      code: "task_overdue",
      next_step: "Wait for it, or give it up with jobs.cancel.",
    });
    const error = toJobError(afterAcceptance(record, overdue));
    one.amend = (step) => ({ ...baseOf(step), state: "needs_review", task_id: task.id, error });
  } else if (task) {
    one.amend = (step) =>
      step.state === "running" ? { ...step, progress: task.progress ?? step.progress } : step;
  } else if (error?.code === "task_not_found") {
    // An order that is known to have ended has no more to wait for.
    const ended = { ...record, has_no_result: lacksFile(record), is_pruned: true };
    one.order.adopt(record.state === "running" ? await settleIfLost(call, record) : ended);
  }
  if (error && !hasOutcome(one.order.record as KeptOrder)) worker.error = error;
}
