// A sandbox under random faults, and workers that may die in it, on a clock that only its timers move.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EvoLink, memoryJournal } from "evolink-sdk";
import { fileJournal } from "evolink-sdk/node";
import { createSandbox } from "evolink-sdk/testing";
import { createClock } from "../support/clock.js";
import { collect } from "../support/collect.js";
import { component, document, row } from "../support/rules.js";
import { migrated } from "../support/sqlite.js";

const FAULTS =
  "connection_refused drop_before drop_after rate_limit rate_limit_retry_after server_error_before server_error_after html_after empty_after stall_before stall_after key_expired id_only".split(
    " ",
  );
export const MODELS = ["z-image-turbo", "krea-2-turbo", "nano-banana-beta", "mj-v7"];
/** Models that one purchase has to itself, so that the history tells whose each task is. */
export const OWN_MODELS = Array.from({ length: 24 }, (_, at) => `own-${at}`);
const RULES = document(
  ...[...MODELS, ...OWN_MODELS].map((model, at) =>
    row(model, "image", [], [component("image", 2600 + (at % 4) * 9000, 1)]),
  ),
);

/** The app itself, a tenant on its key, and one on another account. */
export const TENANTS = {
  app: {},
  guest: { accountId: "guest" },
  other: { accountId: "other", apiKey: "sk-other-1" },
};

/** A new promise each time, since a shared one would keep every dead worker in memory. */
const never = () => new Promise(() => {});
/** More journal calls than any worker needs while the clock stands still. */
const SPINNING = 60_000;
const ENTRY_METHODS = ["get", "set", "setIfAbsent"];
const ROW_METHODS = ["get", "put", "find", "totals"];

function wrap(journal, around) {
  const each = (object, names) =>
    Object.fromEntries(names.map((name) => [name, around((...args) => object[name](...args))]));
  return {
    ...each(journal, ENTRY_METHODS),
    orderStore: journal.orderStore && each(journal.orderStore, ROW_METHODS),
  };
}

export async function createWorld(random, { journalKind, ignoresKeys, budgets, tamper, violate }) {
  const chance = (share) => random() < share;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const clock = createClock();
  const weather = { isCalm: false, databaseDownUntil: 0 };
  const faults = ({ route }) => {
    if (weather.isCalm) return undefined;
    if (route === "submit" && chance(0.01)) return "stored_server_error";
    return chance(route === "submit" ? 0.2 : 0.05) ? pick(FAULTS) : undefined;
  };
  const outcome = ({ input }) =>
    (/forbidden/.test(input.prompt) && "content_failure") || (chance(0.2) ? "failed" : "completed");
  const sandbox = createSandbox({
    rules: RULES,
    now: clock.now,
    faults,
    outcome,
    accountOf: (key) => key.split("-")[1],
    taskSeconds: () => pick([0, 0, 2]),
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
      resultHours: 1e4,
      ignoresKeys,
    },
  });

  const cleanUps = [];
  const openSql = async (previous) => {
    const { journal, database } = await migrated({ previous });
    cleanUps.push(() => database.close());
    return journal;
  };
  const JOURNALS = {
    none: () => undefined,
    map: () => ({ ...memoryJournal(), orderStore: undefined }),
    memory: memoryJournal,
    sql: openSql,
    disk: () => {
      const folder = mkdtempSync(join(tmpdir(), "evolink-"));
      cleanUps.push(() => rmSync(folder, { recursive: true }));
      const real = fileJournal(folder, { orders: true });
      const paced = wrap(
        real,
        (run) =>
          (...args) =>
            clock.standStill(() => run(...args)),
      );
      paced.orderStore.dump = () => real.orderStore.dump();
      return paced;
    },
  };
  /** What workers are started with. A change reaches only those that start after it. */
  const settings = {
    journal: await JOURNALS[journalKind](),
    apiKey: "sk-app-1",
    accountId: undefined,
  };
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

  const [storedKeys, alerts, workers, stopped] = [new Set(), [], new Set(), new Set()];
  const store = {
    put: ({ key }) => void storedKeys.add(key),
    get: (key) =>
      storedKeys.has(key)
        ? new Response(new Uint8Array([0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10]))
        : null,
    delete: (key) => void storedKeys.delete(key),
    ...tamper?.store?.(storedKeys),
  };

  const tenantsOf = (client) =>
    Object.fromEntries(
      Object.entries(TENANTS).map(([name, options]) => [
        name,
        client.withOptions(tamper?.tenant?.(options) ?? options),
      ]),
    );

  /** A process that may die before or after any step that touches the world. The dead do nothing more. */
  function startWorker({
    isMortal = false,
    isSlow = false,
    hasStore = chance(0.5),
    skewMs = pick([0, 0, -60_000, 60_000]),
  } = {}) {
    const worker = { isAlive: true };
    const death = new Promise((resolve) => {
      worker.die = () => {
        worker.isAlive = false;
        workers.delete(worker);
        resolve("crashed");
      };
    });
    const { journal: own } = settings;
    workers.add(worker);
    if (stopped.has(own)) worker.die();
    const survives = () => {
      if (isMortal && chance(0.06)) worker.die();
      return worker.isAlive;
    };
    const step =
      (run) =>
      async (...args) => {
        if (!survives()) return never();
        const result = await run(...args);
        return survives() ? result : never();
      };
    const calls = { at: 0, count: 0 };
    const counted =
      (run) =>
      (...args) => {
        if (calls.at !== clock.now()) Object.assign(calls, { at: clock.now(), count: 0 });
        if (++calls.count < SPINNING) return run(...args);
        violate("never ends", "a worker spins");
        worker.die();
        return never();
      };
    // A query that has stalled is dropped when the workers are stopped.
    const unlessStopped =
      (run) =>
      (...args) =>
        stopped.has(own) ? never() : run(...args);
    // Its rivals get ahead between any two of its queries.
    const slowed = (run) =>
      isSlow ? (...args) => clock.sleep(pick([0, 0, 3000])).then(() => run(...args)) : run;
    const fetch = step(async (request, init) => {
      const answer = await (tamper?.fetch ?? ((send) => send()))(
        () => sandbox.fetch(request, init),
        init,
        request,
      );
      if (init.method === "POST") await clock.sleep(pick([50, 50, 100, 3000]));
      return answer;
    });
    const journal = own && (tamper?.journal?.(own) ?? own);
    const client = new EvoLink({
      ...settings,
      fetch,
      budgets,
      journal:
        journal && wrap(journal, (run) => step(slowed(counted(unreliable(unlessStopped(run)))))),
      store: hasStore
        ? Object.fromEntries(
            Object.entries(store).map(([name, run]) => [name, step(unreliable(run, 0.2))]),
          )
        : undefined,
      onAlert: step(unreliable((alert) => alerts.push(alert), 0.1)),
      clock: {
        now: () => clock.now() + skewMs,
        sleep: (ms) => (worker.isAlive ? clock.sleep(ms) : never()),
        setTimer: (fire, ms) => clock.setTimer(() => worker.isAlive && fire(), ms),
      },
    });
    return {
      as: tenantsOf(client),
      hasStore,
      death,
      guard: (run, rate) => step(unreliable(run, rate)),
    };
  }

  /** Clients that read the journal directly, where no fault reaches it. */
  const auditors = () =>
    tenantsOf(
      new EvoLink({ ...settings, fetch: (...args) => sandbox.fetch(...args), clock, budgets }),
    );

  /** Every worker is stopped, and the journal is copied to a database. */
  async function moveToSql(deploy) {
    for (const worker of workers) worker.die();
    const { orderStore, ...entries } = settings.journal;
    stopped.add(settings.journal);
    // What the dead had begun to write on disk comes first.
    const items = await clock.standStill(() => collect(orderStore.dump()));
    const previous = {
      ...entries,
      orderStore: { get: (key) => orderStore.get(key), dump: () => items },
    };
    await clock.standStill(async () => {
      settings.journal = await openSql(previous);
      deploy();
    });
  }

  const close = () => {
    for (const cleanUp of cleanUps) cleanUp();
  };
  return {
    chance,
    pick,
    clock,
    sandbox,
    weather,
    settings,
    storedKeys,
    alerts,
    auditors,
    startWorker,
    moveToSql,
    close,
  };
}
