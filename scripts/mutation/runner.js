// A test runner for Stryker. Its runner for Vitest loads every module again for each mutant, which
// takes hours. This one loads the tests once, and first runs those that are likely to kill.
import { readFileSync, writeFileSync, writeSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";

/** What each test did without a mutant. The dry run writes it, for the other processes too. */
const BASELINE = "baseline.json";
/** A test is stopped when it takes this many times as long, or reaches the mutant this many times as often. */
const LIMIT = { time: 10, hits: 100, leastMs: 3000 };
/** A slower test only runs against the folder of its own name, which can only lower the score. */
const SLOW_MS = 150;

/** Instrumented code reads the active mutant from here, and writes its coverage here. */
const stryker = {};

/** Stryker runs this in its copy of the project. */
const load = (path) => import(pathToFileURL(path).href);

class Runner {
  /** The mutant that each test last killed. */
  lastKill = new Map();

  capabilities() {
    return { reloadEnvironment: false };
  }

  async init() {
    globalThis.__stryker__ = stryker;
    this.suite = await load("scripts/mutation/vitest.js");
  }

  async dryRun() {
    await load("tests.js");
    const [baseline, tests] = [{}, []];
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
    writeFileSync(BASELINE, JSON.stringify(baseline));
    // Code that a test reaches needs no new process, even if it also runs while modules load.
    for (const { hits } of Object.values(baseline))
      for (const mutant of Object.keys(hits)) delete stryker.mutantCoverage.static[mutant];
    return { status: "complete", tests, mutantCoverage: stryker.mutantCoverage };
  }

  async mutantRun({ activeMutant: { id: mutant, fileName }, testFilter }) {
    this.baseline ??= JSON.parse(readFileSync(BASELINE, "utf8"));
    const isOwn = (test) => fileName.includes(`/src/${test.split("/")[0]}/`);
    const mayRun = (test) => this.baseline[test].ms < SLOW_MS || isOwn(test);
    const tests = this.inOrder((testFilter ?? Object.keys(this.baseline)).filter(mayRun), mutant);
    if (testFilter) return this.runInPlace(mutant, tests);
    return this.runStatic(
      mutant,
      tests.toSorted((a, b) => isOwn(b) - isOwn(a)),
    );
  }

  async runInPlace(mutant, tests) {
    await load("tests.js");
    let nrOfTests = 0;
    for (const test of tests) {
      nrOfTests++;
      const failureMessage = await this.failureOf(test, mutant);
      if (failureMessage === undefined) continue;
      // What an earlier mutant has left behind must not kill this one. Stryker tries again in a new process.
      const leftOver = await this.failureOf(test);
      if (leftOver !== undefined) {
        writeSync(2, `"${test}" now fails without a mutant: ${leftOver}`);
        process.exit(1);
      }
      this.lastKill.set(test, mutant);
      return { status: "killed", killedBy: [test], failureMessage, nrOfTests };
    }
    return { status: "survived", nrOfTests };
  }

  /** A static mutant acts while modules load, so Stryker gives it a new process. */
  async runStatic(mutant, tests) {
    stryker.activeMutant = mutant;
    try {
      await load("tests.js");
    } catch (error) {
      return { status: "killed", killedBy: [], failureMessage: inspect(error), nrOfTests: 0 };
    }
    let nrOfTests = 0;
    for (const test of tests.filter((name) => this.suite.tests.has(name))) {
      nrOfTests++;
      const failureMessage = await this.failureOf(test);
      if (failureMessage !== undefined)
        return { status: "killed", killedBy: [test], failureMessage, nrOfTests };
    }
    return { status: "survived", nrOfTests };
  }

  /** Quick tests come first, and those that have killed a neighbour. Mutants are numbered down each file. */
  inOrder(tests, mutant) {
    const cost = (test) => {
      const distance = Math.abs(mutant - (this.lastKill.get(test) ?? Number.POSITIVE_INFINITY));
      return (this.baseline[test].ms + 3) / (1 + 300 / (3 + distance));
    };
    return tests.toSorted((a, b) => cost(a) - cost(b));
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
