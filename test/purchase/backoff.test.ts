// The pace of a batch under limits that name no Retry-After. `npm run bench` judges a changed pace.
import { expect, test } from "vitest";
import { batchOf, failure, IMAGE, isSubmit, virtualSetup } from "../support/setup.js";

const LONG = { startWindowMs: Number.POSITIVE_INFINITY };
const limited = (seconds) => ({
  status: 429,
  code: "rate_limit_exceeded",
  headers: { "retry-after": `${seconds}` },
});

/** A client whose POSTs are noted, in milliseconds from the start. */
function timedSetup(settings, options) {
  const context = virtualSetup({ now: () => Date.UTC(2026, 10, 1), ...settings });
  const { sandbox, clock } = context;
  const [from, posts] = [clock.now(), []];
  const fetch = async (request, init) => {
    const post = { at: Math.round(clock.now() - from) };
    if (isSubmit(request)) posts.push(post);
    const response = await sandbox.fetch(request, init);
    post.isRefused = response.status === 429;
    if (post.isRefused) await clock.sleep(50);
    return response;
  };
  return { ...context, posts, tasks: context.client({ fetch, ...options }).tasks };
}

const spread = ({ input }) => 5 + ((Number(input.prompt.slice(5)) * 37) % 100) / 10;

test.each([
  [
    "8 submits in 20 s",
    36,
    80,
    { submitLimit: { requests: 8, periodMs: 20_000, retryAfter: false } },
  ],
  [
    "2 submits in 5 minutes",
    5,
    600,
    { submitLimit: { requests: 2, periodMs: 300_000, retryAfter: false } },
  ],
  [
    "12 tasks that end one by one",
    60,
    42,
    { runningLimit: { tasks: 12, retryAfter: false }, taskSeconds: spread },
  ],
])(
  "under a limit of %s, a batch is near its ideal time",
  async (_what, count, idealSeconds, settings) => {
    const { tasks, posts } = timedSetup({ submitMs: 200, ...settings });
    const { complete } = await tasks.submitBatch(batchOf(count), { ...LONG, concurrency: 4 });
    expect(complete).toBe(true);
    expect(posts.at(-1).at / 1000).toBeLessThan(idealSeconds * 1.25);
    expect(posts.filter(({ isRefused }) => isRefused).length).toBeLessThan(45);
  },
);

test("a longer Retry-After for a request that was in flight lengthens the pause", async () => {
  const { sandbox, tasks, posts } = timedSetup();
  sandbox.inject("submit", limited(2), limited(9), limited(1));
  await tasks.submitBatch(batchOf(3));
  expect(Math.floor((posts[3].at - posts[0].at) / 1000)).toBe(9);
});

test("a probe that hangs holds the others up for five seconds", async () => {
  const { sandbox, tasks, posts } = timedSetup();
  sandbox.inject("submit", limited(1), limited(1), "stall_before");
  await tasks.submitBatch(batchOf(2), LONG);
  expect(Math.floor((posts[3].at - posts[2].at) / 1000)).toBe(5);
});

test.each([
  ["a minute later, submits still go one by one", 60_000, 1],
  ["after two calm minutes, they go together", 125_000, 5],
  ["and so they do when the clock was set back", -60_000, 5],
])("%s", async (_what, laterMs, together) => {
  const { sandbox, clock, client } = virtualSetup({ submitMs: 1000 });
  let offset = 0;
  const { tasks } = client({ maxRetries: 0, clock: { ...clock, now: () => clock.now() + offset } });
  sandbox.inject("submit", limited(1));
  await failure(tasks.submit(IMAGE));
  offset = laterMs;
  const from = clock.now();
  const ends = await Promise.all([1, 2, 3, 4, 5].map(() => tasks.submit(IMAGE).then(clock.now)));
  expect(ends.filter((end) => end - from < 1500)).toHaveLength(together);
});

test("a limit that comes back after a calm spell is met afresh", async () => {
  const { sandbox, tasks, posts } = timedSetup();
  const gaps = async (client_request_id) => {
    sandbox.inject("submit", ...Array(7).fill("rate_limit"));
    await tasks.submitBatch(batchOf(1, { client_request_id }), LONG);
    const times = posts.splice(0).map(({ at }) => at);
    return times.map((at) => Math.round((at - times[0]) / 10));
  };
  const first = await gaps("first");
  sandbox.advance(130_000);
  expect(await gaps("second")).toEqual(first);
});

test("a 429 for the whole account is no rate limit: the batch stops after the usual retries", async () => {
  const { sandbox, tasks, posts } = timedSetup();
  sandbox.outage(60_000, {
    fault: { status: 429, code: "key_daily_quota_exhausted" },
    routes: ["submit"],
  });
  const { stopped } = await tasks.submitBatch(batchOf(3), { concurrency: 1 });
  expect([stopped.code, posts.length]).toEqual(["key_daily_quota_exhausted", 3]);
});
