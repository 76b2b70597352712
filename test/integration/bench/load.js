// A thousand users at once, on mocked timers.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mock } from "node:test";
import { createClient } from "../../../dist/browser.js";
import { EvoLink, memoryJournal } from "../../../dist/index.js";
import { createJobs } from "../../../dist/jobs.js";
import { createHandler } from "../../../dist/server.js";
import { createSandbox } from "../../../dist/testing.js";
import { startFilesHost } from "./own.js";
import { here } from "./peers.js";

const USERS = 1000;
const TASK_MS = 60_000;

/** The users arrive over ten seconds. Each `visit` buys one task and follows it to its end. */
async function crowd(open) {
  mock.timers.enable({ apis: ["setTimeout", "Date"] });
  const sandbox = createSandbox({ taskSeconds: TASK_MS / 1000 });
  const visit = open({ apiKey: "sk-bench", fetch: sandbox.fetch });
  const delays = [];
  for (let user = 0; user < USERS; user++)
    setTimeout(async () => {
      const from = Date.now();
      await visit(`${user}`);
      delays.push(Date.now() - from - TASK_MS);
    }, user * 10);
  while (delays.length < USERS) await new Promise(setImmediate).then(() => mock.timers.tick(10));
  mock.timers.reset();
  const others = sandbox.requests.filter(({ route }) => route !== "submit").length;
  return `${others} requests besides the submits; the last noticed after ${(Math.max(...delays) / 1000).toFixed(1)} s`;
}

export const runs = () =>
  crowd((options) => {
    const { tasks } = new EvoLink(options);
    return (prompt) => tasks.run({ model: "seedance-2.0-text-to-video", input: { prompt } });
  });

export const browsers = () =>
  crowd((options) => {
    const handler = createHandler(
      createJobs(new EvoLink({ ...options, journal: memoryJournal() })),
      {
        user: (request) => request.headers.get("x-user"),
        offers: { clip: { model: "seedance-2.0-text-to-video", fields: ["prompt"] } },
      },
    );
    const fetch = (url, init) => handler(new Request(url, init));
    return async (user) => {
      const api = createClient({ baseUrl: "http://shop.test", fetch, headers: { "x-user": user } });
      const { id } = await api.start("clip", { prompt: user });
      for await (const { state } of api.watch(id))
        if (state === "failed") throw new Error(`Job ${id} failed.`);
    };
  });

export async function uploads() {
  const filesHost = await startFilesHost();
  const [peak] = await once(fork(here("uploads.js"), [filesHost.url]), "message");
  filesHost.close();
  return `${Math.round(peak)} MB`;
}
