import pLimit from "p-limit";
import type { ClientCall } from "./context.js";
import { Entry } from "./entry.js";
import { useJournal } from "./journal.js";
import type { KeptOrder } from "./order-record.js";
import { isUnstored, orderTable } from "./order-record.js";
import { orderStoreOf } from "./order-store.js";
import { positionAt } from "./table.js";
import { isVisible } from "./tenants.js";

/** Drops the prompts and results of ended orders that were made before a time, and counts them. */
export async function pruneOrders(call: ClientCall, before: number): Promise<number> {
  const orders = orderTable(call);
  const query = { anyOf: [orders.tag("prunable")], before: positionAt(before) };
  let pruned = 0;
  for await (const { records } of orders.pages(query))
    await pLimit(8).map(records, async (order) => {
      if ((await isVisible(call, order)) && (await pruneOrder(call, order))) pruned++;
    });
  await useJournal(call, "written", () => orderStoreOf(call).compact?.());
  return pruned;
}

async function pruneOrder(call: ClientCall, order: KeptOrder): Promise<boolean> {
  const entry = await new Entry(call, order.client_request_id).refresh();
  await entry.mend();
  await entry.log.dropBodies();
  const { result } = await orderTable(call).update(entry.id, entry.order, (old = order) => {
    if (old.state !== order.state || old.attempt !== order.attempt) return undefined;
    // `orders.sync` can still store its results, by reading the task again.
    return { ...old, task: undefined, is_pruned: true, is_unstored: isUnstored(old) || undefined };
  });
  return result === "stored";
}
