// Which task from the history is taken for a twin, and how long it is looked for.
import { memoryJournal } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { down, never } from "../support/journals.js";
import { gate, order } from "../support/order-contract.js";
import { failure, HOUR, STILL, steady, virtualSetup, withTasks } from "../support/setup.js";

const [SECOND, MINUTE] = [1000, 60_000];
const ROOMY = { id: "all", limit_usd: 5 };
const OTHER = { model: "krea-2-turbo" };

/** `stray` buys what no order has, and `lose` makes an attempt whose request never arrives. */
function setup(settings) {
  const context = virtualSetup(
    { ...STILL, accountOf: (key) => key.split("-")[1], ...settings },
    { apiKey: "sk-ann-1", journal: memoryJournal(), budgets: [ROOMY], maxRetries: 0 },
  );
  const { evolink, client, sandbox, sent } = context;
  const stray = async (more) => {
    const { tasks } = client({ journal: undefined, budgets: undefined });
    return (await tasks.submit(order(undefined, more))).task_id;
  };
  const lose = (id, { tasks } = evolink, more = {}) => {
    sandbox.inject("submit", "drop_before");
    return failure(tasks.submit(order(id, more)));
  };
  const resend = (id, more) => {
    sandbox.advance(10 * MINUTE);
    return evolink.tasks.submit(order(id, more));
  };
  const twinsOf = async (id, { orders } = evolink) => {
    await orders.sync();
    return (await orders.get(id)).possible_twins;
  };
  const searches = async () => {
    const before = sent("list").length;
    await evolink.orders.sync();
    return sent("list").length - before;
  };
  const spent = async () => Number((await evolink.budgets.status(ROOMY)).spent.uc);
  return { ...context, stray, lose, resend, twinsOf, searches, spent };
}

describe("a task that no order has", () => {
  /** The seconds from the lost attempt at which the twin was made, of the tasks made at these. */
  async function twinAmong(seconds, { rowAs = (row) => row, stranger, own, skewMs = 0 } = {}) {
    const { sandbox, client, clock, stray, lose, resend, twinsOf } = setup();
    const skewed = client({ clock: { ...clock, now: () => clock.now() + skewMs } });
    const made = {};
    for (const at of [...seconds, "lost"].sort((a, b) => (Number(a) || 0) - (Number(b) || 0))) {
      sandbox.advance(STILL.now() + HOUR + (Number(at) || 0) * SECOND - clock.now());
      if (at === "lost") await lose("a", skewed, own);
      else made[await stray(stranger)] = at;
    }
    await resend("a", own);
    const twins = await twinsOf("a", client({ fetch: withTasks(sandbox, ["list"], rowAs) }));
    return twins.map((id) => made[id]);
  }

  test.each([
    [[-62], []],
    [[-60], [-60]],
    [[60], [60]],
    [[62], []],
    [[-50, 20, 40], [20]],
    [[-40, -10, 30], [-10]],
  ])("at %j seconds from a lost attempt gives the twin %j", async (seconds, twins) => {
    for (const skewMs of [0, 10 * MINUTE])
      expect(await twinAmong(seconds, { skewMs })).toEqual(twins);
  });

  const beta = { model: "nano-banana-beta" };
  test.each([
    ["another model", { stranger: OTHER }, []],
    ["no model", { stranger: OTHER, rowAs: (row) => ({ ...row, model: null }) }, [5]],
    [
      "its model in another form",
      { own: beta, stranger: beta, rowAs: (row) => ({ ...row, model: "Nano-Banana" }) },
      [5],
    ],
  ])("that is listed with %s", async (_what, options, twins) => {
    expect(await twinAmong([5], options)).toEqual(twins);
  });

  test("that is listed with no time may be the twin", async () => {
    const rowAs = (row) => ({ ...row, created: null, created_at: null });
    expect(await twinAmong([300], { rowAs })).toEqual([300]);
  });

  test("is the twin of one order only", async () => {
    const { lose, stray, resend, twinsOf, spent } = setup();
    for (const id of "ab") await lose(id);
    const twin = await stray();
    for (const id of "ab") await resend(id);
    expect([[await twinsOf("a"), await twinsOf("b")].flat(), await spent()]).toEqual([
      [twin],
      3 * 2600,
    ]);
  });

  test("goes to the attempt that it is near, and another attempt can still gain its own", async () => {
    const { sandbox, client, lose, stray, resend, twinsOf, evolink } = setup();
    await lose("a");
    const first = await stray();
    sandbox.advance(10 * MINUTE);
    const hiding = (id) =>
      client({ fetch: withTasks(sandbox, ["list"], (row) => (row.id === id ? undefined : row)) });
    await lose("a");
    const second = await stray();
    sandbox.advance(10 * MINUTE);
    expect((await failure(resend("a"))).message).toContain("the history has 2 tasks");
    await hiding(first).tasks.submit(order("a"));
    expect(await twinsOf("a", hiding(first))).toEqual([second]);
    expect((await evolink.orders.sync()).warnings.map(steady)).toEqual([
      "Task task-0 may be a twin of order a, and counts on its budgets.",
    ]);
    expect(await twinsOf("a")).toEqual([first, second]);
  });
});

test("the history is read back to the first lost attempt, and no further", async () => {
  const { sandbox, stray, lose, resend, searches, twinsOf } = setup({ quirks: { maxPageSize: 2 } });
  const strays = async (count) => {
    for (let at = 0; at < count; at++) await stray(OTHER).then(() => sandbox.advance(5 * MINUTE));
  };
  await strays(6);
  const twin = await stray();
  sandbox.advance(30 * SECOND);
  await stray(OTHER);
  await lose("a");
  await strays(3);
  await lose("a");
  await resend("a");
  expect([await searches(), await twinsOf("a")]).toEqual([4, [twin]]);
});

describe("an order in doubt", () => {
  test.each([
    ["of this account", ({ evolink }) => [evolink], true],
    [
      "of a tenant on its key",
      ({ evolink }) => [evolink.withOptions({ accountId: "guest" })],
      true,
    ],
    [
      "of a tenant on its new key",
      ({ client }) => [client({ apiKey: "sk-ann-2" }).withOptions({ accountId: "guest" })],
      true,
    ],
    [
      "of another account",
      ({ client }) => [client({ apiKey: "sk-bob-1", accountId: "bob" })],
      false,
    ],
    ["for another model", ({ evolink }) => [evolink, OTHER], false],
  ])("%s may own the task: %s", async (_whose, rivalOf, mayOwn) => {
    const context = setup();
    const { evolink, lose, stray, resend, twinsOf } = context;
    await evolink.tasks.submit(order("first", OTHER));
    await lose("a");
    await lose("rival", ...rivalOf(context));
    const task = await stray();
    await resend("a");
    expect(await twinsOf("a")).toEqual(mayOwn ? [] : [task]);
  });

  test("holds up the search for as long as it lasts, at no cost after the first hour", async () => {
    const { sandbox, evolink, lose, stray, resend, twinsOf, searches } = setup();
    for (const id of ["a", "rival"]) await lose(id);
    const twin = await stray();
    await resend("a");
    expect([await searches(), await searches()]).toEqual([1, 1]);
    sandbox.advance(2 * HOUR);
    await lose("unrelated");
    expect(await searches()).toBe(0);
    await evolink.tasks.submit(order("rival"));
    sandbox.advance(MINUTE);
    expect([await twinsOf("a"), await twinsOf("rival")].flat()).toEqual([twin]);
  });

  test("that is too old to resend names its candidates, and is told to the owner", async () => {
    const { sandbox, evolink, lose, stray, alerts } = setup();
    await lose("a");
    const candidates = [await stray()];
    await stray(OTHER);
    await evolink.orders.sync();
    sandbox.advance(24 * HOUR);
    const repeat = () => failure(evolink.tasks.submit(order("a")));
    expect([alerts, await repeat()]).toMatchObject([
      [],
      { code: "resend_window_expired", candidates },
    ]);
    sandbox.inject("list", "server_error_before");
    expect((await repeat()).candidates).toBeUndefined();
    await evolink.orders.sync();
    expect(alerts).toMatchObject([{ code: "needs_review", client_request_id: "a", job_id: null }]);
  });
});

describe("the search", () => {
  test("is not made when the service has replayed the one lost answer", async () => {
    const { sandbox, evolink, resend, searches } = setup();
    sandbox.inject("submit", "drop_after");
    await failure(evolink.tasks.submit(order("a")));
    await resend("a");
    expect(await searches()).toBe(0);
  });

  test("goes on for an hour, and once more", async () => {
    const { sandbox, lose, resend, searches } = setup();
    await lose("a");
    await resend("a");
    const counts = [];
    for (const minutes of [0, 59, 2, 2]) {
      sandbox.advance(minutes * MINUTE);
      counts.push(await searches());
    }
    expect(counts).toEqual([1, 1, 1, 0]);
  });

  test("that fails says so, and is made again however late", async () => {
    const { sandbox, evolink, lose, stray, resend, twinsOf, alerts } = setup();
    await lose("a");
    const twin = await stray();
    await resend("a");
    sandbox.advance(2 * HOUR);
    sandbox.inject("list", "server_error_before");
    expect((await evolink.orders.sync()).warnings).toEqual([
      expect.stringMatching(/^The history could not be searched for twins\. \w/),
    ]);
    expect([await twinsOf("a"), alerts.map(({ message }) => steady(message))]).toEqual([
      [twin],
      ["A resend of order a may have made task task-0 as well. It counts on the order's budgets."],
    ]);
  });
});

describe("a twin", () => {
  async function withTwin(twinSettings, onAlert) {
    const ofTwin =
      (value, otherwise) =>
      ({ task_id }) =>
        task_id.endsWith("0") ? value : otherwise;
    const { outcome, taskSeconds = 0, billFactor = 1 } = twinSettings;
    const context = setup({
      outcome: ofTwin(outcome),
      taskSeconds: ofTwin(taskSeconds, 0),
      billFactor: ofTwin(billFactor, 1),
    });
    await context.lose("a");
    const twin = await context.stray();
    await context.resend("a");
    const { orders } = context.client(onAlert && { onAlert });
    const spentAfter = async (hours) => {
      context.sandbox.advance(hours * HOUR);
      await orders.sync();
      return (await context.spent()) / 2600;
    };
    return { ...context, twin, spentAfter };
  }

  test.each([
    [{ outcome: "failed" }, 1],
    [{ outcome: "cancelled" }, 2],
    [{ billFactor: 3 }, 4],
  ])("that runs for hours counts its hold, and then what it costs: %j", async (settings, last) => {
    const { spentAfter, evolink } = await withTwin({ ...settings, taskSeconds: 5 * 3600 });
    expect([await spentAfter(0), await spentAfter(2), await spentAfter(4)]).toEqual([2, 2, last]);
    expect((await evolink.orders.sync()).checked).toBe(0);
  });

  test.each([
    ["server_error_before", 1],
    [{ status: 404, code: "task_not_found" }, 2],
  ])("that cannot be read for %j counts its hold, until it can", async (fault, last) => {
    const { sandbox, twin, spentAfter } = await withTwin({ outcome: "failed" });
    sandbox.settings.faults = ({ path }) => (path.endsWith(twin) ? fault : undefined);
    expect(await spentAfter(2)).toBe(2);
    sandbox.settings.faults = undefined;
    expect(await spentAfter(1)).toBe(last);
  });

  test("is told again, past the hour, until onAlert has returned", async () => {
    const told = [];
    const onAlert = (alert) =>
      told.push(alert) < 3 ? Promise.reject(new Error("down")) : undefined;
    const { spentAfter } = await withTwin({}, onAlert);
    for (const hours of [2, 0, 1, 0, 1, 1]) await spentAfter(hours);
    expect(told).toHaveLength(3);
  });
});

test("an order in doubt that could own one of two tasks holds up both", async () => {
  const { sandbox, lose, stray, resend, twinsOf } = setup();
  await stray();
  sandbox.advance(50 * SECOND);
  await lose("a");
  sandbox.advance(50 * SECOND);
  await stray();
  await lose("rival");
  await resend("a");
  expect(await twinsOf("a")).toEqual([]);
});

test("an answer that is read after a day's sleep does not make a client misdate its next attempt", async () => {
  const { sandbox, client, clock, lose, resend, twinsOf } = setup();
  let sleepMs = 0;
  const fetch = (...args) => sandbox.fetch(...args).finally(() => sandbox.advance(sleepMs));
  const sleeper = client({ fetch, budgets: undefined, clock: { now: clock.now, sleep: never } });
  sleepMs = 25 * HOUR;
  await sleeper.account.balance();
  sleepMs = 0;
  sandbox.inject("submit", "drop_after");
  await failure(sleeper.tasks.submit(order("in doubt", { skip_estimate: true })));
  await lose("a");
  await resend("a");
  expect(await twinsOf("a")).toEqual([]);
});

test("a slow sync that finds another twin than its rival loses neither", async () => {
  const { sandbox, client, clock, lose, stray, resend, twinsOf } = setup();
  await lose("a");
  const near = await stray();
  sandbox.advance(30 * SECOND);
  const far = await stray();
  await resend("a");
  const [reading, allowed] = [gate(), gate()];
  const withoutNear = withTasks(sandbox, ["list"], (row) => (row.id === near ? undefined : row));
  const fetch = async (request, init) => {
    if (request.url.includes("page=")) await (reading.resolve() ?? allowed.promise);
    return withoutNear(request, init);
  };
  const slow = client({ fetch, clock: { now: clock.now, sleep: never } }).orders.sync();
  await reading.promise;
  expect(await twinsOf("a")).toEqual([near]);
  allowed.resolve();
  await slow;
  expect(await twinsOf("a")).toEqual([near, far]);
});

test("a slow sync does not end the search while the twin that a rival has recorded is untold", async () => {
  const { sandbox, client, clock, lose, stray, resend, twinsOf, alerts } = setup();
  await lose("a");
  await stray();
  await resend("a");
  await client({ fetch: withTasks(sandbox, ["list"], () => undefined) }).orders.sync();
  sandbox.advance(2 * HOUR);
  const [reading, allowed] = [gate(), gate()];
  const fetch = (...args) =>
    (reading.resolve() ?? allowed.promise).then(() => sandbox.fetch(...args));
  const slow = client({ fetch, clock: { now: clock.now, sleep: never } }).orders.sync();
  await reading.promise;
  await twinsOf("a", client({ onAlert: down }));
  allowed.resolve();
  await slow;
  sandbox.advance(MINUTE);
  await twinsOf("a");
  expect(alerts).toMatchObject([{ code: "possible_twin" }]);
});

test("an order in doubt may own a task, though a wrong clock that had not been checked dates it an hour away", async () => {
  const { sandbox, client, clock, lose, resend, twinsOf } = setup();
  await lose("a");
  const cold = client({ budgets: undefined, clock: { ...clock, now: () => clock.now() + HOUR } });
  sandbox.inject("submit", "drop_after");
  await failure(cold.tasks.submit(order("rival", { skip_estimate: true })));
  await resend("a");
  expect(await twinsOf("a")).toEqual([]);
});

test.each([
  { sender: 0, resender: 1, looker: -1 },
  { sender: 1, resender: 1, looker: 0 },
  { sender: -1, resender: -1, looker: 1 },
  { sender: 1, resender: 0, looker: 1 },
])(
  "a cold client's twin is found, with clocks that are wrong by these hours: %j",
  async (hours) => {
    const { sandbox, client, clock, twinsOf } = setup({ quirks: { ignoresKeys: true } });
    const [sender, resender, looker] = Object.values(hours).map((wrong) =>
      client({ budgets: undefined, clock: { ...clock, now: () => clock.now() + wrong * HOUR } }),
    );
    const request = order("a", { skip_estimate: true });
    sandbox.inject("submit", "drop_after");
    await failure(sender.tasks.submit(request));
    sandbox.advance(3 * HOUR);
    await resender.tasks.submit(request);
    expect(await twinsOf("a", looker)).toEqual([sandbox.ledger[0].task_id]);
  },
);

test("an attempt that stalls until the next one begins leaves that one its own twin", async () => {
  const { sandbox, evolink, client, twinsOf } = setup({ quirks: { ignoresKeys: true } });
  sandbox.inject("submit", "stall_after", "drop_after");
  for (const _attempt of [1, 2]) await failure(evolink.tasks.submit(order("a")));
  const twins = sandbox.ledger.map(({ task_id }) => task_id);
  await client({ fetch: withTasks(sandbox, ["list"], () => undefined) }).tasks.submit(order("a"));
  expect(await twinsOf("a")).toEqual(twins);
});

test.each([
  { hours: -1, isChecked: true },
  { hours: -1, isChecked: false },
  { hours: 1, isChecked: true },
  { hours: 1, isChecked: false },
])(
  "tasks.resolve takes an attempt's own task, though its clock is wrong: %j",
  async ({ hours, isChecked }) => {
    const { sandbox, client, clock } = setup();
    const { account, tasks } = client({
      budgets: undefined,
      clock: { ...clock, now: () => clock.now() + hours * HOUR },
    });
    if (isChecked) await account.balance();
    sandbox.inject("submit", "drop_after");
    await failure(tasks.submit(order("a", { skip_estimate: true })));
    const [{ task_id }] = sandbox.ledger;
    await tasks.resolve("a", { task_id });
    expect((await tasks.submit(order("a", { skip_estimate: true }))).task_id).toBe(task_id);
  },
);
