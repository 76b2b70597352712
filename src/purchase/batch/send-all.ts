import pLimit from "p-limit";
import { scheduleBatch } from "../../batch/index.js";
import { READS_AT_ONCE } from "../../orders/handle.js";
import type { Accepted } from "../attempt.js";
import type { Outcome } from "../outcome.js";
import type { Item } from "../recall.js";
import type { ItemResult, ReportOptions } from "../report-item.js";
import { reportItem } from "../report-item.js";
import type { Sender } from "../send.js";
import { send } from "../send.js";
import { BatchControl } from "./batch-control.js";
import type { BatchOptions, BatchReport } from "./batch-report.js";

export interface SendOptions extends ReportOptions, BatchOptions {
  /** When the start window opened. */
  startedAt: number;
}

export interface Sent {
  results: ItemResult[];
  stopped?: BatchReport["stopped"];
}

const START_WINDOW_MS = 25_000;

/** Sends the items of a batch, and accounts for every one of them. It does not throw. */
export async function sendAll(sender: Sender, items: Item[], options: SendOptions): Promise<Sent> {
  const { call } = sender;
  const report = (item: Item, outcome: Outcome<Accepted>): Promise<ItemResult> =>
    reportItem(item, outcome, options);
  const { concurrency, startWindowMs = START_WINDOW_MS } = options;
  // However long approval took, a part of the window is left, so that every call makes progress.
  const startedAt = Math.max(options.startedAt, call.clock.now() - startWindowMs * 0.8);
  const batch = new BatchControl(sender, items, startedAt + startWindowMs);
  const results: Promise<ItemResult>[] = [];
  const sendItem = async (item: Item): Promise<void> => {
    const outcome = await send(sender, item, batch);
    batch.observe(outcome);
    const isCutShort =
      "error" in outcome && outcome.type !== "unknown" && outcome.error.code === "aborted";
    if (!isCutShort) results[item.index] = report(item, outcome);
  };

  for (const item of items) if (item.order.accepted) await sendItem(item);
  const remaining = items.filter(({ order }) => !order.accepted);
  const now = (): number => call.clock.now();
  const { signal } = batch.starting;
  await scheduleBatch(remaining, sendItem, { concurrency, startWindowMs, startedAt, now, signal });
  batch.starting.close();
  const unsent = items.filter(({ index }) => !results[index]);
  const error = unsent.length > 0 && batch.notStarted();
  if (error)
    await pLimit(READS_AT_ONCE).map(unsent, (item) => {
      results[item.index] = report(item, { type: "not_sent", error });
      return results[item.index];
    });
  return { results: await Promise.all(results), stopped: batch.stopped };
}
