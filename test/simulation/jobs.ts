// Jobs in the simulation: single requests and films. Their users' credits follow docs/jobs.md.
import { createJobs, JobRefusal, resultOf } from "evolink-sdk/jobs";
import { listOrders } from "./checks.js";
import { MODELS, TENANTS } from "./world.js";

const USERS = { ann: 1000, bob: 12 };
const PRICE = 3;
const CAP_USD = 0.45;
const CRON_MS = [61_000, 61_000, 600_000, 3_600_000, 86_400_000];
const MOST_REVIEWS = 30;

export class SimulatedJobs {
  balances = { ...USERS };
  /** The recipe's table: one row for each job. Each hook is one atomic statement. */
  charges = new Map();
  /** By name: each job as `onEnd` last had it, the states that it was given, and the request of each that a user has deleted. */
  ended = new Map();
  verdicts = new Map();
  deleted = new Map();
  givenUpUc = 0;

  constructor(round, tamper) {
    Object.assign(this, { round, tamper });
  }

  jobsOf({ as, guard }, tenant) {
    const onEnd = (job) => {
      const { name } = job.metadata;
      const state = this.tamper?.verdict?.(job.state) ?? job.state;
      if (job.state !== "completed") (this.tamper?.refund ?? refund)(this, job);
      this.verdicts.set(name, new Set(this.verdicts.get(name)).add(state));
      this.ended.set(name, job);
    };
    return createJobs(as[tenant], {
      onStart: guard((job) => debit(this, job), 0.3),
      onEnd: guard(onEnd, 0.3),
    });
  }

  /** One call by some worker, which may die in it or run out of time. */
  async call(tenant, method, ...args) {
    const { chance, pick, startWorker } = this.round.world;
    // Only a worker with a store can delete a file whose storing was never recorded.
    const hasStore = method === "delete" || undefined;
    const steady = this.round.steady.filter((one) => one.hasStore || !hasStore);
    const worker = chance(0.3) ? startWorker({ isMortal: true, hasStore }) : pick(steady);
    const timeoutMs = pick(
      method === "wait" ? [10_000, 60_000] : [undefined, undefined, 100, 10_000],
    );
    return Promise.race([
      worker.death,
      this.jobsOf(worker, tenant)
        [method](...args, { timeoutMs })
        .catch(() => undefined),
    ]);
  }

  /** Up to ten steps, each of which may take the results of earlier ones. Some are refused for their content. */
  film(name) {
    const { chance, pick } = this.round.world;
    const steps = {};
    for (let at = 0, count = pick([2, 3, 4, 6, 10]); at < count; at++) {
      const parents = Object.keys(steps).filter(() => chance(1.2 / at));
      const prompt = `step ${at}${chance(0.03) ? " forbidden" : ""} of ${name}`;
      const first = chance(0.3)
        ? { type: "image", models: MODELS.slice(0, 2) }
        : { model: MODELS[0] };
      steps[`s${at}`] =
        parents.length > 0
          ? {
              model: MODELS[2],
              input: { prompt, image_urls: parents.slice(0, 3).map((one) => resultOf(one)) },
            }
          : { ...first, input: { prompt } };
    }
    return { steps };
  }

  async start(index) {
    const { chance, pick, clock } = this.round.world;
    const { tenant, id, model, prompt: name } = this.round.assign("job", index);
    await clock.sleep(pick([0, 1000, 5000, 20_000]));
    const choice =
      model !== MODELS[0] || chance(0.5)
        ? { model }
        : { type: "image", models: [...MODELS].reverse() };
    const content =
      model === MODELS[0] && chance(0.3) ? this.film(name) : { ...choice, input: { prompt: name } };
    const user = pick(Object.keys(USERS));
    const max_cost_usd = this.tamper?.cap ? this.tamper.cap() : CAP_USD;
    const request = { id, ...content, max_cost_usd, metadata: { user, name } };
    await this.follow(tenant, request);
    if (!content.steps && chance(0.8)) return;

    // The user waits for it, and may then remake a part, delete it, or both at once.
    await this.call(tenant, "wait", id);
    const redo = Object.keys(content.steps ?? {}).filter(() => chance(0.2));
    const again = {
      ...request,
      id: `${id}-again`,
      reuse: id,
      redo,
      metadata: { user, name: `again ${name}` },
    };
    const erase = async () => {
      await clock.sleep(pick([0, 50, 2000]));
      this.deleted.set(name, { tenant, request });
      await this.call(tenant, "delete", id);
      if (chance(0.5)) await this.call(tenant, "start", request);
    };
    await Promise.all([
      content.steps && chance(0.6) && this.follow(tenant, again),
      chance(0.5) && erase(),
    ]);
  }

  /** Starts a job, while other calls come at it. */
  async follow(tenant, request) {
    const { chance, pick, clock } = this.round.world;
    const { id } = request;
    const later = (method, ...args) =>
      clock.sleep(pick([0, 50, 2000, 6000])).then(() => this.call(tenant, method, ...args));
    // Two tabs watch it, one of them through a worker whose queries are slow.
    const watch = async (get) => {
      for (let polls = 0; polls < 4; polls++) await clock.sleep(pick([1000, 2000])).then(get);
    };
    const slowly = ({ slow } = this.round) =>
      Promise.race([
        slow.death,
        this.jobsOf(slow, tenant)
          .get(id)
          .catch(() => undefined),
      ]);
    await Promise.all([
      this.call(tenant, "start", request),
      ...(chance(0.4) ? [() => this.call(tenant, "get", id), () => slowly()].map(watch) : []),
      chance(0.2) && later("start", request),
      chance(0.25) && later("cancel", id),
      chance(0.3) && later("get", id),
      chance(0.3) && later("sync"),
    ]);
  }

  /** With the faults over, a cron alone must end every job, or hand it to a person. Deletes that were cut short are repeated. */
  async recover() {
    const { round } = this;
    const { clock, pick } = round.world;
    const period = pick(CRON_MS);
    for (let runs = 0, reviews = 0; runs < 200 && reviews < MOST_REVIEWS; runs++) {
      await clock.sleep(runs < 30 ? period : Math.max(period, 3_600_000));
      for (const tenant of Object.keys(TENANTS)) await this.steadyJobs(tenant).sync();
      const open = (await this.list()).filter(({ ended_at }) => !ended_at);
      if (open.length === 0) break;
      const inReview = open.filter(({ state }) => state === "needs_review");
      reviews += Math.sign(inReview.length);
      for (const { tenant, id, error } of inReview) {
        round.noteReviews([error], id);
        await round.reconcile(tenant, error.client_request_id);
        // A service that has stored a 5xx repeats it for a day, so a job may come back for review. In the end the person gives it up.
        if (reviews > 3) await this.steadyJobs(tenant).cancel(id);
      }
    }
    for (const _run of [1, 2]) {
      await clock.sleep(61_000);
      for (const tenant of Object.keys(TENANTS)) await this.steadyJobs(tenant).sync();
    }
    for (const [name, { tenant, request }] of this.deleted) {
      await this.steadyJobs(tenant).delete(request.id);
      if (!this.ended.has(name)) continue;
      round.count("jobs_deleted");
      const { code } = await this.steadyJobs(tenant)
        .start(request)
        .catch((error) => error);
      if (code !== "id_retired") round.violate("charged twice", `${name}, after it was deleted`);
    }
  }

  steadyJobs(tenant) {
    return this.jobsOf(this.round.steady[0], tenant);
  }

  async list() {
    const all = [];
    for (const [tenant, client] of Object.entries(this.round.auditors))
      all.push(
        ...(await createJobs(client).list({ limit: 200 })).jobs.map((job) => ({ ...job, tenant })),
      );
    return all;
  }

  async check() {
    const { round } = this;
    const live = await this.list();
    for (const { metadata, state, tenant } of live) {
      if (!this.ended.has(metadata.name))
        round.violate("never ends", `${metadata.name} is ${state}, and has had no onEnd`);
      if (!metadata.name.endsWith(`@${tenant}`)) round.violate("shown to another", metadata.name);
      this.verdicts.get(metadata.name)?.add(state);
    }
    const paid = Object.fromEntries(Object.keys(USERS).map((user) => [user, 0]));
    const owned = new Set();
    for (const [name, job] of this.ended) {
      const { state, results, metadata, steps, estimate } = job;
      round.count(`${steps ? "films" : "jobs"}_${state}`);
      if (this.verdicts.get(name).size > 1) round.violate("two verdicts", name);
      const { amount, refunded } = this.charges.get(name) ?? {};
      if ((state === "completed" || results.length > 0) && (amount !== PRICE || refunded))
        round.violate("wrong balance", `${name} was not paid for`);
      if (state === "completed") paid[metadata.user] += PRICE;
      if (Number(estimate.usd) > CAP_USD || Number(job.cost?.uc) > Number(estimate.uc))
        round.violate("cap passed", name);
      for (const step of Object.values(steps ?? { job })) {
        if (step.is_reused) round.count("steps_reused");
        else if (step.state === "completed") owned.add(step.task_id);
        if (step.state === "cancelled") this.givenUpUc += Number(step.estimate.uc);
      }
    }
    for (const [user, given] of Object.entries(USERS))
      if (this.balances[user] !== given - paid[user]) round.violate("wrong balance", user);
    await this.checkTasks(owned);
    this.checkFiles(live, owned);
  }

  /** Each charged task is that of one completed step, or a twin, or one that a person gave up on. */
  async checkTasks(owned) {
    const { round } = this;
    const orders = await listOrders(round);
    const twins = new Set(orders.flatMap(({ possible_twins }) => possible_twins));
    const givenUp = [...this.ended].flatMap(([name, { state }]) =>
      state === "cancelled" ? name.replace("again ", "") : [],
    );
    for (const { task_id, state, input } of round.world.sandbox.ledger) {
      const mayBeGivenUp =
        this.givenUpUc > 0 && givenUp.some((name) => input.prompt.endsWith(name));
      if (!/\bjob-/.test(input.prompt) || mayBeGivenUp) continue;
      if (state === "charged" && !owned.has(task_id) && !twins.has(task_id) && !round.ignoresKeys)
        round.violate("charged twice", input.prompt);
      if (state !== "charged" && owned.has(task_id)) round.violate("lost task", input.prompt);
    }
  }

  /** A file is in the store exactly as long as some job has it. */
  checkFiles(live, owned) {
    const { storedKeys } = this.round.world;
    const kept = new Set();
    for (const job of live)
      for (const { state, task_id, is_reused, results } of Object.values(job.steps ?? { job })) {
        if (state !== "completed") continue;
        kept.add(task_id);
        // A job that reuses one which is being deleted fails. A worker with no store may reuse a link.
        const isOwed = job.state === "completed" && (!is_reused || results[0].stored_key);
        if (isOwed && !storedKeys.has(`${task_id}-1.png`))
          this.round.violate("lost file", job.metadata.name);
      }
    for (const task of owned)
      if (!kept.has(task) && storedKeys.has(`${task}-1.png`))
        this.round.violate("not deleted", task);
  }
}

function debit({ charges, balances }, { metadata: { user, name } }) {
  if (charges.has(name)) return;
  if (balances[user] < PRICE) throw new JobRefusal("No credits.", { code: "out_of_credits" });
  charges.set(name, { amount: PRICE, refunded: false });
  balances[user] -= PRICE;
}

function refund({ charges, balances }, { metadata: { user, name } }) {
  const { amount = 0, refunded } = charges.get(name) ?? {};
  if (refunded) return;
  charges.set(name, { amount, refunded: true });
  balances[user] += amount;
}

/** A refund as a plain UPDATE, which misses a debit that commits after it. */
export function plainRefund(state, job) {
  if (state.charges.has(job.metadata.name)) refund(state, job);
}
