import * as z from "zod/mini";
import { modelNameSchema } from "../catalog/resolve-model.js";
import type { AccountCall, ClientCall, ClientContext } from "../client/context.js";
import { integer, parseArguments } from "../core/arguments.js";
import { invalid } from "../core/errors.js";
import type { TimeInput } from "../core/time.js";
import { toMilliseconds, toWindow } from "../core/time.js";
import type { CallOptions } from "../http/call.js";
import { openCall, runCall } from "../http/call.js";
import { pinKey } from "../http/connection.js";
import { requireOrders } from "../journal/storage.js";
import { cursorSchema } from "../journal/table.js";
import { withAccount } from "./accounts.js";
import type { Audit, AuditParams } from "./audit.js";
import { auditOrders } from "./audit.js";
import type { Order, OrderFilter, OrderState } from "./order.js";
import { listOrders, readOrder } from "./order.js";
import { pruneOrders } from "./prune.js";
import { metadataSchema, ORDER_STATES, storedIdSchema } from "./record.js";
import type { SyncReport } from "./sync.js";
import { Sync } from "./sync.js";
import type { Total, TotalsParams } from "./totals.js";
import { totalOrders } from "./totals.js";

/** Which orders to list. */
export interface OrderListParams {
  /** Only those in this state. */
  state?: OrderState;
  /** A canonical id, in any case. */
  model?: string;
  /** Only those that have all of these entries. */
  metadata?: Record<string, string>;
  /** Created at or after. */
  since?: TimeInput;
  /** Created at or before. */
  until?: TimeInput;
  /** 1 to 200. Default: 50. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
}

/** One page of orders, newest first. */
export interface OrderPage {
  /** This page. */
  orders: Order[];
  /** `null` on the last page. */
  next_cursor: string | null;
}

const listSchema = z.strictObject({
  state: z.optional(z.enum(ORDER_STATES)),
  model: z.optional(modelNameSchema),
  metadata: metadataSchema,
  since: z.optional(z.unknown()),
  until: z.optional(z.unknown()),
  limit: z.optional(integer(1, 200)),
  cursor: cursorSchema,
});

const pruneSchema = z.strictObject({
  before: z.custom((value) => value !== undefined, "Is required"),
});

/** The record of every paid request. `get` works on any journal; the rest need one that keeps orders. */
export class Orders {
  readonly #context: ClientContext;

  /** @internal */
  constructor(context: ClientContext) {
    this.#context = context;
  }

  /**
   * Reads one order, or gives `null` if nothing was ever sent under that id.
   *
   * @example
   * ```ts
   * const order = await evolink.orders.get("order-42");
   * if (order?.state === "completed") console.log(order.results, order.cost);
   * ```
   */
  get(clientRequestId: string, options?: CallOptions): Promise<Order | null> {
    return this.#run(options, (call) => {
      if (!call.journal) throw invalid("journal", "orders.get needs a client with a journal.");
      return readOrder(call, parseArguments(storedIdSchema, clientRequestId, "client_request_id"));
    });
  }

  /**
   * Lists orders, newest first, with no request to the service.
   *
   * @example
   * ```ts
   * const { orders, next_cursor } = await evolink.orders.list({ metadata: { user: "7" }, since: "30d" });
   * ```
   */
  list(params: OrderListParams = {}, options?: CallOptions): Promise<OrderPage> {
    return this.#run(options, (call) => listOrders(call, toFilter(call, params)));
  }

  /**
   * Yields every order that matches, newest first, with no request to the service.
   *
   * @example
   * ```ts
   * for await (const { model, cost } of evolink.orders.iterate({ since: "30d" })) console.log(model, cost);
   * ```
   */
  async *iterate(params: OrderListParams = {}, options?: CallOptions): AsyncGenerator<Order, void> {
    const call = openCall(this.#context, options);
    try {
      const filter = toFilter(call, { limit: 200, ...params });
      do {
        const page = await listOrders(await withAccount(call), filter);
        yield* page.orders;
        filter.cursor = page.next_cursor;
      } while (filter.cursor);
    } finally {
      call.close();
    }
  }

  /**
   * Reads the running tasks, settles those that have ended, stores their results and looks for twins.
   * It never pays. Call it every minute or so.
   *
   * @example
   * ```ts
   * const { warnings } = await evolink.orders.sync();
   * ```
   */
  sync(options?: CallOptions): Promise<SyncReport> {
    return this.#run(options, async (call) => {
      requireOrders(call, "orders.sync");
      const sync = new Sync(call);
      await sync.run([["due"]]);
      return { checked: sync.checked.size, warnings: [...new Set(sync.warnings)] };
    });
  }

  /**
   * Adds up what orders have cost, with no request to the service.
   *
   * @example
   * ```ts
   * const totals = await evolink.orders.totals({ since: "30d", by: ["metadata.user", "model", "day"] });
   * for (const { group, cost } of totals) console.log(group["metadata.user"], group.day, cost.usd);
   * ```
   */
  totals<const By extends "model" | "day" | `metadata.${string}`>(
    params: TotalsParams<By> = {},
    options?: CallOptions,
  ): Promise<Total<By>[]> {
    return this.#run(options, (call) => {
      requireOrders(call, "orders.totals");
      return totalOrders(call, params);
    });
  }

  /**
   * Holds the orders against the account's history, and takes over late or changed bills. It buys nothing.
   *
   * @example
   * ```ts
   * const { unexplained, missing, corrected } = await evolink.orders.audit({ since: "30d" });
   * ```
   */
  audit(params: AuditParams, options?: CallOptions): Promise<Audit> {
    return this.#run(options, (call) => {
      requireOrders(call, "orders.audit");
      return auditOrders(call, params);
    });
  }

  /**
   * Drops the prompts and unstored results of ended orders and jobs that were created before a time. Their id,
   * task, cost, metadata and stored results stay, so nothing is bought again.
   *
   * @example
   * ```ts
   * const { pruned } = await evolink.orders.prune({ before: "90d" });
   * ```
   */
  prune(params: { before: TimeInput }, options?: CallOptions): Promise<{ pruned: number }> {
    return this.#run(options, async (call) => {
      const { before } = parseArguments(pruneSchema, params);
      const time = toMilliseconds(before, "before", call.clock.now());
      requireOrders(call, "orders.prune");
      return { pruned: await pruneOrders(call, time) };
    });
  }

  /** @internal The hashes that stand for this account, the lasting one first. Absent for a client with no key. */
  owners(): Promise<string[] | undefined> {
    return this.#run({}, async ({ account }) => account.owners);
  }

  #run<T>(options: CallOptions | undefined, run: (call: AccountCall) => Promise<T>): Promise<T> {
    return runCall(this.#context, options, async (call) => run(await withAccount(pinKey(call))));
  }
}

function toFilter(call: ClientCall, params: OrderListParams): OrderFilter & { limit: number } {
  const { limit = 50, ...filter } = parseArguments(listSchema, params);
  requireOrders(call, "orders.list");
  return { ...filter, ...toWindow(filter, call.clock.now()), limit };
}
