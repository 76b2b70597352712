// The measures that no peer has a counterpart for.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { mock } from "node:test";
import { setTimeout } from "node:timers/promises";
import { here } from "./builds.js";
import { median, RULES } from "./peers.js";
import { createRouter, createSandbox, EvoLink, getModelReference, pricing, ROOT } from "./sdk.js";

const IMAGE = { model: "z-image-turbo", input: { prompt: "a" } };
const prompts = (count) =>
  Array.from({ length: count }, (_, index) => ({
    prompt: `shot ${index}`,
    duration: 5,
    quality: "720p",
  }));
const batchOf = (count) => ({ model: "seedance-2.0-text-to-video", inputs: prompts(count) });

function onSandbox(options) {
  const sandbox = createSandbox(options);
  return { sandbox, evolink: new EvoLink({ apiKey: "sk-bench", fetch: sandbox.fetch }) };
}

async function medianMs(rounds, run) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const from = performance.now();
    await run();
    times.push(performance.now() - from);
  }
  return median(times);
}

/** The median time of each. They take turns, so that a busy moment hits them all. */
export async function mediansInTurn(rounds, runs) {
  const times = runs.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, run] of runs.entries()) times[index].push(await medianMs(1, run));
  return times.map(median);
}

/** Its tarball in an empty project, with all that it depends on. */
export function installedSize() {
  const cwd = mkdtempSync(join(tmpdir(), "evolink-"));
  const npm = (...args) =>
    execFileSync("npm", [...args, "--silent", "--ignore-scripts"], {
      cwd,
      encoding: "utf8",
    }).trim();
  writeFileSync(join(cwd, "package.json"), "{}");
  npm("install", "--no-audit", "--prefer-offline", npm("pack", ROOT));
  const folder = join(cwd, "node_modules");
  const files = readdirSync(folder, { recursive: true }).map((name) =>
    statSync(join(folder, name)),
  );
  rmSync(cwd, { recursive: true });
  const total = (sizeOf) => (files.reduce((sum, file) => sum + sizeOf(file), 0) / 1e6).toFixed(1);
  return `${total((file) => (file.isFile() ? file.size : 0))} MB of files, ${total(({ blocks }) => blocks * 512)} MB on disk`;
}

export async function batch() {
  const { evolink } = onSandbox({ submitMs: 200 });
  return `${Math.round(await medianMs(5, () => evolink.tasks.submitBatch(batchOf(50))))} ms`;
}

export async function following() {
  mock.timers.enable({ apis: ["setTimeout", "Date"] });
  let ended = 0;
  // They end between 57.5 and 62.5 s, and each tells its own length.
  const { sandbox, evolink } = onSandbox({ taskSeconds: () => 57.5 + ended++ / 10 });
  const ids = (await evolink.tasks.submitBatch(batchOf(50))).items.map(({ task_id }) => task_id);
  const before = sandbox.requests.length;
  const delays = [];
  const watching = (async () => {
    for await (const { id } of evolink.tasks.watch(ids))
      delays.push(
        Date.now() / 1000 - 57.5 - sandbox.ledger.findIndex(({ task_id }) => task_id === id) / 10,
      );
  })();
  while (delays.length < 50) await new Promise(setImmediate).then(() => mock.timers.tick(10));
  await watching;
  mock.timers.reset();
  return `${sandbox.requests.length - before} requests, median noticed after ${median(delays).toFixed(1)} s`;
}

/** Every request takes 100 ms, so the time before the POST counts the round trips. */
export async function roundTrips() {
  const count = async (model, accountPrices) => {
    const sandbox = createSandbox({ quirks: { accountPrices } });
    let [trips, answered] = [0, 0];
    const fetch = async (request, init) => {
      const trip = answered + 1;
      if (request.method === "POST") trips = answered;
      await setTimeout(100);
      answered = Math.max(answered, trip);
      return sandbox.fetch(request, init);
    };
    await new EvoLink({ apiKey: "sk-bench", fetch }).tasks.submit({ ...IMAGE, model });
    return trips;
  };
  return `${await count(IMAGE.model, true)}; ${await count(IMAGE.model, false)} with no account rates; ${await count("suno-v6-beta", false)} with an alias too`;
}

export async function estimates() {
  const inputs = prompts(5000);
  const [rule] = pricing.parsePricingRules(RULES).models;
  const options = { now: Date.now(), reference: getModelReference(rule.model_id) };
  const ms = await medianMs(21, () =>
    inputs.map((input) => pricing.estimateCost(rule, { input }, options)),
  );
  return `${Math.round((inputs.length * 1000) / ms)} a second`;
}

export async function planning() {
  const { evolink } = onSandbox();
  const [router, [input]] = [createRouter(evolink), prompts(1)];
  const repeat = (times, run) => async () => {
    for (let done = 0; done < times; done++) await run();
  };
  const { model } = batchOf(0);
  const [plans, singles] = await mediansInTurn(21, [
    repeat(20, () => router.plan({ type: "video", input: { prompt: "a", duration: 5 } })),
    repeat(2000, () => evolink.pricing.estimate({ model, input })),
  ]);
  return `${(plans / 20).toFixed(1)} ms, ${Math.round((plans / singles) * 100)} × one estimate`;
}

export async function typeChecking() {
  const folder = here("../.work/bench");
  const head =
    'import { EvoLink } from "../../../../dist/index.js";\nconst { tasks } = new EvoLink();\n';
  const { models } = await onSandbox().evolink.models.search({ limit: 20 });
  const examples = await Promise.all(models.map(({ id }) => onSandbox().evolink.models.get(id)));
  const calls = examples.map(
    ({ id, example }) => `tasks.run(${JSON.stringify({ model: id, input: example })});`,
  );
  mkdirSync(folder, { recursive: true });
  const compile = (source) => {
    writeFileSync(`${folder}/calls.ts`, source);
    const flags = [
      "--noEmit",
      "--strict",
      "--skipLibCheck",
      "--module",
      "nodenext",
      "--types",
      "node",
    ];
    return medianMs(5, () =>
      execFileSync(here("../../../node_modules/.bin/tsc"), [`${folder}/calls.ts`, ...flags]),
    );
  };
  const empty = await compile("export {};");
  return `${Math.round((await compile(head + calls.join("\n"))) - empty)} ms over an empty file`;
}

/** A files host that keeps nothing. */
export async function startFilesHost() {
  const filesHost = createServer((incoming, outgoing) =>
    incoming.resume().on("end", () => outgoing.end('{"data":{"file_url":"https://a.invalid"}}')),
  );
  await once(filesHost.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${filesHost.address().port}`, close: () => filesHost.close() };
}

export async function relayMemory() {
  const filesHost = await startFilesHost();
  const child = fork(here("relay.js"), [filesHost.url]);
  const [url] = await once(child, "message");
  const put = request(url, { method: "PUT" });
  const [[answer]] = await Promise.all([
    once(put, "response"),
    pipeline(Array(95).fill(Buffer.alloc(2 ** 20)), put),
  ]);
  if (answer.statusCode !== 200) throw new Error(`The relay answered ${answer.statusCode}.`);
  child.send("report");
  const [growth] = await once(child, "message");
  child.kill();
  filesHost.close();
  return `${Math.round(growth)} MiB`;
}
