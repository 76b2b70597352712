import * as z from "zod/mini";
import { lenient } from "../../core/arguments.js";
import type { OrderHandle } from "../../orders/handle.js";
import { approvedSchema } from "../../orders/record.js";
import { holdFor } from "../../orders/transitions.js";
import { itemIds } from "../request.js";

export const reportSchema = z.object({
  client_request_id: z.string(),
  inputs_hash: z.string(),
  started_at: z.number(),
  items: z.array(
    z.object({
      index: z.int(),
      state: z.string(),
      client_request_id: z.optional(z.string()),
      request_hash: z.optional(z.string()),
      task_id: z.optional(z.string()),
      approved: z.optional(approvedSchema),
      reserved: lenient(z.object({ uc: z.string() })),
      first_attempt: z.optional(
        z.object({ started_at: z.number(), account: z.string(), tenant: z.optional(z.string()) }),
      ),
    }),
  ),
});

export type StoredReport = z.output<typeof reportSchema>;

type ReportedItem = StoredReport["items"][number];

/** The items of a report that have a task or may have one, by id. */
export function reportedItems(report: StoredReport | undefined): Map<string, ReportedItem> {
  if (!report) return new Map();
  const numbered = itemIds(report.client_request_id, { inputs: report.items });
  const first_attempt = { started_at: report.started_at, account: "" };
  return new Map(
    report.items
      .filter(({ task_id, state }) => task_id ?? state === "outcome_unknown")
      .map((item) => [
        item.client_request_id ?? numbered[item.index] ?? "",
        { first_attempt, ...item },
      ]),
  );
}

/** Gives an order what only a report knows of it. */
export async function resumeItem(
  order: OrderHandle,
  hash: string,
  reported: ReportedItem,
): Promise<void> {
  const { task_id, request_hash = hash, approved = null, reserved } = reported;
  if (order.accepted) return;
  if (task_id)
    return order.accept({ task_id, request_hash, approved, reserved_uc: reserved?.uc ?? null });
  const { started_at, account, tenant } = reported.first_attempt as NonNullable<
    ReportedItem["first_attempt"]
  >;
  await order.change((old) => {
    const number = old.attempt_count;
    if (old.state !== "refused" || old.retired || (number > 0 && started_at <= old.held_at))
      return undefined;
    const attempts = [{ number, account, started_at, ended_at: started_at }];
    const sent = { request_hash, approved, tenant, attempts, attempt_count: number + 1 };
    return { ...old, ...sent, state: "outcome_unknown", hold_uc: holdFor(approved), budgets: [] };
  });
}
