import type { JsonObject } from "../core/json.js";
import { toMoney } from "../core/money.js";
import type { SimulatedTask } from "./endings.js";
import { deliverCallback, ending } from "./endings.js";
import { HOUR_MS, type World } from "./exchange.js";
import type { LedgerEntry } from "./options.js";

/** Tasks, and the money that they hold and cost. */
export class TaskStore {
  readonly ledger: LedgerEntry[] = [];
  readonly #world: World;
  readonly #tasks = new Map<string, SimulatedTask>();
  readonly #running = new Set<SimulatedTask>();
  /** In UC: by account, and by account and day. */
  readonly #spent = new Map<string, number>();
  #nextEnd = Number.POSITIVE_INFINITY;

  constructor(world: World) {
    this.#world = world;
  }

  get running(): { count: number; nextEnd: number } {
    return { count: this.#running.size, nextEnd: this.#nextEnd };
  }

  spentBy(account: string): { inAll: number; today: number } {
    const [inAll = 0, today = 0] = spendingKeys(account, this.#world.now()).map((key) =>
      this.#spent.get(key),
    );
    return { inAll, today };
  }

  start(
    request: Pick<LedgerEntry, "model" | "input" | "idempotency_key">,
    uc: string,
    origin: Pick<SimulatedTask, "account" | "type" | "linkOrigin" | "createdAt">,
  ): SimulatedTask {
    const { settings } = this.#world;
    const { createdAt } = origin;
    const task_id = `task-unified-${Math.floor(createdAt / 1000)}-${this.ledger.length.toString(36).padStart(8, "0")}`;
    const entry: LedgerEntry = { task_id, ...request, state: "reserved", amount: toMoney(uc) };
    const seconds =
      typeof settings.taskSeconds === "number" ? settings.taskSeconds : settings.taskSeconds(entry);
    const simulated = {
      entry,
      ...origin,
      outcome: settings.outcome?.(entry) ?? "completed",
      endsAt: createdAt + seconds * 1000,
      refreshedAt: createdAt - 1,
    };
    this.ledger.push(entry);
    this.#tasks.set(task_id, simulated);
    this.#running.add(simulated);
    this.#nextEnd = Math.min(this.#nextEnd, simulated.endsAt);
    this.#spend(simulated, Number(uc));
    if (settings.callbackHandler && entry.input.callback_url) this.#settleAt(simulated.endsAt);
    return simulated;
  }

  /** A callback comes when its task ends, whether or not anyone asks. */
  #settleAt(time: number): void {
    const { now, setTimer } = this.#world;
    setTimer(
      () => (now() < time ? this.#settleAt(time) : this.settle()),
      Math.max(0, time - now()),
    );
  }

  /** Charges or refunds every task whose time has come. */
  settle(): void {
    const { now, quirks, settings } = this.#world;
    if (now() < this.#nextEnd) return;
    this.#nextEnd = Number.POSITIVE_INFINITY;
    for (const simulated of this.#running) {
      if (simulated.endsAt > now()) {
        this.#nextEnd = Math.min(this.#nextEnd, simulated.endsAt);
        continue;
      }
      const { entry, outcome } = simulated;
      this.#running.delete(simulated);
      entry.state =
        outcome === "failed" ||
        outcome === "content_failure" ||
        (outcome === "cancelled" && !quirks.chargesCancelled)
          ? "refunded"
          : "charged";
      if (entry.state === "refunded") this.#spend(simulated, -Number(entry.amount.uc));
      else if (outcome !== "cancelled") this.#bill(simulated);
      const url = entry.input.callback_url;
      if (typeof url !== "string") continue;
      settings.onCallback?.(url, this.view(simulated, now()));
      if (settings.callbackHandler)
        void deliverCallback(this.#world, url, this.view(simulated, now()));
    }
  }

  find(id: string): SimulatedTask | undefined {
    const simulated = this.#tasks.get(id);
    return simulated &&
      this.#world.now() - simulated.createdAt < this.#world.quirks.taskRetentionHours * HOUR_MS
      ? simulated
      : undefined;
  }

  /** Those of the ids that are an account's own tasks. Default: its whole history. */
  ownedBy(account: string, ids = [...this.#tasks.keys()]): SimulatedTask[] {
    return ids.flatMap((id) => this.find(id) ?? []).filter((task) => task.account === account);
  }

  /** The task object as it stood at a moment. */
  view(simulated: SimulatedTask, at: number): JsonObject {
    const { entry, type, createdAt, endsAt } = simulated;
    const { billing, nullForAbsent } = this.#world.quirks;
    const credits = Number(entry.amount.credits);
    const task = {
      id: entry.task_id,
      object: `${type}.generation.task`,
      type,
      model: entry.model,
      created: Math.floor(createdAt / 1000),
    };
    const absent = nullForAbsent
      ? {
          results: null,
          result_data: null,
          error: null,
          duration: null,
          usage: null,
          task_info: null,
        }
      : {};
    if (at >= endsAt) {
      const charge_status = entry.state === "refunded" ? "released" : "charged";
      return {
        ...absent,
        ...task,
        duration: Math.round((endsAt - createdAt) / 1000),
        ...ending(simulated, at >= endsAt + (this.#world.settings.billDelaySeconds ?? 0) * 1000),
        ...(billing && { billing: { charge_status, reserved_credits: credits } }),
      };
    }
    const progress = Math.max(0, Math.floor((100 * (at - createdAt)) / (endsAt - createdAt || 1)));
    const task_info = { can_cancel: true, estimated_time: Math.ceil((endsAt - createdAt) / 1000) };
    const usage = { billing_rule: "per_call", credits_reserved: credits, user_group: "default" };
    return {
      ...absent,
      ...task,
      status: progress < 10 ? "pending" : "processing",
      progress,
      task_info,
      usage,
    };
  }

  #bill(simulated: SimulatedTask): void {
    const { entry } = simulated;
    const { billFactor = 1 } = this.#world.settings;
    const factor = typeof billFactor === "number" ? billFactor : billFactor(entry);
    if (factor === 1) return;
    const reserved = Number(entry.amount.uc);
    entry.amount = toMoney(Math.round(reserved * factor));
    this.#spend(simulated, Number(entry.amount.uc) - reserved);
  }

  #spend({ account, createdAt }: SimulatedTask, uc: number): void {
    for (const key of spendingKeys(account, createdAt))
      this.#spent.set(key, (this.#spent.get(key) ?? 0) + uc);
  }
}

function spendingKeys(account: string, time: number): string[] {
  return [`all ${account}`, `${Math.floor(time / (24 * HOUR_MS))} ${account}`];
}
