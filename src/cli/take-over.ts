// State used to be kept in `.evolink` in the working folder, and a server's in a folder of its own.
import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileJournal } from "evolink-sdk/node";
import { tell } from "./output.js";
import { Records, settings, statePath } from "./settings.js";

/** Version 1 of the record that says that a folder has been taken over. */
const takenOver = new Records<{ version: 1; folder: string }>(() => statePath("taken-over"));

/** Copies what the state lacks from those folders, once. It never writes to them, and can be cut short and repeated. */
export async function takeOverEarlierState(): Promise<void> {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  const servers = join(
    XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), ".local/state"),
    "evolink-sdk",
  );
  for (const given of settings.state ? [".evolink"] : [".evolink", servers]) {
    if (!["journal", "orders"].some((name) => existsSync(statePath(name, given)))) continue;
    mkdirSync(statePath(""), { recursive: true, mode: 0o700 });
    const folder = realpathSync(statePath("", given));
    // The sandbox numbers its tasks, so two of its histories cannot be merged.
    const isSecondTrial = settings.sandbox && existsSync(statePath("submits.jsonl"));
    if (folder === realpathSync(statePath("")) || isSecondTrial || (await takenOver.get(folder)))
      continue;
    await takeOver(folder);
    await takenOver.set(folder, { version: 1, folder });
    tell(`The ids and spend in ${folder} are now kept in ${statePath("")}.`);
  }
}

async function takeOver(folder: string): Promise<void> {
  const clashes = clashingIds(folder);
  for (const id of clashes)
    tell(`Another purchase has the id ${id}. To resume this folder's, add: --state ${folder}`);
  const isClashing = (name: string): boolean =>
    clashes.some(
      (id) =>
        name.startsWith(`${id.replace(/[^\w-]/g, "_")}_`) &&
        /_(attempt_\d+|outcome_\d+|accepted)-\w{32}\.json$/.test(name) &&
        !/_[\da-f]{24}-\d+_/.test(name),
    );
  for (const kind of ["journal", "orders", "details", "saved", "unfinished", ""]) {
    mkdirSync(statePath(kind), { recursive: true, mode: 0o700 });
    for (const name of filesIn(join(folder, kind))) {
      const to = join(statePath(kind), name);
      const isState = kind ? name !== "has-orders" && !isClashing(name) : name === "submits.jsonl";
      // A copy that was cut short is empty.
      if (isState && !statSync(to, { throwIfNoEntry: false })?.size)
        copyFileSync(join(folder, kind, name), to, constants.COPYFILE_FICLONE);
    }
    if (kind === "journal") await copyOrders(folder);
  }
}

async function copyOrders(folder: string): Promise<void> {
  const [from, to] = [join(folder, "journal"), statePath("journal")].map(
    (path) => fileJournal(path, { orders: true }).orderStore,
  );
  for await (const row of from?.dump?.(true) ?? []) {
    if ("hash" in row) continue;
    const budgets = Object.fromEntries(Object.keys(row.budgets).map((key) => [key, null]));
    await to?.put({ ...row, revision: 1, budgets });
  }
}

/** The ids that the folder and the state have for different requests. */
function clashingIds(folder: string): string[] {
  return filesIn(join(folder, "orders")).flatMap((name) => {
    const [theirs = "", ours] = [join(folder, "orders", name), join(statePath("orders"), name)].map(
      (path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined),
    );
    return ours && ours !== theirs ? JSON.parse(theirs).client_request_id : [];
  });
}

function filesIn(folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.flatMap((entry) =>
    entry.isFile() && !entry.name.endsWith(".part") ? entry.name : [],
  );
}
