// The client that the longer examples share: EvoLink if EVOLINK_API_KEY is set, and otherwise the sandbox.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { EvoLink, type EvoLinkOptions } from "evolink-sdk";
import { createSandbox, type SandboxOptions } from "evolink-sdk/testing";

export const isLive = Boolean(process.env.EVOLINK_API_KEY?.trim());

const SUBMITS = ".evolink/sandbox.jsonl";

export function connect(options?: EvoLinkOptions, sandbox?: SandboxOptions): EvoLink {
  if (isLive) return new EvoLink(options);
  console.error(
    "EVOLINK_API_KEY is not set, so this runs on the sandbox. Its prices are examples.",
  );
  return new EvoLink({ ...options, apiKey: "sk-sandbox", fetch: createSandbox(sandbox).fetch });
}

/** For programs that are run more than once. Their sandbox logs each submit, and a later run replays the log. */
export function connectAcrossRuns(options: EvoLinkOptions): EvoLink {
  if (isLive) return new EvoLink(options);
  mkdirSync(".evolink", { recursive: true });
  const lines = existsSync(SUBMITS) ? readFileSync(SUBMITS, "utf8").split("\n") : [];
  return connect(options, {
    log: { lines, append: (line) => appendFileSync(SUBMITS, `${line}\n`) },
  });
}
