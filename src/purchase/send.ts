import { sleep, stopError, throwIfStopped } from "../core/deadline.js";
import { EvoLinkError, toEvoLinkError } from "../core/errors.js";
import { emit } from "../core/events.js";
import { sortedJson } from "../core/json.js";
import { toMoney } from "../core/money.js";
import { accountOf } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import type { ClientCall } from "../ledger/context.js";
import type { AttemptOutcome, Entry } from "../ledger/entry.js";
import { budgetExceeded, makeRoom } from "../ledger/make-room.js";
import type { Acceptance, Payload } from "../ledger/records.js";
import { recordedPayload } from "../ledger/request-log.js";
import { checkResend } from "../ledger/resend.js";
import { backoffOf } from "./backoff.js";
import type { BatchControl } from "./batch/batch-control.js";
import type { Outcome } from "./outcome.js";
import { isReplayed, sendWithRetries } from "./outcome.js";
import type { Receipt } from "./post.js";
import { post } from "./post.js";
import type { PreparedPurchase } from "./prepare.js";
import { approvedPrice } from "./prepare.js";
import type { Item } from "./recall.js";
import { recallAgain } from "./recall.js";
import type { Accepted, Sender } from "./sender.js";

/** How long a single request waits for its turn while the client backs off. */
const LONGEST_BACKOFF_MS = 180_000;
/** How often a request may lose its claim to another worker, or its room in a budget. */
const MOST_CLAIMS = 16;

/** Gets one request accepted, at most once. It does not throw. */
export async function send(
  sender: Sender,
  item: Item,
  batch?: BatchControl,
): Promise<Outcome<Accepted>> {
  const { call } = sender;
  const { entry } = item;
  if (entry.history.accepted) return replay(call, entry, entry.history.accepted);
  let payload: Payload;
  try {
    payload = recordedPayload(entry.history) ?? (await toPayload(sender, item));
  } catch (error) {
    return { type: "not_sent", error: toEvoLinkError(error) };
  }
  const outcome = await sendWithRetries(
    { ...call, ...batch?.starting },
    () => sendOnce(sender, item, payload, batch),
    call.maxRetries > 0 ? batch?.waitsOut : undefined,
  );
  if (outcome.type !== "accepted" && outcome.type !== "unknown") await entry.releaseUnused();
  return outcome;
}

/** Claims an attempt, sends it, and records its outcome. If it throws, it has sent nothing. */
async function sendOnce(
  { call, request, budgets, beforeAttempt, patienceMs = LONGEST_BACKOFF_MS }: Sender,
  item: Item,
  own: Payload,
  batch: BatchControl | undefined,
): Promise<Outcome<Accepted>> {
  const { entry } = item;
  const key = await requireKey(call);
  const account = accountOf(call, key);
  const terms = { request_hash: item.hash, account, budgets, metadata: request.metadata };
  const backoff = backoffOf(call, key, request.model);

  for (let claims = 0; claims < MOST_CLAIMS; claims++) {
    if (claims > 0) await recallAgain(item);
    if (!(await entry.waitForRival())) continue;
    if (entry.history.accepted) return replay(call, entry, entry.history.accepted);
    const patience = Math.min(call.clock.now() + patienceMs, call.endsAt);
    await backoff.turn(batch?.starting ?? call, batch?.windowEndsAt ?? patience);
    if (batch) await batch.checkStart(item);
    for (const earlier of entry.history.open) checkResend(call, earlier, account);
    if (beforeAttempt) await beforeAttempt(entry);
    throwIfStopped(call.signal);

    const payload = recordedPayload(entry.history) ?? own;
    const claim = await entry.claim(payload, terms);
    if (claim.type === "claimed") {
      const outcome = call.signal.aborted
        ? ({ type: "not_sent", error: stopError(call.signal) } as const)
        : await entry.whileSending(() => post(batch?.posting ?? call, entry.id, key, payload));
      backoff.observe(
        "error" in outcome ? outcome.error : undefined,
        claim.attempt.started_at,
        call.clock.now(),
      );
      await entry.record(toAttemptOutcome(outcome));
      if (outcome.type !== "accepted") return outcome;
      return announce(call, entry, { ...outcome.value, approved: payload.approved });
    }
    if (claim.type === "over_budget") {
      const [shortage] = await makeRoom(call, budgets, claim.needed_uc);
      if (shortage) throw budgetExceeded(shortage, claim.needed_uc);
    } else await sleep(20, call);
  }
  throw new EvoLinkError(`The journal refused ${MOST_CLAIMS} claims on this request in a row.`, {
    code: "journal_unavailable",
    next_step: "Check that its setIfAbsent returns true when it stores the value, then call again.",
  });
}

/** Uploads an item's files, and gives what to send. */
async function toPayload(
  { request, upload, ...sender }: Sender,
  { index }: Item,
): Promise<Payload> {
  const prepared = sender.prepared as PreparedPurchase;
  const { model, items } = prepared.checked;
  const input = await upload(items[index]?.input ?? {});
  return {
    type: prepared.type,
    body: sortedJson({ ...input, model, callback_url: request.callback_url }),
    approved: approvedPrice(prepared, index),
  };
}

function toAttemptOutcome(outcome: Outcome<Receipt>): AttemptOutcome {
  if (outcome.type === "accepted") return { type: "accepted", ...outcome.value };
  if (outcome.type === "unknown") return { type: "unknown" };
  return { type: "refused", replayed: isReplayed(outcome.error) };
}

/** The task of an earlier call, with no request. */
async function replay(
  call: ClientCall,
  entry: Entry,
  accepted: Acceptance,
): Promise<Outcome<Accepted>> {
  await entry.accept(accepted);
  return announce(call, entry, { ...accepted, replayed: true });
}

function announce(call: ClientCall, { id }: Entry, value: Accepted): Outcome<Accepted> {
  const { task_id, replayed, reserved_uc } = value;
  const reserved = reserved_uc === null ? null : toMoney(reserved_uc);
  emit(call, { type: "accepted", client_request_id: id, task_id, replayed, reserved });
  return { type: "accepted", value };
}
