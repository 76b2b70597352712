// What the tests get in place of `vitest`: its own `expect` and `vi`, and a `test` that only lists
// the test, so that the runner can run it whenever it likes.
import { clearTimeout, setTimeout } from "node:timers";
import { expect, vi } from "vitest";

// `vi` and `expect` read their settings from here.
globalThis.__vitest_worker__ = { config: {}, environment: { name: "node" }, metaEnv: process.env };

export { expect, vi };

/** Each test's function, by its name. */
export const tests = new Map();

const titles = [];
let cleanups = [];
let snapshots = [];

export function test(title, run) {
  const name = [...titles, title].join(" > ");
  if (tests.has(name)) throw new Error(`Two tests are named "${name}".`);
  tests.set(name, run);
}

export async function describeFile(path, load) {
  titles.push(path);
  await load();
  titles.pop();
}

export function describe(title, declare) {
  titles.push(title);
  declare();
  titles.pop();
}

const each = (declare) => (rows) => (title, run) => {
  for (const [index, row] of rows.entries())
    declare(`${title} [${index}]`, () => (rows.every(Array.isArray) ? run(...row) : run(row)));
};
test.each = each(test);
describe.each = each(describe);
test.runIf = (condition) => (condition ? test : () => {});
test.skipIf = (condition) => test.runIf(!condition);

export const onTestFinished = (cleanup) => cleanups.push(cleanup);

// `npm test` compares snapshots with their files. Here they are compared with a run that has no mutant.
expect.extend({
  toMatchSnapshot: (value) => ({ pass: snapshots.push(JSON.stringify(value)) > 0 }),
});

/** Runs a test, and gives its snapshots as text. It rejects if the test fails or takes over `ms`. */
export async function runTest(name, ms) {
  [cleanups, snapshots] = [[], []];
  let timer;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`The test took over ${ms} ms.`)), ms);
  });
  try {
    await Promise.race([tests.get(name)(), late]);
    return snapshots.join("\n");
  } finally {
    clearTimeout(timer);
    for (const cleanup of cleanups) await cleanup();
    vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs();
  }
}
