import { type EvoLinkError, messageOf } from "../core/errors.js";
import { defined } from "../core/json.js";
import { toMoney } from "../core/money.js";
import { callBack } from "../http/call.js";
import type { OrderHandle } from "../orders/handle.js";
import { historyOf } from "../orders/handle.js";
import type { Approval } from "./approve.js";
import type { Accepted } from "./attempt.js";
import { withCandidates } from "./attempt.js";
import type { BatchItem, BatchOptions, Submission } from "./batch/batch-report.js";
import type { Outcome } from "./outcome.js";
import type { Item } from "./recall.js";
import { verdict, withVerdict } from "./verdict.js";

/** What became of one item, as the calls that are built on `purchase` see it. */
export interface ItemResult {
  report: BatchItem;
  error?: EvoLinkError;
  /** Present if this call learned of the task by sending or recalling it. */
  submission?: Submission;
  order: OrderHandle;
  /** The warnings that concern this item alone. */
  warnings: string[];
  /** Those, and the approval's that concern this item or all of them. */
  allWarnings: () => string[];
}

export interface ReportOptions extends Pick<BatchOptions, "onItem" | "onSubmit"> {
  approval: Approval;
  /** For a warning of the approval that concerns one input alone, that input's place. */
  itemOfWarning: ReadonlyMap<string, number> | undefined;
  isGenerated: boolean;
  /** Absent for a single request. */
  batch_id?: string;
  /** Called for each item, after the caller's own callbacks. */
  onResult?: (result: ItemResult) => void;
}

/** Puts an outcome in the form that callers get, and tells their callbacks. */
export async function reportItem(
  item: Item,
  outcome: Outcome<Accepted>,
  options: ReportOptions,
): Promise<ItemResult> {
  const { order } = item;
  const { approval, itemOfWarning } = options;
  const { warnings, id: client_request_id } = order;
  const ids = {
    index: item.index,
    client_request_id,
    ...(item.isNamed && { request_hash: item.hash }),
  };
  const isOwn = (warning: string): boolean =>
    (itemOfWarning?.get(warning) ?? item.index) === item.index;
  const allWarnings = (): string[] => [...approval.warnings.filter(isOwn), ...warnings];
  const result: ItemResult = {
    report: { ...ids, state: "accepted" },
    warnings,
    allWarnings,
    order,
  };
  const warn = (error: unknown): number => warnings.push(messageOf(error));
  if (outcome.type === "accepted") {
    const { task_id, replayed, approved, reserved_uc } = outcome.value;
    const reserved = reserved_uc === null ? null : toMoney(reserved_uc);
    Object.assign(result.report, { task_id, replayed, approved, reserved });
    result.submission = { task_id, client_request_id, replayed, reserved, ...approval };
    await callBack("onSubmit", options.onSubmit, result.submission).catch(warn);
  } else {
    const history = { ...(await historyOf([order])), isGenerated: options.isGenerated };
    const { task_id } = history;
    const { state } = verdict(outcome, history);
    const [first] = order.open;
    const ownIds = { client_request_id, batch_id: options.batch_id };
    result.error = await withCandidates(order, withVerdict(outcome, history, ownIds));
    result.report = task_id
      ? { ...ids, state, task_id, replayed: true }
      : { ...ids, state, error: result.error.toJSON() };
    if (first && !task_id)
      result.report.first_attempt = defined({
        started_at: first.started_at,
        account: first.account ?? order.record?.account ?? "",
        tenant: order.record?.tenant,
      });
  }
  await callBack("onItem", options.onItem, result.report).catch(warn);
  options.onResult?.(result);
  return result;
}
