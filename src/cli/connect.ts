import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { type Budget, EvoLink, type EvoLinkOptions } from "evolink-sdk";
import { createProbe } from "evolink-sdk/media";
import { fileJournal } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";
import { tell } from "./output.js";
import { settings, statePath } from "./settings.js";
import { signedInOptions } from "./sign-in.js";

const SANDBOX_URL = "https://sandbox.invalid";

/** A client on the state folder. A key in the environment wins over a sign-in. */
export async function connect(): Promise<EvoLink> {
  const options: EvoLinkOptions = {
    journal: fileJournal(statePath("journal"), { orders: true }),
    probe: createProbe(),
    onAlert: ({ message }) => tell(message),
    onEvent: ({ type }) => {
      settings.hasBought ||= type === "accepted";
    },
  };
  if (settings.sandbox) return new EvoLink({ ...options, ...sandboxOptions() });
  return new EvoLink({
    ...options,
    ...(!process.env.EVOLINK_API_KEY?.trim() && (await signedInOptions())),
  });
}

/** The client with budgets that are its account's own. One with a period counts all that the account has spent in it. */
export async function withBudgets(
  client: EvoLink,
  budgets: readonly Budget[] = [],
): Promise<EvoLink> {
  const limited = client.derive({
    budgets: budgets.map((budget) => ({ ...budget, isPerOwner: Boolean(budget.per) })),
  });
  if (budgets.some(({ per }) => per)) await limited.budgets.countAll();
  return limited;
}

/** A sandbox whose tasks outlast the process. */
function sandboxOptions(): EvoLinkOptions {
  tell("This runs on the sandbox. Its prices are examples, and nothing is charged.");
  const path = statePath("submits.jsonl");
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  const append = (line: string): void => {
    mkdirSync(statePath(""), { recursive: true, mode: 0o700 });
    appendFileSync(path, `${line}\n`, { mode: 0o600 });
  };
  const sandbox = createSandbox({ log: { lines, append } });
  return {
    apiKey: "sk-sandbox",
    baseUrl: SANDBOX_URL,
    filesBaseUrl: SANDBOX_URL,
    probe: createProbe({ allowUrl: ({ origin }) => origin === SANDBOX_URL }),
    // Its base URL already keeps its records apart, and they are stored under that.
    fetch: (input, init) => sandbox.fetch(input, init),
  };
}
