import { parseArguments } from "../core/arguments.js";
import type { EvoLinkError } from "../core/errors.js";
import { type Context, openCall } from "../http/call.js";
import { taskIdsSchema } from "./read.js";
import type { Task } from "./task.js";
import { WaitTimeoutError } from "./task-errors.js";
import type { WaitOptions } from "./wait.js";
import { Watcher } from "./watcher.js";

/** Yields each task as it ends. One that cannot be followed does not hold up the others: its error is thrown last. */
export async function* watchTasks(
  context: Context,
  ids: readonly string[],
  options: WaitOptions = {},
): AsyncGenerator<Task, void> {
  const call = openCall(context, options);
  try {
    const watcher = new Watcher(call, options);
    for (const id of parseArguments(taskIdsSchema, ids, "task_ids")) watcher.add(id);
    const failures: { id: string; error: EvoLinkError }[] = [];
    while (!watcher.isEmpty) {
      for (const ending of await watcher.round()) {
        if ("task" in ending) yield ending.task;
        else failures.push(ending);
      }
    }
    const [first] = failures;
    if (first?.error instanceof WaitTimeoutError)
      throw new WaitTimeoutError(
        first.id,
        first.error.task,
        failures.map(({ id }) => id),
      );
    if (first) throw first.error;
  } finally {
    call.close();
  }
}
