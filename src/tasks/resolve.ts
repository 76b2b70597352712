import * as z from "zod/mini";
import { identify, readAliases } from "../catalog/resolve-model.js";
import type { AccountCall, ClientCall } from "../client/context.js";
import { parseArguments } from "../core/arguments.js";
import { invalid, toEvoLinkError } from "../core/errors.js";
import { withAccount } from "../orders/accounts.js";
import { historyOf, OrderHandle } from "../orders/handle.js";
import type { KeptOrder } from "../orders/record.js";
import { ordersWithTasks, storedIdSchema } from "../orders/record.js";
import { settleTask } from "../orders/settle-tasks.js";
import type { Acceptance } from "../orders/transitions.js";
import { accept, refuse } from "../orders/transitions.js";
import { plainModel, SLACK_MS, startOf, takeTask } from "../orders/twins.js";
import { withVerdict } from "../purchase/verdict.js";
import { taskIdSchema } from "./read.js";
import { fetchTask } from "./service/fetch-tasks.js";
import type { Task } from "./service/task.js";

/** The task that a request made, or that it made none, or that its id must never be sent again. */
export type Resolution = { task_id: string } | { abandon: true } | { retire: true };

const resolutionSchema = z.union(
  [
    z.strictObject({ task_id: taskIdSchema }),
    z.strictObject({ abandon: z.literal(true) }),
    z.strictObject({ retire: z.literal(true) }),
  ],
  "Must be { task_id }, { abandon: true } or { retire: true }",
);

export async function resolveRequest(
  call: ClientCall,
  id: string,
  given: Resolution,
): Promise<void> {
  const resolution = parseArguments(resolutionSchema, given, "resolution");
  const order = new OrderHandle(
    await withAccount(call),
    parseArguments(storedIdSchema, id, "client_request_id"),
  );
  try {
    await (await order.refresh()).catchUp();
    if (order.foreign) throw nothingUnresolved();
    if ("task_id" in resolution) await recordTask(order, resolution.task_id);
    else if ("abandon" in resolution) await abandon(order);
    else if (!(await order.retire()))
      throw invalid(
        "client_request_id",
        "Has a task, or an attempt that may make one.",
        "idempotency_conflict",
      );
  } catch (thrown) {
    const failure = { type: "not_sent", error: toEvoLinkError(thrown) } as const;
    throw withVerdict(failure, await historyOf([order]), { client_request_id: id });
  }
}

async function recordTask(order: OrderHandle, task_id: string): Promise<void> {
  const { call, accepted, open, record } = order;
  if (accepted?.task_id === task_id) return;
  if (accepted) throw alreadyRecorded(accepted);
  if (!record || !open[0]) throw nothingUnresolved();
  const task = await fetchTask(call, task_id);
  await checkModel(call, task, record);
  if ((task.created_at ?? Number.NaN) * 1000 < startOf(call, open[0]) - SLACK_MS)
    throw invalid("resolution.task_id", "Is older than the request's first attempt.");
  const owners = await ordersWithTasks(call, [task_id]);
  const isAnothers = owners.some((other) => other.task_id === task_id && other.key !== record.key);
  if (isAnothers || !(await takeTask(call, record, task_id)))
    throw invalid("resolution.task_id", "Belongs to another order.");
  const { request_hash, approved } = record;
  const found = { request_hash, approved, task_id, reserved_uc: task.reserved?.uc ?? null };
  await order.change((old) => (old.task_id ? undefined : accept(old, found, call.clock.now())));
  if (order.accepted && order.accepted.task_id !== task_id) throw alreadyRecorded(order.accepted);
  await settleTask({ ...call, store: undefined }, task);
}

async function abandon(order: OrderHandle): Promise<void> {
  const known = order.record?.attempt_count ?? 0;
  if (order.accepted) throw alreadyRecorded(order.accepted);
  if (known === 0) throw nothingUnresolved();
  await order.change((old) =>
    old.task_id ? undefined : refuse(old, ({ number }) => number < known),
  );
}

function alreadyRecorded({ task_id }: Acceptance): Error {
  return invalid("client_request_id", `Is already recorded as task ${task_id}.`);
}

function nothingUnresolved(): Error {
  return invalid("client_request_id", "The journal holds no unresolved request under this id.");
}

async function checkModel(call: AccountCall, task: Task, { model }: KeptOrder): Promise<void> {
  if (!model || !task.model) return;
  const { entries } = task.model === model ? { entries: [] } : await readAliases(call);
  const nameOf = (name: string): string => plainModel(identify(call, name, entries).id);
  if (nameOf(task.model) !== nameOf(model))
    throw invalid(
      "resolution.task_id",
      `Is a task of ${task.model}, but the request was for ${model}.`,
    );
}
