// What a key-value journal keeps of an order, and what follows from it.
import { describe, expect, test } from "vitest";
import { batchOf, failure, HOUR, IMAGE, virtualSetup } from "../../support/setup.js";

const NOW = Date.UTC(2026, 10, 1);
const ORDER = { ...IMAGE, client_request_id: "order-42" };

function journalSetup(settings, journal = new Map()) {
  return { ...virtualSetup({ now: () => NOW, ...settings }, { journal, maxRetries: 0 }), journal };
}

describe("the heartbeat", () => {
  const beats = (journal) =>
    [...journal].flatMap(([key, value]) => (/heartbeat/.test(key) ? JSON.parse(value) : []));

  test("is written every two seconds of a POST, and not after it", async () => {
    const { evolink, clock, journal } = journalSetup({ submitMs: 5000 });
    await evolink.tasks.submit(ORDER);
    await clock.sleep(10_000);
    expect(beats(journal)).toEqual([{ version: 1, at: NOW + 4000 }]);
  });

  test.each([
    [0, 10],
    [5000, 5],
    [HOUR, 3],
    [24 * HOUR, 0],
  ])("that has been silent for %i ms is watched for %i s more", async (silentMs, seconds) => {
    const { sandbox, evolink, clock, journal } = journalSetup();
    sandbox.inject("submit", "drop_after");
    await failure(evolink.tasks.submit(ORDER));
    // As if its worker had died before it could say that the attempt had ended.
    journal.delete([...journal.keys()].at(-1));
    sandbox.advance(silentMs);
    const from = clock.now();
    await evolink.tasks.submit(ORDER).catch(() => {});
    expect(Math.floor((clock.now() - from) / 1000)).toBe(seconds);
  });
});

test.each([
  { approved: { status: "estimated", uc: "1.5" } },
  { attempts: undefined },
  { version: 3 },
])("an order with %j is damaged", async (change) => {
  const { evolink, journal, sent } = journalSetup();
  await evolink.tasks.submit(ORDER);
  const [key, value] = [...journal].findLast(([name]) => name.includes("/rows/"));
  const { data, ...revision } = JSON.parse(value);
  journal.set(
    key,
    JSON.stringify({ ...revision, data: JSON.stringify({ ...JSON.parse(data), ...change }) }),
  );
  expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
    code: "journal_damaged",
    charge: "possible",
  });
  expect(sent("submit")).toHaveLength(1);
});

test("a store that answers null, later, holds nothing; one without setIfAbsent is not overwritten", async () => {
  const entries = new Map();
  const journal = { get: async (key) => entries.get(key) ?? null, set: entries.set.bind(entries) };
  const { evolink } = virtualSetup({}, { journal });
  expect((await evolink.tasks.submitBatch(batchOf(1))).complete).toBe(true);
  const batch = [...entries.keys()].find((key) => key.endsWith("/batch"));
  entries.set(batch, `${entries.get(batch)} `);
  await evolink.tasks.submitBatch(batchOf(1));
  expect(entries.get(batch)).toMatch(/ $/);
});

test("a replayed refusal closes every attempt before it, and any other only its own", async () => {
  const { sandbox, evolink } = journalSetup();
  const refusal = { status: 400, code: "invalid_request" };
  const replayed = { ...refusal, headers: { "idempotency-replayed": "True" } };
  sandbox.inject("submit", "drop_before", refusal, replayed);
  const outcomes = [];
  for (const _call of [1, 2, 3]) {
    const { charge, retry } = await failure(evolink.tasks.submit(ORDER));
    outcomes.push([charge, retry]);
  }
  expect(outcomes).toEqual([
    ["possible", "same_id"],
    ["possible", "same_id"],
    ["none", "new_id"],
  ]);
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

describe("retiring an id", () => {
  const retire = ({ tasks }) => tasks.resolve("order-42", { retire: true });

  test("is recorded once, and nothing is sent under it again", async () => {
    const { evolink, sent } = journalSetup();
    await retire(evolink);
    await retire(evolink);
    const { code, charge, retry } = await failure(evolink.tasks.submit(ORDER));
    expect({ code, charge, retry }).toEqual({
      code: "id_retired",
      charge: "none",
      retry: "new_id",
    });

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
