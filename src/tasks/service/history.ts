import * as z from "zod/mini";
import { integer, lenient } from "../../core/arguments.js";
import type { Call } from "../../http/call.js";
import { requestJson, withQuery } from "../../http/request.js";
import type { Task } from "./task.js";
import { toTask, wireTaskSchema } from "./task.js";

const pageSchema = z.object({
  data: z.nullable(z.array(lenient(wireTaskSchema))),
  total: z.number(),
  page_size: lenient(integer(1)),
});

export type HistoryFilters = Partial<Record<"status" | "type" | "model", string>>;

export interface HistoryPage {
  rows: Task[];
  malformed: number;
  total: number;
  page_size: number;
  hasNext: boolean;
}

/** One page as the service lists it: without links or error codes. */
export async function fetchHistoryPage(
  call: Call,
  filters: HistoryFilters,
  page: number,
  size: number,
): Promise<HistoryPage> {
  const url = withQuery(`${call.baseUrl}/v1/tasks`, { page, page_size: size, ...filters });
  const answer = await requestJson(call, { url }, pageSchema);
  const [listed, page_size] = [answer.data ?? [], answer.page_size ?? size];
  const rows = listed.flatMap((row) => (row ? toTask(row) : []));
  const hasNext = listed.length > 0 && page * page_size < answer.total;
  return { rows, malformed: listed.length - rows.length, total: answer.total, page_size, hasNext };
}

/**
 * Yields the history back to `since`, in Unix seconds. Pages go by offset, so a new task pushes a row onto
 * the next page; each is still yielded once. A row with no time is kept, since it may be the one that is sought.
 */
export async function* historySince(
  call: Call,
  since: number,
  filters: HistoryFilters = {},
  first = 1,
  size = 50,
): AsyncGenerator<HistoryPage, void> {
  const seen = new Set<string>();
  for (let page = first; ; page++) {
    const read = await fetchHistoryPage(call, filters, page, size);
    const rows = read.rows.filter(
      ({ id, created_at }) => (created_at ?? since) >= since && seen.size < seen.add(id).size,
    );
    yield { ...read, rows };
    if (!read.hasNext || (read.rows.at(-1)?.created_at ?? since) < since) return;
  }
}
