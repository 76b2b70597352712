// The measures that no peer has a counterpart for.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream/promises";
import { mock } from "node:test";
import { EvoLink, getModelReference } from "../../../dist/index.js";
import { estimateCost, parsePricingRules, priceUsage } from "../../../dist/pricing.js";
import { createSandbox } from "../../../dist/testing.js";
import { here, median, RULES } from "./peers.js";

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

export async function requestsBeforePost() {
  const count = async (model, warm) => {
    const { sandbox, evolink } = onSandbox({ quirks: { accountPrices: false } });
    if (warm) await evolink.pricing.estimate({ ...IMAGE, model });
    const before = sandbox.requests.length;
    await evolink.tasks.submit({ ...IMAGE, model });
    return sandbox.requests.length - before - 1;
  };
  return `${await count(IMAGE.model, true)} warm, ${await count(IMAGE.model)} cold, ${await count("suno-v6-beta")} with an alias`;
}

export async function estimates() {
  const [rule] = parsePricingRules(RULES).models;
  const options = { now: Date.now(), reference: getModelReference(rule.model_id) };
  const [many, few] = [prompts(10_000), prompts(1000)];
  const single = await medianMs(9, () => {
    for (const input of many) estimateCost(rule, { input }, options);
  });
  const bare = await medianMs(9, () => {
    for (const { duration, quality } of many)
      priceUsage(rule, { duration_seconds: duration, quality });
  });
  const [large, small] = [
    await medianMs(9, () => estimateCost(rule, { inputs: many }, options)),
    await medianMs(9, () => estimateCost(rule, { inputs: few }, options)),
  ];
  return `${Math.round(1e7 / single)} a second (${Math.round(1e7 / bare)} without a quote); 10,000 take ${(large / small).toFixed(1)} × 1,000`;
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

export async function relayMemory() {
  const filesHost = createServer((incoming, outgoing) =>
    incoming.resume().on("end", () => outgoing.end('{"data":{"file_url":"https://a.invalid"}}')),
  );
  await once(filesHost.listen(0, "127.0.0.1"), "listening");
  const child = fork(here("relay.js"), [`http://127.0.0.1:${filesHost.address().port}`]);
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
