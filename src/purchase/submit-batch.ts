import pLimit from "p-limit";
import { parseArguments } from "../core/arguments.js";
import { throwIfStopped } from "../core/deadline.js";
import { annotate, type EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { hashJson } from "../core/hash.js";
import { freezeInputs } from "../files/input-files.js";
import { type Call, type Context, openCall } from "../http/call.js";
import { type BatchReport, resumeSchema } from "./batch-report.js";
import type { Item } from "./deliver.js";
import { RequestLog } from "./journal/request-log.js";
import { emptyPlan, hashRequests, idReused, type Plan, planRequest, recall } from "./plan.js";
import { type BatchRequest, batchSchema, itemId } from "./request.js";
import { type BatchOptions, sendBatch } from "./send-batch.js";
import { requestIdOf } from "./submit.js";

/** Submits many generations under one approval. If it throws, this call has sent nothing. */
export async function submitBatch(
  context: Context,
  given: BatchRequest,
  options: BatchOptions = {},
): Promise<BatchReport> {
  const startedAt = Date.now();
  const id = requestIdOf(context, {
    client_request_id: given?.client_request_id ?? options.resume?.client_request_id,
  });
  let call: ReturnType<typeof openCall> | undefined;
  try {
    call = openCall(context, options);
    const { items, plan, inputs_hash } = await prepare(call, given, id, options.resume);
    const results = await sendBatch(call, items, plan, { ...options, startedAt });
    const complete = results.every(({ state }) => state === "accepted");
    return {
      client_request_id: id,
      complete,
      items: results,
      inputs_hash,
      started_at: options.resume?.started_at ?? startedAt,
      ...plan.approval,
    };
  } catch (error) {
    throw await speakForBatch(
      toEvoLinkError(error),
      new RequestLog(call ?? context, id),
      new RequestLog(call ?? context, itemId(id, 0)),
      options,
    );
  } finally {
    call?.close();
  }
}

/** Recalls, checks, prices and approves. Everything that can refuse the batch as a whole is here. */
async function prepare(
  call: Call,
  given: BatchRequest,
  id: string,
  resume: unknown,
): Promise<{ items: Item[]; plan: Plan; inputs_hash: string }> {
  throwIfStopped(call.signal);
  const { request, files } = await freezeInputs(parseArguments(batchSchema, given), call.signal);
  const hashes = hashRequests(request);
  const inputs_hash = hashJson(hashes);
  const report =
    resume === undefined ? undefined : parseArguments(resumeSchema, resume, "options.resume");
  if (report && report.client_request_id !== id)
    throw idReused("another batch than the one in `resume`");
  const log = new RequestLog(call, id);
  const checkInputs = (known: string | undefined): void => {
    if (known !== undefined && known !== inputs_hash)
      throw idReused("another model, list of inputs or order");
  };
  checkInputs(report?.inputs_hash);
  checkInputs(await log.batchHash());

  const reported = new Map(report?.items.map((item) => [item.index, item]));
  const items = await pLimit(32).map(hashes, async (hash, index): Promise<Item> => {
    throwIfStopped(call.signal);
    const item = { index, hash, log: new RequestLog(call, itemId(id, index)) };
    const { state, task_id, approved = null } = reported.get(index) ?? {};
    if (state !== "accepted" || !task_id) {
      const history = await item.log.read();
      return {
        ...item,
        history,
        doubtedSince:
          state === "outcome_unknown" && history.next === 0 ? report?.started_at : undefined,
      };
    }
    return {
      ...item,
      history: {
        accepted: { version: 1, request_hash: hash, task_id, reserved_uc: null, approved },
        open: [],
        next: 0,
      },
    };
  });

  const earlier = items.map(({ history, hash }) => recall(history, hash)?.approved);
  const plan = earlier.includes(undefined)
    ? await planRequest(call, request, files, earlier)
    : emptyPlan();
  await log.bindBatch(inputs_hash);
  checkInputs(await log.batchHash());
  return { items, plan, inputs_hash };
}

/** This call sent nothing, but an earlier one under the same id may have. */
async function speakForBatch(
  error: EvoLinkError,
  log: RequestLog,
  firstItem: RequestLog,
  { resume }: BatchOptions,
): Promise<EvoLinkError> {
  annotate(error, { client_request_id: log.id, retry: error.retry ?? "same_id" });
  const states = Array.isArray(resume?.items) ? resume.items.map((item) => item?.state) : [];
  const wasBegun = (await log.batchHash().catch(() => "unknown")) !== undefined;
  const hasTask =
    states.includes("accepted") ||
    (wasBegun && (await firstItem.read().catch(() => undefined))?.accepted);
  if (hasTask) return annotate(error, { charge: "accepted" });
  return wasBegun || states.includes("outcome_unknown")
    ? annotate(error, { charge: "possible" })
    : error;
}
