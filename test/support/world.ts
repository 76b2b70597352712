// A sandbox under random faults, and workers that may die in it, on a clock that only its timers move.
import { EvoLink, memoryJournal } from "evolink-sdk";
import { sqlJournal } from "evolink-sdk/sql";
import { createSandbox } from "evolink-sdk/testing";
import initSqlJs from "sql.js";
import { createClock } from "./clock.js";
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

/** More journal calls than any worker needs while the clock stands still. */
const SPINNING = 30_000;
const SQL = await initSqlJs();

async function sqliteJournal() {
  const database = new SQL.Database();
  const journal = sqlJournal({ dialect: "sqlite", query: queryOn(database) });
  await journal.migrate();
  return { ...journal, close: () => database.close() };
}

function queryOn(database) {
  return (sql, params) => {
    const [{ columns, values } = { columns: [], values: [] }] = database.exec(sql, params);
    return values.map((cells) => Object.fromEntries(columns.map((name, at) => [name, cells[at]])));
  };
}

export async function createWorld(random, { hasJournal, ignoresKeys, budgets, tamper, violate }) {
  const chance = (share) => random() < share;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const clock = createClock();
  const weather = { isCalm: false, databaseDownUntil: 0 };
  const faults = ({ route }) => {
    if (weather.isCalm) return undefined;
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
      batchReadRefreshes: chance(0.8),
      resultHours: 1000,
      ignoresKeys,
    },
  });
  const journal = hasJournal ? await (chance(0.04) ? sqliteJournal() : memoryJournal()) : undefined;
  const failureRate = pick([0, 0.005, 0.02]);

  /** One of the app's own functions, which may fail before or after it takes effect, or stall. */
  const unreliable =
    (run, rate = failureRate) =>
    async (...args) => {
      if (weather.isCalm) return run(...args);
      if (clock.now() < weather.databaseDownUntil) throw new Error("down");
      const fault = chance(rate) && pick(["before", "before", "after", "after", "slow", "lost"]);
      if (fault === "before") throw new Error("failed");
      if (fault === "slow") await clock.sleep(pick([2000, 15_000, 90_000]));
      const result = await run(...args);
      if (fault === "after") throw new Error("failed afterwards");
      return fault === "lost" ? never() : result;
    };

  const storedKeys = new Set();
  const store = unreliable(({ key }) => {
    storedKeys.add(key);
    return `https://bucket.invalid/${key}`;
  }, 0.2);

  /** A process that may die before or after any step that touches the world. The dead do nothing more. */
  function startWorker({ isMortal = false, isSlow = false, hasStore = chance(0.5) } = {}) {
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
    const calls = { at: 0, count: 0 };
    const counted =
      (run) =>
      (...args) => {
        if (calls.at !== clock.now()) Object.assign(calls, { at: clock.now(), count: 0 });
        if (++calls.count < SPINNING) return run(...args);
        violate("never ends", "a worker spins");
        worker.die("crashed");
        return never();
      };
    // Its rivals get ahead between any two of its queries.
    const slowed = (run) =>
      isSlow ? (...args) => clock.sleep(pick([0, 0, 3000])).then(() => run(...args)) : run;
    const steps = (object, names) =>
      Object.fromEntries(
        names.map((name) => [
          name,
          step(slowed(counted(unreliable((...args) => object[name](...args))))),
        ]),
      );
    const fetch = step(async (request, init) => {
      const answer = await (tamper?.fetch ?? ((send) => send()))(
        () => sandbox.fetch(request, init),
        init,
      );
      if (init.method === "POST") await clock.sleep(pick([50, 50, 100, 3000]));
      return answer;
    });
    const orderStore = journal && (tamper?.orderStore?.(journal.orderStore) ?? journal.orderStore);
    const skewMs = pick([0, 0, -60_000, 60_000]);
    const client = new EvoLink({
      apiKey: "sk-simulation",
      fetch,
      budgets,
      store: hasStore ? step(tamper?.store ?? store) : undefined,
      journal: journal && {
        ...steps(journal, ["get", "set", "setIfAbsent"]),
        orderStore: steps(orderStore, ["get", "put", "find", "totals"]),
      },
      clock: {
        now: () => clock.now() + skewMs,
        sleep: (ms) => (worker.isAlive ? clock.sleep(ms) : never()),
        setTimer: (fire, ms) => clock.setTimer(() => worker.isAlive && fire(), ms),
      },
    });
    return { client, death, guard: (run, rate) => step(unreliable(run, rate)) };
  }

  /** Reads the journal directly, where no fault reaches it. */
  const auditor = new EvoLink({
    apiKey: "sk-simulation",
    fetch: (...args) => sandbox.fetch(...args),
    journal,
    clock,
  });

  return { chance, pick, clock, sandbox, weather, journal, storedKeys, auditor, startWorker };
}
