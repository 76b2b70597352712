// One seeded round of purchases, each repeated as its errors advise, and then held against the sandbox's ledger.
import { createRouter } from "evolink-sdk/router";
import { idempotencyKey } from "../../src/purchase/request.js";
import { seeded } from "../support/clock.js";
import {
  checkBudget,
  checkEndings,
  checkOrders,
  checkSettled,
  checkTwins,
  listOrders,
} from "./checks.js";
import { SimulatedJobs } from "./jobs.js";
import { createWorld, MODELS, OWN_MODELS, TENANTS } from "./world.js";

const [MINUTE, HOUR] = [60_000, 3_600_000];
const BATCH_SIZE = 10;
const KINDS = { single: 40, awaited: 26, contested: 4, batch: 10, routed: 10 };
const JOBS = 20;
const MOST_CALLS = 12;

/** A job counts as one, however many steps it has. */
export const PURCHASES_IN_A_ROUND =
  Object.values(KINDS).reduce((sum, count) => sum + count, JOBS) + KINDS.batch * (BATCH_SIZE - 1);

/** `plan` fixes what the seed would otherwise choose: `journalKind`, `ignoresKeys` and `changes`. */
export async function simulateRound(seed, tamper, plan) {
  const random = seeded(seed);
  const realRandom = Math.random;
  Math.random = random;
  try {
    return await new Round().run(random, tamper, plan);
  } finally {
    Math.random = realRandom;
  }
}

function choosePlan(random) {
  const share = random();
  const [journalKind] = Object.entries({
    disk: 0.005,
    sql: 0.03,
    map: 0.13,
    none: 0.23,
    memory: 1,
  }).find(([, upTo]) => share < upTo);
  const odds = { rotateKey: 0.2, takeName: 0.2, move: journalKind === "disk" ? 1 : 0.03 };
  const changes = Object.keys(odds).filter((name) => random() < odds[name]);
  return { journalKind, changes, ignoresKeys: random() < 0.2 };
}

class Round {
  violations = [];
  counts = {};
  endings = [];
  purchases = [];
  /** The prompts whose caller was told of their task, and so has no reason to call again. */
  told = new Set();

  async run(random, tamper, plan) {
    const { journalKind, changes, ignoresKeys } = { ...choosePlan(random), ...plan };
    this.hasJournal = journalKind !== "none";
    this.keepsOrders = this.hasJournal && journalKind !== "map";
    this.ignoresKeys = this.keepsOrders && ignoresKeys;
    const limit_usd = random() < 0.7 ? 2 + Math.floor(random() * 5) : 1000;
    this.budget = this.keepsOrders ? { id: "all", limit_usd } : undefined;
    this.world = await createWorld(random, {
      journalKind,
      ignoresKeys: this.ignoresKeys,
      budgets: this.budget && [this.budget],
      tamper,
      violate: (...args) => this.violate(...args),
    });
    const { clock, sandbox, close } = this.world;
    this.freeModels = this.ignoresKeys ? [...OWN_MODELS] : [];
    this.deploy();
    this.auditors = this.world.auditors();
    const jobs = new SimulatedJobs(this, tamper);
    // Without orders there are no jobs, so as many single requests take their place.
    const kinds = { ...KINDS, single: KINDS.single + (this.keepsOrders ? 0 : JOBS) };
    const buying = Object.entries(kinds).flatMap(([kind, count]) =>
      Array.from({ length: count }, (_, index) => this.purchase(kind, index)),
    );
    for (let index = 0; this.keepsOrders && index < JOBS; index++) buying.push(jobs.start(index));
    try {
      await clock.drive(
        Promise.all([...buying, this.disturb(), this.change(this.keepsOrders ? changes : [])]),
      );
      checkEndings(this);
      if (this.keepsOrders) await clock.drive(this.recoverAndCheck(jobs));
    } catch (error) {
      this.violate("an error", error.stack);
    } finally {
      close();
    }
    return {
      violations: this.violations,
      counts: { ...this.counts, tasks: sandbox.ledger.length },
    };
  }

  /** New workers take the calls from now on. The clock of one may be an hour out. */
  deploy() {
    const { startWorker, pick } = this.world;
    this.steady = [startWorker({ hasStore: true }), startWorker({ hasStore: false })];
    this.steady.push(...this.steady, startWorker({ skewMs: pick([0, HOUR, -HOUR]) }));
    this.slow = startWorker({ isSlow: true });
  }

  /** A new key, a name, or a move to SQL, each at a random moment. */
  async change(changes) {
    const { clock, pick, settings, moveToSql, auditors, chance } = this.world;
    for (const name of chance(0.5) ? changes : changes.toReversed()) {
      await clock.sleep(pick([0, 1000, 5000, 20_000, 100_000]) + pick([0, 50, 100]));
      if (name === "rotateKey") {
        // Only a task of the former key can show that the new one is of the same account.
        const hasTask = async () =>
          (await listOrders(this, ["app"])).some(({ task_id }) => task_id);
        if (!(await hasTask()) && !(await clock.sleep(30_000).then(hasTask))) continue;
        settings.apiKey = "sk-app-2";
      }
      if (name === "takeName") settings.accountId = "main";
      this.isMoving = name === "move";
      await (this.isMoving ? moveToSql(() => this.deploy()) : this.deploy());
      this.count(name);
      // The new key's first call must get through before the account is given a name.
      const next = auditors();
      while (!(await next.app.orders.list({ limit: 1 }).catch(() => false)))
        await clock.sleep(1000);
      Object.assign(this, { auditors: next, isMoving: false });
    }
  }

  /** The faults stop. A caller who was never told of a task repeats, and a worker syncs. */
  async recoverAndCheck(jobs) {
    const { clock, sandbox, weather } = this.world;
    await checkBudget(this);
    await checkOrders(this);
    weather.isCalm = true;
    sandbox.outage(0);
    Object.assign(sandbox.settings, {
      unavailableModels: [],
      allowedModels: undefined,
      balanceCredits: 1e9,
    });
    await clock.sleep(200_000);
    const syncAll = async ({ as }) => {
      for (const client of Object.values(as)) await client.orders.sync();
    };
    for (const worker of new Set(this.steady)) await syncAll(worker);
    for (const { tenant, client_request_id: id, state } of await listOrders(this)) {
      if (state !== "outcome_unknown" || id.startsWith("job_")) continue;
      const purchase = this.purchases.find(
        (one) => one.tenant === tenant && one.id === id.split(".")[0],
      );
      const client = this.steady[0].as[tenant];
      if (this.told.has(`${tenant} ${id}`)) continue;
      const endings = await this[purchase.kind](client, purchase, {}).catch((error) => [error]);
      this.noteReviews(endings, id);
      await this.reconcile(tenant, id);
      await clock.sleep(50);
    }
    await jobs.recover();
    // Somebody looks into the steps that were given up, too.
    for (const { tenant, client_request_id, state } of await listOrders(this))
      if (state === "outcome_unknown" && client_request_id.startsWith("job_"))
        await this.reconcile(tenant, client_request_id);
    for (const pause of [MINUTE, MINUTE, HOUR, MINUTE]) {
      await clock.sleep(pause);
      await syncAll(this.steady[0]);
    }
    await jobs.check();
    await checkTwins(this);
    await checkSettled(this, jobs);
  }

  /** What a person does where resending is no longer safe: looks for the task, and records it. */
  async reconcile(tenant, id) {
    const { orders, tasks } = this.steady[0].as[tenant];
    const order = await orders.get(id);
    if (order.state !== "outcome_unknown") return;
    this.count("reviewed");
    const task = this.world.sandbox.ledger.findLast(
      (entry) =>
        entry.idempotency_key === this.keyOf(tenant, id) &&
        entry.input.prompt.endsWith(`@${tenant}`),
    );
    await tasks.resolve(id, task ? { task_id: task.task_id } : { abandon: true });
  }

  /** Where keys are honoured, no lost answer may be taken for a twin. */
  noteReviews(errors, detail) {
    if (
      !this.ignoresKeys &&
      this.keepsOrders &&
      errors.some((error) => error?.code === "possible_twin")
    )
      this.violate("needs a person", detail);
  }

  /** Outages, faults of the owner's, changes of price and health, and jumps of the clock. */
  async disturb() {
    const { chance, pick, clock, sandbox, weather } = this.world;
    for (let turn = 0; turn < 6; turn++) {
      await clock.sleep(pick([1000, 5000, 20_000]) + pick([0, 100]));
      if (chance(0.2))
        sandbox.outage(pick([2000, 30_000]), {
          fault: pick(["server_error_before", "connection_refused", "drop_after", "key_expired"]),
        });
      if (chance(0.4) && clock.now() > weather.databaseDownUntil + 5000)
        weather.databaseDownUntil = clock.now() + 2000;
      // A price that rises after it was read can pass its hold, so under a budget prices only fall.
      if (chance(0.3))
        sandbox.settings.priceFactor = this.budget
          ? Math.min(sandbox.settings.priceFactor, pick([1, 1.5]))
          : pick([1, 3]);
      sandbox.settings.balanceCredits = chance(0.08) ? 0 : 1e9;
      sandbox.settings.unavailableModels = chance(0.2) ? [pick(MODELS.slice(1))] : [];
      sandbox.settings.allowedModels = chance(0.3)
        ? [MODELS[0], pick(MODELS), ...OWN_MODELS]
        : undefined;
      // Without a journal, nothing is promised once the service has forgotten a key.
      if (chance(0.08)) clock.jump(this.hasJournal ? 25 * HOUR : HOUR);
    }
  }

  /** Tenants use the same ids. Each prompt tells whose it is. */
  assign(kind, index) {
    const tenants = ["app", ...Object.keys(TENANTS)];
    const tenant = tenants[index % 4];
    const id = `${kind}-${Math.floor(index / 4)}${index % 4 === 0 ? "b" : ""}`;
    const model =
      (/^(single|awaited|job)$/.test(kind) && this.world.chance(0.4) && this.freeModels.pop()) ||
      MODELS[0];
    return { kind, tenant, id, model, prompt: `${id} @${tenant}` };
  }

  /** One purchase, by one worker or by two rivals. */
  async purchase(kind, index) {
    const { chance, pick, clock } = this.world;
    const purchase = this.assign(kind, index);
    const { id, tenant, prompt } = purchase;
    purchase.prompts =
      kind === "batch"
        ? Array.from({ length: BATCH_SIZE }, (_, at) => `${id}.0${at} @${tenant}`)
        : [prompt];
    this.purchases.push(purchase);
    await clock.sleep(pick([0, 1000, 5000, 20_000]));
    const hasRival = kind === "contested" || chance(0.15);
    await Promise.all((hasRival ? [1, 2] : [1]).map(() => this.persist(purchase, hasRival)));
  }

  async persist(purchase, hasRival) {
    const { chance, pick, clock, startWorker } = this.world;
    const { kind, tenant, id, prompts } = purchase;
    const wasTold = prompts.map(() => false);
    let last = [];
    for (let calls = 0; calls < MOST_CALLS; calls++) {
      const worker = chance(0.06) ? startWorker({ isMortal: true }) : pick(this.steady);
      const controller = new AbortController();
      if (chance(0.08)) clock.setTimer(() => controller.abort(), pick([0, 50, 600]));
      const before = prompts.map((prompt) => this.tasksOf(prompt).length);
      this.count("calls");
      const calling = this[kind](worker.as[tenant], purchase, { signal: controller.signal }).catch(
        (error) =>
          // The error of a whole batch names just one of its tasks.
          prompts.map(() => (kind === "batch" ? { ...error, task_id: undefined } : error)),
      );
      const endings = await Promise.race([worker.death, calling]);
      await checkBudget(this);
      if (endings === "crashed") {
        this.count("crashes");
        await clock.sleep(50);
        continue;
      }
      last = endings;
      this.noteReviews(endings, purchase.prompt);
      for (const [index, { charge, code, task_id, client_request_id }] of endings.entries()) {
        // With a journal an error speaks for earlier calls too. A rival's task may be newer than the error.
        const now = this.tasksOf(prompts[index]).length;
        const hidden = (this.hasJournal ? before[index] : 0) + (hasRival ? 0 : now - before[index]);
        if (charge === "none" && now > 0 && hidden > 0 && !this.hasOnlyTwins(prompts[index]))
          this.violate("false none", `${prompts[index]}: ${code}`);
        if (code === "budget_exceeded") this.count("over_budget");
        if (wasTold[index] && !hasRival && now > before[index])
          this.violate("charged twice", `${prompts[index]}, after it was told of its task`);
        // A call that is aborted gives up on what it could not write, and says so.
        if (!task_id || kind === "routed" || controller.signal.aborted) continue;
        wasTold[index] = true;
        this.told.add(`${tenant} ${client_request_id ?? id}`);
      }
      const isAdvised = endings.some(
        ({ retry, code }) => retry === "same_id" && code !== "budget_exceeded",
      );
      if (!isAdvised && !chance(0.2)) break;
      await clock.sleep(this.hasJournal && chance(0.02) ? 25 * HOUR : 1000);
    }
    this.endings.push(...last.map((ending, index) => ({ prompt: prompts[index], ending })));
  }

  async single({ tasks }, { id, model, prompt }, options) {
    return [
      await tasks.submit(
        {
          model,
          input: { prompt },
          client_request_id: id,
          max_cost_usd: model === MODELS[0] ? 0.01 : 1,
        },
        options,
      ),
    ];
  }

  async awaited({ tasks }, { id, model, prompt }, options) {
    return [
      {
        task_id: (await tasks.run({ model, input: { prompt }, client_request_id: id }, options)).id,
      },
    ];
  }

  /** One id, sent at once for a dear model on a large budget and for a cheap one on a small budget. */
  async contested({ tasks }, { id, prompt }, options) {
    const [model, limit_usd] = this.world.pick([
      [MODELS[3], 5],
      [MODELS[0], 0.01],
    ]);
    const budgets = this.budget && [{ id: `${id} ${model}`, limit_usd }];
    return [
      await tasks.submit({ model, input: { prompt }, client_request_id: id, budgets }, options),
    ];
  }

  async batch({ tasks }, { id, model, prompts }, options) {
    const inputs = prompts.map((prompt) => ({ prompt }));
    const { items } = await tasks.submitBatch(
      { model, inputs, client_request_id: id, max_cost_usd: 0.1 },
      options,
    );
    return items.map((item) => item.error ?? item);
  }

  async routed(client, { id, prompt }, options) {
    const models = MODELS.filter(() => this.world.chance(0.85)).reverse();
    const job = {
      type: "image",
      input: { prompt },
      models: [...models, MODELS[0]],
      client_request_id: id,
    };
    const { task, attempts } = await createRouter(client).run(job, options);
    if (attempts.length > 1) this.count("fallbacks");
    return [{ task_id: task.id }];
  }

  /** The tasks for a prompt. A routed request may have several, so there only those count that are or will be charged. */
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
      ({ state }) => state !== "refunded" || !/^routed/.test(prompt),
    );
  }

  /** The task that a routed request was told of may fail while its twin is charged. `checkTwins` accounts for that one. */
  hasOnlyTwins(prompt) {
    const live = this.tasksOf(prompt);
    const failed = this.byPrompt.get(prompt).filter((task) => !live.includes(task));
    const keys = failed.map(({ idempotency_key }) => idempotency_key);
    return this.ignoresKeys && live.every(({ idempotency_key }) => keys.includes(idempotency_key));
  }

  /** The idempotency key that an order is sent under. */
  keyOf(tenant, id) {
    return idempotencyKey(id, tenant === "guest" ? tenant : undefined);
  }

  count(name, more = 1) {
    this.counts[name] = (this.counts[name] ?? 0) + more;
  }

  violate(guarantee, detail) {
    this.violations.push({ guarantee, detail });
  }
}
