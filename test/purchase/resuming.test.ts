// What a batch's report adds to what a client knows, and what it must not undo.
import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { batchOf, failure, HOUR, STILL, virtualSetup } from "../support/setup.js";

/** A batch of two, of which the first is accepted and the second is in doubt. */
async function inDoubt(options, batch = batchOf(2)) {
  const context = virtualSetup(STILL, { maxRetries: 0, ...options });
  context.sandbox.inject("submit", undefined, "drop_before");
  const report = await context.evolink.tasks.submitBatch(batch, { concurrency: 1 });
  const resume = (client, given = report) => client.tasks.submitBatch(batch, { resume: given });
  return { ...context, report, resume };
}

test("a report whose items have no ids is read by their places", async () => {
  const { client, report, resume, sandbox } = await inDoubt();
  sandbox.advance(48 * HOUR);
  const items = report.items.map(({ client_request_id: _id, ...item }) => item);
  expect((await resume(client(), { ...report, items })).items).toMatchObject([
    { task_id: report.items[0].task_id, reserved: { uc: "2600" } },
    { error: { code: "resend_window_expired" } },
  ]);
  expect(sandbox.ledger).toHaveLength(1);
});

test.each([
  [{ abandon: true }, "accepted"],
  [{ retire: true }, "id_retired"],
])("an old report does not undo a person's %j", async (resolution, outcome) => {
  const { evolink, report, resume, sandbox } = await inDoubt({ journal: memoryJournal() });
  const { client_request_id } = report.items[1];
  sandbox.advance(48 * HOUR);
  await evolink.tasks.resolve(client_request_id, { abandon: true });
  await evolink.tasks.resolve(client_request_id, resolution);
  expect(
    await resume(evolink).then(
      ({ items }) => items[1].state,
      ({ code }) => code,
    ),
  ).toBe(outcome);
});

test("a newer report's doubt counts, though this client had only a refusal", async () => {
  const { evolink, client, sandbox } = virtualSetup(STILL, { maxRetries: 0 });
  sandbox.inject("submit", "key_expired", "drop_after");
  await evolink.tasks.submitBatch(batchOf(1));
  sandbox.advance(HOUR);
  const resume = await client().tasks.submitBatch(batchOf(1));
  sandbox.advance(48 * HOUR);
  expect((await evolink.tasks.submitBatch(batchOf(1), { resume })).items[0].state).toBe(
    "outcome_unknown",
  );
  expect(sandbox.ledger).toHaveLength(1);
});

test("a call that fails before it reads its report's item in doubt still says that it may be charged", async () => {
  const { client, report } = await inDoubt();
  const resume = { ...report, items: report.items.slice(1) };
  expect(
    (await failure(client().tasks.submitBatch(batchOf(2, { max_cost_usd: 0 }), { resume }))).charge,
  ).toBe("possible");
});

test("a named item in a report is held to its input", async () => {
  const named = batchOf(2, { item_ids: ["cup", "mug"] });
  const { client, report } = await inDoubt({}, named);
  const changed = { ...named, inputs: [{ prompt: "another" }, named.inputs[1]] };
  expect((await failure(client().tasks.submitBatch(changed, { resume: report }))).code).toBe(
    "idempotency_conflict",
  );
});

test("a newer report does not make a client forget its own, older attempt", async () => {
  const { evolink, client, sandbox } = virtualSetup(STILL, { maxRetries: 0 });
  sandbox.inject("submit", "drop_after", "drop_before");
  await evolink.tasks.submitBatch(batchOf(1));
  sandbox.advance(20 * HOUR);
  const resume = await client().tasks.submitBatch(batchOf(1));
  sandbox.advance(10 * HOUR);
  await evolink.tasks.submitBatch(batchOf(1), { resume });
  expect(sandbox.ledger).toHaveLength(1);
});

test("the report of a batch with item_ids has the mark that stored reports have", async () => {
  const { report } = await inDoubt({}, batchOf(2, { item_ids: ["cup", "mug"] }));
  expect(report.inputs_hash).toBe("item_ids");
});
