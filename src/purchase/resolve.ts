import * as z from "zod/mini";
import { parseArguments, text } from "../core/arguments.js";
import { invalid } from "../core/errors.js";
import type { Call } from "../http/call.js";
import { speakForId } from "./deliver.js";
import { RequestLog } from "./journal/request-log.js";
import { requestIdSchema } from "./request.js";

/** What you found out: the task that a request made, or that it made none. */
export type Resolution = { task_id: string } | { abandon: true };

const resolutionSchema = z.union(
  [z.strictObject({ task_id: text(1, 128) }), z.strictObject({ abandon: z.literal(true) })],
  "Must be { task_id } or { abandon: true }",
);

export async function resolveRequest(call: Call, id: string, given: Resolution): Promise<void> {
  const resolution = parseArguments(resolutionSchema, given, "resolution");
  if (!call.journal) throw invalid("journal", "tasks.resolve needs a client with a journal.");
  const log = new RequestLog(call, parseArguments(requestIdSchema, id, "client_request_id"));
  const { accepted, open, next } = await log.read();
  const task_id = "task_id" in resolution ? resolution.task_id : undefined;

  if (accepted && accepted.task_id === task_id) return;
  if (accepted)
    throw await speakForId(
      invalid("client_request_id", `Is already recorded as task ${accepted.task_id}.`),
      log,
    );
  if (!task_id && next > 0)
    return log.close(
      open.map(({ number }) => number),
      "abandoned",
    );
  const attempt = open[0]?.attempt;
  if (!task_id || !attempt)
    throw invalid("client_request_id", "The journal holds no unresolved request under this id.");
  await log.accept({
    version: 1,
    request_hash: attempt.request_hash,
    task_id,
    reserved_uc: null,
    approved: attempt.approved,
  });
}
