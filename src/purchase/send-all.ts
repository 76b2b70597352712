import pLimit from "p-limit";
import { scheduleBatch } from "../batch/index.js";
import { noDeadline } from "../core/deadline.js";
import { ApiError, EvoLinkError, messageOf } from "../core/errors.js";
import { toMoney } from "../core/money.js";
import { callBack } from "../http/call.js";
import { meaningOf } from "../http/codes.js";
import type { Approval, ApprovedOrder } from "./approve.js";
import type { BatchItem, BatchOptions, Submission } from "./batch-report.js";
import type { ClientCall } from "./context.js";
import type { Outcome } from "./outcome.js";
import { isReplayed } from "./outcome.js";
import type { Item } from "./recall.js";
import { summariseLogs } from "./recall.js";
import type { Accepted } from "./send.js";
import { send } from "./send.js";
import { verdict, withVerdict } from "./verdict.js";

/** What became of one item, as the calls that are built on `purchase` see it. */
export interface ItemResult {
  report: BatchItem;
  error?: EvoLinkError;
  /** Present if this call learned of the task by sending or recalling it. */
  submission?: Submission;
  /** The warnings that concern this item alone. */
  warnings: string[];
  /** Those, and the approval's that concern this item or all of them. */
  allWarnings: () => string[];
}

export interface SendOptions extends BatchOptions {
  startedAt: number;
  isGenerated: boolean;
  /** Absent for a single request. */
  batch_id: string | undefined;
  /** Called for each item, after the caller's own callbacks. */
  onResult?: (result: ItemResult) => void;
}

const NOT_STARTED = {
  window_closed: "The batch's start window closed before this item's turn.",
  aborted: "The batch was stopped before this item's turn.",
  stopped: "Another item was refused for a reason that holds for all of them.",
};

/** Sends the items of an approved order, and accounts for every one of them. It does not throw. */
export async function sendAll(
  call: ClientCall,
  order: ApprovedOrder,
  items: Item[],
  options: SendOptions,
): Promise<ItemResult[]> {
  const { concurrency, startWindowMs, startedAt, batch_id } = options;
  const sender = { ...order, call, posting: batch_id ? { ...call, ...noDeadline(call) } : call };
  const results: Promise<ItemResult>[] = [];
  const sendItem = async (item: Item): Promise<Outcome<Accepted>> => {
    const outcome = await send(sender, item);
    results[item.index] = reportItem(item, outcome, order.approval, options);
    return outcome;
  };

  for (const item of items) if (item.history.accepted) await sendItem(item);
  const remaining = items.filter(({ history }) => !history.accepted);
  const outcomes = await scheduleBatch(remaining, sendItem, {
    concurrency,
    startWindowMs: batch_id ? startWindowMs : Number.POSITIVE_INFINITY,
    startedAt,
    now: () => call.clock.now(),
    signal: batch_id ? call.signal : undefined,
    stopWhen: (outcome) => outcome.status === "fulfilled" && refusesEveryItem(outcome.value),
  });
  await pLimit(32).map(outcomes, async (outcome) => {
    if (outcome.status !== "not_started") return;
    const item = remaining[outcome.index] as Item;
    const error = new EvoLinkError(NOT_STARTED[outcome.reason], {
      code: "not_started",
      next_step: "Call again with the same client_request_id and inputs.",
    });
    results[item.index] = reportItem(item, { type: "not_sent", error }, order.approval, options);
    await results[item.index];
  });
  return Promise.all(results);
}

/** Ignores replayed refusals: they describe an earlier attempt. */
function refusesEveryItem(outcome: Outcome<Accepted>): boolean {
  if (outcome.type === "accepted" || isReplayed(outcome.error)) return false;
  return outcome.error instanceof ApiError && meaningOf(outcome.error).general === true;
}

async function reportItem(
  item: Item,
  outcome: Outcome<Accepted>,
  approval: Approval,
  options: SendOptions,
): Promise<ItemResult> {
  const { warnings, id: client_request_id } = item.log;
  const ids = { index: item.index, client_request_id };
  const isOwn = (warning: string): boolean =>
    !warning.startsWith("inputs[") || warning.startsWith(`inputs[${item.index}]`);
  const allWarnings = (): string[] => [...approval.warnings.filter(isOwn), ...warnings];
  const result: ItemResult = { report: { ...ids, state: "accepted" }, warnings, allWarnings };
  const warn = (error: unknown): number => warnings.push(messageOf(error));
  if (outcome.type === "accepted") {
    const { task_id, replayed, approved, reserved_uc } = outcome.value;
    const reserved = reserved_uc === null ? null : toMoney(reserved_uc);
    result.report = { ...result.report, task_id, replayed, approved, reserved };
    result.submission = { task_id, client_request_id, replayed, reserved, ...approval };
    await callBack("onSubmit", options.onSubmit, result.submission).catch(warn);
  } else {
    const history = { ...(await summariseLogs([item.log])), isGenerated: options.isGenerated };
    const { task_id } = history;
    const { state } = verdict(outcome, history);
    const [first] = item.history.open;
    result.error = withVerdict(outcome, history, { client_request_id, batch_id: options.batch_id });
    result.report = task_id
      ? { ...ids, state, task_id, replayed: true }
      : { ...ids, state, error: result.error.toJSON() };
    if (first)
      result.report.first_attempt = { started_at: first.started_at, account: first.account };
  }
  await callBack("onItem", options.onItem, result.report).catch(warn);
  options.onResult?.(result);
  return result;
}
