// A rival acts just before one of a worker's writes, or a worker dies there.
import { memoryJournal } from "evolink-sdk";
import { createRouter } from "evolink-sdk/router";
import { expect, test } from "vitest";
import { A, B } from "../support/jobs.js";
import { atEachStep, diesAfterClaim, down, wrapJournal } from "../support/journals.js";
import { fits, order } from "../support/order-contract.js";
import { budgetSetup, standing } from "../support/orders.js";
import { batchOf, failure, IMAGE, STILL } from "../support/setup.js";

const isHold = (name) => name === "put";
const JOB = { type: "image", input: IMAGE.input, models: [A, B], client_request_id: "a" };

function setup(settings, options) {
  const journal = memoryJournal();
  const context = budgetSetup({ ...STILL, ...settings }, { journal, ...options });
  /** A client that meets the rival before the first call for which `isDue` holds. */
  const meeting = (isDue, rival) => {
    let met = null;
    const around = async (name, run, key) => {
      if (isDue(name, key)) met ??= rival();
      await met;
      return run();
    };
    return context.client({ journal: wrapJournal(around, journal) });
  };
  return { ...context, journal, meeting };
}

test("a request in doubt is not sent again if its task is recorded just before its hold", async () => {
  const { sandbox, evolink, meeting } = setup({ quirks: { ignoresKeys: true } });
  sandbox.inject("submit", "drop_after");
  await failure(evolink.tasks.submit(order("a")));
  const [{ task_id }] = sandbox.ledger;
  const { tasks } = meeting(isHold, () => evolink.tasks.resolve("a", { task_id }));
  expect([(await tasks.submit(order("a"))).task_id, sandbox.ledger.length]).toEqual([task_id, 1]);
});

test("an id is not retired if a rival sends under it first", async () => {
  const { evolink, meeting } = setup();
  const { tasks } = meeting(isHold, () => evolink.tasks.submit(order("a")));
  expect((await failure(tasks.resolve("a", { retire: true }))).code).toBe("idempotency_conflict");
});

test("the router goes on with the model that is in doubt, on a journal that keeps no orders", async () => {
  const { sandbox, evolink } = setup({}, { journal: new Map(), budgets: [] });
  sandbox.inject("submit", "drop_after");
  await failure(evolink.tasks.submit(order("a", { model: B })));
  expect([(await createRouter(evolink).submit(JOB)).model, sandbox.ledger.length]).toEqual([B, 1]);
});

test("an order that is made after its purchase takes its model and metadata from the attempt", async () => {
  const journal = memoryJournal();
  const { evolink, client } = budgetSetup({}, { journal });
  const plain = client({ journal: { ...journal, orderStore: undefined }, budgets: [] });
  await plain.tasks.submit(order("a", { metadata: { user: "7" } }));
  await evolink.tasks.submit(order("a"));
  expect((await evolink.orders.list()).orders).toMatchObject([
    { model: A, metadata: { user: "7" } },
  ]);
});

test.each([
  ["half of it", {}, [undefined, "key_expired"]],
  ["all of it, at a bill above the limit", { billFactor: 2 }, []],
])(
  "a batch is not refused for a rival that has just bought %s",
  async (_what, settings, faults) => {
    const { sandbox, evolink, meeting } = setup(settings, { budgets: [fits(2)] });
    sandbox.inject("submit", ...faults);
    const rival = () => evolink.tasks.submitBatch(batchOf(2), { concurrency: 1 });
    const { tasks } = meeting((name) => name === "totals", rival);
    expect([(await tasks.submitBatch(batchOf(2))).complete, sandbox.ledger.length]).toEqual([
      true,
      2,
    ]);
  },
);

test("an attempt that never told of its end is sent again after a later one was refused", async () => {
  const { sandbox, evolink, client, journal } = setup();
  sandbox.inject("submit", "drop_before", "key_expired");
  await failure(client({ journal: diesAfterClaim(journal) }).tasks.submit(order("a")));
  expect(await failure(evolink.tasks.submit(order("a")))).toMatchObject({ charge: "possible" });
  expect((await evolink.tasks.submit(order("a"))).task_id).toBe(sandbox.ledger[0].task_id);
});

const attempt = (work) => work.catch((error) => error);
const RIVALS = {
  "buys the same": ({ evolink }) => evolink.tasks.submit(order("a")),
  "buys a dearer model": ({ evolink }) => evolink.tasks.submit(order("a", { model: B })),
  "is refused": ({ evolink, sandbox }) =>
    sandbox.inject("submit", "key_expired") ?? evolink.tasks.submit(order("a")),
  "retires the id": ({ evolink }) => evolink.tasks.resolve("a", { retire: true }),
  syncs: ({ evolink }) => evolink.orders.sync(),
};

/** Whatever has happened, the id has one task at most, which its order has and its budget counts. */
async function expectExact({ sandbox, evolink, client }, seen) {
  if (seen.task_id) expect(sandbox.ledger).toMatchObject([{ task_id: seen.task_id }]);
  sandbox.advance(20_000);
  for (const model of [A, B]) await attempt(client().tasks.run(order("a", { model })));
  const { state, task_id } = await evolink.orders.get("a");
  expect(sandbox.ledger).toMatchObject(state === "refused" ? [] : [{ task_id }]);
  expect(await standing(evolink)).toEqual({
    held: 0,
    spent: Number(sandbox.ledger[0]?.amount.uc ?? 0),
  });
}

test.each(Object.keys(RIVALS))(
  "a rival that %s at any step of a purchase leaves it exact",
  (rival) =>
    atEachStep(async (meet) => {
      const context = setup({ quirks: { ignoresKeys: rival === "syncs" } });
      const { client, journal, clock } = context;
      const interrupted = client({
        journal: meet(journal, (run) => attempt(RIVALS[rival](context)).then(run)),
        clock: { now: clock.now, sleep: clock.sleep },
      });
      await expectExact(context, await attempt(interrupted.tasks.submit(order("a"))));
    }),
);

test.each([
  ["before", down],
  ["after", (run) => Promise.resolve(run()).then(down)],
])("a journal that fails %s any step of a purchase leaves it exact", (_when, interrupt) =>
  atEachStep(async (meet) => {
    const context = setup({ quirks: { ignoresKeys: true } });
    const { client, journal, sandbox, evolink } = context;
    const seen = await attempt(
      client({ journal: meet(journal, interrupt) }).tasks.submit(order("a")),
    );
    if (seen.charge === "none")
      expect([sandbox.ledger, await standing(evolink)]).toEqual([[], { held: 0, spent: 0 }]);
    await expectExact(context, seen);
  }),
);
