// One seeded round of purchases, each repeated as its errors advise, and then held against the sandbox's ledger.
import { hash } from "node:crypto";
import { createRouter } from "evolink-sdk/router";
import { checkBudget, checkEndings, checkOrders, checkSettled, listOrders } from "./audit.js";
import { seeded } from "./clock.js";
import { plainRefund, SimulatedJobs } from "./simulated-jobs.js";
import { createWorld, MODELS } from "./world.js";

const HOUR = 3_600_000;
const BATCH_SIZE = 10;
const KINDS = { single: 40, awaited: 26, contested: 4, batch: 10, routed: 10 };
const JOBS = 20;
const MOST_CALLS = 12;

export const PURCHASES_IN_A_ROUND =
  Object.values(KINDS).reduce((sum, count) => sum + count, JOBS) + KINDS.batch * (BATCH_SIZE - 1);

const failure = (code) => new TypeError("fetch failed", { cause: { code } });

/** Each of these breaks one guarantee from outside, to show that its check can fail. */
export const SABOTAGE = {
  "charged twice": {
    fetch: (send, init) =>
      Object.assign(init.headers, { "idempotency-key": `${Math.random()}`.padEnd(20, "0") }) &&
      send(),
  },
  "lost task": {
    fetch: async (send, init) =>
      init.headers["idempotency-key"] && Math.random() < 0.05
        ? send().then(() => Response.json({ id: "task-unified-0-other" }))
        : send(),
  },
  "false none": {
    fetch: async (send, init) => {
      const answer = await send();
      if (init.headers["idempotency-key"] && Math.random() < 0.5) throw failure("ECONNREFUSED");
      return answer;
    },
  },
  "budget passed": {
    orderStore: (store) => ({
      ...Object.fromEntries(
        ["get", "find", "totals"].map((name) => [name, store[name].bind(store)]),
      ),
      put: (row) =>
        store.put({
          ...row,
          budgets: Object.fromEntries(Object.keys(row.budgets).map((key) => [key, null])),
        }),
    }),
  },
  "wrong balance": { refund: plainRefund },
  "never ends": { store: () => Promise.reject(new Error("full")) },
};

const promptsOf = (kind, id) =>
  kind === "batch" ? Array.from({ length: BATCH_SIZE }, (_, index) => `${id} ${index}`) : [id];

export async function simulateRound(seed, tamper) {
  const random = seeded(seed);
  const realRandom = Math.random;
  Math.random = random;
  try {
    return await new Round().run(random, tamper);
  } finally {
    Math.random = realRandom;
  }
}

class Round {
  violations = [];
  counts = {
    calls: 0,
    crashes: 0,
    unresolved: 0,
    over_budget: 0,
    fallbacks: 0,
    reviewed: 0,
    tasks: 0,
  };
  endings = [];
  /** The ids whose caller was told of their task, and so has no reason to call again. */
  told = new Set();

  async run(random, tamper) {
    this.hasJournal = random() < 0.8;
    this.ignoresKeys = this.hasJournal && random() < 0.2;
    const limit_usd = random() < 0.7 ? 1 + Math.floor(random() * 3) : 1000;
    this.budget = this.hasJournal ? { id: "all", limit_usd } : undefined;
    this.world = await createWorld(random, {
      hasJournal: this.hasJournal,
      ignoresKeys: this.ignoresKeys,
      budgets: this.budget && [this.budget],
      tamper,
      violate: (...args) => this.violate(...args),
    });
    const { clock, sandbox, startWorker, journal } = this.world;
    this.steady = [startWorker({ hasStore: true }), startWorker({ hasStore: false })];
    const buying = Object.entries(KINDS).flatMap(([kind, count]) =>
      Array.from({ length: count }, (_, index) => this.purchase(kind, `${kind}-${index}`)),
    );
    const jobs = new SimulatedJobs(this, tamper);
    // Without a journal there are no jobs, so as many single requests take their place.
    for (let index = 0; index < JOBS; index++)
      buying.push(
        this.hasJournal
          ? jobs.start(`job-${index}`)
          : this.purchase("single", `single-more-${index}`),
      );
    await clock.drive(Promise.all([...buying, this.disturb()]));
    await checkBudget(this);
    checkEndings(this);
    if (this.hasJournal) {
      await checkOrders(this);
      await clock.drive(this.recover(jobs));
      await checkSettled(this);
    }
    journal?.close?.();
    return {
      violations: this.violations,
      counts: { ...this.counts, tasks: sandbox.ledger.length },
    };
  }

  /** The faults stop. A caller who was never told of a task repeats, and a worker syncs. */
  async recover(jobs) {
    const { clock, sandbox, weather } = this.world;
    const { client } = this.steady[0];
    weather.isCalm = true;
    Object.assign(sandbox.settings, { unavailableModels: [], allowedModels: undefined });
    await clock.sleep(200_000);
    await jobs.recover();
    for (const worker of this.steady) await worker.client.orders.sync();
    for (const { client_request_id, state } of await listOrders(this)) {
      if (state !== "outcome_unknown" || this.told.has(client_request_id)) continue;
      const [id] = client_request_id.split(".");
      const [kind] = id.split("-");
      await this[kind](client, id, promptsOf(kind, id), {}).catch(() => undefined);
      await this.reconcile(client, client_request_id);
      await clock.sleep(50);
    }
    for (let runs = 0; runs < 3; runs++) {
      await clock.sleep(60_000);
      await client.orders.sync();
    }
  }

  /** What a person does where resending is no longer safe: looks for the task, and records it. */
  async reconcile({ orders, tasks }, id) {
    if ((await orders.get(id)).state !== "outcome_unknown") return;
    const key = /^[\w.-]{16,96}$/.test(id) ? id : `id_${hash("sha256", id)}`;
    const task = this.world.sandbox.ledger.findLast((entry) => entry.idempotency_key === key);
    await tasks.resolve(id, task ? { task_id: task.task_id } : { abandon: true });
  }

  /** Outages, changes of price and health, and jumps of the clock. */
  async disturb() {
    const { chance, pick, clock, sandbox, weather } = this.world;
    for (let turn = 0; turn < 6; turn++) {
      await clock.sleep(pick([1000, 5000, 20_000]) + pick([0, 100]));
      if (chance(0.2))
        sandbox.outage(pick([2000, 30_000]), {
          fault: pick(["server_error_before", "connection_refused", "drop_after"]),
        });
      if (chance(0.4) && clock.now() > weather.databaseDownUntil + 5000)
        weather.databaseDownUntil = clock.now() + 2000;
      // A price that rises after it was read can pass its hold, so under a budget prices only fall.
      if (chance(0.3))
        sandbox.settings.priceFactor = this.budget
          ? Math.min(sandbox.settings.priceFactor, pick([1, 1.5]))
          : pick([1, 3]);
      sandbox.settings.unavailableModels = chance(0.2) ? [pick(MODELS.slice(1))] : [];
      sandbox.settings.allowedModels = chance(0.3) ? [MODELS[0], pick(MODELS)] : undefined;
      // Without a journal, nothing is promised once the service has forgotten a key.
      if (chance(0.08)) clock.jump(this.hasJournal ? 25 * HOUR : HOUR);
    }
  }

  /** One purchase, by one worker or by two rivals. */
  async purchase(kind, id) {
    const { chance, pick, clock } = this.world;
    await clock.sleep(pick([0, 1000, 5000, 20_000]));
    const hasRival = kind === "contested" || chance(0.15);
    await Promise.all((hasRival ? [1, 2] : [1]).map(() => this.persist(kind, id, hasRival)));
  }

  async persist(kind, id, hasRival) {
    const { chance, pick, clock, startWorker } = this.world;
    const prompts = promptsOf(kind, id);
    const wasTold = prompts.map(() => false);
    let last = [];
    for (let calls = 0; calls < MOST_CALLS; calls++) {
      const worker = chance(0.06) ? startWorker({ isMortal: true }) : pick(this.steady);
      const controller = new AbortController();
      if (chance(0.08)) clock.setTimer(() => controller.abort(), pick([0, 50, 600]));
      const before = prompts.map((prompt) => this.tasksOf(prompt).length);
      this.counts.calls++;
      const calling = this[kind](worker.client, id, prompts, { signal: controller.signal }).catch(
        (error) =>
          // The error of a whole batch names just one of its tasks.
          prompts.map(() => (kind === "batch" ? { ...error, task_id: undefined } : error)),
      );
      const endings = await Promise.race([worker.death, calling]);
      await checkBudget(this);
      if (endings === "crashed") {
        this.counts.crashes++;
        continue;
      }
      last = endings;
      for (const [index, { charge, code, task_id, client_request_id }] of endings.entries()) {
        // With a journal an error speaks for earlier calls too. A rival's task may be newer than the error.
        const now = this.tasksOf(prompts[index]).length;
        const hidden = (this.hasJournal ? before[index] : 0) + (hasRival ? 0 : now - before[index]);
        if (charge === "none" && now > 0 && hidden > 0 && !this.hasOnlyTwins(prompts[index]))
          this.violate("false none", `${prompts[index]}: ${code}`);
        if (code === "budget_exceeded") this.counts.over_budget++;
        if (wasTold[index] && !hasRival && now > before[index])
          this.violate("charged twice", `${prompts[index]}, after it was told of its task`);
        // A call that is aborted gives up on what it could not write, and says so.
        if (!task_id || kind === "routed" || controller.signal.aborted) continue;
        wasTold[index] = true;
        this.told.add(client_request_id ?? id);
      }
      const isAdvised = endings.some(
        ({ retry, code }) => retry === "same_id" && code !== "budget_exceeded",
      );
      if (!isAdvised && !chance(0.2)) break;
      await clock.sleep(this.hasJournal && chance(0.02) ? 25 * HOUR : 1000);
    }
    this.endings.push(...last.map((ending, index) => ({ prompt: prompts[index], ending })));
  }

  async single({ tasks }, client_request_id, [prompt], options) {
    return [
      await tasks.submit(
        { model: MODELS[0], input: { prompt }, client_request_id, max_cost_usd: 0.01 },
        options,
      ),
    ];
  }

  async awaited({ tasks }, client_request_id, [prompt], options) {
    const request = { model: MODELS[0], input: { prompt }, client_request_id };
    return [{ task_id: (await tasks.run(request, options)).id }];
  }

  /** One id, sent at once for a dear model on a large budget and for a cheap one on a small budget. */
  async contested({ tasks }, client_request_id, [prompt], options) {
    const [model, limit_usd] = this.world.pick([
      [MODELS[3], 5],
      [MODELS[0], 0.01],
    ]);
    const budgets = this.budget && [{ id: `${client_request_id} ${model}`, limit_usd }];
    return [await tasks.submit({ model, input: { prompt }, client_request_id, budgets }, options)];
  }

  async batch({ tasks }, client_request_id, prompts, options) {
    const inputs = prompts.map((prompt) => ({ prompt }));
    const { items } = await tasks.submitBatch(
      { model: MODELS[0], inputs, client_request_id, max_cost_usd: 0.1 },
      options,
    );
    return items.map((item) => item.error ?? item);
  }

  async routed(client, client_request_id, [prompt], options) {
    const models = MODELS.filter(() => this.world.chance(0.85)).reverse();
    const job = {
      type: "image",
      input: { prompt },
      models: [...models, MODELS[0]],
      client_request_id,
    };
    const { task, attempts } = await createRouter(client).run(job, options);
    if (attempts.length > 1) this.counts.fallbacks++;
    return [{ task_id: task.id }];
  }

  /** The tasks for a prompt. A routed request or a job may have several, so there only those count that are or will be charged. */
  tasksOf(prompt) {
    const { ledger } = this.world.sandbox;
    this.byPrompt ??= new Map();
    for (this.indexed ??= 0; this.indexed < ledger.length; this.indexed++) {
      const entry = ledger[this.indexed];
      this.byPrompt.set(entry.input.prompt, [
        ...(this.byPrompt.get(entry.input.prompt) ?? []),
        entry,
      ]);
    }
    return (this.byPrompt.get(prompt) ?? []).filter(
      ({ state }) => state !== "refunded" || !/^(routed|job)/.test(prompt),
    );
  }

  /** A service that ignores keys can make two tasks under one. If the one that it told of fails, nobody can know of its twin. */
  hasOnlyTwins(prompt) {
    const live = this.tasksOf(prompt);
    const failed = this.byPrompt.get(prompt).filter((task) => !live.includes(task));
    const keys = failed.map(({ idempotency_key }) => idempotency_key);
    return this.ignoresKeys && live.every(({ idempotency_key }) => keys.includes(idempotency_key));
  }

  violate(guarantee, detail) {
    this.violations.push({ guarantee, detail });
  }
}
