// A thousand users at once, on mocked timers.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mock } from "node:test";
import { here } from "./builds.js";
import { startFilesHost } from "./own.js";
import {
  createClient,
  createHandler,
  createJobs,
  createSandbox,
  EvoLink,
  memoryJournal,
} from "./sdk.js";

const USERS = 1000;
const TASK_MS = 60_000;
const store = ({ key }) => key;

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
  const others = sandbox.requests.filter(({ route }) => !/submit|result/.test(route)).length;
  return `${others} requests besides the submits and downloads; the last noticed after ${(Math.max(...delays) / 1000).toFixed(1)} s`;
}

export const runs = () =>
  crowd((options) => {
    const { tasks } = new EvoLink(options);
    return (prompt) => tasks.run({ model: "seedance-2.0-text-to-video", input: { prompt } });
  });

export const browsers = () =>
  crowd((options) => {
    const handler = createHandler(
      createJobs(new EvoLink({ ...options, journal: memoryJournal(), store })),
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

/** What is live after a collection, at its most: while the body comes, and while it goes on to the files host. */
export async function handlerUpload() {
  const filesHost = await startFilesHost();
  const client = new EvoLink({
    apiKey: "sk-bench",
    baseUrl: filesHost.url,
    filesBaseUrl: filesHost.url,
    journal: memoryJournal(),
    store,
  });
  const handler = createHandler(createJobs(client), { user: () => "ann", offers: {} });
  const upload = async (pieces) => {
    const piece = () => Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex")], 50_000);
    const pull = (stream) =>
      new Promise(setImmediate).then(() =>
        pieces-- > 0 ? stream.enqueue(piece()) : stream.close(),
      );
    const init = { method: "POST", headers: { "x-evolink-client": "1" }, duplex: "half" };
    const answer = await handler(
      new Request("http://shop.test/upload", { ...init, body: new ReadableStream({ pull }) }),
    );
    if (!answer.ok) throw new Error(await answer.text());
  };
  const live = () => {
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  };
  await upload(1);
  const before = live();
  let most = before;
  const sample = () => {
    most = Math.max(most, live());
  };
  // A copy that is made and dropped between two timers would not be seen.
  const construct = (target, args) => {
    const blob = new target(...args);
    if (blob.size > 1e7) sample();
    return blob;
  };
  globalThis.Blob = new Proxy(Blob, { construct });
  const sampling = setInterval(sample, 10);
  await upload(1000);
  clearInterval(sampling);
  filesHost.close();
  return `${Math.round((most - before) / 1e6)} MB`;
}
