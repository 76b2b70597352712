import * as z from "zod/mini";
import type { AccountCall } from "../client/context.js";
import type { Money } from "../core/amounts.js";
import { listOf, parseArguments } from "../core/arguments.js";
import { own } from "../core/json.js";
import { Exact, toMoney } from "../core/money.js";
import type { TimeInput } from "../core/time.js";
import { toWindow } from "../core/time.js";
import { budgetSchema, periodAt } from "./budget.js";
import { queryOf } from "./order.js";
import type { OrderRecord } from "./record.js";
import { isCharged, metadataSchema, orderTable } from "./record.js";

/** Which orders to add up, and how to group them. */
export interface TotalsParams<By extends string = "model" | "day" | `metadata.${string}`> {
  /** Default: one total of all. */
  by?: readonly By[];
  /** Created at or after. */
  since?: TimeInput;
  /** Created at or before. */
  until?: TimeInput;
  /** Only those that have all of these entries. */
  metadata?: Record<string, string>;
  /** Where a `day` begins, as an IANA name. Default: `UTC`. */
  time_zone?: string;
}

/** What one group of orders has cost. */
export interface Total<By extends string = string> {
  /** Its value for each name in `by`; `null` where its orders have none. A `day` is `YYYY-MM-DD`. */
  group: Record<By, string | null>;
  /** Orders that completed or were charged. */
  count: number;
  /** Their bills, plus the estimates of the `unbilled` ones. */
  cost: Money;
  /** How many of them have no bill. */
  unbilled: number;
}

const paramsSchema = z.strictObject({
  by: z.optional(
    listOf(
      z
        .string()
        .check(z.regex(/^(model|day|metadata\..+)$/s, "Must be model, day or metadata.<name>")),
      18,
    ),
  ),
  since: z.optional(z.unknown()),
  until: z.optional(z.unknown()),
  metadata: metadataSchema,
  time_zone: budgetSchema.shape.time_zone,
});

/** Days begin at a whole quarter of an hour, in every time zone. */
const QUARTER_MS = 900_000;

export async function totalOrders(
  call: AccountCall,
  params: TotalsParams<string>,
): Promise<Total[]> {
  const { by = [], time_zone, ...filter } = parseArguments(paramsSchema, params);
  let latest = { quarter: Number.NaN, day: "" };
  const valueIn = ({ model, created_at, metadata }: OrderRecord, name: string): string | null => {
    if (name !== "day")
      return name === "model" ? model : (own(metadata, name.slice("metadata.".length)) ?? null);
    const quarter = Math.floor(created_at / QUARTER_MS);
    if (quarter !== latest.quarter)
      latest = {
        quarter,
        day: periodAt({ per: "day", time_zone }, created_at).replace(/\b\d\b/g, "0$&"),
      };
    return latest.day;
  };
  const groups = new Map<
    string,
    { count: number; uc: InstanceType<typeof Exact>; unbilled: number }
  >();
  const query = queryOf(call, { ...filter, ...toWindow(filter, call.clock.now()) });
  for await (const order of orderTable(call).iterate(query, 2000)) {
    if (!isCharged(order)) continue;
    const key = JSON.stringify(by.map((name) => valueIn(order, name)));
    const { count = 0, uc = new Exact(0), unbilled = 0 } = groups.get(key) ?? {};
    const cost = order.cost_uc ?? order.approved?.uc ?? order.hold_uc;
    groups.set(key, {
      count: count + 1,
      uc: uc.plus(cost),
      unbilled: unbilled + Number(order.cost_uc === undefined),
    });
  }
  return [...groups]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, { count, uc, unbilled }]) => {
      const values: (string | null)[] = JSON.parse(key);
      const group = Object.fromEntries(by.map((name, index) => [name, values[index] ?? null]));
      return { group, count, cost: toMoney(uc.toFixed()), unbilled };
    });
}
