// What a batch's id is tied to, and what an error says of the items under it.
import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { batchOf, failure, IMAGE, virtualSetup } from "../support/setup.js";

const NAMED = batchOf(2, { item_ids: ["cup", "jug"] });
const GENERATED = `run_${"0".repeat(32)}`;
const journalSetup = () => virtualSetup({}, { journal: new Map(), maxRetries: 0 });

test("other inputs under a batch's id are refused before their price is judged", async () => {
  const { evolink } = journalSetup();
  await evolink.tasks.submitBatch(batchOf(1));
  const error = await failure(evolink.tasks.submitBatch(batchOf(2, { max_cost_usd: 0.001 })));
  expect(error.code).toBe("idempotency_conflict");
});

test("of two different batches that start together under one id, one is refused", async () => {
  const { evolink } = journalSetup();
  const ends = await Promise.allSettled(
    [1, 2].map((count) => evolink.tasks.submitBatch(batchOf(count))),
  );
  expect(ends.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["idempotency_conflict"]);
});

test.each([
  ["without its names", { item_ids: undefined }],
  ["without its names, and under a bad cap", { item_ids: undefined, max_cost_usd: 0 }],
  ["with names that are not text", { item_ids: [1, 2] }],
  ["with no inputs", { inputs: undefined }],
  ["with an empty list", { inputs: [], item_ids: [] }],
])("a named batch that is repeated %s may have been charged", async (_how, change) => {
  const { evolink } = journalSetup();
  await evolink.tasks.submitBatch(NAMED);
  expect((await failure(evolink.tasks.submitBatch({ ...NAMED, ...change }))).charge).toBe(
    "possible",
  );
});

test.each([
  ["a named", NAMED, {}],
  ["a numbered", batchOf(2), { inputs: undefined }],
])(
  "%s batch whose items were all refused is not charged by a bad repeat",
  async (_what, batch, change) => {
    const { sandbox, evolink } = journalSetup();
    sandbox.inject("submit", "key_expired", "key_expired");
    await evolink.tasks.submitBatch(batch);
    const error = await failure(
      evolink.tasks.submitBatch({ ...batch, ...change, max_cost_usd: 0 }),
    );
    expect(error.charge).toBe("none");
  },
);

test.each([
  ["fewer inputs", "possible", batchOf(1)],
  ["no inputs", "possible", batchOf(2, { inputs: undefined })],
  ["a bad cap", "accepted", batchOf(2, { max_cost_usd: 0 })],
])(
  "a batch from version 0.1 has no count, so a repeat with %s is charged: %s",
  async (_what, charge, repeat) => {
    const journal = new Map();
    const { sandbox, evolink } = virtualSetup({}, { journal });
    sandbox.inject("submit", { status: 400, code: "invalid_request" });
    await evolink.tasks.submitBatch(batchOf(2), { concurrency: 1 });
    const [key, record] = [...journal].find(([name]) => name.endsWith("/batch"));
    journal.set(key, JSON.stringify({ ...JSON.parse(record), count: undefined }));
    expect((await failure(evolink.tasks.submitBatch(repeat))).charge).toBe(charge);
  },
);

test("a bad repeat finds the one accepted item of 40, and stops reading a journal that fails", async () => {
  const journal = new Map();
  const { sandbox, client } = virtualSetup({}, { journal });
  sandbox.inject("submit", ...Array(39).fill({ status: 400, code: "invalid_request" }));
  await client().tasks.submitBatch(batchOf(40), { concurrency: 1 });
  const repeat = (options) =>
    failure(client(options).tasks.submitBatch(batchOf(40, { max_cost_usd: 0 })));
  expect((await repeat()).charge).toBe("accepted");

  let reads = 0;
  const get = async (key) =>
    key.includes("/rows/") && ++reads ? Promise.reject(new Error("down")) : journal.get(key);
  expect((await repeat({ journal: { get, set: () => {} } })).charge).toBe("possible");
  expect(reads).toBeLessThan(40);
});

test("without a journal, the client still refuses the id of a named item that it has sent", async () => {
  const { evolink } = virtualSetup();
  const [{ client_request_id }] = (await evolink.tasks.submitBatch(NAMED)).items;
  const error = await failure(evolink.tasks.submitBatch({ ...NAMED, client_request_id }));
  expect(error.batch_id).toBe(NAMED.client_request_id);
});

test.each([
  [["a.2026", "a", "a.2026"]],
  [["a", "a.v12"]],
  [[`my-${GENERATED}.01`, `${GENERATED}-x.01`]],
])("%j are all ids of batches", async (ids) => {
  const { evolink } = journalSetup();
  for (const client_request_id of ids)
    expect((await evolink.tasks.submitBatch(batchOf(1, { client_request_id }))).complete).toBe(
      true,
    );
});

test.each([
  ["item_ids", ["cup"]],
  ["item_ids[1]", ["cup", "cup"]],
])("the problem at %s is found in %j", async (path, item_ids) => {
  const error = await failure(virtualSetup().evolink.tasks.submitBatch({ ...NAMED, item_ids }));
  expect(error.problems).toMatchObject([{ path }]);
});

test("a report that was stored without the ids of its items still skips them", async () => {
  const { evolink, sent } = virtualSetup();
  const report = await evolink.tasks.submitBatch(batchOf(2));
  const items = report.items.map((item) => ({ ...item, client_request_id: undefined }));
  await evolink.tasks.submitBatch(batchOf(2), { resume: { ...report, items } });
  expect(sent("submit")).toHaveLength(2);
});

test.each([
  ["a".repeat(15), false],
  ["a".repeat(16), true],
  ["a".repeat(96), true],
  ["a".repeat(97), false],
  [`:${"a".repeat(16)}`, false],
  [`${"a".repeat(16)}:`, false],
])("the id %s is its own idempotency key: %s", async (client_request_id, isKey) => {
  const { sandbox, evolink } = virtualSetup();
  await evolink.tasks.submit({ ...IMAGE, client_request_id });
  expect(sandbox.ledger[0].idempotency_key).toBe(
    isKey ? client_request_id : `id_${hash("sha256", client_request_id)}`,
  );
});

test.each(["../task-1", "task-1/..", "a".repeat(129)])(
  "an answer with the task id %s is no receipt, and no refusal either",
  async (id) => {
    const { sandbox, client } = virtualSetup();
    const evolink = client({
      fetch: async (url, init) => {
        const answer = await sandbox.fetch(url, init);
        return init?.method === "POST" ? Response.json({ id }) : answer;
      },
    });
    expect(await failure(evolink.tasks.submit(IMAGE))).toMatchObject({ charge: "possible" });
    expect(sandbox.ledger).toHaveLength(1);
  },
);

test.each(["\na", "a\n", "  ", "a".repeat(201)])(
  "the id %j is refused",
  async (client_request_id) => {
    const { sandbox, evolink } = virtualSetup();
    const { code } = await failure(evolink.tasks.submit({ ...IMAGE, client_request_id }));
    expect([code, sandbox.requests]).toEqual(["invalid_input", []]);
  },
);
