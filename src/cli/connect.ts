import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { EvoLink, type EvoLinkOptions, type Fetch } from "evolink-sdk";
import { createProbe } from "evolink-sdk/media";
import { fileJournal } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";
import { settings, statePath } from "./settings.js";

const SANDBOX_URL = "https://sandbox.invalid";

/** A client for one command. Its journal, and its sandbox, outlast the process. */
export async function connect(): Promise<EvoLink> {
  const journal = fileJournal(statePath("journal"));
  return createClient({ journal }, settings.sandbox ? await lastingSandbox() : undefined);
}

export function createClient(options: EvoLinkOptions, sandbox: Fetch | undefined): EvoLink {
  if (!sandbox) return new EvoLink({ ...options, probe: createProbe() });
  console.error("This runs on a simulator. Its prices are examples, and nothing is charged.");
  const probe = createProbe({ allowUrl: ({ origin }) => origin === SANDBOX_URL });
  const hosts = { baseUrl: SANDBOX_URL, filesBaseUrl: SANDBOX_URL };
  return new EvoLink({ ...options, ...hosts, probe, apiKey: "sk-sandbox", fetch: sandbox });
}

/** Logs each submit, and replays the log in a later run. */
async function lastingSandbox(): Promise<Fetch> {
  const log = statePath("submits.jsonl");
  let pinned: number | undefined;
  const sandbox = createSandbox({ now: () => pinned ?? Date.now() });
  let queue: Promise<unknown> = Promise.resolve();
  // One at a time, and at its logged time, so that a submit gets the same task id in every run.
  const submit = (line: string): Promise<Response> => {
    const { at, url, headers, body } = JSON.parse(line);
    const answer = queue.then(async () => {
      pinned = at;
      const response = await sandbox.fetch(url, { method: "POST", headers, body });
      pinned = undefined;
      return response;
    });
    queue = answer;
    return answer;
  };

  if (existsSync(log))
    await Promise.all(readFileSync(log, "utf8").split("\n").filter(Boolean).map(submit));
  return (input, init) => {
    const url = String(input);
    if (!url.endsWith("/generations")) return sandbox.fetch(input, init);
    const line = JSON.stringify({ at: Date.now(), url, headers: init?.headers, body: init?.body });
    mkdirSync(statePath(""), { recursive: true });
    appendFileSync(log, `${line}\n`);
    return submit(line);
  };
}
