import pLimit from "p-limit";
import * as z from "zod/mini";
import { lenient } from "../core/arguments.js";
import { toEvoLinkError, withFields } from "../core/errors.js";
import { toText } from "../core/json.js";
import { requestJson } from "../http/request.js";
import { segment } from "../http/urls.js";
import type { ClientCall } from "../purchase/context.js";
import { settleTasks } from "./settle.js";
import { type Task, toTask, wireTaskSchema } from "./task.js";

/** Tasks in the order that they were asked for. */
export interface ManyTasks {
  /** Those that were found. */
  tasks: Task[];
  /** Ids that are unknown, belong to another account, or came back unreadable. */
  missing: string[];
}

export const taskIdSchema = z.string().check(z.trim(), z.minLength(1), z.maxLength(128));
export const taskIdsSchema = z.array(taskIdSchema);

const IDS_PER_REQUEST = 50;

const batchSchema = z.object({ data: z.nullable(z.array(z.unknown())) });

export async function readTask(call: ClientCall, id: string): Promise<Task> {
  const url = `${call.baseUrl}/v1/tasks/${segment(id, "task_id")}`;
  try {
    const schema = wireTaskSchema.check(z.refine((task) => task.id === id, "It is another task"));
    const [task] = await settleTasks(call, [toTask(await requestJson(call, { url }, schema))]);
    return task as Task;
  } catch (error) {
    throw withFields(toEvoLinkError(error), { task_id: id });
  }
}

export async function readTasks(call: ClientCall, ids: readonly string[]): Promise<ManyTasks> {
  const distinct = [...new Set(ids)];
  const found = new Map(
    (await pLimit(4).map(chunk(distinct), (some) => readChunk(call, some))).flatMap((read) => [
      ...read,
    ]),
  );
  return {
    tasks: distinct.flatMap((id) => found.get(id) ?? []),
    missing: distinct.filter((id) => !found.get(id)),
  };
}

/** One request. An id maps to `null` if its task came back unreadable, and is absent if it did not come back. */
export async function readChunk(
  call: ClientCall,
  task_ids: string[],
): Promise<Map<string, Task | null>> {
  const request = {
    method: "POST",
    url: `${call.baseUrl}/v1/tasks/batch`,
    body: JSON.stringify({ task_ids }),
  } as const;
  const { data } = await requestJson(call, request, batchSchema);
  const entries = (data ?? []).map((row): [string, Task | null] => {
    const wire = lenient(wireTaskSchema).parse(row);
    return [toText(Object(row).id), wire && toTask(wire)];
  });
  const settled = await settleTasks(
    call,
    entries.flatMap(([, task]) => task ?? []),
  );
  return new Map([...entries, ...settled.map((task) => [task.id, task] as const)]);
}

export function chunk<T>(items: T[]): T[][] {
  const count = Math.ceil(items.length / IDS_PER_REQUEST);
  return Array.from({ length: count }, (_, index) =>
    items.slice(index * IDS_PER_REQUEST, (index + 1) * IDS_PER_REQUEST),
  );
}
