import { accountOf } from "../http/call.js";
import { currentKey } from "../http/connection.js";
import type { ClientCall } from "./context.js";
import type { OrderRecord } from "./order-record.js";
import { RequestLog } from "./request-log.js";

/** The account of the call's key, as attempts record it; empty without a key. */
export async function currentAccount(call: ClientCall): Promise<string> {
  const key = await currentKey(call);
  return key ? accountOf(call, key) : "";
}

/** Whether something belongs to another tenant. Only a tenant's client asks who owns it. */
export async function isForeign(
  call: ClientCall,
  readOwner: () => Promise<string | undefined>,
): Promise<boolean> {
  if (!call.isTenant) return false;
  const owner = await readOwner();
  return owner !== undefined && owner !== (await currentAccount(call));
}

export async function ownerOf(call: ClientCall, order: OrderRecord): Promise<string | undefined> {
  return order.account ?? new RequestLog(call, order.client_request_id).owner();
}

export async function isVisible(call: ClientCall, order: OrderRecord): Promise<boolean> {
  return !(await isForeign(call, () => ownerOf(call, order)));
}
