import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import {
  type Budget,
  EvoLink,
  type EvoLinkEvent,
  type EvoLinkOptions,
  type Fetch,
  type Journal,
} from "evolink-sdk";
import { createProbe } from "evolink-sdk/media";
import { fileJournal } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";
import { settings, statePath, statePaths } from "./settings.js";

const SANDBOX_URL = "https://sandbox.invalid";

/** A client for one command. Its journal, and its sandbox, outlast the process. */
export async function connect(budgets: Budget[] = []): Promise<EvoLink> {
  const journal = {
    ...fileJournal(statePath("journal"), { orders: true }),
    ...openRecords("journal"),
  };
  const onEvent = ({ type }: EvoLinkEvent): void => {
    settings.hasBought ||= type === "accepted";
  };
  return createClient(
    { journal, budgets, onEvent },
    settings.sandbox ? await lastingSandbox() : undefined,
  );
}

/** Records in the state folder. Those in this folder's `.evolink` are read too, and never written. */
export function openRecords(name: string): Required<Journal> {
  const [own, local] = statePaths(name).map((path) => fileJournal(path)) as [
    Required<Journal>,
    Journal?,
  ];
  return {
    get: async (key) => (await own.get(key)) ?? local?.get(key),
    set: own.set,
    setIfAbsent: async (key, value) => !(await local?.get(key)) && own.setIfAbsent(key, value),
  };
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
