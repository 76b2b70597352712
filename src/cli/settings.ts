import { homedir } from "node:os";
import { join, resolve } from "node:path";
import envPaths from "env-paths";
import { fileJournal } from "evolink-sdk/node";
import manifest from "../../package.json" with { type: "json" };

export const VERSION: string = manifest.version;

/** The user's own folder. It holds the state, the sign-in, and what the MCP server saves. */
export const DATA_FOLDER: string = envPaths("evolink-sdk", { suffix: "" }).data;

/** The flags that hold for every command, and whether this one has bought anything. */
export const settings: { json: boolean; sandbox: boolean; state?: string; hasBought: boolean } = {
  json: false,
  sandbox: false,
  hasBought: false,
};

/** Where the binary keeps its state. The sandbox's is apart, so a trial is never resumed with real money. */
export function statePath(
  name: string,
  folder = settings.state ?? join(DATA_FOLDER, "state"),
): string {
  return resolve(folder, settings.sandbox ? "sandbox" : "", name);
}

/** One kind of record, as JSON by key, which only its owner can read. */
export class Records<T> {
  constructor(readonly folderOf: () => string) {}

  async get(key: string): Promise<T | undefined> {
    return JSON.parse((await fileJournal(this.folderOf()).get(key)) ?? "null") ?? undefined;
  }

  async set(key: string, value: T | null): Promise<void> {
    await fileJournal(this.folderOf()).set(key, JSON.stringify(value));
  }

  /** Writes it unless another process has. Gives what is stored. */
  async setOnce(key: string, value: T): Promise<T> {
    await fileJournal(this.folderOf()).setIfAbsent(key, JSON.stringify(value));
    return (await this.get(key)) ?? value;
  }
}

/** A host's configuration goes through no shell, so nothing has expanded its `~`. */
export function toFolder(path: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, () => homedir()));
}
