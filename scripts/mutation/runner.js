// A test runner for Stryker. Its runner for Vitest loads every module again for each mutant, which
// takes hours. This one loads the tests once, and first runs those that are likely to kill.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";

/** What each test did without a mutant. The dry run writes it, for the other processes too. */
const BASELINE = "baseline.json";
/** Which test killed which mutant in earlier runs. That test is only tried first: every kill is seen again. */
const REPORTS = fileURLToPath(new URL("../../reports/", import.meta.url));
const KILLS = `${REPORTS}kills.jsonl`;
/** A test is stopped when it takes this many times as long, or reaches the mutant this many times as often. */
const LIMIT = { time: 10, hits: 100, leastMs: 2000 };
/** A mutant that no test has killed in this time counts as a survivor, which can only lower the score. */
const MUTANT_MS = Number(process.env.MUTANT_MS ?? Number.POSITIVE_INFINITY);
/** One that acts while modules load gets at least this long, since no coverage tells which tests to try. */
const LOADING_MUTANT_MS = 5000;
/** Mutants are numbered down each file. Those this near to each other count as the same code. */
const NEAR = 40;

/** Instrumented code reads the active mutant from here, and writes its coverage here. */
const stryker = {};

/** Stryker runs this in its copy of the project. */
const load = (path) => import(pathToFileURL(path).href);

const nameOf = ({ fileName, location, replacement }) =>
  JSON.stringify([relative(REPORTS, fileName), location, replacement]);

class Runner {
  /** The mutant that each test last killed. */
  lastKill = new Map();

  capabilities() {
    return { reloadEnvironment: false };
  }

  async init() {
    globalThis.__stryker__ = stryker;
    this.suite = await load("scripts/mutation/vitest.js");
    mkdirSync(REPORTS, { recursive: true });
    const lines = readFileSync(KILLS, { encoding: "utf8", flag: "a+" }).match(/.+/g) ?? [];
    this.killers = new Map(lines.map((line) => JSON.parse(line)));
  }

  async dryRun() {
    await load("tests.js");
    const [baseline, reach, tests] = [{}, {}, []];
    for (const id of this.suite.tests.keys()) {
      stryker.currentTestId = id;
      const start = performance.now();
      const snapshots = await this.suite.runTest(id, 60_000).catch((cause) => {
        throw new Error(`"${id}" fails without a mutant: ${cause.stack}`);
      });
      const ms = performance.now() - start;
      baseline[id] = { ms, snapshots, hits: stryker.mutantCoverage.perTest[id] ?? {} };
      tests.push({ id, name: id, status: 0, timeSpentMs: ms });
    }
    stryker.currentTestId = undefined;
    for (const { hits } of Object.values(baseline))
      for (const mutant of Object.keys(hits)) {
        reach[mutant] = (reach[mutant] ?? 0) + 1;
        // Code that a test reaches needs no new process, even if it also runs while modules load.
        delete stryker.mutantCoverage.static[mutant];
      }
    writeFileSync(BASELINE, JSON.stringify({ baseline, reach }));
    return { status: "complete", tests, mutantCoverage: stryker.mutantCoverage };
  }

  /** A mutant with no `testFilter` acts while modules load, so Stryker gives it a new process. */
  async mutantRun({ activeMutant: mutant, testFilter }) {
    if (!this.baseline) Object.assign(this, JSON.parse(readFileSync(BASELINE, "utf8")));
    stryker.activeMutant = testFilter ? undefined : mutant.id;
    try {
      await load("tests.js");
    } catch (error) {
      return { status: "killed", killedBy: [], failureMessage: inspect(error), nrOfTests: 0 };
    }
    const tests = (testFilter ?? Object.keys(this.baseline)).filter((test) =>
      this.suite.tests.has(test),
    );
    const endsAt = performance.now() + Math.max(MUTANT_MS, testFilter ? 0 : LOADING_MUTANT_MS);
    let nrOfTests = 0;
    for (const test of this.inOrder(tests, mutant)) {
      if (nrOfTests > 0 && performance.now() > endsAt) break;
      nrOfTests++;
      const failureMessage = await this.failureOf(test, testFilter && mutant.id);
      if (failureMessage === undefined) continue;
      // What an earlier mutant has left behind must not kill this one. Stryker tries again in a new process.
      const leftOver = testFilter && (await this.failureOf(test));
      if (leftOver !== undefined) {
        writeSync(2, `"${test}" now fails without a mutant: ${leftOver}`);
        process.exit(1);
      }
      this.lastKill.set(test, mutant.id);
      if (this.killers.get(nameOf(mutant)) !== test)
        appendFileSync(KILLS, `${JSON.stringify([nameOf(mutant), test])}\n`);
      return { status: "killed", killedBy: [test], failureMessage, nrOfTests };
    }
    return { status: "survived", nrOfTests };
  }

  /** Quick tests come first, those that have killed a neighbour, and those that reach rare code near the mutant. */
  inOrder(tests, mutant) {
    const near = Array.from({ length: 2 * NEAR }, (_, at) => Number(mutant.id) - NEAR + at);
    const killer = this.killers.get(nameOf(mutant));
    const cost = (test) => {
      if (test === killer) return 0;
      const { ms, hits } = this.baseline[test];
      const rarity = near.reduce((sum, id) => sum + (hits[id] ? 1 / this.reach[id] : 0), 0.001);
      const distance = Math.abs(mutant.id - (this.lastKill.get(test) ?? Number.POSITIVE_INFINITY));
      const isOwn = mutant.fileName.includes(`/src/${test.split("/")[0]}/`);
      return (ms + 5) / rarity / (1 + 100 / (3 + distance)) / (isOwn ? 3 : 1);
    };
    const costs = new Map(tests.map((test) => [test, cost(test)]));
    return tests.toSorted((a, b) => costs.get(a) - costs.get(b));
  }

  async failureOf(test, activeMutant) {
    const { ms, snapshots, hits } = this.baseline[test];
    const hitLimit = activeMutant && hits[activeMutant] * LIMIT.hits;
    Object.assign(stryker, { activeMutant, hitLimit, hitCount: 0 });
    try {
      const seen = await this.suite.runTest(test, Math.max(LIMIT.leastMs, ms * LIMIT.time));
      return seen === snapshots ? undefined : "A snapshot differs.";
    } catch (error) {
      return inspect(error).slice(0, 200);
    } finally {
      stryker.activeMutant = undefined;
    }
  }
}

export const strykerPlugins = [
  { kind: "TestRunner", name: "loaded-once", injectableClass: Runner },
];
