import * as z from "zod/mini";
import { MEDIA_TYPES, type MediaType } from "../catalog/reference.js";
import type { ClientCall, ClientContext } from "../client/context.js";
import { integer, parseArguments, text } from "../core/arguments.js";
import { toEvoLinkError } from "../core/errors.js";
import { type TimeInput, type TimeWindow, toWindow } from "../core/time.js";
import { type CallOptions, openCall } from "../http/call.js";
import { settleTasks } from "../orders/settle-tasks.js";
import { readChunk } from "./read.js";
import type { HistoryPage } from "./service/history.js";
import { fetchHistoryPage, historySince } from "./service/history.js";
import type { Task } from "./service/task.js";

/** Which of the account's tasks to list, newest first. */
export interface ListParams {
  /** `processing` includes pending tasks. */
  status?: "processing" | "completed" | "failed" | "cancelled";
  /** What they make. */
  type?: MediaType;
  /** An exact model id. */
  model?: string;
  /** Created at or after. The service has no time filter, so `list` applies it to the page that it fetched. */
  since?: TimeInput;
  /** Created at or before. */
  until?: TimeInput;
  /** From 1. Default: 1. */
  page?: number;
  /** Tasks on a page, 1 to 50. Default: 20 for `list`, 50 for `iterate`. */
  limit?: number;
}

/** A task from a list. */
export interface ListedTask extends Task {
  /** Set if its results or error could not be filled in. Reading it again is free. */
  details_reason?: "read_failed" | "invalid" | "not_returned";
}

/** One page of history. An empty one does not prove that a request made no task. */
export interface TaskPage {
  /** The page's tasks that lie in the time window. */
  tasks: ListedTask[];
  /** Tasks that match the filters, before the time window. */
  total: number;
  /** This page's number. */
  page: number;
  /** Its size. */
  page_size: number;
  /** `null` on the last page. */
  next_page: number | null;
  /** The last page's number. */
  last_page: number;
  /** `partial` if some tasks have a `details_reason`. */
  details_status: "complete" | "partial";
  /** Those tasks. */
  details_retry_task_ids: string[];
  /** Rows that could not be read, if there were any. */
  warnings: string[];
}

export const listShape = {
  status: z.optional(z.enum(["processing", "completed", "failed", "cancelled"])),
  type: z.optional(z.enum(MEDIA_TYPES)),
  model: z.optional(text(1, 128)),
  since: z.optional(z.unknown()),
  until: z.optional(z.unknown()),
  page: z.optional(integer(1, 100_000)),
  limit: z.optional(integer(1, 50)),
};

const paramsSchema = z.strictObject(listShape);

type Filters = Pick<ListParams, "status" | "type" | "model">;

/** One page as the service lists it, whose ended tasks are settled. */
export async function readRows(
  call: ClientCall,
  { status, type, model }: Filters,
  page: number,
  size: number,
): Promise<HistoryPage> {
  const read = await (call.history ?? fetchHistoryPage)(call, { status, type, model }, page, size);
  return { ...read, rows: await settleTasks(call, read.rows, "listed") };
}

export async function listTasks(call: ClientCall, given: ListParams): Promise<TaskPage> {
  const { page = 1, limit = 20, ...params } = parseArguments(paramsSchema, given);
  const window = toWindow(params, call.clock.now());
  const { rows, malformed, total, page_size, hasNext } = await readRows(call, params, page, limit);
  const tasks = await fillDetails(
    call,
    rows.filter((row) => mayLieIn(row, window)),
  );
  const details_retry_task_ids = tasks.filter((task) => task.details_reason).map(({ id }) => id);
  return {
    tasks,
    total,
    page,
    page_size,
    next_page: hasNext ? page + 1 : null,
    last_page: Math.max(1, Math.ceil(total / page_size)),
    details_status: details_retry_task_ids.length > 0 ? "partial" : "complete",
    details_retry_task_ids,
    warnings: malformed > 0 ? [`${malformed} rows of this page could not be read.`] : [],
  };
}

export async function* iterateTasks(
  context: ClientContext,
  given: ListParams,
  options: CallOptions | undefined,
): AsyncGenerator<ListedTask, void> {
  const { page, limit, status, type, model, ...params } = parseArguments(paramsSchema, given);
  const window = toWindow(params, context.clock.now());
  const call = openCall(context, options);
  try {
    for await (const { rows } of historySince(
      call,
      window.since,
      { status, type, model },
      page,
      limit,
    )) {
      const settled = await settleTasks(call, rows, "listed");
      yield* await fillDetails(
        call,
        settled.filter((row) => mayLieIn(row, window)),
      );
    }
  } finally {
    call.close();
  }
}

/** A row without a time is kept, since someone may be looking for a task that was paid for. */
function mayLieIn({ created_at }: Task, { since, until }: TimeWindow): boolean {
  return created_at === null || (created_at >= since && created_at <= until);
}

async function fillDetails(
  call: ClientCall,
  rows: (Task & { has_results?: unknown })[],
): Promise<ListedTask[]> {
  const ids = rows
    .filter(
      (row) => row.status === "failed" || (row.status === "completed" && row.has_results !== false),
    )
    .map(({ id }) => id);
  if (ids.length === 0) return rows;
  const found = await readChunk(call, ids, "history").catch((error: unknown) => {
    if (toEvoLinkError(error).code === "aborted") throw error;
  });
  return rows.map((row): ListedTask => {
    const task = found?.get(row.id);
    if (task)
      return {
        ...row,
        ...Object.fromEntries(Object.entries(task).filter(([, value]) => value !== null)),
      };
    if (!ids.includes(row.id)) return row;
    if (!found) return { ...row, details_reason: "read_failed" };
    return { ...row, details_reason: task === null ? "invalid" : "not_returned" };
  });
}
