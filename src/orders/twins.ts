import * as z from "zod/mini";
import type { AccountCall } from "../client/context.js";
import { unlessAborted } from "../core/deadline.js";
import { sortedJson } from "../core/json.js";
import { Entry, entryKey, owns } from "../journal/journal.js";
import { fetchTask } from "../tasks/service/fetch-tasks.js";
import { historySince } from "../tasks/service/history.js";
import type { Task } from "../tasks/service/task.js";
import { hasEnded, wasCharged } from "../tasks/service/task.js";
import { raiseAlert } from "./alerts.js";
import type { Attempt, KeptOrder, OrderRecord } from "./record.js";
import { inDoubtTag, ordersOfAnyone, ordersWithTasks, orderTable, tasksOf } from "./record.js";

// A node that ignores idempotency keys makes a second task for a resend: a twin. The history tells only
// a task's model and time, so a task from there is never taken for an order's own.

/** How far a task's time may lie from that of the attempt that made it. */
export const SLACK_MS = 60_000;
/** How wrong a clock may be, for an attempt whose worker had not yet learned the service's time. */
const UNKNOWN_SKEW_MS = 7_200_000;
const EXPLAINED_MS = 3_600_000;

/** Version 1 of the entry that gives a task from the history to one order. */
const ownerSchema = z.object({ version: z.literal(1), order: z.string() });

export interface Candidates {
  /** The tasks that no order has, and that have the order's model and the time of one of its attempts. */
  candidates: Task[];
  /** The orders in doubt that could have made any of them. */
  inDoubt: KeptOrder[];
}

/** All of the history in which these orders can have made tasks. */
export async function historyOfAttempts(call: AccountCall, orders: OrderRecord[]): Promise<Task[]> {
  const attempts = orders.flatMap((order) => order.attempts);
  const tasks: Task[] = [];
  // The first answer tells the service's time, for the attempts that were made without knowing it.
  for await (const { rows } of historySince(call, Number.NEGATIVE_INFINITY)) {
    tasks.push(...rows);
    const since = Math.min(...attempts.map((attempt) => startOf(call, attempt))) - SLACK_MS;
    if ((rows.at(-1)?.created_at ?? Number.NaN) * 1000 < since) break;
  }
  return tasks;
}

/** The history is read first and the orders' tasks last, so an order that is accepted meanwhile is never missed by both queries. */
export async function findCandidates(
  call: AccountCall,
  order: OrderRecord,
  history?: Task[],
): Promise<Candidates> {
  const fitting = (history ?? (await historyOfAttempts(call, [order]))).filter((task) =>
    couldHaveMade(call, order, task),
  );
  const suspects = await unexplained(call, fitting);
  if (suspects.length === 0) return { candidates: [], inDoubt: [] };
  const doubted = await ordersOfAnyone(call, [inDoubtTag(call)]);
  const candidates = await unexplained(call, suspects);
  const inDoubt = doubted.filter(
    (other) =>
      sharesHistory(call, order, other) &&
      candidates.some((task) => couldHaveMade(call, other, task, UNKNOWN_SKEW_MS)),
  );
  return { candidates, inDoubt };
}

/**
 * Leaves out the orders whose hour is over, and that only wait for an order in doubt from the same
 * minutes. That may take long, and until then the history has nothing new for them.
 */
export async function worthLookingAt(call: AccountCall, orders: KeptOrder[]): Promise<KeptOrder[]> {
  const isOver = ({ twins_until = 0, attempts }: OrderRecord): boolean =>
    call.clock.now() >= twins_until && attempts.every(({ twin }) => twin?.has_ended ?? true);
  const doubted = orders.some(isOver) ? await ordersOfAnyone(call, [inDoubtTag(call)]) : [];
  return orders.filter(
    (order) => !isOver(order) || !doubted.some(({ key }) => key === order.contested_by),
  );
}

/** Gives each lost attempt of an accepted order the nearest candidate as its twin, and follows what that costs. */
export async function recordTwins(
  call: AccountCall,
  order: KeptOrder,
  history: Task[],
): Promise<KeptOrder> {
  const isLastLook = call.clock.now() >= (order.twins_until ?? 0);
  const isLooking = order.attempts.some(({ twin }) => !twin);
  const { candidates, inDoubt } = await findCandidates(call, order, isLooking ? history : []);
  const twins = new Map<number, Attempt["twin"]>();
  for (const attempt of order.attempts) {
    const id =
      attempt.twin?.task_id ??
      (inDoubt.length === 0 && (await takeNearest(call, order, attempt, candidates))?.id);
    if (id)
      twins.set(
        attempt.number,
        attempt.twin?.has_ended ? attempt.twin : await readTwin(call, order, id),
      );
  }
  const [twin] = twins.values();
  const { job_id, client_request_id } = order;
  const message = `A resend of order ${client_request_id} may have made task ${twin?.task_id} as well. It counts on the order's budgets.`;
  const isTold =
    twin && (await raiseAlert(call, { code: "possible_twin", message, job_id, client_request_id }));
  const contested_by = inDoubt[0]?.key;
  const { record } = await orderTable(call).update(order, (old) => {
    const attempts = old.attempts.map((one) => {
      const twin = twins.get(one.number) ?? one.twin;
      return one.twin && (one.twin.has_ended || one.twin.task_id !== twin?.task_id)
        ? one
        : { ...one, twin };
    });
    // A rival has given its attempt another twin, and no other order can take this one now.
    for (const twin of twins.values())
      if (!attempts.some((one) => one.twin?.task_id === twin?.task_id))
        attempts.push({
          number: old.attempt_count + attempts.length,
          started_at: old.held_at,
          twin,
        });
    const isRunning = attempts.some(({ twin }) => twin?.has_ended === false);
    // A rival may have recorded a twin that it could not tell of.
    const isUntold = !isTold && attempts.some(({ twin }) => twin);
    const isOver =
      isLastLook &&
      old.twins_until === order.twins_until &&
      !contested_by &&
      !isRunning &&
      !isUntold;
    const changed = {
      ...old,
      attempts,
      contested_by,
      twins_until: isOver ? undefined : old.twins_until,
    };
    return sortedJson(changed) === sortedJson(old) ? undefined : changed;
  });
  return record;
}

/** Lets one order alone have a task from the history. False if another has it. */
export async function takeTask(
  call: AccountCall,
  { key: order }: KeptOrder,
  taskId: string,
): Promise<boolean> {
  const entry = new Entry(call, entryKey(call, "", taskId, "owner"), ownerSchema);
  return (await entry.writeOnce({ version: 1, order })).order === order;
}

/** The earliest that an attempt may have begun, by the service's clock. */
export function startOf(call: AccountCall, attempt: Attempt): number {
  return attempt.started_at + Math.min(...skewsOf(call, attempt));
}

/** The service may name a model in another case, and without its "-beta". */
export function plainModel(name: string): string {
  return name.toLowerCase().replace(/-beta$/, "");
}

/** A task that an order has stays explained, so the client remembers those for a while. */
async function unexplained(call: AccountCall, tasks: Task[]): Promise<Task[]> {
  const explained = call.cache.get<Set<string>>("explained tasks", EXPLAINED_MS) ?? new Set();
  if (explained.size === 0) call.cache.set("explained tasks", explained);
  const ids = tasks.flatMap(({ id }) => (explained.has(id) ? [] : id));
  for (const id of (await ordersWithTasks(call, ids)).flatMap(tasksOf)) explained.add(id);
  return tasks.filter(({ id }) => !explained.has(id));
}

async function takeNearest(
  call: AccountCall,
  order: KeptOrder,
  attempt: Attempt,
  free: Task[],
): Promise<Task | undefined> {
  const distanceOf = (task: Task): number => distanceMs(call, attempt, task);
  // The history has the newest first. Of two that are as near, a later attempt may only fit the newer.
  for (const task of free.toReversed().sort((a, b) => distanceOf(a) - distanceOf(b))) {
    if (distanceOf(task) > SLACK_MS) return undefined;
    free.splice(free.indexOf(task), 1);
    if (await takeTask(call, order, task.id)) return task;
  }
  return undefined;
}

/** The history may show a task as running until somebody reads it. Until it has ended, it counts for what its order held. */
async function readTwin(
  call: AccountCall,
  { hold_uc }: OrderRecord,
  task_id: string,
): Promise<Attempt["twin"]> {
  try {
    const task = await fetchTask({ ...call, maxRetries: 0 }, task_id);
    const uc =
      task.status === "failed" && !wasCharged(task)
        ? 0
        : Math.ceil(Number(task.cost?.uc ?? hold_uc));
    return { task_id, uc, has_ended: hasEnded(task) };
  } catch (error) {
    return {
      task_id,
      uc: hold_uc,
      has_ended: unlessAborted(call, error).code === "task_not_found",
    };
  }
}

function sharesHistory(call: AccountCall, order: OrderRecord, other: OrderRecord): boolean {
  return (
    owns(call.account, other) ||
    other.payers?.some((payer) => order.payers?.includes(payer)) === true
  );
}

/** What the history does not say of a task is taken to fit. */
function couldHaveMade(
  call: AccountCall,
  { model, attempts }: OrderRecord,
  task: Task,
  unknownSkewMs = SLACK_MS,
): boolean {
  const isSameModel = !model || !task.model || plainModel(model) === plainModel(task.model);
  const isNear = (attempt: Attempt): boolean =>
    distanceMs(call, attempt, task) <= (attempt.skew_ms === undefined ? unknownSkewMs : SLACK_MS);
  return isSameModel && attempts.some(isNear);
}

function distanceMs(call: AccountCall, attempt: Attempt, { created_at }: Task): number {
  if (created_at === null) return 0;
  const { started_at, ended_at = started_at } = attempt;
  const distances = skewsOf(call, attempt).map((skew) => {
    const madeAt = created_at * 1000 - skew;
    return Math.max(0, started_at - madeAt - 1000, madeAt - ended_at);
  });
  return Math.min(...distances);
}

/** A clock that had not been checked may have been right, or as wrong as this worker's or that of the one which got the task. */
function skewsOf({ serviceTime }: AccountCall, { skew_ms, later_skew_ms = 0 }: Attempt): number[] {
  return skew_ms === undefined ? [0, serviceTime.aheadMs ?? 0, later_skew_ms] : [skew_ms];
}
