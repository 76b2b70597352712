import * as z from "zod/mini";
import type { AccountCall } from "../client/context.js";
import { parseArguments } from "../core/arguments.js";
import { unlessAborted } from "../core/deadline.js";
import type { TimeInput } from "../core/time.js";
import { toWindow } from "../core/time.js";
import { owns } from "../journal/journal.js";
import { historySince } from "../tasks/service/history.js";
import type { Task } from "../tasks/service/task.js";
import { hasEnded } from "../tasks/service/task.js";
import { queryOf } from "./order.js";
import { ordersWithTasks, orderTable, tasksOf } from "./record.js";
import { settleOrder } from "./settle.js";
import { SLACK_MS } from "./twins.js";

/** Which part of the history to check. */
export interface AuditParams {
  /** Created at or after. */
  since: TimeInput;
  /** Created at or before. */
  until?: TimeInput;
}

/** The account's history, held against its orders. */
export interface Audit {
  /** Tasks that are those of its orders. */
  matched: number;
  /** Tasks that no order has, as the history lists them. */
  unexplained: Task[];
  /** The ids of orders whose task is not in the history. They stay spent. */
  missing: string[];
  /** The ids of orders whose bill was late or has changed, and has been taken over. */
  corrected: string[];
  /** False if a part of the history could not be read. `missing` then covers only the rest. */
  is_complete: boolean;
}

const paramsSchema = z.strictObject({
  since: z.custom((value) => value !== undefined, "Is required"),
  until: z.optional(z.unknown()),
});

export async function auditOrders(call: AccountCall, params: AuditParams): Promise<Audit> {
  const startedAt = call.clock.now();
  const window = toWindow(parseArguments(paramsSchema, params), startedAt);
  const audit: Audit = {
    matched: 0,
    unexplained: [],
    missing: [],
    corrected: [],
    is_complete: true,
  };
  const seen = new Set<string>();
  const slack = SLACK_MS / 1000;
  /** All that is newer than this has been read. */
  let readUntil = Number.POSITIVE_INFINITY;
  try {
    for await (const { rows, malformed } of historySince(call, window.since - slack)) {
      for (const { id } of rows) seen.add(id);
      const inWindow = ({ created_at }: Task): boolean =>
        created_at === null || (created_at >= window.since && created_at <= window.until);
      await checkPage(call, rows.filter(inWindow), audit);
      audit.is_complete &&= malformed === 0;
      if (audit.is_complete) readUntil = rows.at(-1)?.created_at ?? readUntil;
    }
  } catch (error) {
    const failure = unlessAborted(call, error);
    if (seen.size === 0) throw failure;
    audit.is_complete = false;
  }
  const since = audit.is_complete ? window.since : Math.max(window.since, readUntil + slack);
  for await (const order of orderTable(call).iterate(queryOf(call, { ...window, since }), 1000))
    if (order.task_id && !seen.has(order.task_id) && order.held_at <= startedAt)
      audit.missing.push(order.client_request_id);
  return audit;
}

async function checkPage(call: AccountCall, rows: Task[], audit: Audit): Promise<void> {
  const orders = await ordersWithTasks(
    call,
    rows.map(({ id }) => id),
  );
  for (const row of rows) {
    const order = orders.find((one) => tasksOf(one).includes(row.id));
    if (!order) audit.unexplained.push(row);
    if (order?.task_id !== row.id || !owns(call.account, order)) continue;
    audit.matched++;
    const { cost_uc } = hasEnded(row) ? await settleOrder(call, order, row, "audit") : order;
    if (order.state !== "running" && cost_uc !== order.cost_uc)
      audit.corrected.push(order.client_request_id);
  }
}
