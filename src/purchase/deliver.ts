import { sleep, throwIfStopped } from "../core/deadline.js";
import { annotate, EvoLinkError, OutcomeUnknownError, toEvoLinkError } from "../core/errors.js";
import { accountOf, type Call } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import type { Approved, Attempt } from "./journal/records.js";
import type { History, RequestLog } from "./journal/request-log.js";
import { type Draft, recall } from "./plan.js";
import { checkResendWindow, doubt, post, RECONCILE, type Receipt, settlesEarlier } from "./post.js";
import { idempotencyKey } from "./request.js";

/** One request on its way. */
export interface Item {
  index: number;
  hash: string;
  log: RequestLog;
  history: History;
  /** When an attempt that only a `resume` report knows of may have made a task. */
  doubtedSince?: number;
}

export interface Delivery extends Receipt {
  approved: Approved;
  warning?: string;
}

/** A worker that has just claimed the same request is alive, so it gets a moment to finish before this one repeats it. */
const PAUSES_FOR_RIVAL_MS = [20, 40, 80, 160, 320, 640, 1280];
const MOST_CLAIMS = 16;

/** Gets one request accepted at most once: record the attempt, send it, record the outcome. */
export async function deliver(call: Call, item: Item, draft: Draft | undefined): Promise<Delivery> {
  const { log, hash } = item;
  let { history } = item;
  if (history.accepted) return replay(history.accepted);
  // A request with no open attempt has been through approval, and so has a draft.
  const content = history.open[0]?.attempt ?? (await (draft as Draft)(call, item.index));
  const credential = await requireKey(call);
  const account = accountOf(call, credential);

  for (let claims = 0; !history.accepted; claims++) {
    if (claims === MOST_CLAIMS) throw neverClaimed();
    const earlier = history.open[0]?.attempt;
    if (earlier) checkResend(earlier, account);
    throwIfStopped(call.signal);
    const { type, body, approved } = earlier ?? content;
    const attempt: Attempt = {
      version: 1,
      request_hash: hash,
      account,
      started_at: Date.now(),
      type,
      body,
      approved,
    };
    if (await log.claim(history.next, attempt))
      return send(call, { ...item, history }, attempt, credential);
    history = await awaitRival(call, log, history.next);
    recall(history, hash);
  }
  return replay(history.accepted);
}

/** Makes an error speak for every attempt under its id, and not only for this call. */
export async function speakForId(thrown: unknown, log: RequestLog): Promise<EvoLinkError> {
  const error = toEvoLinkError(thrown);
  annotate(error, { client_request_id: log.id, retry: error.retry ?? "same_id" });
  const history = await log.read().catch(() => undefined);
  const retry = error.retry === "reconcile" ? "reconcile" : "same_id";
  if (history?.accepted)
    return annotate(error, { charge: "accepted", task_id: history.accepted.task_id, retry });
  return error.charge === "none" && history?.open.length !== 0
    ? annotate(error, { charge: "possible", retry })
    : error;
}

async function send(
  call: Call,
  { log, history, doubtedSince }: Item,
  attempt: Attempt,
  credential: string,
): Promise<Delivery> {
  const { type, body, request_hash, approved } = attempt;
  const since = Math.min(
    ...history.open.map((open) => open.attempt.started_at),
    doubtedSince ?? attempt.started_at,
  );
  let receipt: Receipt;
  try {
    receipt = await post(call, {
      type,
      body,
      idempotencyKey: idempotencyKey(log.id),
      credential,
      since,
    });
  } catch (thrown) {
    const error = toEvoLinkError(thrown);
    if (error.charge !== "none") throw error;
    const settled = settlesEarlier(error);
    const closed = settled
      ? [...history.open.map(({ number }) => number), history.next]
      : [history.next];
    // If this fails the attempt stays open, which errs on the safe side.
    await log.close(closed, "refused").catch(() => undefined);
    throw !settled && (history.open.length > 0 || doubtedSince !== undefined)
      ? doubt(error)
      : error;
  }

  const { task_id, reserved_uc } = receipt;
  const warning = await log
    .accept({ version: 1, request_hash, task_id, reserved_uc, approved })
    .then(
      () => undefined,
      (error: EvoLinkError) =>
        `Task ${task_id} was accepted but not recorded, so keep its id. ${error.message}`,
    );
  return { approved, warning, ...receipt };
}

function replay({ task_id, reserved_uc, approved }: NonNullable<History["accepted"]>): Delivery {
  return { task_id, reserved_uc, approved, replayed: true };
}

function checkResend(earlier: Attempt, account: string): void {
  checkResendWindow(earlier.started_at);
  if (earlier.account === account) return;
  throw new OutcomeUnknownError(
    "An attempt under another API key may have created a task, and this key might be charged again for it.",
    {
      code: "credential_changed",
      charge: "possible",
      retry: "reconcile",
      next_step: `Call again with the original key. Otherwise: ${RECONCILE}`,
    },
  );
}

function neverClaimed(): EvoLinkError {
  return new EvoLinkError(`The journal refused ${MOST_CLAIMS} claims on this request in a row.`, {
    code: "journal_unavailable",
    next_step:
      "Check that its setIfAbsent returns true when it stores the value, then call again with the same client_request_id.",
  });
}

async function awaitRival(call: Call, log: RequestLog, number: number): Promise<History> {
  let history = await log.read();
  for (const pause of PAUSES_FOR_RIVAL_MS) {
    const isSettled = history.next > number && !history.open.some((open) => open.number === number);
    if (history.accepted || isSettled) break;
    await sleep(pause, call.signal);
    history = await log.read();
  }
  return history;
}
