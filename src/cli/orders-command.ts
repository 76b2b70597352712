import type { Command } from "commander";
import { formatUsd, type Order } from "evolink-sdk";
import pLimit from "p-limit";
import { connect } from "./connect.js";
import { toCount } from "./flags.js";
import { print } from "./output.js";
import { allRequests, loadDetails, type StoredRequest } from "./purchases.js";
import { openRows } from "./rows.js";

const SYNC_MS = 20_000;
const SHOWN_CHARACTERS = 60;

export function addOrdersCommand(program: Command): void {
  program
    .command("orders")
    .description("list what was bought from this folder, newest first")
    .option("--limit <count>", "how many", toCount, 50)
    .action(listOrders);
}

async function listOrders({ limit }: { limit: number }): Promise<void> {
  const evolink = await connect();
  // Without a key or a network, the orders are shown as they were last seen.
  await evolink.orders.sync({ timeoutMs: SYNC_MS }).catch(() => undefined);
  const prompts = new Map((await pLimit(8).map(allRequests(), promptsOf)).flat());
  const found = new Map<string, Order | null>();
  for await (const order of evolink.orders.iterate()) found.set(order.client_request_id, order);
  // What 0.2 bought is only in the journal's entries.
  const unlisted = [...prompts.keys()].filter((id) => !found.has(id));
  await pLimit(8).map(unlisted, async (id) => found.set(id, await evolink.orders.get(id)));
  const all = [...found.values()]
    .flatMap((order) =>
      order ? { ...order, prompt: prompts.get(order.client_request_id) ?? null } : [],
    )
    .sort((a, b) => (b.created_at ?? 0) - (a.created_at ?? 0));
  const orders = all.slice(0, limit);
  print(
    { orders, total: all.length },
    ...orders.map(describeOrder),
    `${orders.length} of ${all.length} orders.`,
  );
}

/** The id and the prompt of each order that a request has made. */
async function promptsOf(request: StoredRequest): Promise<[id: string, prompt: string][]> {
  const { client_request_id: id, model } = request;
  if ("input" in request) return [[id, String(request.input.prompt ?? "")]];
  const { prompts = {}, names } = await loadDetails(id);
  const rows = names ? [] : await openRows(model, request.inputs).catch(() => []);
  const named = (names ?? rows.map(({ name }) => name)).map((name, at) => [
    name,
    String(request.inputs[at]?.prompt ?? ""),
  ]);
  return [...named, ...Object.entries(prompts)].map(([item, prompt = ""]) => [
    `${id}.${item}`,
    prompt,
  ]);
}

function describeOrder({
  created_at,
  model,
  prompt,
  state,
  cost,
  task_id,
  client_request_id,
}: Order & { prompt: string | null }): string {
  const date =
    created_at &&
    new Date(created_at * 1000).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
  const text =
    prompt &&
    JSON.stringify(
      prompt.length > SHOWN_CHARACTERS ? `${prompt.slice(0, SHOWN_CHARACTERS)}…` : prompt,
    );
  return [date, model, text, state, cost && formatUsd(cost), task_id, client_request_id]
    .filter(Boolean)
    .join("  ");
}
