import manifest from "../../package.json" with { type: "json" };

export const VERSION: string = manifest.version;

/** The flags that hold for every command. */
export const settings = { json: false, sandbox: false };

/** Where the CLI keeps its state. The sandbox's is apart, so a trial is never resumed with real money. */
export function statePath(name: string): string {
  return settings.sandbox ? `.evolink/sandbox/${name}` : `.evolink/${name}`;
}
