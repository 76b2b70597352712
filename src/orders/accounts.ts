import * as z from "zod/mini";
import type { AccountCall, ClientCall } from "../client/context.js";
import { chunk, parseJson, setWithin } from "../core/json.js";
import { accountOf } from "../http/call.js";
import { currentKey } from "../http/connection.js";
import type { Account } from "../journal/journal.js";
import { Entry, entryKey } from "../journal/journal.js";
import { keepsOrders } from "../journal/storage.js";
import { pagesOf, scopedKey } from "../journal/table.js";
import { fetchTasks, IDS_PER_REQUEST } from "../tasks/service/fetch-tasks.js";
import type { OrderRecord } from "./record.js";
import { orderTable } from "./record.js";

// Whose records a client may see. Keys with no name keep theirs in the scope "", each marked with its
// owner. A name has a scope of its own, unless it has taken over its key's records. No record moves.

/** Version 1 of the entry that says where the records of a key or a name are. */
const homeSchema = z.object({
  version: z.literal(1),
  scope: z.string(),
  owners: z.array(z.string()),
  budget_scope: z.string(),
  /** A name that began on another account's key. */
  is_tenant: z.optional(z.boolean()),
});
/** Version 1 of the entries that hold one word. */
const wordSchema = z.object({ version: z.literal(1), value: z.string() });

type Home = z.output<typeof homeSchema>;

const MOST_ACCOUNTS = 10_000;
/** How far back a new key is looked for, among the records that have no name. */
const SEARCHED = { pages: 20, pageSize: 1000 };

/** The same call, with its account. The journal is asked once for each key and name. */
export async function withAccount<C extends ClientCall>(call: C): Promise<C & AccountCall> {
  if ("account" in call) return call as C & AccountCall;
  const { accountId: name, accounts, tenantOn } = call;
  // A function with a name is one account's changing token.
  const key = typeof call.apiKey === "function" && name !== undefined ? "" : await currentKey(call);
  const keyHash = key ? hashOfKey(key) : key;
  const id = JSON.stringify([name, keyHash, tenantOn]);
  const account =
    accounts.get(id) ??
    (call.journal ? await lookUpAccount(call, keyHash) : inMemory(call, keyHash));
  // A client with no key has settled nothing, so it looks again.
  if (key !== undefined) setWithin(accounts, id, account, MOST_ACCOUNTS);
  return { ...call, account };
}

/** For a report on an id where the account cannot be told. To it, every record with no name is another's. */
export function withoutAccount(call: ClientCall): AccountCall {
  return { ...call, account: { scopes: [""], owners: [], budgetScope: "" } };
}

/** For the same report: whether its records may be under a name, where `withoutAccount` does not look. */
export async function mayHaveName(call: ClientCall): Promise<boolean> {
  if (call.accountId !== undefined) return call.journal !== undefined;
  const key = await currentKey(call).catch(() => undefined);
  if (!key) return false;
  return homeOf(call, hashOfKey(key))
    .read()
    .then(
      (home) => Boolean(home?.scope),
      () => true,
    );
}

/** What tells that two orders are in one history: their key, or across a change of key, the account that has it. */
export async function payersOf(call: AccountCall, key: string): Promise<string[]> {
  const { owners = [] } = (call.parent ? await withAccountOf(call, call.parent) : call).account;
  return [...new Set([hashOfKey(key), ...owners.slice(0, 1)])];
}

/** The same call, as another client's. */
export function withAccountOf(
  { account: _own, ...call }: AccountCall,
  other: NonNullable<ClientCall["parent"]>,
): Promise<AccountCall> {
  return withAccount({ ...call, ...other });
}

function hashOfKey(key: string): string {
  return accountOf({ accountId: undefined }, key);
}

/** Whether the owner of an order turns out to be this account, under a former key. If so, it takes over all of that key's records. */
export async function inheritFrom(
  call: AccountCall,
  { account: owner, task_id }: OrderRecord,
): Promise<boolean> {
  const { owners, tenant } = call.account;
  if (!owners?.[0] || tenant || call.tenantOn) return false;
  const name = await word(call, `name of ${owner}`).read();
  if (name && call.accountId !== undefined && name.value !== call.accountId) return false;
  const sample = task_id ?? (await word(call, `task of ${owner}`).read())?.value;
  if (!sample || !(await fetchTasks(call, [sample])).get(sample)) return false;
  owners.push(owner);
  const home = homeOf(
    call,
    call.accountId === undefined ? hashOfKey((await currentKey(call)) ?? "") : undefined,
  );
  const known = await home.read();
  if (known) await home.write({ ...known, owners: [...new Set([...known.owners, owner])] });
  return true;
}

/** A journal that cannot list its orders keeps one recent task of each key, which the next key can ask for. */
export async function noteTask(call: AccountCall, taskId: string): Promise<void> {
  const name = `task of ${call.account.owners?.[0]}`;
  if (!call.journal || keepsOrders(call) || call.cache.get(name, 3_600_000)) return;
  call.cache.set(name, true);
  await word(call, name)
    .write({ version: 1, value: taskId })
    .catch(() => undefined);
}

function inMemory(call: ClientCall, keyHash = ""): Account {
  const { accountId: name, apiKey, tenantOn } = call;
  const tenant = tenantOn === "parent's key" ? name : undefined;
  const scope = JSON.stringify([keyHash, name]);
  return {
    scopes: [scope],
    owners: name === undefined ? [keyHash] : [accountOf(call, ""), keyHash],
    // A token that changes must not fill the budgets again.
    budgetScope: typeof apiKey === "function" && !tenantOn ? (name ?? "") : scope,
    tenant,
  };
}

/** `keyHash` is empty for a changing token, and absent if there is no key. */
async function lookUpAccount(call: ClientCall, keyHash: string | undefined): Promise<Account> {
  const { accountId: name } = call;
  if (name === undefined) {
    if (!keyHash) return { scopes: [""], owners: call.isKeyless ? undefined : [], budgetScope: "" };
    const entry = homeOf(call, keyHash);
    const home = (await entry.read()) ?? (await entry.writeOnce(await homeOfNewKey(call, keyHash)));
    return {
      scopes: home.scope ? [home.scope, ""] : [""],
      owners: home.owners,
      budgetScope: home.budget_scope,
    };
  }
  const home = (await homeOf(call).read()) ?? (await homeOfNewName(call, name, keyHash));
  const isTenant =
    home.is_tenant ||
    call.tenantOn === "parent's key" ||
    (keyHash && !(await isFirstName(call, keyHash, name)));
  return {
    scopes: home.is_tenant ? [name] : [home.scope, home.scope ? "" : name],
    owners: home.owners,
    budgetScope: home.budget_scope,
    tenant: isTenant ? name : undefined,
  };
}

async function homeOfNewKey(call: ClientCall, keyHash: string): Promise<Home> {
  const { home, hasOthers } = await findFormerHome(call, keyHash, true);
  if (home) return home;
  const isFirst =
    !hasOthers &&
    (await word(call, "first key").writeOnce({ version: 1, value: keyHash })).value === keyHash;
  return {
    version: 1,
    scope: "",
    owners: [keyHash],
    budget_scope: isFirst ? "" : `key ${keyHash}`,
  };
}

/** A key's first name keeps all that the key has stored. Any other name is a tenant, and takes over nothing. */
async function homeOfNewName(
  call: ClientCall,
  name: string,
  givenHash: string | undefined,
): Promise<Home> {
  const nameHash = accountOf(call, "");
  const own: Home = { version: 1, scope: name, owners: [nameHash], budget_scope: name };
  const entry = homeOf(call);
  if (call.tenantOn === "parent's key") return entry.writeOnce({ ...own, is_tenant: true });
  const key = await currentKey(call);
  if (!key) return own;
  const keyHash = hashOfKey(key);
  const keyEntry = homeOf(call, keyHash);
  const isToken = givenHash === "" && !call.tenantOn;
  const former = (await keyEntry.read()) ?? (await findFormerHome(call, keyHash, isToken)).home;
  // A name that an earlier release has stored records under stays where it is.
  const { value: used = [] } = await pagesOf(call, { anyOf: listTags(call, name) }, 1).next();
  const isApart = former && former.scope !== name && used.length > 0;
  if (isApart || !(await isFirstName(call, former?.owners[0] ?? keyHash, name, former)))
    return entry.writeOnce({ ...own, is_tenant: true });
  const home = await keyEntry.writeOnce(former ?? { ...own, owners: [nameHash, keyHash] });
  return entry.writeOnce({ ...home, owners: [...new Set([...home.owners, nameHash])] });
}

async function isFirstName(
  call: ClientCall,
  owner: string,
  name: string,
  former?: Home,
): Promise<boolean> {
  if (former?.scope) return former.scope === name;
  return (
    (await word(call, `name of ${owner}`).writeOnce({ version: 1, value: name })).value === name
  );
}

/** Where this key, or one whose task the service shows it, has stored records under no name. */
async function findFormerHome(
  call: ClientCall,
  keyHash: string,
  mayAsk: boolean,
): Promise<{ home?: Home; hasOthers: boolean }> {
  const tasks = await newestTasksByOwner(call);
  const owners = tasks.delete(keyHash) ? [keyHash] : [];
  const ownerOf = new Map(
    [...tasks].flatMap(([owner, task]) => (task && mayAsk ? [[task, owner]] : [])),
  );
  for (const ids of chunk([...ownerOf.keys()], IDS_PER_REQUEST))
    for (const id of (await fetchTasks(call, ids)).keys())
      owners.unshift(...[ownerOf.get(id) ?? []].flat());
  const hasOthers = tasks.size > 0;
  if (!owners[0]) return { hasOthers };
  const known = await homeOf(call, owners[0]).read();
  const all = [...new Set([...(known?.owners ?? []), ...owners, keyHash])];
  return { home: { version: 1, scope: "", budget_scope: "", ...known, owners: all }, hasOthers };
}

async function newestTasksByOwner(call: ClientCall): Promise<Map<string, string | undefined>> {
  const tasks = new Map<string, string | undefined>();
  const orders = orderTable({
    ...call,
    account: { scopes: [""], owners: undefined, budgetScope: "" },
  });
  let pages = 0;
  for await (const rows of pagesOf(call, { anyOf: listTags(call, "") }, SEARCHED.pageSize)) {
    const all: Partial<OrderRecord>[] = rows.map(({ data }) => Object(parseJson(data)));
    // An order of 0.2 has its owner in its entries, so only a few of those are read.
    const { records } = await orders.read(
      rows.filter((_row, at) => !all[at]?.account).slice(0, 20),
    );
    for (const { account, task_id } of [...all, ...records])
      if (account) tasks.set(account, tasks.get(account) ?? task_id);
    if (++pages === SEARCHED.pages) break;
  }
  return tasks;
}

/** The tags of every order and every job in a scope. */
function listTags(call: ClientCall, scope: string): string[] {
  return keepsOrders(call) ? ["all", "job"].map((tag) => scopedKey(call, scope, tag)) : [];
}

/** The entry of a key, or else of the client's name. */
function homeOf(call: ClientCall, keyHash?: string): Entry<Home> {
  const key = keyHash
    ? entryKey(call, "", "", `key/${keyHash}`)
    : entryKey(call, call.accountId ?? "", "", "name");
  return new Entry(call, key, homeSchema);
}

function word(call: ClientCall, name: string): Entry<z.output<typeof wordSchema>> {
  return new Entry(call, entryKey(call, "", "", name.replaceAll(" ", "-")), wordSchema);
}
