import type { ClientCall } from "../client/context.js";
import { type EvoLinkError, toEvoLinkError, withFields } from "../core/errors.js";
import { verdict } from "../purchase/verdict.js";
import type { Task } from "./service/task.js";
import { TaskFailedError, WaitTimeoutError } from "./task-errors.js";
import type { WaitOptions, Watched } from "./watcher.js";
import { Watcher } from "./watcher.js";

/** A wait is a watch of one task, which must complete. */
export async function waitForTask(
  call: ClientCall,
  id: string,
  options: WaitOptions = {},
): Promise<Task> {
  let ended: Task | undefined;
  for await (const task of watchTasks(call, [id], options)) ended = task;
  if (ended?.status !== "completed") throw new TaskFailedError(ended as Task);
  return ended;
}

/** Yields each task as it ends. One that cannot be followed holds up no other: its error comes last. */
export async function* watchTasks(
  call: ClientCall,
  ids: readonly string[],
  options: WaitOptions = {},
): AsyncGenerator<Task, void> {
  const watcher = new Watcher(call, options);
  for (const id of ids) watcher.add(id, call.cache.wasBought(id));
  const unfinished = new Set(ids);
  const failures: Watched[] = [];
  try {
    while (!watcher.isEmpty) {
      for (const watched of await watcher.round()) {
        if (watched.error) failures.push(watched);
        else if (unfinished.delete(watched.id)) yield watched.task as Task;
      }
    }
  } catch (error) {
    throw withTasks(toEvoLinkError(error), [...unfinished]);
  }
  const [first] = failures;
  if (!first?.error) return;
  const { id, task, error } = first;
  const task_ids = [...unfinished];
  if (error instanceof WaitTimeoutError)
    throw new WaitTimeoutError(id, task, task_ids, error.cause);
  const exists = failures.some(
    (watched) => watched.exists || !NO_SUCH_TASK.test(watched.error?.code ?? ""),
  );
  throw exists ? withTasks(error, task_ids) : withFields(error, { task_ids });
}

const NO_SUCH_TASK = /^(task_not_found|invalid_task_id|invalid_input)$/;

function withTasks(error: EvoLinkError, task_ids: string[]): EvoLinkError {
  const { charge } = verdict({ type: "accepted", error }, {});
  return withFields(error, { charge, task_id: error.task_id ?? task_ids[0], task_ids });
}
