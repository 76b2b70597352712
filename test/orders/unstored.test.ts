// Results that are slow to store, or that cannot be.
import { memoryJournal } from "evolink-sdk";
import { describe, expect, test, vi } from "vitest";
import { JOB, jobsSetup } from "../support/jobs.js";
import { bucket, down, wrapJournal } from "../support/journals.js";
import { order } from "../support/order-contract.js";
import { HOUR, STILL, steady, virtualSetup, withTasks } from "../support/setup.js";

const MINUTE = 60_000;
const setup = (settings, options) =>
  virtualSetup({ ...STILL, ...settings }, { journal: memoryJournal(), maxRetries: 0, ...options });

test("a store that takes a minute is not run twice, and a rival says that it is still at it", async () => {
  const store = vi.fn(({ key }) => clock.sleep(55_000).then(() => `https://bucket.invalid/${key}`));
  const { evolink, client, clock } = setup();
  const { id } = await evolink.tasks.run(order("a"));
  const read = (ms) => clock.sleep(ms).then(() => client({ store }).tasks.get(id));
  const [first, early, late] = await Promise.all([0, 1000, 40_000].map(read));
  expect(store).toHaveBeenCalledOnce();
  expect([early.warnings, late.results]).toEqual([
    ["Another worker is still storing its results."],
    first.results,
  ]);
});

describe("a link that is refused", () => {
  async function refusedAt(hours, statuses, { rowAs = (row) => row, fault, outcome, anew } = {}) {
    const { store, keys } = bucket();
    const { evolink, client, sandbox, alerts } = setup({ outcome, quirks: { resultHours: 1000 } });
    const { id, results } = await evolink.tasks.run(order("a"));
    sandbox.advance(hours * HOUR);
    let reads = 0;
    const tasks = withTasks(sandbox, ["task"], (row) => (++reads > 1 ? rowAs(row) : row));
    const fetch = (request, init) => {
      const status = request.url.endsWith("anew")
        ? anew
        : statuses[results.findIndex(({ url }) => url === request.url)];
      return status ? new Response("", { status }) : tasks(request, init);
    };
    sandbox.inject("task", undefined, fault);
    await client({ store, fetch }).tasks.get(id);
    const atFirst = keys.length;
    await client({ store }).orders.sync();
    return { atFirst, later: keys.length, alerts: alerts.map(({ message }) => steady(message)) };
  }
  const DEAD = {
    atFirst: 0,
    later: 0,
    alerts: ["Task task-0 has a result that is not stored. Its link has expired."],
  };
  const ALIVE = { atFirst: 0, later: 1 };
  const resigned = (row) => ({ ...row, results: row.results.map((url) => `${url}?signed=anew`) });

  test.each([
    ["within a day is tried again", 0.5, [404], {}, { ...ALIVE, alerts: [] }],
    ["after a day is dead", 25, [403], {}, DEAD],
    [
      "is dead if its task is gone",
      25,
      [410],
      { fault: { status: 404, code: "task_not_found" } },
      DEAD,
    ],
    [
      "is dead if its task now has no link",
      25,
      [404],
      { rowAs: (row) => ({ ...row, results: [] }) },
      DEAD,
    ],
    [
      "is not dead while its task cannot be read",
      25,
      [404],
      { fault: "server_error_before" },
      ALIVE,
    ],
    ["is not dead for a 500", 25, [500], {}, ALIVE],
    [
      "is not dead while another fails for a 500",
      25,
      [404, 500],
      { outcome: () => "songs" },
      { atFirst: 0, later: 2 },
    ],
    [
      "is not dead if the link that is signed anew gets a 500",
      25,
      [403],
      { rowAs: resigned, anew: 500 },
      ALIVE,
    ],
    [
      "gives way to a link that is signed anew",
      25,
      [403],
      { rowAs: resigned },
      { atFirst: 1, later: 1, alerts: [] },
    ],
  ])("%s", async (_what, hours, statuses, options, expected) => {
    expect(await refusedAt(hours, statuses, options)).toMatchObject(expected);
  });
});

test("the owner is told of a store that has failed for an hour, once for each order, and it is given up after a week", async () => {
  const store = vi.fn(down);
  const { evolink, sandbox, alerts } = setup({ quirks: { resultHours: 1000 } }, { store });
  for (const id of "ab") await evolink.tasks.run(order(id));
  const after = async (hours) => {
    sandbox.advance(hours * HOUR);
    store.mockClear();
    await evolink.orders.sync();
    return [store.mock.calls.length, alerts.length];
  };
  expect([
    await after(0.9),
    await after(0.2),
    await after(24),
    await after(7 * 24),
    await after(0),
  ]).toEqual([
    [2, 0],
    [2, 2],
    [2, 2],
    [0, 2],
    [0, 2],
  ]);
  expect((await evolink.orders.sync()).checked).toBe(0);
  expect(alerts[0].message).toMatch(/is not stored\. Result 1 was not stored\. .*down/);
});

test("results that orders.sync stores reach a job which a client with no store has ended", async () => {
  const { jobs, client } = jobsSetup({ ...STILL, outcome: () => "songs" });
  await jobs.start(JOB).then(() => jobs.wait(JOB.id));
  const store = ({ key }) => (/-1\./.test(key) ? `https://bucket.invalid/${key}` : down());
  const { warnings } = await client({ store }).orders.sync();
  expect((await jobs.list()).jobs[0].results.map(({ stored_url }) => Boolean(stored_url))).toEqual([
    true,
    false,
  ]);
  expect(warnings).toHaveLength(1);
});

test("a repeat of a run stores what is not stored yet, or says that it could not", async () => {
  let isDown = false;
  const journal = wrapJournal((name, run) => (isDown && name === "put" ? down() : run()));
  const { evolink, client } = setup({}, { journal });
  await evolink.tasks.run(order("a"));
  const repeat = () => client({ store: bucket().store }).tasks.run(order("a"));
  isDown = true;
  expect((await repeat()).warnings).toContainEqual(
    expect.stringMatching(/^Its results were not stored\. .*down/),
  );
  isDown = false;
  expect((await repeat()).results[0].stored_url).toBeDefined();
});

describe("a task that no order has", () => {
  test.each([
    ["no journal", () => undefined, 2],
    ["a journal of the app's own that is down", () => ({ get: down, set: down }), 2],
    ["a journal with orders", memoryJournal, 0],
  ])(
    "is stored once when it is read with %s, and not when it is listed",
    async (_what, journalOf, stored) => {
      const { store, keys } = bucket();
      const { client, sandbox } = setup({}, { journal: undefined });
      for (const id of "ab") await client().tasks.submit(order(id));
      const { tasks } = client({ store, journal: journalOf() });
      await tasks.list();
      expect(keys).toEqual([]);
      for (const { task_id } of [...sandbox.ledger, ...sandbox.ledger]) await tasks.get(task_id);
      expect(keys).toHaveLength(stored);
    },
  );
});

test("a tenant that reads its parent's task neither stores it nor settles its order", async () => {
  const { store, keys } = bucket();
  const { evolink } = setup({}, { store });
  const { task_id } = await evolink.tasks.submit(order("a"));
  await evolink.withOptions({ accountId: "guest" }).tasks.get(task_id);
  expect([keys, (await evolink.orders.list()).orders[0].state]).toEqual([[], "running"]);
});

test.each([
  ["kling-v3-text-to-video", { prompt: "a" }, 1],
  ["qwen-audio-3.1-tts-flash", { prompt: "a" }, 0],
])("a task of %s that completes with no link is read again: %j %i", async (model, input, due) => {
  const { evolink, sandbox } = setup({ outcome: () => "no_output" });
  await evolink.tasks.submit(order("a", { model, input }));
  const checked = [];
  for (const minutes of [0, 5, 6, 1]) {
    sandbox.advance(minutes * MINUTE);
    checked.push((await evolink.orders.sync()).checked);
  }
  expect(checked).toEqual([1, due, due, 0]);
});
