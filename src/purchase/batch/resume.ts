import * as z from "zod/mini";
import { lenient } from "../../core/arguments.js";
import type { ClientCall } from "../../ledger/context.js";
import { approvedSchema } from "../../ledger/records.js";
import { RequestLog } from "../../ledger/request-log.js";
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
      first_attempt: z.optional(z.object({ started_at: z.number(), account: z.string() })),
    }),
  ),
});

export type StoredReport = z.output<typeof reportSchema>;

/** Loads a report into in-memory logs, by item id. `hashes` are those of the batch's inputs. */
export async function loadReport(
  call: ClientCall,
  report: StoredReport | undefined,
  hashes: string[] = [],
): Promise<Map<string, RequestLog>> {
  const logs = new Map<string, RequestLog>();
  if (!report) return logs;
  const inMemory = { ...call, journal: undefined };
  const numbered = itemIds(report.client_request_id, { inputs: report.items });
  for (const {
    index,
    state,
    task_id,
    approved = null,
    reserved,
    first_attempt,
    ...item
  } of report.items) {
    const log = new RequestLog(inMemory, item.client_request_id ?? numbered[index] ?? "");
    const request = { request_hash: item.request_hash ?? hashes[index] ?? "", approved };
    if (task_id)
      await log.add("accepted", {
        ...request,
        version: 1,
        task_id,
        reserved_uc: reserved?.uc ?? null,
      });
    if (state === "outcome_unknown") {
      const { started_at, account } = first_attempt ?? {
        started_at: report.started_at,
        account: "",
      };
      await log.add("attempt/0", { ...request, version: 2, started_at, account });
    }
    logs.set(log.id, log);
  }
  return logs;
}
