// The SDK's sandbox, made to outlast a restart and to give results that are worth looking at.
// With a key, nothing in this folder is used.
import { execFile } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { EvoLinkOptions, Fetch } from "evolink-sdk";
import { createProbe } from "evolink-sdk/media";
import { createSandbox } from "evolink-sdk/testing";

const ORIGIN = "https://sandbox.invalid";
const SAMPLE = fileURLToPath(new URL("sample.ts", import.meta.url));

export function openSandbox(log: string): EvoLinkOptions {
  const sandbox = createSandbox({
    taskSeconds: ({ input }) => (input.image_start ? 8 : 3),
    outcome: ({ input }) =>
      /\bfail\b/i.test(String(input.prompt)) ? "content_failure" : undefined,
    log: {
      lines: existsSync(log) ? readFileSync(log, "utf8").split("\n") : [],
      append: (line) => appendFileSync(log, `${line}\n`),
    },
  });
  const taskOf = (link: unknown) =>
    sandbox.ledger.find(({ task_id }) => String(link).includes(`/results/${task_id}/`));

  // A page may ask for a result while it is being stored.
  const drawn = new Map<string, ReturnType<typeof drawSample>>();
  const fetch: Fetch = async (request, init) => {
    const { url } = new Request(request);
    const task = taskOf(url);
    if (!task) return sandbox.fetch(request, init);
    // A video of one of the studio's pictures shows the same scene.
    const { input, task_id } = taskOf(task.input.image_start) ?? task;
    if (!drawn.has(url)) {
      drawn.set(url, drawSample({ ...task.input, prompt: input.prompt, seed: task_id, url }));
      setTimeout(() => drawn.delete(url), 60_000);
    }
    const file = await (drawn.get(url) as ReturnType<typeof drawSample>);
    return new Response(file, { headers: { "content-length": `${file.length}` } });
  };
  const probe = createProbe({ allowUrl: ({ origin }) => origin === ORIGIN });
  return { apiKey: "sk-sandbox", baseUrl: ORIGIN, filesBaseUrl: ORIGIN, fetch, probe };
}

/** Drawing takes seconds, so another process does it. */
async function drawSample(request: object): Promise<Uint8Array<ArrayBuffer>> {
  const args = [...process.execArgv, SAMPLE, JSON.stringify(request)];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    encoding: "buffer",
    maxBuffer: 50e6,
  });
  return new Uint8Array(stdout);
}
