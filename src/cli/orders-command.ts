import type { Command } from "commander";
import { type EvoLink, formatUsd, type Order } from "evolink-sdk";
import pLimit from "p-limit";
import { connect } from "./connect.js";
import { toCount } from "./flags.js";
import { describeTask, print } from "./output.js";
import { allRequests, loadDetails, type StoredRequest } from "./purchases.js";
import { UsageError } from "./read-json.js";
import { openRows } from "./rows.js";

const SYNC_MS = 20_000;
const SHOWN_CHARACTERS = 60;

export function addOrdersCommand(program: Command): void {
  const orders = program
    .command("orders")
    .description("list, add up or audit what was bought here");
  orders
    .command("list", { isDefault: true })
    .description("list the orders, newest first, or add them up")
    .option("--limit <count>", "how many", toCount, 50)
    .option("--by <groups>", "add up what they cost by model, day or both, such as model,day")
    .option("--since <time>", "with --by: such as 30d or 2026-11-01")
    .action((flags) => (flags.by === undefined ? listOrders(flags) : addUp(flags)));
  orders
    .command("audit")
    .description("hold the orders against the account's history; free")
    .option("--since <time>", "such as 7d or 2026-11-01", "30d")
    .action(audit);
}

/** Without a key or a network, the orders are as they were last seen. */
async function connectAndSync(): Promise<EvoLink> {
  const evolink = await connect();
  await evolink.orders.sync({ timeoutMs: SYNC_MS }).catch(() => undefined);
  return evolink;
}

async function addUp({ by, since }: { by: string; since?: string }): Promise<void> {
  const { timeZone: time_zone } = Intl.DateTimeFormat().resolvedOptions();
  const groups = by.split(",").map((name) => name.trim().toLowerCase()) as "model"[];
  const totals = await (await connectAndSync()).orders.totals({ by: groups, since, time_zone });
  const lines = totals.map(({ group, count, cost, unbilled }) =>
    [
      ...Object.values(group),
      `${count} orders`,
      formatUsd(cost),
      ...(unbilled ? [`(${unbilled} estimated)`] : []),
    ].join("  "),
  );
  print({ totals }, ...(lines.length > 0 ? lines : ["Nothing was charged."]));
}

async function audit({ since }: { since: string }): Promise<void> {
  const found = await (await connectAndSync()).orders.audit({ since });
  const { matched, unexplained, missing, corrected, is_complete } = found;
  print(
    found,
    ...unexplained.map((task) => `Not bought here: ${describeTask(task)}`),
    ...missing.map((id) => `Not in the history: ${id}`),
    ...corrected.map((id) => `Has a new bill: ${id}`),
    `${matched} tasks match their orders.${is_complete ? "" : " A part of the history could not be read."}`,
  );
}

async function listOrders({ limit, since }: { limit: number; since?: string }): Promise<void> {
  if (since !== undefined) throw new UsageError("--since needs --by.");
  const evolink = await connectAndSync();
  const prompts = new Map((await pLimit(8).map(allRequests(), promptsOf)).flat());
  const found = new Map<string, Order | null>();
  for await (const order of evolink.orders.iterate()) found.set(order.client_request_id, order);
  // The earliest orders are only in the journal's entries.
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
