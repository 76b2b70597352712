// Many purchases under random faults, each repeated as its errors advise, and then held against the sandbox's ledger.
import { EvoLink } from "evolink-sdk";
import { createSandbox } from "evolink-sdk/testing";
import { expect, test, vi } from "vitest";
import { HOUR, IMAGE, onFakeClock, pause } from "../support/setup.js";

const FAULTS = [
  "connection_refused",
  "drop_before",
  "drop_after",
  "rate_limit",
  "rate_limit_retry_after",
  "server_error_before",
  "server_error_after",
  "html_after",
  "empty_after",
  "stall_before",
  "stall_after",
  "key_expired",
  "id_only",
];
const PER_WAVE = 100;
const MOST_CALLS = 8;

function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

async function simulate({ seed, submits, tamper = () => {} }) {
  const random = seeded(seed);
  const jitter = vi.spyOn(Math, "random").mockReturnValue(0);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const faults = ({ route }) => {
    if (route === "submit" && random() < 0.01) return "stored_server_error";
    return random() < (route === "submit" ? 0.3 : 0.1) ? pick(FAULTS) : undefined;
  };
  const sandbox = createSandbox({ faults, submitMs: 100, taskSeconds: 1e9, balanceCredits: 1e9 });
  const entries = new Map();
  const found = { submits: 0, crashes: 0, falseNones: [], endings: new Map() };

  const tasks = new Map();
  let counted = 0;
  const tasksOf = (prompt) => {
    for (; counted < sandbox.ledger.length; counted++) {
      const { input, task_id } = sandbox.ledger[counted];
      tasks.set(input.prompt, [...(tasks.get(input.prompt) ?? []), task_id]);
    }
    return tasks.get(prompt) ?? [];
  };

  /** A process that may die before or after any step that touches the world. The dead do nothing more. */
  function startWorker() {
    const worker = { isAlive: true };
    const death = new Promise((resolve) => Object.assign(worker, { die: resolve }));
    const survive = () => {
      worker.isAlive &&= !(worker.isMortal && random() < 0.12);
      if (worker.isAlive) return;
      worker.die("crashed");
      throw new Error("dead");
    };
    const step =
      (run) =>
      async (...args) => {
        survive();
        const result = await run(...args);
        survive();
        return result;
      };
    const journal = {
      get: step((key) => entries.get(key)),
      set: step((key, value) => entries.set(key, value)),
      setIfAbsent: step((key, value) => !entries.has(key) && Boolean(entries.set(key, value))),
    };
    const fetch = step((request, init) => tamper(request) ?? sandbox.fetch(request, init));
    return Object.assign(worker, {
      death,
      client: new EvoLink({ apiKey: "sk-simulation", fetch, journal }),
    });
  }
  const steady = [startWorker(), startWorker()];

  async function call(request) {
    const worker = random() < 0.1 ? Object.assign(startWorker(), { isMortal: true }) : pick(steady);
    const controller = new AbortController();
    if (random() < 0.1) setTimeout(() => controller.abort(), pick([0, 50, 600]));
    found.submits++;
    const submitting = worker.client.tasks
      .submit(request, { signal: controller.signal })
      .catch((error) => error);
    return worker.isMortal ? Promise.race([worker.death, submitting]) : submitting;
  }

  async function buy(prompt) {
    const request = {
      model: "z-image-turbo",
      input: { prompt },
      client_request_id: prompt,
      max_cost_usd: 0.004,
    };
    for (let calls = 1; ; calls++) {
      const result = await call(request);
      if (result === "crashed") found.crashes++;
      if (result.charge === "none" && tasksOf(prompt).length > 0)
        found.falseNones.push([prompt, result.code]);
      if (result.task_id) return result.task_id;
      if (result.retry === "reconcile") return "reconcile";
      if (result.code === "cost_exceeds_cap") request.max_cost_usd *= 2;
      if (result.retry === "new_id") request.client_request_id += "+";
      // Now and then the next try comes only after the service has forgotten the key.
      await pause(calls > MOST_CALLS || random() < 0.03 ? 25 * HOUR : 1000);
    }
  }

  for (let wave = 0; found.submits < submits; wave++) {
    sandbox.quirks.storedServerError = pick(["replayed", "paid_outcome_unknown"]);
    sandbox.settings.priceFactor = pick([1, 1, 1.5]);
    // Warm prices leave the time to the submits.
    await Promise.allSettled(steady.map(({ client }) => client.pricing.estimate(IMAGE)));
    const orders = Array.from({ length: PER_WAVE }, async (_, index) => {
      const prompt = `order ${wave}-${index}`;
      const workers = random() < 0.15 ? [prompt, prompt] : [prompt];
      found.endings.set(prompt, await Promise.all(workers.map(buy)));
    });
    await Promise.all(orders);
  }
  jitter.mockRestore();

  const orders = [...found.endings].map(([prompt, endings]) => ({
    prompt,
    endings,
    made: tasksOf(prompt),
  }));
  return {
    ...found,
    reconciled: orders.filter(({ endings }) => endings.includes("reconcile")).length,
    chargedTwice: orders.filter(({ made }) => made.length > 1),
    unaccounted: orders.filter(({ endings, made }) =>
      endings.some((ending) => ending !== "reconcile" && ending !== made[0]),
    ),
  };
}

test(
  "over 10,000 submits under random faults, nothing is charged twice, lost, or wrongly called free",
  onFakeClock(async () => {
    const result = await simulate({ seed: 1, submits: 10_000 });
    expect(result.submits).toBeGreaterThanOrEqual(10_000);
    expect(Math.min(result.crashes, result.reconciled)).toBeGreaterThan(50);
    expect(result.chargedTwice).toEqual([]);
    expect(result.unaccounted).toEqual([]);
    expect(result.falseNones).toEqual([]);
  }),
);

test(
  "the same simulation finds double charges when the key is not reused",
  onFakeClock(async () => {
    const tamper = (request) => request.headers.set("idempotency-key", crypto.randomUUID());
    expect((await simulate({ seed: 1, submits: 300, tamper })).chargedTwice.length).toBeGreaterThan(
      10,
    );
  }),
);
