import pLimit from "p-limit";
import { scheduleBatch } from "../batch/index.js";
import { type EvoLinkError, messageOf, toEvoLinkError } from "../core/errors.js";
import { type Call, type CheckOptions, callBack } from "../http/call.js";
import {
  type BatchItem,
  type BatchReport,
  hitsEveryItem,
  notStarted,
  stateOf,
} from "./batch-report.js";
import { deliver, type Item, speakForId } from "./deliver.js";
import type { Plan } from "./plan.js";
import { doubt, settlesEarlier } from "./post.js";

/** How a batch is sent. Once sending has begun, `signal` and `timeoutMs` only stop further starts, and the report is still returned. */
export interface BatchOptions extends CheckOptions {
  /** Submits at once, from 1 to 100. Default: 10. */
  concurrency?: number;
  /** No item starts later than this after the call began. Default: 25,000. `Infinity` lifts it. */
  startWindowMs?: number;
  /** An earlier report for the same batch. Its accepted items are skipped. */
  resume?: BatchReport;
  /** Called once for each item, as soon as its state is known. What it throws becomes a warning. */
  onItem?: (item: BatchItem) => unknown;
}

/** Sends the items of an approved batch, and accounts for every one of them. It does not throw. */
export async function sendBatch(
  call: Call,
  items: Item[],
  { approval, draft }: Plan,
  options: BatchOptions & { startedAt: number },
): Promise<BatchItem[]> {
  const { concurrency, startWindowMs, startedAt, onItem } = options;
  // A started item is never interrupted, so it runs under no deadline but those of its own attempts.
  const unstoppable = {
    ...call,
    signal: new AbortController().signal,
    endsAt: Number.POSITIVE_INFINITY,
  };
  const results: BatchItem[] = [];
  const notifications: Promise<unknown>[] = [];

  const settle = (
    { index, log }: Item,
    outcome: Omit<BatchItem, "index" | "client_request_id">,
  ): void => {
    const result = { index, client_request_id: log.id, ...outcome };
    results[index] = result;
    notifications.push(
      callBack("onItem", onItem, result).catch((error: unknown) =>
        approval.warnings.push(messageOf(error)),
      ),
    );
  };
  const fail = async (item: Item, thrown: unknown): Promise<EvoLinkError> => {
    const own = toEvoLinkError(thrown);
    const isDoubted =
      item.doubtedSince !== undefined && own.charge === "none" && !settlesEarlier(own);
    const error = await speakForId(isDoubted ? doubt(own) : own, item.log);
    settle(
      item,
      error.task_id
        ? { state: "accepted", task_id: error.task_id, replayed: true }
        : { state: stateOf(error), error: error.toJSON() },
    );
    return error;
  };
  const send = async (item: Item): Promise<EvoLinkError | undefined> => {
    try {
      const { task_id, replayed, approved, warning } = await deliver(unstoppable, item, draft);
      if (warning) approval.warnings.push(warning);
      settle(item, { state: "accepted", task_id, replayed, approved });
      return undefined;
    } catch (error) {
      return fail(item, error);
    }
  };

  for (const item of items) if (item.history.accepted) await send(item);
  const remaining = items.filter(({ history }) => !history.accepted);
  const outcomes = await scheduleBatch(remaining, send, {
    concurrency,
    startWindowMs,
    startedAt,
    signal: call.signal,
    stopWhen: (outcome) =>
      outcome.status === "fulfilled" && outcome.value !== undefined && hitsEveryItem(outcome.value),
  });
  await pLimit(32).map(outcomes, async (outcome) => {
    if (outcome.status === "not_started")
      await fail(remaining[outcome.index] as Item, notStarted(outcome.reason));
  });
  await Promise.all(notifications);
  return results;
}
