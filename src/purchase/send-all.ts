import pLimit from "p-limit";
import { scheduleBatch } from "../batch/index.js";
import type { ApprovedOrder } from "./approve.js";
import { BatchControl } from "./batch-control.js";
import type { BatchOptions, BatchReport } from "./batch-report.js";
import type { ClientCall } from "./context.js";
import type { Outcome } from "./outcome.js";
import type { Item } from "./recall.js";
import type { Accepted } from "./record.js";
import type { ItemResult, ReportOptions } from "./report-item.js";
import { reportItem } from "./report-item.js";
import { send } from "./send.js";

export interface SendOptions extends ReportOptions, BatchOptions {
  /** When the start window opened. */
  startedAt: number;
}

export interface Sent {
  results: ItemResult[];
  stopped?: BatchReport["stopped"];
}

const START_WINDOW_MS = 25_000;

/** Sends the items of an approved order, and accounts for every one of them. It does not throw. */
export async function sendAll(
  call: ClientCall,
  order: ApprovedOrder,
  items: Item[],
  options: SendOptions,
): Promise<Sent> {
  const report = (item: Item, outcome: Outcome<Accepted>): Promise<ItemResult> =>
    reportItem(item, outcome, order.approval, options);
  if (options.batch_id === undefined) {
    const [item] = items as [Item];
    return { results: [await report(item, await send({ call, ...order }, item))] };
  }

  const { concurrency, startWindowMs = START_WINDOW_MS } = options;
  // However long approval took, a part of the window is left, so that every call makes progress.
  const startedAt = Math.max(options.startedAt, call.clock.now() - startWindowMs * 0.8);
  const batch = new BatchControl(call, order, startedAt + startWindowMs);
  const results: Promise<ItemResult>[] = [];
  const sendItem = async (item: Item): Promise<void> => {
    const outcome = await send({ call, batch, ...order }, item);
    batch.observe(outcome);
    const isCutShort =
      "error" in outcome && outcome.type !== "unknown" && outcome.error.code === "aborted";
    if (!isCutShort) results[item.index] = report(item, outcome);
  };

  for (const item of items) if (item.history.accepted) await sendItem(item);
  const remaining = items.filter(({ history }) => !history.accepted);
  const now = (): number => call.clock.now();
  const { signal } = batch.starting;
  await scheduleBatch(remaining, sendItem, { concurrency, startWindowMs, startedAt, now, signal });
  batch.starting.close();
  const unsent = items.filter(({ index }) => !results[index]);
  const error = unsent.length > 0 && batch.notStarted();
  if (error)
    await pLimit(32).map(unsent, (item) => {
      results[item.index] = report(item, { type: "not_sent", error });
      return results[item.index];
    });
  return { results: await Promise.all(results), stopped: batch.stopped };
}
