// What is written to a journal, and when. Other versions read these records, so they must not drift.
import { memoryJournal } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { batchOf, failure, HOUR, IMAGE, virtualSetup } from "../../support/setup.js";

const NOW = Date.UTC(2026, 10, 1);
const ORDER = { ...IMAGE, client_request_id: "order-42" };
const PREFIX = "evolink/https%3A%2F%2Fapi.evolink.ai//";

function journalSetup(settings, journal = new Map()) {
  const context = virtualSetup({ now: () => NOW, ...settings }, { journal, maxRetries: 0 });
  const names = () => [...journal.keys()].map((key) => key.replace(PREFIX, ""));
  const read = (name) => JSON.parse(journal.get(PREFIX + name));
  const write = (name, entry) => journal.set(PREFIX + name, JSON.stringify(entry));
  return { ...context, journal, names, read, write };
}

test("a refusal, a lost answer and an acceptance", async () => {
  const { sandbox, evolink, journal } = journalSetup();
  sandbox.inject("submit", "key_expired", "drop_after");
  const submit = () => evolink.tasks.submit({ ...ORDER, metadata: { user: "7" } });
  await failure(submit());
  await failure(submit());
  await submit();
  await evolink.tasks.submitBatch(batchOf(1, { client_request_id: "numbered" }));
  await evolink.tasks.submitBatch(batchOf(1, { client_request_id: "named", item_ids: ["cup"] }));
  expect([...journal].map((entry) => entry.join(" "))).toMatchSnapshot();
});

test.each(["estimated", "token_billed", "partial", "needs_input"])(
  "an acceptance that was approved as %s opens",
  async (status) => {
    const { evolink, read, write } = journalSetup();
    await evolink.tasks.submitBatch(batchOf(1, { client_request_id: "a" }));
    const approved = { status, uc: "12" };
    write("a.00/accepted", { ...read("a.00/accepted"), approved });
    const { items } = await evolink.tasks.submitBatch(batchOf(1, { client_request_id: "a" }));
    expect(items[0].approved).toEqual(approved);
  },
);

test.each([
  ["attempt/0", { approved: { status: "estimated", uc: "-1" } }],
  ["attempt/0", { approved: { status: "estimated", uc: "1.5" } }],
  ["attempt/0", { started_at: undefined }],
  ["attempt/0", { body: undefined }],
  ["outcome/0", { state: "accepted" }],
])("%s with %j is damaged", async (name, change) => {
  const { sandbox, evolink, read, write } = journalSetup();
  sandbox.inject("submit", "key_expired");
  await failure(evolink.tasks.submit(ORDER));
  write(`order-42/${name}`, { ...read(`order-42/${name}`), ...change });
  expect((await failure(evolink.tasks.submit(ORDER))).code).toBe("journal_damaged");
});

test("a store that answers null, later, holds nothing; one without setIfAbsent is not overwritten", async () => {
  const entries = new Map();
  const journal = { get: async (key) => entries.get(key) ?? null, set: entries.set.bind(entries) };
  const { evolink } = virtualSetup({}, { journal });
  expect((await evolink.tasks.submitBatch(batchOf(1))).complete).toBe(true);
  const [batch] = entries.keys();
  entries.set(batch, `${entries.get(batch)} `);
  await evolink.tasks.submitBatch(batchOf(1));
  expect(entries.get(batch)).toMatch(/ $/);
});

test("accounts that share a journal share no orders and no budgets", async () => {
  const { client } = virtualSetup({ taskSeconds: 99 }, { journal: memoryJournal() });
  const budgets = [{ id: "all", limit_usd: 0.004 }];
  for (const accountId of ["a", "b", undefined]) {
    const { tasks, orders } = client({ accountId, budgets });
    await tasks.submit(IMAGE);
    expect((await orders.list()).orders).toHaveLength(1);
  }
});

describe("the heartbeat", () => {
  test("is written every two seconds of a POST, and not after it", async () => {
    const { evolink, clock, read } = journalSetup({ submitMs: 5000 });
    await evolink.tasks.submit(ORDER);
    await clock.sleep(10_000);
    expect(read("order-42/heartbeat/0")).toEqual({ version: 1, at: NOW + 4000, ended: false });
  });

  test("that cannot be written does not hide how the POST ended", async () => {
    const entries = new Map();
    const set = (key, value) =>
      /heartbeat/.test(key) ? Promise.reject(new Error("full")) : entries.set(key, value);
    const { sandbox, evolink } = journalSetup({}, { get: (key) => entries.get(key), set });
    sandbox.inject("submit", "drop_after");
    expect((await failure(evolink.tasks.submit(ORDER))).code).toBe("outcome_unknown");
  });

  test.each([
    [0, 10],
    [5000, 5],
    [HOUR, 3],
  ])("that has been silent for %i ms is watched for %i s more", async (silentMs, seconds) => {
    const { sandbox, evolink, clock, journal } = journalSetup();
    sandbox.inject("submit", "drop_after");
    await failure(evolink.tasks.submit(ORDER));
    journal.delete(`${PREFIX}order-42/heartbeat/0`);
    sandbox.advance(silentMs);
    const from = clock.now();
    await evolink.tasks.submit(ORDER);
    expect(Math.floor((clock.now() - from) / 1000)).toBe(seconds);
  });

  test("that has stopped is taken for a death after ten seconds", async () => {
    const { sandbox, evolink, clock, write } = journalSetup();
    sandbox.inject("submit", "drop_after");
    await failure(evolink.tasks.submit(ORDER));
    sandbox.advance(2000);
    write("order-42/heartbeat/0", { version: 1, at: clock.now(), ended: false });
    await evolink.tasks.submit(ORDER, { timeoutMs: 15_000 });
    expect(Math.floor((clock.now() - NOW) / 1000)).toBe(12);
  });

  test("is not waited for once its attempt is refused, or is too old to resend", async () => {
    const { sandbox, evolink, clock, journal, write } = journalSetup();
    const abandon = async (id) => {
      sandbox.inject("submit", "drop_before");
      await failure(evolink.tasks.submit({ ...ORDER, client_request_id: id }));
      journal.delete(`${PREFIX}${id}/heartbeat/0`);
      return () => evolink.tasks.submit({ ...ORDER, client_request_id: id });
    };
    const [refused, old] = [await abandon("refused"), await abandon("old")];
    clock.sleep(100).then(() => write("refused/outcome/0", { version: 1, state: "refused" }));
    await refused();
    sandbox.advance(24 * HOUR);
    await failure(old());
    expect(clock.now() - NOW - 24 * HOUR).toBeLessThan(500);
  });
});

test("a replayed refusal closes every attempt before it, and any other only its own", async () => {
  const { sandbox, evolink, names } = journalSetup();
  const refusal = { status: 400, code: "invalid_request" };
  const replayed = { ...refusal, headers: { "idempotency-replayed": "True" } };
  sandbox.inject("submit", "drop_before", refusal, replayed);
  const outcomes = [];
  for (const _call of [1, 2, 3]) {
    const { charge, retry } = await failure(evolink.tasks.submit(ORDER));
    outcomes.push([charge, retry, names().filter((name) => name.includes("outcome")).length]);
  }
  expect(outcomes).toEqual([
    ["possible", "same_id", 0],
    ["possible", "same_id", 1],
    ["none", "new_id", 3],
  ]);
});

test.each([
  [30 * 60_000, undefined],
  [31 * 60_000, -31 * 60_000],
  [-31 * 60_000, 31 * 60_000],
])("a clock that is %i ms fast is recorded with a skew of %s", async (fastMs, skew) => {
  const { client, clock, read } = journalSetup();
  await client({ clock: { ...clock, now: () => clock.now() + fastMs } }).tasks.submit(ORDER);
  expect(read("order-42/attempt/0").skew_ms).toBe(skew);
});

test.each([
  ["23 hours less a millisecond", 0, 23 * HOUR - 1, 0, undefined],
  [
    "23 hours, by two clocks that are slow",
    -2 * HOUR,
    23 * HOUR,
    -5 * HOUR,
    "resend_window_expired",
  ],
  ["22 hours, by two clocks that are slow", -2 * HOUR, 22 * HOUR, -5 * HOUR, undefined],
  ["no time, by a clock 30 minutes behind", 0, 0, -30 * 60_000, undefined],
])("a repeat after %s", async (_what, firstFastMs, laterMs, secondFastMs, code) => {
  const { sandbox, client, clock } = journalSetup();
  const fast = (ms) => client({ clock: { ...clock, now: () => clock.now() + ms } });
  sandbox.inject("submit", "drop_after");
  await failure(fast(firstFastMs).tasks.submit(ORDER));
  sandbox.advance(laterMs);
  const second = fast(secondFastMs);
  await second.pricing.estimate(IMAGE);
  expect((await second.tasks.submit(ORDER).catch((error) => error)).code).toBe(code);
});

test("the retries of one call are numbered in turn, so that a later call finds them", async () => {
  const { sandbox, client, names } = journalSetup();
  sandbox.inject("submit", "connection_refused", "drop_after");
  await failure(client({ maxRetries: 1 }).tasks.submit(ORDER));
  expect(names().filter((name) => name.includes("attempt"))).toEqual([
    "order-42/attempt/0",
    "order-42/attempt/1",
  ]);
});

test("two workers that are given the same task warn of nothing", async () => {
  const { client, journal } = journalSetup();
  const { task_id } = await client().tasks.submit(ORDER);
  // This worker reads from a replica that lags until its POST is done.
  let isLagging = true;
  const lagging = {
    get: (key) => (isLagging ? null : journal.get(key)),
    set: () => {},
    setIfAbsent: (key) => {
      isLagging = !key.endsWith("accepted");
      return isLagging;
    },
  };
  expect(await client({ journal: lagging }).tasks.submit(ORDER)).toMatchObject({
    task_id,
    warnings: [],
  });
});

describe("retiring an id", () => {
  const retire = ({ tasks }) => tasks.resolve("order-42", { retire: true });

  test("is recorded once, and nothing is sent under it again", async () => {
    const { evolink, journal, sent } = journalSetup();
    await retire(evolink);
    await retire(evolink);
    const { code, charge, retry, message, next_step } = await failure(evolink.tasks.submit(ORDER));
    expect({ code, charge, retry }).toEqual({
      code: "id_retired",
      charge: "none",
      retry: "new_id",
    });
    expect([...journal, { message, next_step }]).toMatchSnapshot();
    expect(sent("submit")).toEqual([]);
  });

  test.each([
    [undefined, "accepted"],
    ["drop_after", "possible"],
  ])("is refused after the fault %s, which is charged: %s", async (fault, charge) => {
    const { sandbox, evolink } = journalSetup();
    sandbox.inject("submit", fault);
    await evolink.tasks.submit(ORDER).catch(() => {});
    expect(await failure(retire(evolink))).toMatchObject({ code: "idempotency_conflict", charge });
    expect((await evolink.tasks.submit(ORDER)).replayed).toBe(true);
  });
});
