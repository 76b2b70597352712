import * as z from "zod/mini";
import type { EvoLink } from "../client/client.js";
import { integer, text } from "../core/arguments.js";
import { EvoLinkError, invalid } from "../core/errors.js";
import { formatUsd } from "../core/money.js";
import type { CallOptions } from "../http/call.js";
import { listShape } from "../tasks/list.js";
import { hasEnded, type Task, wasCharged } from "../tasks/service/task.js";
import { TaskFailedError, WaitTimeoutError } from "../tasks/task-errors.js";
import { TIME_HELP, timeShape } from "./account-tools.js";
import type { Delivery } from "./deliver.js";
import { deliverTasks, linksOf } from "./deliver.js";
import { ownTaskIds } from "./own-tasks.js";
import type { ToolContext } from "./tool.js";
import { defineTool, reply, type Tool, type ToolResult } from "./tool.js";

const taskId = text(4, 128);

export const TASK_MEMBERS =
  "task_id:string status:string progress:number|null results:array cost:object|null task:object";

const BILLING_NOTES: Record<string, string> = {
  failed: "A failed task is not charged; the credits reserved for it return by themselves.",
  cancelled: "Nothing is promised of a cancelled task's cost; check the balance.",
};

export function taskTools(delivery: Delivery): Tool[] {
  const { client } = delivery;
  const { tasks } = client;
  return [
    defineTool({
      name: "get_task",
      title: "Get a task",
      description:
        "Free. Waits a while for a task, then gives its status, results and cost. Call it again while the task runs; never generate again to see progress.",
      shape: { task_id: taskId, wait_seconds: z._default(integer(0, 45), 30) },
      help: {
        task_id: "From a generate tool.",
        wait_seconds: "Bounds the whole call. 0 reads once, which may take 15 s.",
      },
      gives: TASK_MEMBERS,
      run: async ({ task_id, wait_seconds }, options, context) => {
        if ((await ownTaskIds(client, [task_id])).length === 0)
          throw new EvoLinkError(`There is no task ${task_id}.`, {
            code: "task_not_found",
            next_step: "Find its id with list_tasks.",
          });
        const reading =
          wait_seconds === 0
            ? tasks.get(task_id, { ...options, timeoutMs: 15_000 })
            : lookAt(client, task_id, wait_seconds, context);
        return taskReply(delivery, await reading, context);
      },
    }),
    defineTool({
      name: "list_tasks",
      title: "List tasks",
      description:
        "Free. Reads up to 50 tasks by id, or a page of the account's history. An empty page does not prove that nothing was submitted.",
      shape: {
        task_ids: z.optional(z.array(taskId).check(z.minLength(1), z.maxLength(50))),
        ...listShape,
        ...timeShape,
        limit: z._default(integer(1, 50), 20),
      },
      help: {
        task_ids: "Read exactly these. Not together with a filter or page.",
        status: "processing includes queued tasks.",
        type: "What the tasks make.",
        model: "An exact id.",
        since: `${TIME_HELP} Filters the page only.`,
        until: TIME_HELP,
        page: "Default: 1.",
        limit: "Tasks on a page.",
      },
      gives: "tasks:array missing:array total:number next_page:integer|null",
      run: async ({ task_ids, limit, ...filters }, options, context) => {
        if (!task_ids) {
          const listed = await tasks.list({ ...filters, limit }, options);
          const page = { ...listed, tasks: await withReservations(client, listed.tasks, options) };
          const gaps =
            page.details_status === "partial" &&
            `Details are missing for ${page.details_retry_task_ids.join(", ")}; read those again.`;
          return reply(
            [
              `Page ${page.page} of ${page.last_page}; ${page.total} tasks in all.`,
              ...page.tasks.map(describeTask),
              gaps,
            ],
            page,
            page.tasks.flatMap(linksOf),
          );
        }
        const [filter] = Object.entries(filters).find(([, value]) => value !== undefined) ?? [];
        if (filter) throw invalid(filter, "Cannot be combined with task_ids.");
        const own = await ownTaskIds(client, task_ids);
        const read = await tasks.getMany(own, options);
        const found = {
          ...read,
          missing: [...read.missing, ...task_ids.filter((id) => !own.includes(id))],
        };
        const { lines, content, saved } = await deliverTasks(delivery, found.tasks, context, "all");
        return reply(
          [
            ...found.tasks.map(describeTask),
            ...lines,
            found.missing.length > 0 && `Not found: ${found.missing.join(", ")}`,
          ],
          { ...found, ...saved },
          content,
        );
      },
    }),
  ];
}

/** The task as it stands when it ends, or when the time is up. */
export function lookAt(
  { tasks }: EvoLink,
  id: string,
  seconds: number,
  context: ToolContext,
): Promise<Task> {
  const onProgress = (task: Task): unknown =>
    hasEnded(task) || context.onProgress?.(describeTask(task));
  return tasks
    .wait(id, { signal: context.signal, onProgress, timeoutMs: seconds * 1000 })
    .catch((error: unknown) => {
      if ((error instanceof TaskFailedError || error instanceof WaitTimeoutError) && error.task)
        return error.task;
      throw error;
    });
}

export async function taskReply(
  delivery: Delivery,
  task: Task,
  context: ToolContext,
  more: object = {},
): Promise<ToolResult> {
  const { id, status, progress, results, cost } = task;
  const data = { ...more, task_id: id, status, progress, results, cost, task };
  const { lines, content, saved } = await deliverTasks(delivery, [task], context, "one");
  if (status === "completed")
    return reply([describeTask(task), ...lines], { ...data, ...saved }, content);
  if (!hasEnded(task)) {
    const next_step = `Call get_task with task_id ${id}.`;
    return reply([describeTask(task), next_step], { ...data, next_step });
  }
  const { code, message, next_step } = new TaskFailedError(task);
  const error = { ...task.error, code, message: task.error?.message ?? message };
  return reply([describeTask(task), next_step], {
    ...data,
    error,
    billing_note: wasCharged(task) ? "The service has charged for it." : BILLING_NOTES[status],
    next_step,
  });
}

function describeTask(task: Task): string {
  const { id, status, progress, cost, error, results, result_data } = task;
  const when = task.created_at
    ? new Date(task.created_at * 1000).toJSON()?.replace(".000", "")
    : null;
  const origin = [task.model, when].filter(Boolean).join(", ");
  const subject = `Task ${id}${origin && ` (${origin})`}`;
  const reserved = task.reserved ? `, with ${formatUsd(task.reserved)} reserved` : "";
  if (!hasEnded(task))
    return `${subject} is ${status}${progress === null ? "" : ` (${progress}%)`}${reserved}.`;
  if (status !== "completed")
    return `${subject} ${status}${error ? ` (${error.code}): ${error.message}` : "."}`;
  const detail = result_data === null ? "It gave no output." : JSON.stringify(result_data);
  return `${subject} completed${cost ? ` for ${formatUsd(cost)}` : ""}. ${results.map(({ url, stored_url }) => stored_url ?? url).join(" ") || detail}`;
}

/** The list does not say what is reserved for a running task, so those are read. */
async function withReservations<T extends Task>(
  { tasks }: EvoLink,
  listed: T[],
  { signal }: CallOptions,
): Promise<T[]> {
  const ids = listed.flatMap((task) => (hasEnded(task) ? [] : task.id));
  const found = await tasks.getMany(ids, { signal, timeoutMs: 3000 }).catch(() => undefined);
  return listed.map((task) => ({
    ...task,
    reserved: found?.tasks.find(({ id }) => id === task.id)?.reserved ?? task.reserved,
  }));
}
