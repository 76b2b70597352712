import * as z from "zod/mini";
import type { EvoLink } from "../client.js";
import { integer, text } from "../core/arguments.js";
import { invalid } from "../core/errors.js";
import { formatUsd } from "../core/money.js";
import { typeOfName } from "../files/media-file.js";
import type { CallOptions } from "../http/call.js";
import { parseUrl } from "../http/urls.js";
import { listShape } from "../tasks/list.js";
import { hasEnded, type Task } from "../tasks/task.js";
import { TaskFailedError, WaitTimeoutError } from "../tasks/task-errors.js";
import { TIME_HELP, timeShape } from "./account-tools.js";
import { defineTool, reply, type Tool, type ToolContent, type ToolResult } from "./tool.js";

const taskId = text(4, 128);

const BILLING_NOTES: Record<string, string> = {
  failed: "A failed task is not charged; the credits reserved for it return by themselves.",
  cancelled: "Nothing is promised of a cancelled task's cost; check the balance.",
};

export function taskTools(client: EvoLink): Tool[] {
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
      run: async ({ task_id, wait_seconds }, options) => {
        const reading =
          wait_seconds === 0
            ? tasks.get(task_id, { ...options, timeoutMs: 15_000 })
            : lookAt(client, task_id, wait_seconds, options);
        return taskReply(await reading);
      },
    }),
    defineTool({
      name: "list_tasks",
      title: "List tasks",
      description:
        "Free. Reads up to 50 tasks by id, or a page of the whole account's history. An empty page does not prove that nothing was submitted.",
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
      run: async ({ task_ids, limit, ...filters }, options) => {
        if (!task_ids) {
          const page = await tasks.list({ ...filters, limit }, options);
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
        const found = await tasks.getMany(task_ids, options);
        return reply(
          [
            ...found.tasks.map(describeTask),
            found.missing.length > 0 && `Not found: ${found.missing.join(", ")}`,
          ],
          found,
          found.tasks.flatMap(linksOf),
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
  options: CallOptions,
): Promise<Task> {
  return tasks.wait(id, { ...options, timeoutMs: seconds * 1000 }).catch((error: unknown) => {
    if ((error instanceof TaskFailedError || error instanceof WaitTimeoutError) && error.task)
      return error.task;
    throw error;
  });
}

export function taskReply(task: Task, more: object = {}): ToolResult {
  const { id, status, progress, results, cost } = task;
  const data = { ...more, task_id: id, status, progress, results, cost, task };
  if (status === "completed") return reply([describeTask(task)], data, linksOf(task));
  if (!hasEnded(task)) {
    const next_step = `Call get_task with task_id ${id}.`;
    return reply([describeTask(task), next_step], { ...data, next_step });
  }
  const { code, message, next_step } = new TaskFailedError(task);
  const error = { ...task.error, code, message: task.error?.message ?? message };
  return reply([describeTask(task), next_step], {
    ...data,
    error,
    billing_note: BILLING_NOTES[status],
    next_step,
  });
}

function describeTask(task: Task): string {
  const { id, status, progress, cost, error, results, result_data } = task;
  if (!hasEnded(task))
    return `Task ${id} is ${status}${progress === null ? "" : ` (${progress}%)`}.`;
  if (status !== "completed")
    return `Task ${id} ${status}${error ? ` (${error.code}): ${error.message}` : "."}`;
  const detail = result_data === null ? "It gave no output." : JSON.stringify(result_data);
  return `Task ${id} completed${cost ? ` for ${formatUsd(cost)}` : ""}. ${results.map(({ url }) => url).join(" ") || detail}`;
}

function linksOf({ id, results }: Task): ToolContent[] {
  return results.map(({ url, kind }, index) => {
    const mimeType = typeOfName(parseUrl(url)?.pathname ?? "");
    return {
      type: "resource_link",
      uri: url,
      name: `${id} ${kind} ${index + 1}`,
      ...(mimeType && { mimeType }),
    };
  });
}
