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
    settings.sandbox ? lastingSandbox() : undefined,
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

/** A sandbox whose tasks outlast the process. */
function lastingSandbox(): Fetch {
  const path = statePath("submits.jsonl");
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  const append = (line: string): void => {
    mkdirSync(statePath(""), { recursive: true });
    appendFileSync(path, `${line}\n`);
  };
  const sandbox = createSandbox({ log: { lines, append } });
  // Its base URL already keeps its records apart, and they are stored under that.
  return (input, init) => sandbox.fetch(input, init);
}
