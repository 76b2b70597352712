import * as z from "zod/mini";
import type { ClientCall } from "../client/context.js";
import type { Money } from "../core/amounts.js";
import { integer, parseArguments } from "../core/arguments.js";
import { unlessAborted } from "../core/deadline.js";
import { toEvoLinkError } from "../core/errors.js";
import { sumMoney } from "../core/money.js";
import { toWindow } from "../core/time.js";
import { type ListParams, listShape, readRows } from "../tasks/list.js";
import { readTasks } from "../tasks/read.js";
import type { Task } from "../tasks/service/task.js";
import { hasEnded } from "../tasks/service/task.js";

/** Which tasks to sum. `since` defaults to `30d`. */
export interface UsageParams extends Pick<ListParams, "since" | "until" | "model" | "type"> {
  /** Pages of 50 tasks to scan, 1 to 20. Default: 5. */
  max_pages?: number;
}

/** Counts and reported costs of some tasks. */
export interface UsageTotals {
  /** Of any status. */
  tasks: number;
  /** Those that completed. */
  completed_tasks: number;
  /** The sum of the costs that completed tasks report. */
  reported_cost: Money;
  /** Completed tasks that report none. They are not in the sum, and were not free. */
  missing_cost_tasks: number;
}

/** How much of the history a usage report saw. */
export interface UsageCoverage {
  /** Pages that were read. */
  pages_scanned: number;
  /** Distinct tasks on them, in the window or not. */
  tasks_scanned: number;
  /** What the service says it holds for the filters. */
  total_retained: number;
  /** As in the totals. */
  missing_cost_tasks: number;
  /** Rows that could not be read or have no time. */
  malformed_rows: number;
  /** The scan stopped before the last page that it needed. */
  truncated: boolean;
  /** Tasks came or went during the scan. */
  concurrent_change_detected: boolean;
  /** Every retained task since `since` was seen, once. */
  complete_for_retained_tasks: boolean;
  /** Why a later page could not be read, if that ended the scan. */
  error: string | null;
}

/** What the account's retained tasks report having cost. It is not an invoice. */
export interface Usage {
  /** Over the whole window. */
  totals: UsageTotals;
  /** The same for each model, dearest first. */
  by_model: (UsageTotals & { model: string })[];
  /** Tasks that have not ended, and what the service holds for them; `null` if it has not said. */
  running: { tasks: number; reserved: Money | null };
  /** Task counts. */
  by_status: Record<string, number>;
  /** Read this before trusting the totals. */
  coverage: UsageCoverage;
  /** ISO 8601. */
  as_of: string;
}

const { since, until, model, type } = listShape;
export const usageShape = { since, until, model, type, max_pages: z._default(integer(1, 20), 5) };

export async function readUsage(call: ClientCall, given: UsageParams): Promise<Usage> {
  const { max_pages, ...params } = parseArguments(z.strictObject(usageShape), given);
  const window = toWindow({ ...params, since: params.since ?? "30d" }, call.clock.now());
  const as_of = new Date(call.clock.now()).toISOString();
  const { rows, coverage } = await scan(call, params, max_pages, window.since);
  const tasks = rows.filter(
    ({ created_at }) =>
      created_at !== null && created_at >= window.since && created_at <= window.until,
  );
  const totals = sum(tasks);
  const by_model = groups(tasks, (task) => task.model ?? "unknown").map(([name, group]) => ({
    model: name,
    ...sum(group),
  }));
  return {
    totals,
    running: await sumRunning(
      call,
      tasks.filter((task) => !hasEnded(task)),
    ),
    by_model: by_model.sort((a, b) => Number(b.reported_cost.uc) - Number(a.reported_cost.uc)),
    by_status: Object.fromEntries(
      groups(tasks, (task) => task.status).map(([status, group]) => [status, group.length]),
    ),
    coverage: { ...coverage, missing_cost_tasks: totals.missing_cost_tasks },
    as_of,
  };
}

async function scan(
  call: ClientCall,
  filters: Pick<ListParams, "model" | "type">,
  maxPages: number,
  since: number,
): Promise<{ rows: Task[]; coverage: Omit<UsageCoverage, "missing_cost_tasks"> }> {
  const pages = [await readRows(call, filters, 1, 50)];
  let error: string | null = null;
  // Tasks come newest first, so no page after one that reaches past `since` is needed.
  const isPast = (): boolean => (pages.at(-1)?.rows.at(-1)?.created_at ?? since) < since;
  const hasMore = (): boolean => pages.at(-1)?.hasNext === true && !isPast();
  while (hasMore() && pages.length < maxPages && error === null) {
    try {
      pages.push(await readRows(call, filters, pages.length + 1, 50));
    } catch (thrown) {
      if (toEvoLinkError(thrown).code === "aborted") throw thrown;
      error = toEvoLinkError(thrown).message;
    }
  }
  const listed = pages.flatMap((page) => page.rows);
  const rows = [...new Map(listed.map((row) => [row.id, row])).values()];
  const total_retained = pages.at(-1)?.total ?? 0;
  const malformed_rows =
    pages.reduce((count, page) => count + page.malformed, 0) +
    rows.filter((row) => row.created_at === null).length;
  const concurrent_change_detected =
    rows.length < listed.length || pages.some(({ total }) => total !== total_retained);
  const coverage = {
    pages_scanned: pages.length,
    tasks_scanned: rows.length,
    total_retained,
    malformed_rows,
    truncated: hasMore(),
    concurrent_change_detected,
    complete_for_retained_tasks:
      (rows.length === total_retained || isPast()) &&
      !concurrent_change_detected &&
      malformed_rows === 0,
    error,
  };
  return { rows, coverage };
}

/** The list does not say what is reserved, so those tasks are read. */
async function sumRunning(call: ClientCall, running: Task[]): Promise<Usage["running"]> {
  const ids = running.map(({ id }) => id);
  const found = await readTasks({ ...call, store: undefined }, ids).catch(
    (error) => void unlessAborted(call, error),
  );
  const amounts = found?.tasks.flatMap(({ reserved, cost }) => reserved ?? cost ?? []) ?? [];
  return { tasks: ids.length, reserved: amounts.length === ids.length ? sumMoney(amounts) : null };
}

function sum(tasks: Task[]): UsageTotals {
  const completed = tasks.filter(({ status }) => status === "completed");
  const costs = completed.flatMap(({ cost }) => cost ?? []);
  return {
    tasks: tasks.length,
    completed_tasks: completed.length,
    reported_cost: sumMoney(costs),
    missing_cost_tasks: completed.length - costs.length,
  };
}

function groups(tasks: Task[], nameOf: (task: Task) => string): [string, Task[]][] {
  return [...new Set(tasks.map(nameOf))].map((name) => [
    name,
    tasks.filter((task) => nameOf(task) === name),
  ]);
}
