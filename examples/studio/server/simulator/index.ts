// The SDK's sandbox, made to outlast a restart and to give results that are worth looking at.
// With a key, nothing in this folder is used.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import type { EvoLinkOptions, Fetch } from "evolink-sdk";
import { createProbe } from "evolink-sdk/media";
import { createSandbox, type LedgerEntry } from "evolink-sdk/testing";
import { toMp4 } from "./mp4.js";
import { toPng } from "./png.js";
import { paintScene } from "./scene.js";
import { humTune } from "./tune.js";

const ORIGIN = "https://sandbox.invalid";
const VIDEO = { width: 448, height: 256, frames: 48, perSecond: 12 };
const PICTURE_PIXELS = 600_000;

export async function openSimulator(
  log: string,
): Promise<{ options: EvoLinkOptions; serve: (path: string) => Promise<Response> }> {
  let pinned: number | undefined;
  const sandbox = createSandbox({
    now: () => pinned ?? Date.now(),
    taskSeconds: ({ input }) => (input.image_start ? 10 : 4),
    outcome: ({ input }) =>
      /\bfail\b/i.test(String(input.prompt)) ? "content_failure" : undefined,
  });

  // One at a time, and at its logged time, so that a submit gets the same task id in every run.
  let queue: Promise<unknown> = Promise.resolve();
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

  const taskOf = (link: unknown): LedgerEntry | undefined =>
    sandbox.ledger.find(({ task_id }) => String(link).includes(`/results/${task_id}/`));
  const serve = async (path: string): Promise<Response> => {
    const task = taskOf(path);
    if (!task) return new Response(null, { status: 404 });
    // A video of one of the studio's pictures shows the same scene.
    const file = await makeSample(path, (taskOf(task.input.image_start) ?? task).input);
    return new Response(file, { headers: { "content-length": `${file.size}` } });
  };

  const fetch: Fetch = async (input, init) => {
    const request = new Request(input, init);
    const { url } = request;
    if (url.startsWith(`${ORIGIN}/results/`)) return serve(url);
    if (!url.endsWith("/generations")) return sandbox.fetch(request);
    const line = JSON.stringify({
      at: Date.now(),
      url,
      headers: [...request.headers],
      body: await request.text(),
    });
    appendFileSync(log, `${line}\n`);
    return submit(line);
  };
  const probe = createProbe({ allowUrl: ({ origin }) => origin === ORIGIN });
  return {
    options: { apiKey: "sk-sandbox", baseUrl: ORIGIN, filesBaseUrl: ORIGIN, fetch, probe },
    serve,
  };
}

async function makeSample(path: string, input: LedgerEntry["input"]): Promise<Blob> {
  const prompt = String(input.prompt ?? "");
  if (path.endsWith(".wav")) return humTune(prompt, Number(input.speech_rate ?? 1));
  if (path.endsWith(".mp4")) {
    const frames = Array.from({ length: VIDEO.frames }, (_, frame) =>
      paintScene(prompt, VIDEO.width, VIDEO.height, frame / VIDEO.frames),
    );
    return toMp4(frames, VIDEO.perSecond);
  }
  const [, across = 4, down = 3] = /^(\d+):(\d+)$/.exec(String(input.size))?.map(Number) ?? [];
  const unit = Math.sqrt(PICTURE_PIXELS / (across * down));
  return toPng(paintScene(prompt, Math.round(across * unit), Math.round(down * unit), 0));
}
