import * as z from "zod/mini";
import { lenient } from "../../core/arguments.js";
import { toText } from "../../core/json.js";
import type { Call } from "../../http/call.js";
import { requestJson } from "../../http/request.js";
import { segment } from "../../http/urls.js";
import type { Task } from "./task.js";
import { toTask, wireTaskSchema } from "./task.js";

// The requests that read tasks. They record nothing: callers pass what they get to the ledger.

export const IDS_PER_REQUEST = 50;

const batchSchema = z.object({ data: z.nullable(z.array(z.unknown())) });

export function fetchTask(call: Call, id: string): Promise<Task> {
  const url = `${call.baseUrl}/v1/tasks/${segment(id, "task_id")}`;
  const schema = wireTaskSchema.check(z.refine((task) => task.id === id, "It is another task"));
  return requestJson(call, { url }, schema).then(toTask);
}

/** One request. An id maps to `null` if its task came back unreadable, and is absent if it did not come back. */
export async function fetchTasks(
  call: Call,
  task_ids: string[],
): Promise<Map<string, Task | null>> {
  const url = `${call.baseUrl}/v1/tasks/batch`;
  const body = JSON.stringify({ task_ids });
  const { data } = await requestJson(call, { method: "POST", url, body }, batchSchema);
  return new Map(
    (data ?? []).map((row) => {
      const wire = lenient(wireTaskSchema).parse(row);
      return [toText(Object(row).id), wire && toTask(wire)];
    }),
  );
}
