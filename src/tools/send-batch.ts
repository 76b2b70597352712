import type { EvoLink } from "../client/client.js";
import { unlessStopped, withDeadline } from "../core/deadline.js";
import { toEvoLinkError } from "../core/errors.js";
import type { CallOptions } from "../http/call.js";
import type { BatchReport } from "../purchase/batch/batch-report.js";
import type { BatchRequest } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import type { ToolResult } from "./tool.js";
import { forAgent, reply } from "./tool.js";

/** A POST of a batch is never interrupted, so the call may have to answer while some are in flight. */
export async function sendBatch(
  client: EvoLink,
  request: BatchRequest,
  options: CallOptions,
): Promise<ToolResult> {
  const sending = client.tasks.submitBatch(request, options);
  return withDeadline({ clock: client.clock }, (options.timeoutMs ?? 0) + 2000, ({ signal }) =>
    unlessStopped(sending, signal).then(
      (report) => batchReply(forAgent(report)),
      (error: unknown) => {
        if (!signal.aborted) throw error;
        const { client_request_id } = request;
        throw withVerdict(
          { type: "unknown", error: toEvoLinkError(error) },
          {},
          { client_request_id },
        );
      },
    ),
  );
}

function batchReply(report: BatchReport): ToolResult {
  const task_ids = report.items.flatMap(({ task_id }) => task_id ?? []);
  const lines = report.items.map(
    ({ index, state, task_id, error }) =>
      `${index}: ${state} ${task_id ?? `(${error?.code}) ${error?.message}`}`,
  );
  const finish =
    "To send what remains, call again within 23 hours with the same client_request_id and inputs. Use a new id only for an item whose error says retry new_id.";
  const next_step = [
    task_ids.length > 0 && "Collect the results with list_tasks and task_ids.",
    !report.complete && finish,
  ]
    .filter(Boolean)
    .join(" ");
  const result = reply(
    [
      `${task_ids.length} of ${lines.length} accepted.`,
      report.stopped?.message,
      ...lines,
      next_step,
    ],
    {
      ...report,
      // Its lines would fill the answer, and estimate_cost has given them.
      estimate: report.estimate && { ...report.estimate, lines: undefined },
      task_ids,
      next_step,
    },
  );
  if (task_ids.length > 0) return result;
  return {
    ...result,
    isError: true,
    structuredContent: { ...result.structuredContent, error: report.items[0]?.error },
  };
}
