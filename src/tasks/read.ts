import pLimit from "p-limit";
import * as z from "zod/mini";
import type { ClientCall } from "../client/context.js";
import { listOf } from "../core/arguments.js";
import { toEvoLinkError, withFields } from "../core/errors.js";
import { chunk } from "../core/json.js";
import { settleTask, settleTasks } from "../orders/settle-tasks.js";
import { fetchTask, fetchTasks, IDS_PER_REQUEST } from "./service/fetch-tasks.js";
import type { Task } from "./service/task.js";

/** Tasks in the order that they were asked for. */
export interface ManyTasks {
  /** Those that were found. */
  tasks: Task[];
  /** Ids that are unknown, belong to another account, or came back unreadable. */
  missing: string[];
}

export const taskIdSchema = z.string().check(z.trim(), z.minLength(1), z.maxLength(128));
export const taskIdsSchema = listOf(taskIdSchema, 1_000_000);

export async function readTask(call: ClientCall, id: string): Promise<Task> {
  try {
    return await settleTask(call, await fetchTask(call, id));
  } catch (error) {
    throw withFields(toEvoLinkError(error), { task_id: id });
  }
}

export async function readTasks(call: ClientCall, ids: readonly string[]): Promise<ManyTasks> {
  const distinct = [...new Set(ids)];
  const found = new Map(
    (
      await pLimit(4).map(chunk(distinct, IDS_PER_REQUEST), (some) => readChunk(call, some))
    ).flatMap((read) => [...read]),
  );
  return {
    tasks: distinct.flatMap((id) => found.get(id) ?? []),
    missing: distinct.filter((id) => !found.get(id)),
  };
}

/** One request, as `fetchTasks`, whose ended tasks are settled. */
export async function readChunk(
  call: ClientCall,
  ids: string[],
  source: "read" | "history" = "read",
): Promise<Map<string, Task | null>> {
  const found = await fetchTasks(call, ids);
  const tasks = [...found.values()].filter((task) => task !== null);
  for (const task of await settleTasks(call, tasks, source)) found.set(task.id, task);
  return found;
}
