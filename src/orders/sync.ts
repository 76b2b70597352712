import pLimit from "p-limit";
import type { AccountCall } from "../client/context.js";
import { hasTimedOut, throwIfStopped, withDeadline } from "../core/deadline.js";
import { ApiError, type EvoLinkError, messageOf, toEvoLinkError } from "../core/errors.js";
import { scanFromCursor } from "../journal/scan.js";
import type { StoredRow } from "../journal/storage.js";
import type { Reading } from "../tasks/service/poller.js";
import { pollTasks } from "../tasks/service/poller.js";
import type { Task } from "../tasks/service/task.js";
import { hasEnded, isStored } from "../tasks/service/task.js";
import { alertIfOwners, raiseAlert } from "./alerts.js";
import { OrderHandle } from "./handle.js";
import { passToJob } from "./job-rows.js";
import type { KeptOrder } from "./record.js";
import { isDue, isJobOrder, isUnstored, orderTable, twinsOf } from "./record.js";
import { isTooOld, RECONCILE, RESEND_WINDOW_MS } from "./resend.js";
import { settleIfLost, settleOrder } from "./settle.js";
import { STORABLE_MS, storeOrderResults } from "./store-results.js";
import { historyOfAttempts, recordTwins, worthLookingAt } from "./twins.js";

/** What `orders.sync` did. */
export interface SyncReport {
  /** Orders that were running, unresolved, or waiting for a bill or for their results to be stored. */
  checked: number;
  /** What could not be done this time, and what needs a person. */
  warnings: string[];
}

/** Lets jobs share the scan. */
export interface JobVisitor {
  /** The rows of a page that are not jobs. */
  without(rows: StoredRow[]): StoredRow[];
  /** Gives the work for each job of a page, by its id, once the page's orders are settled. */
  workFor(rows: StoredRow[], orders: KeptOrder[]): Promise<Map<string, () => Promise<void>>>;
}

/** Stores and hooks that run at once. */
const AT_ONCE = 16;
/** How many overdue tasks are read alone in vain: on the first page, and on each later one. */
const MISSES = { first: 10, later: 1 };

/** One run of `orders.sync`. It never pays. */
export class Sync {
  readonly warnings: string[] = [];
  readonly checked = new Set<string>();
  /** The tasks that it has read. */
  readonly seen = new Map<string, Task>();
  readonly jobs: JobVisitor | undefined;
  /** Its time for reading tasks ran out. */
  isCutShort = false;
  readonly #slowWork = pLimit(AT_ONCE);
  #rateLimit: EvoLinkError | undefined;

  constructor(
    readonly call: AccountCall,
    visitJobs?: (sync: Sync) => JobVisitor,
  ) {
    this.jobs = visitJobs?.(this);
  }

  /** Visits the records that have any of these tags. It throws only when it is aborted. */
  async run(tags: string[][]): Promise<void> {
    const { call } = this;
    const orders = orderTable(call);
    const anyOf = [...tags, ...(call.store ? [["unstored"]] : [])].map((tag) => orders.tag(...tag));
    const started: Promise<void>[] = [];
    try {
      await scanFromCursor(call, anyOf, async (rows) => {
        for (const work of await this.#visit(rows)) started.push(this.#slowWork(work));
        // Slow work holds up nothing, but the scan does not run ahead of it by more than a page.
        await this.#slowWork(() => undefined);
        throwIfStopped(call.signal);
        if (this.#rateLimit) throw this.#rateLimit;
      });
    } catch (error) {
      this.warnings.push(`The next run goes on from here. ${messageOf(error)}`);
    } finally {
      await Promise.all(started);
    }
    if (!hasTimedOut(call.signal)) throwIfStopped(call.signal);
  }

  /** Reads and settles a page's orders, and gives the work that may be slow. */
  async #visit(rows: StoredRow[]): Promise<(() => Promise<void>)[]> {
    const { call, jobs } = this;
    const { records, damaged } = await orderTable(call).read(jobs?.without(rows) ?? rows);
    this.warnings.push(...damaged.map(messageOf));
    const mostMisses = this.checked.size === 0 ? MISSES.first : MISSES.later;
    const current = await this.#each(shuffled(records), (order) => this.#catchUp(order));
    const wanted = current.flatMap((order) => {
      const { task_id: id, held_at: since, state, due_until } = order;
      const needsRead = state === "running" || due_until || (call.store && isUnstored(order));
      return id && needsRead ? { id, since } : [];
    });
    // A service that stalls gets half of the time, so that stores and hooks have the rest.
    const readingMs = (call.endsAt - call.clock.now()) / (call.store || jobs ? 2 : 1);
    const readings = await withDeadline(call, readingMs, (deadline) =>
      pollTasks({ ...call, ...deadline }, wanted, mostMisses),
    ).catch((error) => void this.warnings.push(`Not all tasks were read. ${messageOf(error)}`));
    this.isCutShort ||= !readings;
    const failure = [...(readings?.values() ?? [])].find(({ error }) => error)?.error;
    if (failure) await alertIfOwners(call, failure);
    const settled = await this.#each(current, (order) =>
      this.#settle(order, readings?.get(order.task_id ?? "")),
    );
    const orders = await this.#lookForTwins(settled);
    const jobWork = (await jobs?.workFor(rows, orders)) ?? new Map();
    const storing = orders.filter(
      (order) => call.store && isUnstored(order) && !jobWork.has(order.job_id),
    );
    return shuffled([...jobWork.values(), ...storing.map((order) => () => this.#store(order))]);
  }

  /** Writes what is known without asking the service. */
  async #catchUp(found: KeptOrder): Promise<KeptOrder> {
    const { call } = this;
    const now = call.clock.now();
    const id = found.client_request_id;
    this.checked.add(id);
    const { record = found } = await new OrderHandle(call, id, found).catchUp();
    const [first] = record.task_id ? [] : record.attempts;
    if (first && !(this.jobs && isJobOrder(id))) {
      const until = new Date(first.started_at + RESEND_WINDOW_MS).toISOString();
      const advice = isTooOld(call, first) ? RECONCILE : `Repeat its request before ${until}.`;
      const message = `The outcome of order ${id} is unknown. ${advice}`;
      this.warnings.push(message);
      if (advice === RECONCILE && !isJobOrder(id))
        await raiseAlert(call, { code: "needs_review", message, client_request_id: id });
    }
    const isTooLate = isUnstored(record) && !isDue(record) && now - record.created_at > STORABLE_MS;
    const updated = await orderTable(call).update(record, (old) =>
      isTooLate || (old.isUpgraded && !old.task_id)
        ? { ...old, is_unstorable: isTooLate || undefined }
        : undefined,
    );
    return updated.record;
  }

  async #settle(found: KeptOrder, { task, error }: Reading = {}): Promise<KeptOrder> {
    const { call } = this;
    if (task) this.seen.set(task.id, task);
    if (error instanceof ApiError && error.status === 429) this.#rateLimit = error;
    else if (error && error.code !== "task_not_found") this.warnings.push(error.message);
    else if (error && found.state === "running") {
      const lost = await settleIfLost(call, found);
      const spent = lost.is_lost
        ? ` After a day, the hold of ${lost.client_request_id} counts as spent.`
        : "";
      this.warnings.push(`Task ${found.task_id} was not found with this key.${spent}`);
      return lost;
    }
    const order = task && hasEnded(task) ? await settleOrder(call, found, task) : found;
    // The bill is given up only after a look that came late enough.
    const isOverdue =
      (task ?? error?.code === "task_not_found") &&
      (order.due_until ?? Number.NaN) <= call.clock.now();
    return (
      await orderTable(call).update(order, (old) =>
        isOverdue ? { ...old, due_until: undefined } : undefined,
      )
    ).record;
  }

  async #lookForTwins(orders: KeptOrder[]): Promise<KeptOrder[]> {
    const due = orders.filter(({ twins_until }) => twins_until);
    const resent = this.#rateLimit ? [] : await worthLookingAt(this.call, due);
    if (resent.length === 0) return orders;
    const history = await historyOfAttempts({ ...this.call, maxRetries: 0 }, resent).catch(
      (error) =>
        void this.warnings.push(`The history could not be searched for twins. ${messageOf(error)}`),
    );
    if (!history) return orders;
    const look = async (order: KeptOrder): Promise<KeptOrder> => {
      if (!resent.includes(order)) return order;
      const updated = await recordTwins(this.call, order, history);
      for (const twin of twinsOf(updated).filter((id) => !twinsOf(order).includes(id)))
        this.warnings.push(
          `Task ${twin} may be a twin of order ${order.client_request_id}, and counts on its budgets.`,
        );
      return updated;
    };
    return this.#each(orders, look);
  }

  async #store(order: KeptOrder): Promise<void> {
    // A task that was read again may have fresher links. The recorded ones will do otherwise.
    const read = this.seen.get(order.task_id ?? "");
    const task = read?.status === "completed" ? read : order.task;
    await this.#each([order], async () => {
      const { warnings = [], results = [] } = task
        ? (await storeOrderResults(this.call, order, task)).task
        : {};
      // Its job was ended by a client with no store.
      if (results.some(isStored)) await passToJob(this.call, order, { results });
      for (const warning of warnings) this.warnings.push(`Task ${order.task_id}: ${warning}`);
      return order;
    });
  }

  /** Does something for each order. One that fails is a warning, stops no other, and is left out. */
  async #each(
    orders: KeptOrder[],
    run: (order: KeptOrder) => Promise<KeptOrder>,
  ): Promise<KeptOrder[]> {
    const results = await pLimit(8).map(orders, async (order) => {
      if (this.call.signal.aborted) return [];
      return run(order).catch((error) => {
        this.warnings.push(`Order ${order.client_request_id}: ${toEvoLinkError(error).message}`);
        return [];
      });
    });
    return results.flat();
  }
}

/** So that runs which are all cut short favour none. */
function shuffled<T>(items: T[]): T[] {
  const ranked = items.map((item) => ({ item, rank: Math.random() }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}
