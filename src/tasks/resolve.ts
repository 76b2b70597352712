import * as z from "zod/mini";
import { identify, readAliases } from "../catalog/resolve-model.js";
import { parseArguments } from "../core/arguments.js";
import { invalid, toEvoLinkError } from "../core/errors.js";
import { recordedPayload } from "../purchase/approve.js";
import type { ClientCall } from "../purchase/context.js";
import { RequestLog } from "../purchase/journal/request-log.js";
import { modelOf, reconcileOrder } from "../purchase/orders/holds.js";
import { orderBookOf } from "../purchase/orders/order-book.js";
import type { Payload } from "../purchase/post.js";
import { summariseLogs } from "../purchase/recall.js";
import { storedIdSchema } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import { readTask, taskIdSchema } from "./read.js";
import type { Task } from "./task.js";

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
  if (!call.journal) throw invalid("journal", "tasks.resolve needs a client with a journal.");
  const log = new RequestLog(call, parseArguments(storedIdSchema, id, "client_request_id"));
  try {
    if ("retire" in resolution) await retire(log);
    else await record(call, log, "task_id" in resolution ? resolution.task_id : undefined);
    const book = orderBookOf(call);
    const order = await book?.get(id);
    if (book && order) await reconcileOrder(call, book, order, 0);
  } catch (thrown) {
    const failure = { type: "not_sent", error: toEvoLinkError(thrown) } as const;
    throw withVerdict(failure, await summariseLogs([log]), { client_request_id: id });
  }
}

async function record(
  call: ClientCall,
  log: RequestLog,
  task_id: string | undefined,
): Promise<void> {
  const history = await log.read();
  const { accepted, open, next } = history;
  if (accepted && accepted.task_id === task_id) return;
  if (accepted)
    throw invalid("client_request_id", `Is already recorded as task ${accepted.task_id}.`);
  if (!task_id && next > 0) return log.close(open, "abandoned");
  if (!task_id || !open[0])
    throw invalid("client_request_id", "The journal holds no unresolved request under this id.");

  const task = await readTask(call, task_id);
  await checkModel(call, task, recordedPayload(history));
  const { request_hash, approved } = open[0];
  const reserved_uc = task.reserved?.uc ?? null;
  await log.add("accepted", { version: 1, request_hash, task_id, reserved_uc, approved });
}

/** It competes for the next attempt's number, so either it wins or a worker that sends does. */
async function retire(log: RequestLog): Promise<void> {
  const { accepted, open, next, isRetired } = await log.read();
  if (isRetired || (!accepted && open.length === 0 && (await log.takeNumber(next, true)))) return;
  throw invalid(
    "client_request_id",
    "Has a task, or an attempt that may make one.",
    "idempotency_conflict",
  );
}

async function checkModel(call: ClientCall, task: Task, sent: Payload | undefined): Promise<void> {
  if (!sent || !task.model) return;
  const model = modelOf(sent.body) ?? "";
  const { entries } = task.model === model ? { entries: [] } : await readAliases(call);
  const nameOf = (name: string): string =>
    identify(call, name, entries)
      .id.toLowerCase()
      .replace(/-beta$/, "");
  if (nameOf(task.model) !== nameOf(model))
    throw invalid(
      "resolution.task_id",
      `Is a task of ${task.model}, but the request was for ${model}.`,
    );
}
