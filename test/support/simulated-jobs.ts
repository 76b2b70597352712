// Jobs in the simulation. Nobody who starts one comes back, and their credits follow docs/jobs.md.
import { createJobs, JobRefusal } from "evolink-sdk/jobs";
import { MODELS } from "./world.js";

const USERS = { ann: 1000, bob: 12 };
const PRICE = 3;
const MOST_REVIEWS = 5;

export class SimulatedJobs {
  balances = { ...USERS };
  /** The recipe's table: one row for each job. Each hook is one atomic statement. */
  charges = new Map();
  hadOnEnd = new Set();

  constructor(round, tamper) {
    this.round = round;
    this.slow = round.world.startWorker({ isSlow: true });
    this.refund = tamper?.refund ?? refund;
  }

  jobsOf({ client, guard }) {
    const onEnd = (job) => {
      if (job.state !== "completed") this.refund(this, job);
      this.hadOnEnd.add(job.id);
    };
    return createJobs(client, {
      onStart: guard((job) => debit(this, job), 0.3),
      onEnd: guard(onEnd, 0.3),
    });
  }

  /** One call by some worker, which may die in it or run out of time. */
  async call(method, ...args) {
    const { chance, pick, startWorker } = this.round.world;
    const worker = chance(0.3) ? startWorker({ isMortal: true }) : pick(this.round.steady);
    const timeoutMs = pick([undefined, undefined, 100, 10_000]);
    await Promise.race([
      worker.death,
      this.jobsOf(worker)
        [method](...args, { timeoutMs })
        .catch(() => undefined),
    ]);
  }

  async start(id) {
    const { chance, pick, clock } = this.round.world;
    await clock.sleep(pick([0, 1000, 5000, 20_000]));
    const choice = chance(0.5)
      ? { model: MODELS[0] }
      : { type: "image", models: [...MODELS].reverse() };
    const request = {
      id,
      ...choice,
      input: { prompt: id },
      metadata: { user: pick(Object.keys(USERS)), prompt: id },
    };
    const later = (method, ...args) =>
      clock.sleep(pick([0, 50, 2000, 6000])).then(() => this.call(method, ...args));
    // Two tabs watch it, one of them through a worker whose queries are slow.
    const watch = async (get) => {
      for (let polls = 0; polls < 4; polls++) await clock.sleep(pick([1000, 2000])).then(get);
    };
    const tabs = [
      () => this.call("get", id),
      () =>
        this.jobsOf(this.slow)
          .get(id)
          .catch(() => undefined),
    ];
    await Promise.all([
      this.call("start", request),
      ...(chance(0.4) ? tabs.map(watch) : []),
      chance(0.2) && later("start", request),
      chance(0.3) && later("cancel", id),
      chance(0.3) && later("get", id),
      chance(0.3) && later("sync"),
    ]);
  }

  /** With the faults over, `jobs.sync` alone must end every job, or hand it to a person. */
  async recover() {
    const { clock } = this.round.world;
    const jobs = this.jobsOf(this.round.steady[0]);
    const syncUntilDone = async () => {
      // The pauses between eight POSTs add up to almost eight hours.
      for (let runs = 0; runs < 24; runs++) {
        await clock.sleep(runs < 8 ? 61_000 : 3_600_000);
        const { checked, warnings } = await jobs.sync();
        if (checked === warnings.filter((warning) => warning.includes("needs review")).length)
          return;
      }
    };
    // A service that has stored a 5xx repeats it for a day, so a job may come back for review.
    // In the end the person gives it up.
    for (let reviews = 0; reviews <= MOST_REVIEWS; reviews++) {
      await syncUntilDone();
      const open = (await jobs.list({ limit: 200 })).jobs.filter(({ ended_at }) => !ended_at);
      if (open.length === 0) break;
      for (const { id, state, error } of open) {
        if (state !== "needs_review") return this.round.violate("never ends", `${id} is ${state}`);
        this.round.counts.reviewed++;
        const { client } = this.round.steady[0];
        await this.round.reconcile(client, error.client_request_id);
        if (
          reviews === MOST_REVIEWS - 1 &&
          !(await client.orders.get(error.client_request_id)).task_id
        )
          await client.tasks.resolve(error.client_request_id, { retire: true });
      }
    }
    for (const job of (await jobs.list({ limit: 200 })).jobs) this.check(job);
    for (const [user, given] of Object.entries(USERS)) {
      const { jobs: bought } = await jobs.list({
        state: "completed",
        metadata: { user },
        limit: 200,
      });
      if (this.balances[user] !== given - PRICE * bought.length)
        this.round.violate("wrong balance", user);
    }
  }

  check({ id, state, task_id }) {
    const { round } = this;
    round.counts[`jobs_${state}`] = (round.counts[`jobs_${state}`] ?? 0) + 1;
    if (!this.hadOnEnd.has(id))
      round.violate("never ends", `${id} is ${state}, and has had no onEnd`);
    const charged = round.tasksOf(id).map((task) => task.task_id);
    const { amount, refunded } = this.charges.get(id) ?? {};
    if (state === "completed" && (amount !== PRICE || refunded))
      round.violate("wrong balance", `${id} was not paid for`);
    if (round.ignoresKeys) return;
    if (charged.length > 1) round.violate("charged twice", id);
    else if (charged[0] !== (state === "completed" ? task_id : undefined))
      round.violate("lost task", id);
  }
}

function debit({ charges, balances }, { id, metadata: { user } }) {
  if (charges.has(id)) return;
  if (balances[user] < PRICE) throw new JobRefusal("No credits.", { code: "out_of_credits" });
  charges.set(id, { amount: PRICE, refunded: false });
  balances[user] -= PRICE;
}

function refund({ charges, balances }, { id, metadata: { user } }) {
  const { amount = 0, refunded } = charges.get(id) ?? {};
  if (refunded) return;
  charges.set(id, { amount, refunded: true });
  balances[user] += amount;
}

/** A refund as a plain UPDATE, which misses a debit that commits after it. */
export function plainRefund(state, job) {
  if (state.charges.has(job.id)) refund(state, job);
}
