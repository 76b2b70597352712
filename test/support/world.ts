// A sandbox under random faults, and workers that may die in it, on a clock that only its timers move.
import { EvoLink, memoryJournal } from "evolink-sdk";
import { createSandbox } from "evolink-sdk/testing";

import { component, document, row } from "./rules.js";

const FAULTS =
  "connection_refused drop_before drop_after rate_limit rate_limit_retry_after server_error_before server_error_after html_after empty_after stall_before stall_after key_expired id_only".split(
    " ",
  );
export const MODELS = ["z-image-turbo", "krea-2-turbo", "nano-banana-beta", "mj-v7"];
const RULES = document(
  ...MODELS.map((model, at) => row(model, "image", [], [component("image", 2600 + at * 9000, 1)])),
);
/** A new promise each time, since a shared one would keep every dead worker in memory. */
const never = () => new Promise(() => {});

export function seeded(seed) {
  let state = Math.imul(seed, 2_654_435_761);
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

function createClock() {
  let now = Date.UTC(2026, 10, 1);
  const timers = new Set();
  const setTimer = (fire, ms) => {
    const timer = { at: now + ms, fire };
    timers.add(timer);
    return () => timers.delete(timer);
  };
  const sleep = (ms) =>
    new Promise((resolve) => {
      setTimer(resolve, ms);
    });
  /** Runs the timers until `work` has ended. Those within 50 ms of each other fire together. */
  async function drive(work) {
    let isDone = false;
    const result = work.finally(() => {
      isDone = true;
    });
    for (await new Promise(setImmediate); !isDone; await new Promise(setImmediate)) {
      let next = Number.POSITIVE_INFINITY;
      for (const { at } of timers) next = Math.min(next, at);
      if (next === Number.POSITIVE_INFINITY) throw new Error("Every worker is stuck.");
      now = Math.max(now, Math.ceil(next / 50) * 50);
      for (const timer of [...timers]) if (timer.at <= now && timers.delete(timer)) timer.fire();
    }
    return result;
  }
  const jump = (ms) => {
    now += ms;
  };
  return { now: () => now, sleep, setTimer, drive, jump };
}

export function createWorld(random, { hasJournal, budgets, tamper }) {
  const chance = (share) => random() < share;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const clock = createClock();
  const faults = ({ route }) => {
    if (route === "submit" && chance(0.01)) return "stored_server_error";
    return chance(route === "submit" ? 0.2 : 0.05) ? pick(FAULTS) : undefined;
  };
  const sandbox = createSandbox({
    rules: RULES,
    now: clock.now,
    faults,
    taskSeconds: () => pick([0, 0, 2]),
    outcome: () => (chance(0.2) ? "failed" : "completed"),
    balanceCredits: 1e9,
    priceFactor: 2,
    submitLimit: chance(0.15)
      ? { requests: 40, periodMs: 10_000, retryAfter: chance(0.5) }
      : undefined,
    runningLimit: chance(0.05) ? { tasks: 10 } : undefined,
    quirks: {
      storedServerError: pick(["replayed", "paid_outcome_unknown"]),
      accountPrices: chance(0.5),
    },
  });
  const journal = hasJournal ? memoryJournal() : undefined;

  /** A process that may die before or after any step that touches the world. The dead do nothing more. */
  function startWorker(isMortal) {
    const worker = { isAlive: true };
    const death = new Promise((resolve) => Object.assign(worker, { die: resolve }));
    const survives = () => {
      worker.isAlive &&= !chance(0.06);
      if (!worker.isAlive) worker.die("crashed");
      return worker.isAlive;
    };
    const step = (run) =>
      isMortal
        ? async (...args) => {
            if (!survives()) return never();
            const result = await run(...args);
            return survives() ? result : never();
          }
        : run;
    const steps = (object, names) =>
      Object.fromEntries(names.map((name) => [name, step((...args) => object[name](...args))]));
    const fetch = step(async (request, init) => {
      const answer = await (tamper?.fetch ?? ((send) => send()))(
        () => sandbox.fetch(request, init),
        init,
      );
      if (init.method === "POST") await clock.sleep(pick([50, 50, 100, 3000]));
      return answer;
    });
    const store = journal && (tamper?.store?.(journal.orderStore) ?? journal.orderStore);
    const skewMs = pick([0, 0, -60_000, 60_000]);
    const client = new EvoLink({
      apiKey: "sk-simulation",
      fetch,
      budgets,
      journal: journal && {
        ...steps(journal, ["get", "set", "setIfAbsent"]),
        orderStore: steps(store, ["get", "put", "find", "totals"]),
      },
      clock: {
        now: () => clock.now() + skewMs,
        sleep: (ms) => (worker.isAlive ? clock.sleep(ms) : never()),
        setTimer: (fire, ms) => clock.setTimer(() => worker.isAlive && fire(), ms),
      },
    });
    return { client, death };
  }

  return { chance, pick, clock, sandbox, startWorker };
}
