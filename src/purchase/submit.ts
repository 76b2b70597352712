import { parseArguments } from "../core/arguments.js";
import { throwIfStopped } from "../core/deadline.js";
import { invalid } from "../core/errors.js";
import { type Money, toMoney } from "../core/money.js";
import { freezeInputs } from "../files/input-files.js";
import { type Call, type CheckOptions, type Context, openCall } from "../http/call.js";
import { deliver, speakForId } from "./deliver.js";
import { RequestLog } from "./journal/request-log.js";
import { type Approval, emptyPlan, hashRequests, planRequest, recall } from "./plan.js";
import {
  type GenerationRequest,
  generationSchema,
  newRequestId,
  requestIdSchema,
} from "./request.js";

/** A request that the service has accepted. */
export interface Submission extends Approval {
  /** For `tasks.wait` and `tasks.get`. */
  task_id: string;
  /** The id that was given, or the one that was made. */
  client_request_id: string;
  /** The task came from an earlier attempt under this id, so this one bought nothing. */
  replayed: boolean;
  /** What the service holds until the task ends, if it said. */
  reserved: Money | null;
}

/** Submits one paid generation. Everything that can refuse runs before anything that costs. */
export async function submitGeneration(
  context: Context,
  given: GenerationRequest,
  options: CheckOptions | undefined,
): Promise<Submission> {
  const id = requestIdOf(context, given);
  let call: ReturnType<typeof openCall> | undefined;
  try {
    call = openCall(context, options);
    return await submitWithin(call, given, id);
  } catch (error) {
    throw await speakForId(error, new RequestLog(call ?? context, id));
  } finally {
    call?.close();
  }
}

export function requestIdOf(
  { journal }: Context,
  request: { client_request_id?: string } | undefined,
): string {
  const id = request?.client_request_id;
  if (id !== undefined) return parseArguments(requestIdSchema, id, "client_request_id");
  if (journal)
    throw invalid(
      "client_request_id",
      "Is required with a journal, since a generated id would die with its process.",
    );
  return newRequestId();
}

async function submitWithin(call: Call, given: GenerationRequest, id: string): Promise<Submission> {
  throwIfStopped(call.signal);
  const { request, files } = await freezeInputs(
    parseArguments(generationSchema, given),
    call.signal,
  );
  const [hash = ""] = hashRequests(request);
  const log = new RequestLog(call, id);
  const history = await log.read();
  const { approval, draft } = recall(history, hash)
    ? emptyPlan()
    : await planRequest(call, request, files);
  const { task_id, replayed, reserved_uc, warning } = await deliver(
    call,
    { index: 0, hash, log, history },
    draft,
  );
  if (warning) approval.warnings.push(warning);
  return {
    task_id,
    client_request_id: id,
    replayed,
    reserved: reserved_uc === null ? null : toMoney(reserved_uc),
    ...approval,
  };
}
