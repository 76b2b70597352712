import { randomUUID } from "node:crypto";
import {
  type BatchRequest,
  type EvoLink,
  type GenerationRequest,
  isEvoLinkError,
} from "evolink-sdk";
import { fileJournal, saveResults } from "evolink-sdk/node";
import { isLive } from "../connect.js";
import { UsageError } from "./files.js";
import { describeTask, EXIT, print, showProgress } from "./output.js";

export type Order = GenerationRequest | BatchRequest;

// Kept apart, so that an order tried on the sandbox is never resumed with real money.
const orders = fileJournal(isLive ? ".evolink/orders" : ".evolink/sandbox-orders");

/** Stores an order before it is sent, so that `resume` needs only its id. */
export async function place(evolink: EvoLink, order: Order, folder: string): Promise<void> {
  const client_request_id = order.client_request_id ?? `cli-${randomUUID()}`;
  const earlier = await orders.get(client_request_id);
  await orders.set(client_request_id, JSON.stringify({ ...order, client_request_id }));
  console.error(`If this is interrupted, run: resume ${client_request_id}`);
  try {
    await fulfil(evolink, { ...order, client_request_id }, folder);
  } catch (error) {
    // The id belongs to the earlier order, which must stay resumable.
    if (earlier && isEvoLinkError(error) && error.code === "idempotency_conflict")
      await orders.set(client_request_id, earlier);
    throw error;
  }
}

export async function loadOrder(id: string): Promise<Order> {
  const stored = await orders.get(id);
  if (!stored) throw new UsageError(`No order in this folder has the id ${id}.`);
  return JSON.parse(stored);
}

/** Sends what is not sent yet, waits, and saves the results. The journal makes a repeat safe. */
export async function fulfil(evolink: EvoLink, order: Order, folder: string): Promise<void> {
  const { client_request_id } = order;
  if ("input" in order) {
    const task = await evolink.tasks.run(order, {
      onProgress: ({ status, progress }) => showProgress(`${status} ${progress ?? 0}%`),
    });
    const files = await saveResults(evolink, task, folder);
    return print({ client_request_id, task, files }, describeTask(task), ...files);
  }

  const items = [];
  for await (const { index, task, error } of evolink.tasks.runBatch(order)) {
    items.push({
      index,
      task_id: task?.id,
      files: task ? await saveResults(evolink, task, folder) : [],
      error,
    });
    showProgress(`${items.length} of ${order.inputs.length} ended`);
  }
  items.sort((a, b) => a.index - b.index);
  const errors = items.flatMap(({ error }) => error ?? []);
  if (errors.length > 0)
    process.exitCode = errors.every(({ retry }) => retry === "new_id")
      ? EXIT.failed
      : EXIT.unfinished;
  print(
    { client_request_id, items },
    ...items.map(({ index, files, error }) => `${index}  ${error?.message ?? files.join(" ")}`),
  );
}
