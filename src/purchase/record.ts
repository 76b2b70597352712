import { messageOf } from "../core/errors.js";
import { emit } from "../core/events.js";
import { toMoney } from "../core/money.js";
import type { ClientCall } from "./context.js";
import type { Acceptance, Approved } from "./journal/records.js";
import type { RequestHistory } from "./journal/request-log.js";
import { newOrder, recordTask, releaseHold } from "./orders/holds.js";
import { orderBookOf } from "./orders/order-book.js";
import type { Outcome } from "./outcome.js";
import { isReplayed } from "./outcome.js";
import type { Receipt } from "./post.js";
import type { Item } from "./recall.js";

export type Accepted = Receipt & { approved: Approved };

/** Records how an attempt ended, in the journal and on the item's order. It does not throw. */
export async function recordOutcome(
  call: ClientCall,
  item: Item,
  attempt: RequestHistory["open"][number],
  outcome: Outcome<Receipt>,
): Promise<Outcome<Accepted>> {
  const { request_hash, approved, number } = attempt;
  if (outcome.type === "accepted") {
    const { task_id, reserved_uc, replayed } = outcome.value;
    const accepted = { version: 1, request_hash, task_id, reserved_uc, approved } as const;
    call.cache.noteBought(task_id);
    await item.log.accept(accepted);
    return recordAcceptance(call, item, { ...attempt, ...accepted }, replayed);
  }
  const own = { ...attempt, isOwn: true };
  let open = [...item.history.open, own];
  if (outcome.type !== "unknown") {
    const closed = isReplayed(outcome.error) ? open : [own];
    open = open.filter((other) => !closed.includes(other));
    const book = orderBookOf(call);
    try {
      await item.log.close(closed, "refused");
      if (book && item.order && open.length === 0)
        item.order = await releaseHold(book, item.order, number);
    } catch {
      // The attempt stays open or its hold stays taken, which is the safe side.
    }
  }
  item.history = { open, next: number + 1 };
  return outcome;
}

/** Puts a task on its order, whether this call has bought it or an earlier one. */
export async function recordAcceptance(
  call: ClientCall,
  item: Item,
  accepted: Acceptance,
  replayed: boolean,
): Promise<Outcome<Accepted>> {
  const { task_id, reserved_uc, approved } = accepted;
  const { log } = item;
  item.history = { ...item.history, accepted };
  const book = orderBookOf(call);
  try {
    if (book)
      item.order = await recordTask(
        book,
        item.order ?? (await book.get(log.id)),
        accepted,
        newOrder(call, item, accepted),
      );
  } catch (error) {
    log.warnings.push(
      `The order of task ${task_id} was not updated; orders.sync will do it. ${messageOf(error)}`,
    );
  }
  const reserved = reserved_uc === null ? null : toMoney(reserved_uc);
  emit(call, { type: "accepted", client_request_id: log.id, task_id, replayed, reserved });
  return { type: "accepted", value: { task_id, reserved_uc, approved, replayed } };
}
