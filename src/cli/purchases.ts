// What the CLI keeps of each purchase, so that `resume` needs only its id.
import { createHash, randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { EvoLink, JsonObject, PaidRequest } from "evolink-sdk";
import { EXIT } from "./output.js";
import { UsageError } from "./read-json.js";
import type { Source } from "./read-rows.js";
import { Records, statePath } from "./settings.js";

/** A request whose files are still paths. */
export type StoredRequest = PaidRequest & { client_request_id: string } & (
    | { input: JsonObject }
    | { inputs: JsonObject[] }
  );

/** Version 1 of what else is known of a purchase. */
export interface Details {
  /** Where its results go. */
  out?: string;
  source?: Source;
  /** The name of each row, so that a row is found though its files have moved. */
  names?: string[];
  /** The items that the quote or the cap was for. */
  approved?: string[];
  /** The prompt of every item that was ever sent under the id. */
  prompts?: Record<string, string>;
  /** The hash that stands for its account. */
  account?: string;
  /** The hash of each result table as it was written, by path. */
  tables?: Record<string, string>;
}

export const requests = new Records<StoredRequest>(() => statePath("orders"));
const detailRecords = new Records<Details & { version?: 1 }>(() => statePath("details"));

export function allRequests(): StoredRequest[] {
  const folder = statePath("orders");
  const names = existsSync(folder)
    ? readdirSync(folder).filter((name) => name.endsWith(".json"))
    : [];
  return names.flatMap((name) => JSON.parse(readFileSync(join(folder, name), "utf8")) ?? []);
}

export async function loadDetails(id: string): Promise<Details> {
  return (await detailRecords.get(id)) ?? {};
}

export function storeDetails(id: string, details: Details): Promise<void> {
  return detailRecords.set(id, { ...details, version: 1 });
}

export async function isOwn({ orders }: EvoLink, { account }: Details): Promise<boolean> {
  const owners = await orders.owners();
  return !account || !owners || owners.includes(account);
}

/** The details of an id, unless another account on this machine has used it. */
export async function ownDetails(evolink: EvoLink, id: string): Promise<Details> {
  const details = await loadDetails(id);
  if (!(await isOwn(evolink, details)))
    throw new UsageError(
      `The id ${id} was used with another account. Use that account, or another --id.`,
    );
  return { ...details, account: (await evolink.orders.owners())?.[0] };
}

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

/** A run touches its marker this often. One that has not for long is dead, whoever has its process id now. */
const MARKER_MS = { touch: 5000, dead: 60_000 };

/**
 * The id for a command that names none: that of the same command if it was left unfinished, or else
 * a new one. Until it ends, a run leaves a marker called `<hash of the command>.<process>.<id>`.
 */
export async function claimId(
  evolink: EvoLink,
  command: unknown,
): Promise<{ id: string; isResumed: boolean }> {
  const folder = statePath("unfinished");
  const hash = sha256(JSON.stringify(command)).slice(0, 32);
  const markerFor = (id: string): string => join(folder, `${hash}.${process.pid}.${id}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  let abandoned: string | undefined;
  for (const name of readdirSync(folder)) {
    const [own, pid, id = ""] = name.split(".");
    if (abandoned || own !== hash || !(await isOwn(evolink, await loadDetails(id)))) continue;
    if (takeOver(join(folder, name), Number(pid), markerFor(id))) abandoned = id;
  }
  const id = abandoned ?? `cli-${randomUUID()}`;
  const marker = markerFor(id);
  writeFileSync(marker, "");
  setInterval(
    () => existsSync(marker) && utimesSync(marker, new Date(), new Date()),
    MARKER_MS.touch,
  ).unref();
  process.once("exit", (code) => {
    // A resumed run that is refused has not finished what the first one began.
    const isUnfinished = code === EXIT.unfinished || (abandoned && code > EXIT.failed);
    if (!isUnfinished) rmSync(marker, { force: true });
  });
  return { id, isResumed: abandoned !== undefined };
}

/** Once a purchase is finished, the command that began it buys anew. */
export function forgetUnfinished(id: string): void {
  const folder = statePath("unfinished");
  for (const name of existsSync(folder) ? readdirSync(folder) : [])
    if (name.endsWith(`.${id}`)) rmSync(join(folder, name), { force: true });
}

/** False if the marker's run is alive, or another has taken it over first. */
function takeOver(path: string, pid: number, to: string): boolean {
  try {
    if (pid !== process.pid && Date.now() - statSync(path).mtimeMs < MARKER_MS.dead && isAlive(pid))
      return false;
    renameSync(path, to);
    return true;
  } catch {
    return false;
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return Object(error).code === "EPERM";
  }
}
