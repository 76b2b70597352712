import * as z from "zod/mini";
import { identify, readAliases } from "../catalog/resolve-model.js";
import { parseArguments } from "../core/arguments.js";
import { invalid, toEvoLinkError } from "../core/errors.js";
import type { ClientCall } from "../ledger/context.js";
import { Entry } from "../ledger/entry.js";
import { modelOf } from "../ledger/holds.js";
import { historyOf } from "../ledger/ledger.js";
import type { Acceptance, Payload } from "../ledger/records.js";
import { recordedPayload } from "../ledger/request-log.js";
import { storedIdSchema } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import type { Task } from "../service/task.js";
import { readTask, taskIdSchema } from "./read.js";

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
  const entry = new Entry(call, parseArguments(storedIdSchema, id, "client_request_id"));
  try {
    await entry.refresh();
    if (entry.isForeign) throw nothingUnresolved();
    if ("task_id" in resolution) await recordTask(call, entry, resolution.task_id);
    else if ("abandon" in resolution) await abandon(entry);
    else if (!(await entry.retire()))
      throw invalid(
        "client_request_id",
        "Has a task, or an attempt that may make one.",
        "idempotency_conflict",
      );
  } catch (thrown) {
    const failure = { type: "not_sent", error: toEvoLinkError(thrown) } as const;
    throw withVerdict(failure, await historyOf(entry), { client_request_id: id });
  }
}

async function recordTask(call: ClientCall, entry: Entry, task_id: string): Promise<void> {
  const { accepted, open } = entry.history;
  if (accepted?.task_id === task_id) return entry.mend();
  if (accepted) throw alreadyRecorded(accepted);
  if (!open[0]) throw nothingUnresolved();
  const task = await readTask(call, task_id);
  await checkModel(call, task, recordedPayload(entry.history));
  const { request_hash, approved } = open[0];
  const reserved_uc = task.reserved?.uc ?? null;
  await entry.log.add("accepted", { version: 1, request_hash, task_id, reserved_uc, approved });
  await (await entry.refresh()).mend();
}

async function abandon(entry: Entry): Promise<void> {
  const { accepted, open, next } = entry.history;
  if (accepted) throw alreadyRecorded(accepted);
  if (next === 0) throw nothingUnresolved();
  await entry.close(open, "abandoned");
}

function alreadyRecorded({ task_id }: Acceptance): Error {
  return invalid("client_request_id", `Is already recorded as task ${task_id}.`);
}

function nothingUnresolved(): Error {
  return invalid("client_request_id", "The journal holds no unresolved request under this id.");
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
