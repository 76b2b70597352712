// Lost answers, on nodes that honour idempotency keys and on those that do not.
import { memoryJournal } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { JOB, jobsSetup } from "../support/jobs.js";
import { never, wrapJournal } from "../support/journals.js";
import { order } from "../support/order-contract.js";
import { failure, HOUR, virtualSetup } from "../support/setup.js";

const MINUTE = 60_000;
const ROOMY = { id: "all", limit_usd: 5 };
const IGNORING = { quirks: { ignoresKeys: true } };
const always = (fault) => ({ faults: ({ route }) => (route === "submit" ? fault : undefined) });
const setup = (settings, options) =>
  virtualSetup(settings, { journal: memoryJournal(), budgets: [ROOMY], ...options });
const spentBy = async ({ budgets }) => Number((await budgets.status(ROOMY)).spent.uc);

describe("while every answer is lost", () => {
  test.each([
    ["a journal with orders", () => ({})],
    ["a journal of the app's own", () => ({ journal: new Map(), budgets: undefined })],
    ["no journal", () => ({ journal: undefined, budgets: undefined })],
  ])("a node that ignores keys makes one twin at most, with %s", async (_what, options) => {
    const { evolink, sandbox } = setup({ ...IGNORING, ...always("drop_after") }, options());
    for (const _call of [1, 2, 3])
      expect(await failure(evolink.tasks.submit(order("a")))).toMatchObject({
        code: "possible_twin",
        charge: "possible",
        retry: "reconcile",
        candidates: sandbox.ledger.map(({ task_id }) => task_id).reverse(),
      });
    expect(sandbox.ledger).toHaveLength(2);
  });

  test("orders on a node that honours keys all recover with no person", async () => {
    const { evolink, sandbox, alerts } = setup(always("drop_after"));
    const buyAll = () =>
      Promise.all(
        [..."abcde"].map((id) => evolink.tasks.submit(order(id)).catch((error) => error)),
      );
    for (const _round of [1, 2])
      expect((await buyAll()).map(({ retry }) => retry)).toEqual(Array(5).fill("same_id"));
    sandbox.settings.faults = undefined;
    expect(new Set((await buyAll()).map(({ task_id }) => task_id))).toEqual(
      new Set(sandbox.ledger.map(({ task_id }) => task_id)),
    );
    await evolink.orders.sync();
    expect({ spent: await spentBy(evolink), alerts }).toEqual({ spent: 5 * 2600, alerts: [] });
  });

  test("nothing is sent a third time until the history can be read", async () => {
    const { evolink, sandbox, sent } = setup();
    sandbox.inject("submit", "drop_before", "drop_before");
    sandbox.outage(HOUR, { routes: ["list"] });
    expect(await failure(evolink.tasks.submit(order("a")))).toMatchObject({
      charge: "possible",
      retry: "same_id",
    });
    expect(sent("submit")).toHaveLength(2);
    sandbox.advance(HOUR);
    expect((await evolink.tasks.submit(order("a"))).task_id).toBe(sandbox.ledger[0].task_id);
  });

  test("one lost answer from the history does not hold up a resend", async () => {
    const { evolink, sandbox } = setup();
    sandbox.inject("submit", "drop_before", "drop_before");
    sandbox.inject("list", "drop_after");
    expect((await evolink.tasks.submit(order("a"))).task_id).toBe(sandbox.ledger[0].task_id);
  });

  test.each(["the history", "the journal"])(
    "nothing is resent by a process that sleeps for a day while it waits for %s",
    async (what) => {
      let isSleepy = false;
      const sleep = (where) => isSleepy && where === what && sandbox.advance(25 * HOUR);
      const journal = wrapJournal((name, run) =>
        Promise.resolve(run()).finally(() => name === "put" && sleep("the journal")),
      );
      const { client, sandbox, clock, sent } = setup(
        { faults: ({ route }) => void (route === "list" && sleep("the history")) },
        { journal, maxRetries: 0 },
      );
      // A machine's timers stand still while it sleeps.
      const { tasks } = client({ clock: { now: clock.now, sleep: never } });
      sandbox.inject("submit", "drop_after", "drop_after");
      for (const _attempt of [1, 2]) await failure(tasks.submit(order("a")));
      isSleepy = true;
      expect(await failure(tasks.submit(order("a")))).toMatchObject({
        code: "resend_window_expired",
        charge: "possible",
      });
      expect(sent("submit")).toHaveLength(2);
    },
  );

  test("a job outlasts an outage of hours, and goes on within ten minutes of its end", async () => {
    const { jobs, sandbox, syncEvery } = jobsSetup();
    sandbox.outage(6 * HOUR, { fault: "drop_before", routes: ["submit"] });
    await jobs.start(JOB);
    expect((await syncEvery(5 * MINUTE, 71)).state).toBe("running");
    sandbox.advance(5 * MINUTE);
    expect((await syncEvery(MINUTE, 11)).state).toBe("completed");
    expect(sandbox.ledger).toHaveLength(1);
  });
});

describe("after a resend is accepted", () => {
  test("its twin is reported once, counted once, and never taken for the order's own", async () => {
    const { evolink, client, sandbox, alerts } = setup(IGNORING);
    sandbox.inject("submit", "drop_after");
    const { task_id } = await evolink.tasks.submit(order("a"));
    await evolink.tasks.submit(order("b"));
    for (const _run of [1, 2]) await Promise.all([evolink.orders.sync(), client().orders.sync()]);
    const [twin, own] = sandbox.ledger;
    expect(await evolink.orders.get("a")).toMatchObject({
      task_id: own.task_id,
      possible_twins: [twin.task_id],
    });
    expect({ task_id, alerts }).toMatchObject({
      task_id: own.task_id,
      alerts: [{ code: "possible_twin", client_request_id: "a" }],
    });
    expect(await spentBy(evolink)).toBe(3 * 2600);
    expect(await evolink.orders.audit({ since: "1d" })).toMatchObject({
      matched: 2,
      unexplained: [],
    });
    sandbox.advance(HOUR);
    await evolink.orders.sync();
    expect((await evolink.orders.sync()).checked).toBe(0);
  });

  test("a twin that fails costs nothing", async () => {
    const outcome = ({ task_id }) => (task_id.endsWith("0") ? "failed" : undefined);
    const { evolink, sandbox } = setup({ ...IGNORING, outcome, taskSeconds: 100 });
    sandbox.inject("submit", "drop_after");
    await evolink.tasks.submit(order("a"));
    await evolink.orders.sync();
    expect(await spentBy(evolink)).toBe(2600);
    sandbox.advance(2 * HOUR);
    await evolink.orders.sync();
    expect(await evolink.budgets.status(ROOMY)).toMatchObject({
      spent: { uc: "2600" },
      held: { uc: "0" },
    });
  });

  test("a task is nobody's twin if another tenant has it, or while an order in doubt may own it", async () => {
    const { evolink, client, sandbox, alerts } = setup();
    await evolink.withOptions({ accountId: "bob" }).tasks.submit(order("a"));
    sandbox.inject("submit", "drop_after", "drop_before");
    await failure(client({ maxRetries: 0 }).tasks.submit(order("in doubt")));
    await evolink.tasks.submit(order("resent"));
    await evolink.orders.sync();
    await evolink.tasks.submit(order("in doubt"));
    sandbox.advance(HOUR);
    await evolink.orders.sync();
    expect({ alerts, twins: (await evolink.orders.get("resent")).possible_twins }).toEqual({
      alerts: [],
      twins: [],
    });
  });

  test("tasks of another model or another time are not its twins, by the service's clock", async () => {
    const { client, sandbox, clock, alerts } = setup(IGNORING);
    const stranger = client({ journal: undefined, budgets: undefined });
    await stranger.tasks.submit(order("early"));
    sandbox.advance(2 * MINUTE);
    await stranger.tasks.submit(order("other", { model: "krea-2-turbo" }));
    const fast = client({ clock: { ...clock, now: () => clock.now() + HOUR } });
    sandbox.inject("submit", "drop_after");
    await fast.tasks.submit(order("a"));
    await fast.orders.sync();
    expect((await fast.orders.get("a")).possible_twins).toEqual([sandbox.ledger[2].task_id]);
    expect(alerts).toHaveLength(1);
  });
});

test("tasks.resolve refuses another order's task, and one that is older than the first attempt", async () => {
  const { evolink, client, sandbox } = setup({}, { maxRetries: 0 });
  const old = await client({ journal: undefined, budgets: undefined }).tasks.submit(order("old"));
  sandbox.advance(2 * MINUTE);
  const taken = await evolink.withOptions({ accountId: "bob" }).tasks.submit(order("b"));
  sandbox.inject("submit", "drop_after", "drop_before");
  for (const id of ["a", "unsent"]) await failure(evolink.tasks.submit(order(id)));
  for (const { task_id } of [old, taken])
    expect(await failure(evolink.tasks.resolve("a", { task_id }))).toMatchObject({
      code: "invalid_input",
    });
  const { task_id } = sandbox.ledger[2];
  const both = await Promise.allSettled(
    ["a", "unsent"].map((id) => evolink.tasks.resolve(id, { task_id })),
  );
  expect(both.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});
