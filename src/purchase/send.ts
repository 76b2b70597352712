import { sleep, throwIfStopped } from "../core/deadline.js";
import { EvoLinkError, OutcomeUnknownError, toEvoLinkError } from "../core/errors.js";
import { accountOf } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import type { ApprovedOrder } from "./approve.js";
import { recordedPayload } from "./approve.js";
import type { ClientCall } from "./context.js";
import type { Acceptance, Approved, Attempt } from "./journal/records.js";
import type { History } from "./journal/request-log.js";
import type { Outcome } from "./outcome.js";
import { isReplayed, sendWithRetries } from "./outcome.js";
import type { Payload, Receipt } from "./post.js";
import { post } from "./post.js";
import type { Item } from "./recall.js";
import { readHistory } from "./recall.js";
import { RECONCILE } from "./verdict.js";

export type Accepted = Receipt & { approved: Approved };

/** What the items of one purchase are sent with. */
export interface Sender extends ApprovedOrder {
  call: ClientCall;
  /** The call that a POST runs under. In a batch, nothing interrupts it. */
  posting: ClientCall;
}

/** The service forgets an idempotency key after 24 hours, and would then charge again. */
const RESEND_WINDOW_MS = 23 * 3_600_000;

/** A worker that has just claimed the same request gets a moment to finish. */
const PAUSES_FOR_RIVAL_MS = [20, 40, 80, 160, 320, 640, 1280];
const MOST_CLAIMS = 16;

/** Gets one request accepted, at most once. It does not throw. */
export async function send(sender: Sender, item: Item): Promise<Outcome<Accepted>> {
  if (item.history.accepted) return replay(item.history.accepted);
  let payload = recordedPayload(item.history);
  try {
    // Approval is skipped only when every item has a task or a recorded payload.
    payload ??= (await sender.payloadOf?.(item)) as Payload;
  } catch (error) {
    return { type: "not_sent", error: toEvoLinkError(error) };
  }
  return sendWithRetries(sender.call, () => sendOnce(sender, item, payload));
}

/** Records an attempt, sends it, and records its outcome. */
async function sendOnce(sender: Sender, item: Item, own: Payload): Promise<Outcome<Accepted>> {
  const { call } = sender;
  const { log, hash: request_hash } = item;
  const key = await requireKey(call);
  const account = accountOf(call, key);

  for (let claims = 0; claims < MOST_CLAIMS; claims++) {
    const { accepted, open, next } = item.history;
    if (accepted) return replay(accepted);
    for (const earlier of open) checkResend(earlier, account, call.clock.now());
    throwIfStopped(call.signal);
    const { type, body, approved } = recordedPayload(item.history) ?? own;
    const started_at = call.clock.now();
    const attempt = {
      version: 1,
      request_hash,
      account,
      started_at,
      type,
      body,
      approved,
    } as const;
    if (await log.add(`attempt/${next}`, attempt)) {
      const outcome = await post(sender.posting, log.id, key, attempt);
      if (outcome.type === "accepted") call.cache.noteBought(outcome.value.task_id);
      return record(item, { ...attempt, number: next }, outcome);
    }
    await awaitRival(call, item);
  }
  throw new EvoLinkError(`The journal refused ${MOST_CLAIMS} claims on this request in a row.`, {
    code: "journal_unavailable",
    next_step: "Check that its setIfAbsent returns true when it stores the value, then call again.",
  });
}

async function record(
  item: Item,
  attempt: History["open"][number],
  outcome: Outcome<Receipt>,
): Promise<Outcome<Accepted>> {
  const { request_hash, approved, number } = attempt;
  if (outcome.type === "accepted") {
    const { task_id, reserved_uc } = outcome.value;
    await item.log.note("accepted", { version: 1, request_hash, task_id, reserved_uc, approved });
    return { type: "accepted", value: { ...outcome.value, approved } };
  }
  let open = [...item.history.open, attempt];
  if (outcome.type === "refused") {
    const closed = isReplayed(outcome.error) ? open : [attempt];
    // If this fails the attempts stay open, which is the safe side.
    await item.log.close(closed, "refused").catch(() => undefined);
    open = open.filter((other) => !closed.includes(other));
  }
  item.history = { open, next: number + 1 };
  return outcome;
}

function replay({ task_id, reserved_uc, approved }: Acceptance): Outcome<Accepted> {
  return { type: "accepted", value: { task_id, reserved_uc, approved, replayed: true } };
}

function checkResend(earlier: Attempt, account: string, now: number): void {
  if (now - earlier.started_at >= RESEND_WINDOW_MS)
    throw new OutcomeUnknownError(
      "An attempt made 23 hours ago or more may have created a task, and a repeat could now be charged again.",
      { code: "resend_window_expired", next_step: RECONCILE },
    );
  if (earlier.account && earlier.account !== account)
    throw new OutcomeUnknownError(
      "An attempt under another API key may have created a task, and this key might be charged again for it.",
      {
        code: "credential_changed",
        next_step: `Call again with the original key. Otherwise: ${RECONCILE}`,
      },
    );
}

async function awaitRival(call: ClientCall, item: Item): Promise<void> {
  const { next } = item.history;
  for (const pause of PAUSES_FOR_RIVAL_MS) {
    await sleep(pause, call);
    item.history = await readHistory(item);
    if (!item.history.open.some(({ number }) => number === next)) return;
  }
}
