import type { AccountCall } from "../client/context.js";
import { messageOf } from "../core/errors.js";
import { deleteStored } from "../files/store-result.js";
import { parseUrl } from "../http/urls.js";
import type { KeptOrder, OrderRecord } from "../orders/record.js";
import { isUnstored, orderTable } from "../orders/record.js";
import { resultName, STORABLE_MS } from "../orders/store-results.js";
import type { Sync } from "../orders/sync.js";
import type { TaskResult } from "../tasks/service/task.js";
import { isStored } from "../tasks/service/task.js";

// A `put` cannot be called back, so one that was given up may land after its file is deleted.
// Its worker then removes the file. In case that worker is gone, `sync` sweeps the same keys.

/** After this long with no renewal of its lease, a worker is no longer taken to be storing. */
const STORING_OVER_MS = 7_200_000;

/** Lets no worker begin to store an order's results, which are to be deleted. It gives nothing while one is at it. */
export async function stopStoring(
  call: AccountCall,
  order: KeptOrder,
): Promise<KeptOrder | undefined> {
  const isBusy = (one: OrderRecord): boolean =>
    isUnstored(one) && Math.abs(call.clock.now() - (one.storing_at ?? 0)) < STORING_OVER_MS;
  const { record } = await orderTable(call).update(order, (old) =>
    isUnstored(old) && !isBusy(old) ? { ...old, is_unstorable: true } : undefined,
  );
  return isBusy(record) ? undefined : record;
}

/** Deletes a task's files. A result that is not recorded as stored may still have been, by a worker that died. */
export async function deleteFiles(
  call: AccountCall,
  order: KeptOrder | undefined,
  taskId = "",
  results: TaskResult[] = [],
): Promise<void> {
  const keys = results.flatMap((result, index) =>
    isStored(result) || canDelete(call) ? keyOf(resultName(taskId, index), result) : [],
  );
  // The order is marked first, so that a worker whose `put` lands from now on sees the mark.
  if (order?.has_stray_put || order?.storing_at) {
    const now = call.clock.now();
    const deleted_files = { keys, deleted_at: now, swept_at: now };
    await orderTable(call).update(order, (old) =>
      old.deleted_files ? undefined : { ...old, deleted_files },
    );
  }
  for (const key of keys) await deleteStored(call, key);
}

/** Deletes such files again, each time their age has doubled, for as long as their links may last. */
export async function sweepFiles({ call, warnings }: Sync, order: KeptOrder): Promise<void> {
  if (!order.deleted_files || !canDelete(call)) return;
  const { keys, deleted_at, swept_at } = order.deleted_files;
  const now = call.clock.now();
  if (now - swept_at < swept_at - deleted_at) return;
  const left = now - deleted_at < STORABLE_MS ? keys : [];
  const deleted_files = { keys: left, deleted_at, swept_at: now };
  try {
    for (const key of keys) await deleteStored(call, key);
    await orderTable(call).update(order, (old) => ({ ...old, deleted_files }));
  } catch (error) {
    warnings.push(`Task ${order.task_id} may still have a file in the store. ${messageOf(error)}`);
  }
}

function canDelete({ store }: AccountCall): boolean {
  return typeof store === "object" && store.delete !== undefined;
}

function keyOf(name: string, { stored_key, stored_url, url }: TaskResult): string {
  const extensionIn = (link = ""): string | undefined =>
    /\.(\w+)$/.exec(parseUrl(link)?.pathname ?? link)?.[1];
  return stored_key ?? `${name}.${extensionIn(stored_url) ?? extensionIn(url) ?? "bin"}`;
}
