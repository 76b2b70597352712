// One seeded round of purchases, each repeated as its errors advise, and then held against the sandbox's ledger.
import { createRouter } from "evolink-sdk/router";
import { createWorld, MODELS, seeded } from "./world.js";

const HOUR = 3_600_000;
const [SINGLES, BATCHES, BATCH_SIZE, JOBS] = [70, 12, 10, 10];
const MOST_CALLS = 12;

export const PURCHASES_IN_A_ROUND = SINGLES + BATCHES * BATCH_SIZE + JOBS;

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
  "false none": { fetch: (send) => send().catch(() => Promise.reject(failure("ECONNREFUSED"))) },
  "budget passed": {
    store: (store) => ({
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
};

export async function simulateRound(seed, tamper) {
  const random = seeded(seed);
  const realRandom = Math.random;
  Math.random = random;
  try {
    return await new Round(random, tamper).run();
  } finally {
    Math.random = realRandom;
  }
}

class Round {
  violations = [];
  counts = { calls: 0, crashes: 0, unresolved: 0, over_budget: 0, fallbacks: 0, tasks: 0 };
  endings = [];

  constructor(random, tamper) {
    this.hasJournal = random() < 0.8;
    this.budget =
      this.hasJournal && random() < 0.7
        ? { id: "all", limit_usd: 1 + Math.floor(random() * 3) }
        : undefined;
    this.world = createWorld(random, {
      hasJournal: this.hasJournal,
      budgets: this.budget && [this.budget],
      tamper,
    });
    this.steady = [this.world.startWorker(false), this.world.startWorker(false)];
  }

  async run() {
    const { clock, sandbox } = this.world;
    const start = (count, kind) =>
      Array.from({ length: count }, (_, index) => this.purchase(kind, `${kind}-${index}`));
    const buying = Promise.all([
      ...start(SINGLES, "single"),
      ...start(BATCHES, "batch"),
      ...start(JOBS, "job"),
    ]);
    void this.disturb();
    await clock.drive(buying);
    await this.checkBudget();
    for (const { prompt, ending } of this.endings) {
      const charged = this.tasksOf(prompt);
      if (charged.length > 1) this.violate("charged twice", prompt);
      if (ending.charge === "possible") this.counts.unresolved++;
      // A caller who is told of a task, or of none, must have been told the truth.
      const named = sandbox.ledger.find(({ task_id }) => task_id === ending.task_id);
      const isWrong = ending.task_id
        ? named?.input.prompt !== prompt ||
          (!ending.code && charged.some(({ task_id }) => task_id !== ending.task_id))
        : false;
      if (isWrong) this.violate("lost task", prompt);
    }
    if (this.hasJournal) await clock.drive(this.checkOrders());
    return {
      violations: this.violations,
      counts: { ...this.counts, tasks: sandbox.ledger.length },
    };
  }

  /** Outages, changes of price and health, and jumps of the clock. */
  async disturb() {
    const { chance, pick, clock, sandbox } = this.world;
    for (let turn = 0; turn < 6; turn++) {
      await clock.sleep(pick([500, 3000, 20_000]));
      if (chance(0.2))
        sandbox.outage(pick([2000, 30_000]), {
          fault: pick(["server_error_before", "connection_refused", "drop_after"]),
        });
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
    const hasRival = chance(0.15);
    await Promise.all((hasRival ? [1, 2] : [1]).map(() => this.persist(kind, id, hasRival)));
  }

  async persist(kind, id, hasRival) {
    const { chance, pick, clock, startWorker } = this.world;
    const prompts =
      kind === "batch" ? Array.from({ length: BATCH_SIZE }, (_, index) => `${id} ${index}`) : [id];
    let last = [];
    for (let calls = 0; calls < MOST_CALLS; calls++) {
      const worker = chance(0.06) ? startWorker(true) : pick(this.steady);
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
      await this.checkBudget();
      if (endings === "crashed") {
        this.counts.crashes++;
        continue;
      }
      last = endings;
      for (const [index, { charge, code }] of endings.entries()) {
        // With a journal an error speaks for earlier calls too. A rival's task may be newer than the error.
        const now = this.tasksOf(prompts[index]).length;
        const hidden = (this.hasJournal ? before[index] : 0) + (hasRival ? 0 : now - before[index]);
        if (charge === "none" && now > 0 && hidden > 0)
          this.violate("false none", `${prompts[index]}: ${code}`);
        if (code === "budget_exceeded") this.counts.over_budget++;
      }
      if (!endings.some(({ retry, code }) => retry === "same_id" && code !== "budget_exceeded"))
        break;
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

  async batch({ tasks }, client_request_id, prompts, options) {
    const inputs = prompts.map((prompt) => ({ prompt }));
    const { items } = await tasks.submitBatch(
      { model: MODELS[0], inputs, client_request_id, max_cost_usd: 0.1 },
      options,
    );
    return items.map((item) => item.error ?? item);
  }

  async job(client, client_request_id, [prompt], options) {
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

  /** The tasks for a prompt. A job may have several, so there only those count that are or will be charged. */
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
      ({ state }) => state !== "refunded" || !prompt.startsWith("job"),
    );
  }

  async checkBudget() {
    if (!this.budget) return;
    const { sandbox } = this.world;
    sandbox.advance(0);
    const owed = sandbox.ledger.filter(({ state }) => state !== "refunded");
    const { limit, held, spent } = await this.steady[0].client.budgets.status(this.budget);
    const used = Number(held.uc) + Number(spent.uc);
    const charged = owed.reduce(
      (sum, { amount, state }) => sum + (state === "refunded" ? 0 : Number(amount.uc)),
      0,
    );
    if (used > Number(limit.uc)) this.violate("budget passed", `${used} of ${limit.uc} UC`);
    if (used < charged)
      this.violate("budget passed", `${charged} UC are charged, and only ${used} counted`);
  }

  /** Every task is on an order, or its order still says that its outcome is unknown. */
  async checkOrders() {
    const { client } = this.steady[0];
    const known = [];
    for (let cursor = null, isFirst = true; cursor || isFirst; isFirst = false) {
      const page = await client.orders.list({ limit: 200, cursor });
      known.push(...page.orders);
      cursor = page.next_cursor;
    }
    const recorded = new Set(known.map(({ task_id }) => task_id));
    const unknown = known
      .filter(({ state }) => state === "outcome_unknown")
      .map(({ client_request_id }) =>
        client_request_id.replace(/\.try\d+$/, "").replace(".0", " "),
      );
    for (const { task_id, input } of this.world.sandbox.ledger)
      if (!recorded.has(task_id) && !unknown.includes(input.prompt))
        this.violate("lost task", input.prompt);
  }

  violate(guarantee, detail) {
    this.violations.push({ guarantee, detail });
  }
}
