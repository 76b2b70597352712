import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EvoLink } from "evolink-sdk";
import { createSandbox } from "evolink-sdk/testing";
import { onTestFinished, vi } from "vitest";

export const KEY = "sk-test-0123456789abcdef";
export const IMAGE = { model: "z-image-turbo", input: { prompt: "a paper lighthouse" } };
export const HOUR = 3_600_000;

/** A client on a sandbox of its own. `client(options)` makes another on the same sandbox. */
export function setup(sandboxOptions = {}, clientOptions = {}) {
  const sandbox = createSandbox({ taskSeconds: 0, ...sandboxOptions });
  // Wrapped, so that it stands for the service, as the wrappers of the tests do.
  const fetch = (...args) => sandbox.fetch(...args);
  const alerts = [];
  const onAlert = (alert) => void alerts.push(alert);
  const client = (options = {}) =>
    new EvoLink({ apiKey: KEY, fetch, onAlert, ...clientOptions, ...options });
  const sent = (route) => sandbox.requests.filter((request) => request.route === route);
  return { sandbox, evolink: client(), client, sent, alerts };
}

/** As `setup`, on the sandbox's clock, so that pauses take no real time. */
export function virtualSetup(sandboxOptions = {}, clientOptions = {}) {
  const { sandbox, client: onRealClock, ...rest } = setup(sandboxOptions, clientOptions);
  const client = (options = {}) => onRealClock({ clock: sandbox.clock, ...options });
  return { ...rest, sandbox, evolink: client(), client, clock: sandbox.clock };
}

export const batchOf = (count, more) => ({
  model: IMAGE.model,
  inputs: prompts(count),
  client_request_id: "catalogue-shots-2026",
  ...more,
});

export const tally = ({ items }) =>
  items.reduce(
    (counts, { state }) => Object.assign(counts, { [state]: (counts[state] ?? 0) + 1 }),
    {},
  );

export const prompts = (count) =>
  Array.from({ length: count }, (_, index) => ({ prompt: `shot ${index}` }));

/** Bytes that begin as a PNG does, and differ by `seed`. */
export const png = (seed = 0) =>
  new Uint8Array([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, seed >> 8, seed]);

/** What a promise rejects with. */
export function failure(promise) {
  return promise.then(
    (value) => Promise.reject(new Error(`Expected a rejection, and got ${JSON.stringify(value)}`)),
    (error) => error,
  );
}

export { collect } from "./collect.js";

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "evolink-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs on a clock that jumps to the next timer whenever nothing else is left to do. */
export function onFakeClock(run) {
  return async (...args) => {
    vi.useFakeTimers({
      toFake: ["setTimeout", "clearTimeout", "Date"],
      now: Date.UTC(2026, 10, 1),
    });
    let isRunning = true;
    const result = Promise.resolve(run(...args)).finally(() => {
      isRunning = false;
    });
    result.catch(() => {});
    while (isRunning) {
      for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
      if (isRunning && vi.getTimerCount() > 0) vi.advanceTimersToNextTimer();
    }
    vi.useRealTimers();
    return result;
  };
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Settings for a sandbox whose time moves only when it is told to. */
export const STILL = { now: () => Date.UTC(2026, 10, 1) };

/** A fetch on which every ended task gains these members. */
export const withMembers =
  (sandbox, members) =>
  async (...args) =>
    Response.json(
      JSON.parse(await (await sandbox.fetch(...args)).text(), (_name, value) =>
        /^(failed|completed)$/.test(value?.status) ? { ...value, ...members } : value,
      ),
    );

/** A fetch on which each task in an answer of these routes goes through `change`. One that becomes `undefined` is left out. */
export const withTasks = (sandbox, routes, change) => async (request, init) => {
  const answer = await sandbox.fetch(request, init);
  const { route } = sandbox.requests.findLast(({ path }) => request.url.endsWith(path)) ?? {};
  if (!routes.includes(route)) return answer;
  const json = JSON.parse(await answer.text(), (_name, value) => {
    if (Array.isArray(value)) return value.filter((item) => item !== undefined);
    return `${value?.id}`.startsWith("task-") ? change(value) : value;
  });
  return Response.json(json, { status: answer.status });
};

/** Words for a snapshot, without what differs from run to run. */
export const steady = (text) =>
  text.replace(/task-unified-\d+-0*(\w)/g, "task-$1").replace(/job_[\da-f]{40}/g, "job_…");

export const isSubmit = (request) => request.url.endsWith("generations");

/** What a release has stored. */
export const fixture = (name) =>
  JSON.parse(readFileSync(new URL(`../fixtures/stored/${name}.json`, import.meta.url), "utf8"));
