import * as z from "zod/mini";
import { isObject, type JsonObject } from "../core/json.js";
import { upgradeJob } from "../journal/earlier.js";
import type { JournalCall } from "../journal/journal.js";
import { Table } from "../journal/table.js";
import type { TaskResult } from "../tasks/service/task.js";
import type { OrderRecord } from "./record.js";
import { isJobOrder } from "./record.js";

// The little that orders know of jobs that have ended, so that the main entry need not hold the rest.

export const JOB_KIND = "job";
/** The tag of a job that has ended, has nothing left to do, and still has its content. */
export const PRUNABLE_JOB = "job prunable";

const jobSchema = z.looseObject({
  version: z.literal(2),
  account: z.string(),
  created_at: z.number(),
  ended_at: z.optional(z.number()),
  tags: z.array(z.array(z.string())),
  budgets: z.array(z.string()),
  spent_uc: z.optional(z.number()),
  steps: z.array(z.looseObject({ results: z.optional(z.array(z.custom<TaskResult>(isObject))) })),
});

export function endedJobTable(call: JournalCall): Table<z.output<typeof jobSchema>> {
  return new Table(call, {
    kind: JOB_KIND,
    schema: jobSchema,
    upgrade: upgradeJob,
    index: ({ tags, budgets, spent_uc }, table) => ({
      tags: tags.map((tag) => table.tag(...tag)),
      budgets,
      spent: spent_uc,
    }),
  });
}

/** Gives a job that has ended what one of its orders gains later: a bill, or stored results. An open job reads its orders itself. */
export async function passToJob(
  call: JournalCall,
  { client_request_id, task_id = "" }: OrderRecord,
  gained: { cost_uc: string | undefined } | { results: TaskResult[] },
): Promise<void> {
  if (!isJobOrder(client_request_id)) return;
  const jobs = endedJobTable(call);
  const isFor = (step: JsonObject): boolean =>
    step.task_id === task_id && ("results" in gained ? step.state === "completed" : !step.reused);
  for await (const job of jobs.iterate({ anyOf: [jobs.tag("job task", task_id)] }))
    await jobs.update(job, (old) => {
      const steps = old.steps.map((step) => (isFor(step) ? { ...step, ...gained } : step));
      return old.ended_at === undefined ? undefined : { ...old, steps };
    });
}
