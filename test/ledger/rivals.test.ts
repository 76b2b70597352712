// A rival acts just before one of a worker's writes, or a worker dies there.
import { memoryJournal } from "evolink-sdk";
import { createRouter } from "evolink-sdk/router";
import { expect, test } from "vitest";
import { A, B } from "../support/jobs.js";
import { down, wrapJournal } from "../support/journals.js";
import { ledgerSetup } from "../support/ledger.js";
import { fits, order } from "../support/order-contract.js";
import { batchOf, failure, IMAGE, STILL } from "../support/setup.js";

const isHold = (name) => name === "put";
const isAttempt = (name, key) => name === "setIfAbsent" && key.includes("/attempt/");
const JOB = { type: "image", input: IMAGE.input, models: [A, B], client_request_id: "a" };

function setup(settings, options) {
  const journal = memoryJournal();
  const context = ledgerSetup({ ...STILL, ...settings }, { journal, ...options });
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
  /** A client that takes a hold, and gets no further. */
  const dying = () => meeting(isAttempt, down);
  return { ...context, journal, meeting, dying };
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
  const { tasks } = meeting(isAttempt, () => evolink.tasks.submit(order("a")));
  expect((await failure(tasks.resolve("a", { retire: true }))).code).toBe("idempotency_conflict");
});

test("the hold of a dead worker is not counted twice, by a batch or by other input under its id", async () => {
  const { sandbox, evolink, dying } = setup({ taskSeconds: 1e6 }, { budgets: [fits(2)] });
  await dying().tasks.submitBatch(batchOf(1));
  await failure(dying().tasks.submit(order("a")));
  expect((await evolink.tasks.submitBatch(batchOf(1))).complete).toBe(true);
  await evolink.tasks.submit(order("a", { input: { prompt: "another" } }));
  expect(sandbox.ledger).toHaveLength(2);
});

test("the router goes on with the model that a dead worker took its hold for", async () => {
  const { sandbox, evolink, dying } = setup();
  sandbox.inject("submit", { status: 403, code: "model_access_denied" });
  await failure(evolink.tasks.submit(order("a")));
  await failure(dying().tasks.submit(order("a", { model: B })));
  expect((await createRouter(evolink).submit(JOB)).model).toBe(B);
});

test("but with the model that is in doubt, if a rival's hold came after that one's", async () => {
  const { sandbox, evolink, meeting, dying } = setup();
  sandbox.inject("submit", "drop_after");
  const { tasks } = meeting(isAttempt, () =>
    failure(dying().tasks.submit(order("a", { model: B }))),
  );
  await failure(tasks.submit(order("a")));
  expect([(await createRouter(evolink).submit(JOB)).model, sandbox.ledger.length]).toEqual([A, 1]);
});

test("and so on a journal that keeps no orders", async () => {
  const { sandbox, evolink } = setup({}, { journal: new Map(), budgets: [] });
  sandbox.inject("submit", "drop_after");
  await failure(evolink.tasks.submit(order("a", { model: B })));
  expect([(await createRouter(evolink).submit(JOB)).model, sandbox.ledger.length]).toEqual([B, 1]);
});

test("an order that is made after its purchase takes its model and metadata from the attempt", async () => {
  const journal = memoryJournal();
  const { evolink, client } = ledgerSetup({}, { journal });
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

test("a call that has waited out one attempt also waits for the one that a rival has begun since", async () => {
  const { sandbox, evolink, client, journal, clock, sent } = setup();
  sandbox.inject("submit", "drop_before");
  await failure(evolink.tasks.submit(order("a")));
  const rival = () =>
    new Promise((hasBegun) => {
      const fetch = async (request, init) => {
        if (request.url.endsWith("/generations")) {
          hasBegun();
          await clock.sleep(5000);
        }
        return sandbox.fetch(request, init);
      };
      client({ fetch }).tasks.submit(order("a"));
    });
  let met = null;
  const around = async (name, run, key) => {
    const value = await run();
    if (name === "get" && key.includes("/heartbeat/")) met ??= rival();
    await met;
    return value;
  };
  const { tasks } = client({ journal: wrapJournal(around, journal) });
  expect([(await tasks.submit(order("a"))).replayed, sent("submit").length]).toEqual([true, 2]);
});

test("an attempt that never told of its end is sent again after a later one was refused", async () => {
  const { sandbox, evolink, client, journal } = setup();
  const silent = wrapJournal((name, run) => (name === "set" ? down() : run()), journal);
  sandbox.inject("submit", "drop_before", "key_expired");
  await failure(client({ journal: silent }).tasks.submit(order("a")));
  await failure(evolink.tasks.submit(order("a")));
  expect((await evolink.tasks.submit(order("a"))).task_id).toBe(sandbox.ledger[0].task_id);
});
