import { homedir } from "node:os";
import { join, resolve } from "node:path";
import manifest from "../../package.json" with { type: "json" };

export const VERSION: string = manifest.version;
const LOCAL_STATE = ".evolink";

/** The flags that hold for every command, and whether this one has bought anything. */
export const settings: { json: boolean; sandbox: boolean; state?: string; hasBought: boolean } = {
  json: false,
  sandbox: false,
  hasBought: false,
};

/** Where the CLI keeps its state. The sandbox's is apart, so a trial is never resumed with real money. */
export function statePath(name: string, folder = settings.state ?? LOCAL_STATE): string {
  return resolve(folder, settings.sandbox ? "sandbox" : "", name);
}

/** That place, and then this folder's own, whose ids are still found under `--state`. */
export function statePaths(name: string): string[] {
  return [...new Set([statePath(name), statePath(name, LOCAL_STATE)])];
}

/** For a server, whose working folder is the host's choice. */
export function userStateFolder(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  return join(XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), ".local/state"), "evolink-sdk");
}

/** A host's configuration goes through no shell, so nothing has expanded its `~`. */
export function toFolder(path: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, () => homedir()));
}
