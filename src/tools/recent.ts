import type { EvoLink } from "../client/client.js";
import { hashJson } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { runCall } from "../http/call.js";
import { withAccount } from "../orders/accounts.js";

// What an agent has lately bought, so that a call which it repeats in another form is noticed.

/** A generate call that has bought something, or may have. */
export interface RecentCall {
  id: string;
  task_id?: string;
  /** The host had stopped listening before the answer, or the answer could not tell the outcome. */
  isLost: boolean;
}

const RECENT_MS = 3_600_000;

/** The name under which calls for the same model and input are remembered. */
export async function recentName(
  client: EvoLink,
  { model, input, inputs, prompt }: JsonObject,
): Promise<string> {
  const account = await runCall(client.getContext(), {}, withAccount).then(
    ({ account }) => account.owners?.[0],
    () => "",
  );
  const whole = inputs ?? { prompt, ...Object(input) };
  return `recent ${account} ${hashJson([String(model).toLowerCase(), whole])}`;
}

export function recallRecent(client: EvoLink, name: string): RecentCall | undefined {
  return client.getContext().cache.get(name, RECENT_MS);
}

export function rememberRecent(client: EvoLink, name: string, call: RecentCall | undefined): void {
  client.getContext().cache.set(name, call);
}

/** The agent has been shown how a task ended. */
export function noteShown(client: EvoLink, taskId: string): void {
  client.getContext().cache.set(`shown ${taskId}`, true);
}

export function isAwaited(client: EvoLink, { task_id }: RecentCall): boolean {
  return task_id !== undefined && !client.getContext().cache.get(`shown ${task_id}`, RECENT_MS);
}

export function describeRecent({ id, task_id }: RecentCall): string {
  const task = task_id ? `, as task ${task_id}` : "";
  return `The same input was already sent within the last hour, under the client_request_id ${JSON.stringify(id)}${task}.`;
}
