import { sleep, stopError, throwIfStopped } from "../core/deadline.js";
import { EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { accountOf } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import type { ApprovedOrder } from "./approve.js";
import { recordedPayload } from "./approve.js";
import { backoffOf } from "./backoff.js";
import type { BatchControl } from "./batch-control.js";
import type { ClientCall } from "./context.js";
import { outwaitAttempt, withHeartbeat } from "./journal/heartbeat.js";
import { reconcileOrder, takeHold } from "./orders/holds.js";
import { orderBookOf } from "./orders/order-book.js";
import type { Outcome } from "./outcome.js";
import { sendWithRetries } from "./outcome.js";
import type { Payload } from "./post.js";
import { post } from "./post.js";
import type { Item } from "./recall.js";
import { readHistory } from "./recall.js";
import type { Accepted } from "./record.js";
import { recordAcceptance, recordOutcome } from "./record.js";
import { checkResend, isTooOld, startTime } from "./resend.js";

/** What the items of one purchase are sent with. */
export interface Sender extends ApprovedOrder {
  call: ClientCall;
  /** Absent for a single request. */
  batch?: BatchControl;
}

/** How long a single request waits for its turn while the client backs off. */
const LONGEST_BACKOFF_MS = 180_000;
const MOST_CLAIMS = 16;

/** Gets one request accepted, at most once. It does not throw. */
export async function send(sender: Sender, item: Item): Promise<Outcome<Accepted>> {
  const { call, batch, payloadOf } = sender;
  if (item.history.accepted) return recordAcceptance(call, item, item.history.accepted, true);
  let payload: Payload;
  try {
    // Approval is skipped only when every item has a task or a recorded payload.
    payload = recordedPayload(item.history) ?? ((await payloadOf?.(item)) as Payload);
  } catch (error) {
    return { type: "not_sent", error: toEvoLinkError(error) };
  }
  const retries = batch && call.maxRetries > 0 ? batch.sitsOut : undefined;
  const outcome = await sendWithRetries(
    { ...call, ...batch?.starting },
    () => sendOnce(sender, item, payload),
    retries,
  );
  // A hold may have been taken for an attempt that then could not be recorded.
  const book = outcome.type !== "accepted" && outcome.type !== "unknown" && orderBookOf(call);
  if (book && item.order) await reconcileOrder(call, book, item.order, 0).catch(() => undefined);
  return outcome;
}

/** Records an attempt, sends it, and records its outcome. */
async function sendOnce(sender: Sender, item: Item, own: Payload): Promise<Outcome<Accepted>> {
  const { call, batch, terms } = sender;
  const { log, hash: request_hash } = item;
  const key = await requireKey(call);
  const account = accountOf(call, key);
  const backoff = backoffOf(call, key);
  const book = orderBookOf(call);

  for (let claims = 0; claims < MOST_CLAIMS; claims++) {
    await awaitRivals(call, item, account);
    const { accepted, open, next: number } = item.history;
    if (accepted) return recordAcceptance(call, item, accepted, true);
    const patience = Math.min(call.clock.now() + LONGEST_BACKOFF_MS, call.endsAt);
    await backoff.turn(batch?.starting ?? call, batch?.windowEndsAt ?? patience);
    if (batch) await batch.checkStart(item);
    for (const earlier of open) checkResend(call, earlier, account);
    throwIfStopped(call.signal);

    const { type, body, approved } = recordedPayload(item.history) ?? own;
    if (book) await takeHold(call, book, item, { type, body, approved }, terms);
    const attempt = {
      version: 1,
      request_hash,
      account,
      type,
      body,
      approved,
      metadata: terms.metadata,
      ...startTime(call),
    } as const;
    if (await log.add(`attempt/${number}`, attempt)) {
      const posting = batch?.posting ?? call;
      const outcome = call.signal.aborted
        ? ({ type: "not_sent", error: stopError(call.signal) } as const)
        : await withHeartbeat(call, log, number, () => post(posting, log.id, key, attempt));
      backoff.observe(
        "error" in outcome ? outcome.error : undefined,
        attempt.started_at,
        call.clock.now(),
      );
      return recordOutcome(call, item, { number, ...attempt }, outcome);
    }
    await sleep(20, call);
    item.history = await readHistory(item);
  }
  throw new EvoLinkError(`The journal refused ${MOST_CLAIMS} claims on this request in a row.`, {
    code: "journal_unavailable",
    next_step: "Check that its setIfAbsent returns true when it stores the value, then call again.",
  });
}

/** Nobody sends while another worker's attempt is alive. */
async function awaitRivals(call: ClientCall, item: Item, account: string): Promise<void> {
  for (;;) {
    const { open, next } = item.history;
    const latest = open.at(-1);
    if (latest?.number !== next - 1 || latest.version !== 1 || latest.isOwn) return;
    if (isTooOld(call, latest)) return checkResend(call, latest, account);
    if (await outwaitAttempt(call, item.log, latest)) return;
    item.history = await readHistory(item);
  }
}
