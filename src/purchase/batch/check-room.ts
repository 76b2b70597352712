import pLimit from "p-limit";
import { READS_AT_ONCE } from "../../orders/handle.js";
import { budgetExceeded, fits, makeRoom } from "../../orders/make-room.js";
import { holdFor } from "../../orders/transitions.js";
import { approvedPrice } from "../prepare.js";
import type { Item } from "../recall.js";
import { recallAgain } from "../recall.js";
import type { Sender } from "../send.js";

/** Refuses a batch whole if it cannot fit its budgets now. A single request is checked by its hold. */
export async function checkRoom({ call, budgets, prepared }: Sender, items: Item[]): Promise<void> {
  const uncounted = (): Item[] => items.filter(({ order }) => !order.isCounted);
  const needed = (): number =>
    prepared
      ? uncounted().reduce((sum, { index }) => sum + holdFor(approvedPrice(prepared, index)), 0)
      : 0;
  const shortages = needed() > 0 ? await makeRoom(call, budgets, needed()) : [];
  if (shortages.length === 0) return;
  // Another worker may have begun the same batch since, and its holds must not count twice.
  await pLimit(READS_AT_ONCE).map(uncounted(), recallAgain);
  const uc = needed();
  const shortage = shortages.find(({ status }) => !fits(status, uc));
  if (shortage && uc > 0) throw budgetExceeded(shortage, uc);
}
