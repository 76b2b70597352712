// The client that the longer examples share: EvoLink if EVOLINK_API_KEY is set, and otherwise the sandbox.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { EvoLink, type EvoLinkOptions, type Fetch } from "evolink-sdk";
import { createSandbox } from "evolink-sdk/testing";

export const isLive = Boolean(process.env.EVOLINK_API_KEY?.trim());

const SUBMITS = ".evolink/sandbox.jsonl";

export function connect(options?: EvoLinkOptions): EvoLink {
  if (isLive) return new EvoLink(options);
  console.error(
    "EVOLINK_API_KEY is not set, so this runs on a simulator. Its prices are examples.",
  );
  return new EvoLink({ ...options, apiKey: "sk-sandbox", fetch: createSandbox().fetch });
}

/** For programs that are run more than once. Their sandbox logs each submit, and a later run replays the log. */
export async function connectAcrossRuns(options: EvoLinkOptions): Promise<EvoLink> {
  if (isLive) return new EvoLink(options);
  console.error(
    `EVOLINK_API_KEY is not set, so this runs on a simulator, kept in ${SUBMITS}. Its prices are examples.`,
  );
  // A base URL of its own keeps the sandbox's journal entries apart from real ones.
  return new EvoLink({
    ...options,
    apiKey: "sk-sandbox",
    baseUrl: "https://sandbox.invalid",
    fetch: await replay(),
  });
}

async function replay(): Promise<Fetch> {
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

  mkdirSync(".evolink", { recursive: true });
  if (existsSync(SUBMITS))
    await Promise.all(readFileSync(SUBMITS, "utf8").split("\n").filter(Boolean).map(submit));
  return async (input, init) => {
    if (typeof input === "string" || !input.url.endsWith("/generations"))
      return sandbox.fetch(input, init);
    const body = await input.text();
    const line = JSON.stringify({
      at: Date.now(),
      url: input.url,
      headers: [...input.headers],
      body,
    });
    appendFileSync(SUBMITS, `${line}\n`);
    return submit(line);
  };
}
