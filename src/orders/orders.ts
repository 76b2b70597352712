import * as z from "zod/mini";
import { modelNameSchema } from "../catalog/resolve-model.js";
import { integer, parseArguments } from "../core/arguments.js";
import { invalid } from "../core/errors.js";
import type { CallOptions } from "../http/call.js";
import { openCall, runCall } from "../http/call.js";
import { pinKey } from "../http/connection.js";
import type { ClientCall, ClientContext } from "../ledger/context.js";
import type { Order, OrderFilter, OrderState } from "../ledger/order.js";
import { listOrders, readOrder } from "../ledger/order.js";
import { ORDER_STATES } from "../ledger/order-record.js";
import { requireOrders } from "../ledger/order-store.js";
import { pruneOrders } from "../ledger/prune.js";
import type { SyncReport } from "../ledger/sync.js";
import { Sync } from "../ledger/sync.js";
import { cursorSchema } from "../ledger/table.js";
import { metadataSchema, storedIdSchema } from "../purchase/request.js";
import type { TimeInput } from "../tasks/time.js";
import { toMilliseconds, toWindow } from "../tasks/time.js";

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
    return runCall(this.#context, options, (call) => {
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
    return runCall(this.#context, options, (call) => listOrders(call, toFilter(call, params)));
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
        const page = await listOrders(call, filter);
        yield* page.orders;
        filter.cursor = page.next_cursor;
      } while (filter.cursor);
    } finally {
      call.close();
    }
  }

  /**
   * Reads the running tasks, settles those that have ended, and stores their results. It also
   * releases a hold whose worker died before sending. It never pays. Call it every minute or so.
   *
   * @example
   * ```ts
   * const { warnings } = await evolink.orders.sync();
   * ```
   */
  sync(options?: CallOptions): Promise<SyncReport> {
    return runCall(this.#context, options, (call) => {
      requireOrders(call, "orders.sync");
      return new Sync().run(pinKey(call));
    });
  }

  /**
   * Drops the prompts and results of ended orders and jobs that were created before a time. Their id, task,
   * cost and metadata stay, so nothing is bought again.
   *
   * @example
   * ```ts
   * const { pruned } = await evolink.orders.prune({ before: "90d" });
   * ```
   */
  prune(params: { before: TimeInput }, options?: CallOptions): Promise<{ pruned: number }> {
    return runCall(this.#context, options, async (call) => {
      const { before } = parseArguments(pruneSchema, params);
      const time = toMilliseconds(before, "before", call.clock.now());
      requireOrders(call, "orders.prune");
      return { pruned: await pruneOrders(call, time) };
    });
  }
}

function toFilter(call: ClientCall, params: OrderListParams): OrderFilter {
  const { limit = 50, ...filter } = parseArguments(listSchema, params);
  requireOrders(call, "orders.list");
  return { ...filter, ...toWindow(filter, call.clock.now()), limit };
}
