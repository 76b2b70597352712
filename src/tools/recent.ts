import * as z from "zod/mini";
import type { EvoLink } from "../client/client.js";
import type { AccountCall } from "../client/context.js";
import { hashJson } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { runCall } from "../http/call.js";
import { Entry, entryKey } from "../journal/journal.js";
import { withAccount } from "../orders/accounts.js";

// What an agent has lately bought, so that a call which it repeats in another form is noticed.
// It is kept in the journal, since the repeat may come to another process.

/** Version 1 of the entry for the latest generate call with some model and input. */
const callSchema = z.object({
  version: z.literal(1),
  at: z.number(),
  id: z.string(),
  task_id: z.optional(z.string()),
  /** The host had stopped listening before the answer, the answer could not tell the outcome, or there has been none. */
  is_lost: z.boolean(),
});
/** Version 1 of the entry that says that the agent has been shown how a task ended. */
const shownSchema = z.object({ version: z.literal(1) });

export type RecentCall = z.output<typeof callSchema>;

const RECENT_MS = 3_600_000;

/** Where the latest call for this model and input is kept. */
export function recentEntry(
  call: AccountCall,
  { model, input, inputs, prompt }: JsonObject,
): Entry<RecentCall> {
  const whole = inputs ?? { prompt, ...Object(input) };
  const hash = hashJson([call.account.owners?.[0], String(model).toLowerCase(), whole]);
  return new Entry(
    call,
    entryKey(call, call.account.scopes[0], "", `tool-call/${hash}`),
    callSchema,
  );
}

export async function readRecent(entry: Entry<RecentCall>): Promise<RecentCall | undefined> {
  const recent = await entry.read();
  return recent && entry.call.clock.now() - recent.at < RECENT_MS ? recent : undefined;
}

/** If this fails, a repeat is only taken for one more readily. */
export async function noteShown(client: EvoLink, taskIds: string[]): Promise<void> {
  await withCall(client, (call) =>
    Promise.all(taskIds.map((id) => shownEntry(call, id).write({ version: 1 }))),
  ).catch(() => undefined);
}

export async function isAwaited(call: AccountCall, { task_id }: RecentCall): Promise<boolean> {
  return task_id !== undefined && !(await shownEntry(call, task_id).read());
}

export function describeRecent({ id, task_id }: RecentCall): string {
  const task = task_id ? `, as task ${task_id}` : "";
  return `The same input was already sent within the last hour, under the client_request_id ${JSON.stringify(id)}${task}.`;
}

/** The host's signal is not used, since what is written here matters most once it has fired. */
export function withCall<T>(client: EvoLink, work: (call: AccountCall) => Promise<T>): Promise<T> {
  return runCall(client.getContext(), {}, async (call) => work(await withAccount(call)));
}

function shownEntry(call: AccountCall, taskId: string): Entry<z.output<typeof shownSchema>> {
  return new Entry(call, entryKey(call, call.account.scopes[0], taskId, "shown"), shownSchema);
}
