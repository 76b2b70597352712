import type { EvoLink } from "../client/client.js";
import type { ClientCall } from "../client/context.js";
import { withAccount } from "../orders/accounts.js";
import { queryOf } from "../orders/order.js";
import { ordersWithTasks, orderTable } from "../orders/record.js";
import { fetchTasks } from "../tasks/service/fetch-tasks.js";
import type { HistoryFilters, HistoryPage } from "../tasks/service/history.js";
import { fetchHistoryPage } from "../tasks/service/history.js";
import { withCall } from "./recent.js";

// The service shows every task of a key. To a tenant on a shared key, the tools show only those of its own orders.

/** How many of a tenant's newest tasks can be listed. */
const MOST_LISTED = 5000;

/** The ids that this client's agent may read. */
export function ownTaskIds(client: EvoLink, ids: string[]): Promise<string[]> {
  if (client.getContext().accountId === undefined) return Promise.resolve(ids);
  return withCall(client, async (call) => {
    if (call.account.tenant === undefined) return ids;
    const orders = orderTable(call);
    const own = (await ordersWithTasks(call, ids)).filter(
      ({ key, client_request_id }) => key === orders.tag("order", client_request_id),
    );
    return ids.filter((id) => own.some(({ task_id }) => task_id === id));
  });
}

export async function fetchOwnHistoryPage(
  given: ClientCall,
  filters: HistoryFilters,
  page: number,
  page_size: number,
): Promise<HistoryPage> {
  const call = await withAccount(given);
  if (call.account.tenant === undefined) return fetchHistoryPage(call, filters, page, page_size);
  const { status, type, model } = filters;
  const state = status === "processing" ? "running" : (status as "completed" | undefined);
  const query = queryOf(call, { state, model, since: 0, until: Number.POSITIVE_INFINITY });
  const ids: string[] = [];
  for await (const order of orderTable(call).iterate(query, 1000))
    if (
      order.task_id &&
      (type ?? order.type) === order.type &&
      ids.push(order.task_id) === MOST_LISTED
    )
      break;
  const shown = ids.slice((page - 1) * page_size, page * page_size);
  const found = shown.length > 0 ? await fetchTasks(call, shown) : new Map();
  const rows = shown.flatMap((id) => found.get(id) ?? []);
  return {
    rows,
    malformed: 0,
    total: ids.length,
    page_size,
    hasNext: page * page_size < ids.length,
  };
}
