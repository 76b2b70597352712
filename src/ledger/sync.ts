import pLimit from "p-limit";
import { throwIfStopped, unlessAborted, withDeadline } from "../core/deadline.js";
import { ApiError, messageOf } from "../core/errors.js";
import { fetchTask, fetchTasks, IDS_PER_REQUEST } from "../service/fetch-tasks.js";
import type { Task } from "../service/task.js";
import { hasEnded } from "../service/task.js";
import type { ClientCall } from "./context.js";
import { Entry } from "./entry.js";
import type { KeptOrder } from "./order-record.js";
import { orderTable } from "./order-record.js";
import type { Attempt } from "./records.js";
import { isTooOld, RECONCILE, RESEND_WINDOW_MS } from "./resend.js";
import { settleIfLost, settleOrder, stopAwaitingBill } from "./settle.js";
import { STORABLE_MS, storeOrderResults } from "./store-results.js";
import { positionAt } from "./table.js";
import { takeTurns } from "./take-turns.js";
import { isVisible } from "./tenants.js";

/** What `orders.sync` did. */
export interface SyncReport {
  /** Orders that were running, unresolved, or waiting for a bill or for their results to be stored. */
  checked: number;
  /** What could not be done this time, and what needs a person. */
  warnings: string[];
}

/** The share of a limited run that reading tasks may take, so that some is left for storing. */
const READING_SHARE = 0.7;
/** Tasks that a run reads alone in vain: at its end, and after every so many unfinished ones. */
const ALONE = { atEnd: 10, every: 500 };
const STORED_AT_ONCE = 4;

/** One run of `orders.sync`. It never pays. */
export class Sync {
  readonly warnings: string[] = [];
  /** The tasks that it has read. */
  readonly seen = new Map<string, Task>();
  readonly #checked = new Set<string>();
  #isRateLimited = false;

  /** `isLookedAfter` names the orders in doubt that need no warning, since the caller resends them itself. */
  constructor(readonly isLookedAfter: (id: string) => boolean = () => false) {}

  get report(): SyncReport {
    return { checked: this.#checked.size, warnings: this.warnings };
  }

  async run(call: ClientCall): Promise<SyncReport> {
    const share = call.store ? (call.endsAt - call.clock.now()) * READING_SHARE : undefined;
    await withDeadline(call, share, (deadline) =>
      this.settle({ ...call, ...deadline }, ["due"], 0),
    ).catch((error: unknown) => this.#warn(call, "Not all orders were read.", error));
    await this.store(call);
    return this.report;
  }

  /** Brings the orders that have a tag up to date. Holds with no attempt are freed after `orphanAfterMs`. */
  async settle(call: ClientCall, tag: string[], orphanAfterMs: number): Promise<void> {
    const orders = orderTable(call);
    const unfinished: KeptOrder[] = [];
    try {
      await takeTurns(orders, {
        tag: orders.tag(...tag),
        groupSize: IDS_PER_REQUEST,
        onDamaged: ({ message }) => this.warnings.push(message),
        visit: async (group) => {
          const running = await this.#each(call, group, (order) =>
            this.#mend(call, order, orphanAfterMs),
          );
          unfinished.push(...(await this.#readTogether(call, running)));
          if (unfinished.length >= ALONE.every)
            await this.#readAlone(call, unfinished.splice(0), 1);
        },
      });
      await this.#readAlone(call, unfinished, ALONE.atEnd);
    } catch (error) {
      if (!this.#isRateLimited) throw error;
      this.warnings.push(`The next run goes on from here. ${messageOf(error)}`);
    }
  }

  /** Stores the results that no client has stored yet. */
  async store(call: ClientCall): Promise<void> {
    if (!call.store) return;
    const orders = orderTable(call);
    await takeTurns(orders, {
      tag: orders.tag("unstored"),
      from: positionAt(call.clock.now() - STORABLE_MS),
      groupSize: STORED_AT_ONCE,
      onDamaged: ({ message }) => this.warnings.push(message),
      visit: async (group) => {
        const own = await this.#each(call, group, async (order) =>
          (await isVisible(call, order)) ? order : undefined,
        );
        // A task that is read again may have fresher links. The recorded ones will do otherwise.
        const unread = own.filter(({ task_id = "" }) => !this.seen.has(task_id));
        if (!this.#isRateLimited) await this.#fetch(call, unread).catch(() => undefined);
        await this.#each(call, own, (order) => this.#storeOne(call, order));
      },
    });
  }

  async #storeOne(call: ClientCall, order: KeptOrder): Promise<undefined> {
    const read = this.seen.get(order.task_id ?? "");
    const task = read?.status === "completed" ? read : order.task;
    this.#checked.add(order.client_request_id);
    if (!task) return;
    const { warnings = [] } = await storeOrderResults(
      call,
      await settleOrder(call, order, task),
      task,
    );
    for (const warning of warnings) this.warnings.push(`Task ${task.id}: ${warning}`);
  }

  /** Gives the order if its task is to be read. */
  async #mend(
    call: ClientCall,
    found: KeptOrder,
    orphanAfterMs: number,
  ): Promise<KeptOrder | undefined> {
    const id = found.client_request_id;
    if (!(await isVisible(call, found))) return undefined;
    this.#checked.add(id);
    if (await stopAwaitingBill(call, found)) return undefined;
    if (found.state !== "outcome_unknown") return found;
    const entry = await new Entry(call, id).refresh();
    await entry.mend(orphanAfterMs);
    const [first] = entry.history.open;
    if (entry.history.accepted) return entry.order;
    if (first && !this.isLookedAfter(id)) this.warnings.push(unknownOutcome(call, id, first));
    return undefined;
  }

  /** Gives the orders whose tasks have not ended. */
  async #readTogether(call: ClientCall, orders: KeptOrder[]): Promise<KeptOrder[]> {
    const tasks = await this.#fetch(call, orders);
    if (!tasks) return [];
    return this.#each(call, orders, async (order) => {
      const task = tasks.get(order.task_id ?? "");
      if (task && !hasEnded(task)) return order;
      if (task) await settleOrder(call, order, task);
      else await this.#noteMissing(call, order);
      return undefined;
    });
  }

  /**
   * A batch read may not make the service ask the provider, so some tasks are read alone: overdue
   * ones first, and by chance among those, so that a few slow ones hold up no other.
   */
  async #readAlone(call: ClientCall, orders: KeptOrder[], mostMisses: number): Promise<void> {
    const rankOf = ({ task_id = "", held_at }: KeptOrder): number => {
      const expectedAt = held_at + (this.seen.get(task_id)?.estimated_time ?? 0) * 1000;
      return Number(call.clock.now() < expectedAt) + Math.random();
    };
    const ranked = orders.map((order) => ({ order, rank: rankOf(order) }));
    let misses = 0;
    for (const { order } of ranked.sort((a, b) => a.rank - b.rank)) {
      const task = await this.#read(call, () =>
        fetchTask({ ...call, maxRetries: 0 }, order.task_id ?? ""),
      );
      if (task) this.seen.set(task.id, task);
      if (task && hasEnded(task))
        await this.#each(call, [order], () => settleOrder(call, order, task));
      else if (++misses >= mostMisses) return;
    }
  }

  async #noteMissing(call: ClientCall, order: KeptOrder): Promise<void> {
    const note = `Task ${order.task_id} was not found with this key.`;
    if (!(await settleIfLost(call, order))) this.warnings.push(note);
    else
      this.warnings.push(
        `${note} After a day, the hold of ${order.client_request_id} counts as spent.`,
      );
  }

  async #fetch(
    call: ClientCall,
    orders: KeptOrder[],
  ): Promise<Map<string, Task | null> | undefined> {
    const ids = orders.flatMap(({ task_id }) => task_id ?? []);
    if (ids.length === 0) return undefined;
    const tasks = await this.#read(call, () => fetchTasks({ ...call, maxRetries: 0 }, ids));
    for (const [id, task] of tasks ?? []) if (task) this.seen.set(id, task);
    return tasks;
  }

  /** A read that fails is a warning. A 429 is thrown, since it ends the run. */
  async #read<T>(call: ClientCall, read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (thrown) {
      const error = unlessAborted(call, thrown);
      this.#isRateLimited = error instanceof ApiError && error.status === 429;
      if (this.#isRateLimited) throw error;
      this.warnings.push(error.message);
      return undefined;
    }
  }

  /** Does something for each order. One that fails is a warning, and stops no other. */
  async #each(
    call: ClientCall,
    orders: KeptOrder[],
    run: (order: KeptOrder) => Promise<KeptOrder | undefined>,
  ): Promise<KeptOrder[]> {
    const results = await pLimit(8).map(orders, async (order) => {
      throwIfStopped(call.signal);
      return run(order).catch((error) =>
        this.#warn(call, `Order ${order.client_request_id}:`, error),
      );
    });
    return results.filter((order) => order !== undefined);
  }

  #warn(call: ClientCall, subject: string, error: unknown): undefined {
    this.warnings.push(`${subject} ${unlessAborted(call, error).message}`);
  }
}

function unknownOutcome(call: ClientCall, id: string, first: Attempt): string {
  const until = new Date(first.started_at + RESEND_WINDOW_MS).toISOString();
  const advice = isTooOld(call, first) ? RECONCILE : `Repeat its request before ${until}.`;
  return `The outcome of order ${id} is unknown. ${advice}`;
}
