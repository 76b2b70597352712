// runBatch and the queue of jobs under rate limits, on the sandbox's virtual clock, against a scheduler that knows the limit.
import { createJobs, createSandbox, EvoLink, memoryJournal } from "./sdk.js";

const ITEMS = 300;
const SUBMIT_MS = 200;
const REFUSAL_MS = 50;

const perPeriod = (requests, periodMs, window) => ({
  name: `${requests} submits in ${periodMs / 1000} s, ${window} window`,
  periodMs,
  idealMs: (Math.ceil(ITEMS / requests) - 1) * periodMs + (requests / 10) * SUBMIT_MS,
  settings: (retryAfter) => ({ submitLimit: { requests, periodMs, window, retryAfter } }),
});

/** With `spread`, tasks take from half to one and a half times as long, so room comes one by one. */
function running(tasks, seconds, spread) {
  const taskSeconds = ({ input }) => seconds * (spread ? 0.5 + ((input.seed * 37) % 100) / 100 : 1);
  const free = Array(tasks).fill(0);
  let idealMs = 0;
  for (let seed = 1; seed <= ITEMS; seed++) {
    idealMs = free.sort((a, b) => a - b)[0];
    free[0] += taskSeconds({ input: { seed } }) * 1000;
  }
  return {
    name: `${tasks} running tasks of ${spread ? "about " : ""}${seconds} s`,
    periodMs: seconds * 1000,
    idealMs,
    settings: (retryAfter) => ({ runningLimit: { tasks, retryAfter }, taskSeconds }),
  };
}

const LIMITS = [
  perPeriod(60, 60_000, "sliding"),
  perPeriod(60, 60_000, "fixed"),
  perPeriod(10, 60_000, "sliding"),
  perPeriod(20, 10_000, "sliding"),
  perPeriod(100, 300_000, "sliding"),
  perPeriod(30, 5000, "fixed"),
  running(20, 30, false),
  running(20, 30, true),
  running(5, 120, true),
  running(50, 60, true),
];

async function measure({ name, periodMs, idealMs, settings }, retryAfter) {
  const sandbox = createSandbox({ taskSeconds: 0, submitMs: SUBMIT_MS, ...settings(retryAfter) });
  const { clock } = sandbox;
  sandbox.advance(periodMs - (clock.now() % periodMs));
  const from = clock.now();
  const refusals = [];
  let lastAccepted = 0;
  const fetch = async (...args) => {
    const response = await sandbox.fetch(...args);
    if (response.status === 429) await clock.sleep(REFUSAL_MS);
    const period = Math.floor((clock.now() - from) / periodMs);
    if (response.status === 429) refusals[period] = (refusals[period] ?? 0) + 1;
    return response;
  };
  const inputs = Array.from({ length: ITEMS }, (_, index) => ({ prompt: "a", seed: index + 1 }));
  const onSubmit = () => {
    lastAccepted = clock.now() - from;
  };
  const { tasks } = new EvoLink({ apiKey: "sk-bench", fetch, clock });
  let finished = 0;
  for await (const { task } of tasks.runBatch({ model: "z-image-turbo", inputs }, { onSubmit }))
    if (task) finished++;
  return {
    limit: name,
    "Retry-After": retryAfter,
    finished,
    "time / ideal": Number((lastAccepted / idealMs).toFixed(2)),
    "most refused in a period": Math.max(...refusals.filter(Boolean)),
  };
}

export async function limits() {
  const rows = [];
  for (const limit of LIMITS)
    for (const retryAfter of [true, false]) rows.push(await measure(limit, retryAfter));
  return rows;
}

/** A cron syncs for 50 s in each minute. The ideal is 49 minutes after the first eight. */
export async function queue() {
  const sandbox = createSandbox({
    taskSeconds: 30,
    submitLimit: { requests: 8, periodMs: 60_000 },
  });
  const { fetch, clock, ledger } = sandbox;
  const jobs = createJobs(
    new EvoLink({ apiKey: "sk-bench", fetch, clock, journal: memoryJournal() }),
  );
  const from = clock.now();
  await Promise.all(
    Array.from({ length: 400 }, (_, at) =>
      jobs.start({ id: `${at}`, model: "z-image-turbo", input: { prompt: "a" } }),
    ),
  );
  let minutes = 0;
  for (; ledger.length < 400 && minutes < 56; minutes++) {
    await clock.sleep(Math.max(0, from + minutes * 60_000 - clock.now()));
    await jobs.sync({ timeoutMs: 50_000 }).catch(() => undefined);
  }
  return `${ledger.length} sent in ${minutes} minutes, ${Math.round((100 * ledger.length) / (8 * minutes))}% of the limit`;
}
