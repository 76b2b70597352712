import pLimit from "p-limit";
import * as z from "zod/mini";
import { modelNameSchema } from "../catalog/resolve-model.js";
import { integer, parseArguments } from "../core/arguments.js";
import type { CallOptions } from "../http/call.js";
import { runCall } from "../http/call.js";
import type { ClientCall, ClientContext } from "../purchase/context.js";
import { RequestLog } from "../purchase/journal/request-log.js";
import { ORDER_STATES, OrderBook, positionAt } from "../purchase/orders/order-book.js";
import { requireOrderStore } from "../purchase/orders/order-store.js";
import { metadataSchema, storedIdSchema } from "../purchase/request.js";
import type { TimeInput } from "../tasks/time.js";
import { toMilliseconds, toWindow } from "../tasks/time.js";
import type { Order, OrderState } from "./order.js";
import { readOrder, toPublicOrder } from "./order.js";
import type { SyncReport } from "./sync.js";
import { syncOrders } from "./sync.js";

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
  cursor: z.nullish(
    z.string().check(z.regex(/^\d{21}[\da-f]{8}$/, "Must be the next_cursor of a page")),
  ),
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
    return runCall(this.#context, options, (call) =>
      readOrder(call, parseArguments(storedIdSchema, clientRequestId, "client_request_id")),
    );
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
    return runCall(this.#context, options, (call) => listOrders(call, params));
  }

  /**
   * Reads the running tasks, settles those that have ended, and stores their results. It also
   * releases a hold whose worker died before sending. Call it every minute or so.
   *
   * @example
   * ```ts
   * const { warnings } = await evolink.orders.sync();
   * ```
   */
  sync(options?: CallOptions): Promise<SyncReport> {
    return runCall(this.#context, options, syncOrders);
  }

  /**
   * Drops the prompts and results of ended orders that were created before a time. Their id, task,
   * cost and metadata stay, so nothing is bought again.
   *
   * @example
   * ```ts
   * const { pruned } = await evolink.orders.prune({ before: "90d" });
   * ```
   */
  prune(params: { before: TimeInput }, options?: CallOptions): Promise<{ pruned: number }> {
    return runCall(this.#context, options, (call) => pruneOrders(call, params));
  }
}

async function listOrders(call: ClientCall, params: OrderListParams): Promise<OrderPage> {
  const {
    state,
    model,
    metadata = {},
    limit = 50,
    cursor,
    ...times
  } = parseArguments(listSchema, params);
  const book = new OrderBook(call, requireOrderStore(call, "orders.list"));
  const { since, until } = toWindow(times, call.clock.now());
  // The first tag is the one that is searched, so the likeliest to be rare comes first.
  const [first = book.tag("all"), ...allOf] = [
    ...Object.entries(metadata).map((entry) => book.tag("metadata", ...entry)),
    ...(state ? [book.tag("state", state)] : []),
    ...(model ? [book.tag("model", model.toLowerCase())] : []),
  ];
  const end = positionAt((until + 1) * 1000);
  const before = cursor && cursor < end ? cursor : end;
  const found = await book.find({
    anyOf: [first],
    allOf,
    from: positionAt(since * 1000),
    before,
    limit: limit + 1,
  });
  const next_cursor = found.length > limit ? (found[limit - 1]?.position ?? null) : null;
  return { orders: found.slice(0, limit).map(toPublicOrder), next_cursor };
}

async function pruneOrders(
  call: ClientCall,
  params: { before: TimeInput },
): Promise<{ pruned: number }> {
  const before = toMilliseconds(
    parseArguments(pruneSchema, params).before,
    "before",
    call.clock.now(),
  );
  const book = new OrderBook(call, requireOrderStore(call, "orders.prune"));
  let pruned = 0;
  for await (const page of book.pages(book.tag("prunable"), positionAt(before)))
    await pLimit(8).map(page, async (order) => {
      await new RequestLog(call, order.client_request_id).dropBodies();
      const { result } = await book.update(order.client_request_id, order, (old = order) =>
        old.state === order.state && old.attempt === order.attempt
          ? { ...old, task: undefined, is_pruned: true }
          : undefined,
      );
      if (result === "stored") pruned++;
    });
  return { pruned };
}
