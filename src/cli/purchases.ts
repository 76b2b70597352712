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
import type { JsonObject, PaidRequest } from "evolink-sdk";
import { openRecords } from "./connect.js";
import { EXIT } from "./output.js";
import type { Source } from "./read-rows.js";
import { statePath, statePaths } from "./settings.js";

/** A request whose files are still paths. */
export type StoredRequest = PaidRequest & { client_request_id: string } & (
    | { input: JsonObject }
    | { inputs: JsonObject[] }
  );

/** Version 1 of what else is known of a purchase. It is a record of its own, which 0.2 did not write. */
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
}

export async function loadRequest(id: string): Promise<StoredRequest | undefined> {
  return JSON.parse((await openRecords("orders").get(id)) ?? "null") ?? undefined;
}

export async function storeRequest(request: StoredRequest): Promise<void> {
  await openRecords("orders").set(request.client_request_id, JSON.stringify(request));
}

export function allRequests(): StoredRequest[] {
  const files = statePaths("orders")
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder).flatMap((name) => (name.endsWith(".json") ? join(folder, name) : [])),
    );
  return files.map((file) => JSON.parse(readFileSync(file, "utf8")));
}

export async function loadDetails(id: string): Promise<Details> {
  return JSON.parse((await openRecords("details").get(id)) ?? "{}");
}

export async function addDetails(id: string, details: Details): Promise<void> {
  await openRecords("details").set(
    id,
    JSON.stringify({ ...(await loadDetails(id)), ...details, version: 1 }),
  );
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
export function claimId(command: unknown): { id: string; isResumed: boolean } {
  const folder = statePath("unfinished");
  const hash = sha256(JSON.stringify(command)).slice(0, 32);
  const markerFor = (id: string): string => join(folder, `${hash}.${process.pid}.${id}`);
  mkdirSync(folder, { recursive: true });
  const abandoned = readdirSync(folder)
    .map((name) => ({ path: join(folder, name), parts: name.split(".") }))
    .find(
      ({ path, parts: [own, pid, id = ""] }) =>
        own === hash && takeOver(path, Number(pid), markerFor(id)),
    );
  const id = abandoned?.parts[2] ?? `cli-${randomUUID()}`;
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

/** Once `resume` has finished a purchase, the command that began it buys anew. */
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
