// How an answer is read, and what each item of a batch then reports.
import { expect, test } from "vitest";
import {
  batchOf,
  collect,
  failure,
  HOUR,
  IMAGE,
  png,
  tally,
  virtualSetup,
} from "../support/setup.js";

const ORDER = { ...IMAGE, client_request_id: "order-42" };
const IN_TURN = { concurrency: 1, startWindowMs: Number.POSITIVE_INFINITY };
const REPLAYED = { "idempotency-replayed": "true" };
const withPicture = (seed) => ({ prompt: "a", image_urls: [png(seed)] });

test.each([
  [500, "rate_limit_exceeded", {}, "none"],
  [500, "rate_limit_exceeded", REPLAYED, "possible"],
  [500, "invalid_request", {}, "possible"],
  [400, "invalid_request", {}, "none"],
  [200, "invalid_request", {}, "possible"],
  [302, "key_expired", {}, "possible"],
])("a %i with %s and the headers %j is charged: %s", async (status, code, headers, charge) => {
  const { sandbox, evolink } = virtualSetup({}, { maxRetries: 0 });
  sandbox.inject("submit", { status, code, headers });
  expect((await failure(evolink.tasks.submit(ORDER))).charge).toBe(charge);
});

test("a refused upload is told as it is, and leaves the id free", async () => {
  const { sandbox, evolink } = virtualSetup();
  sandbox.inject("upload", { status: 400, code: "invalid_request" });
  const request = { ...ORDER, model: "nano-banana-beta", input: withPicture(1) };
  expect(await failure(evolink.tasks.submit(request))).toMatchObject({
    code: "invalid_request",
    charge: "none",
    retry: "same_id",
  });
});

test("so is one for an item in doubt, which stays in doubt", async () => {
  const { sandbox, client } = virtualSetup({}, { maxRetries: 0 });
  const batch = batchOf(1, { model: "nano-banana-beta", inputs: [withPicture(1)] });
  sandbox.inject("submit", "drop_after");
  const resume = await client().tasks.submitBatch(batch);
  sandbox.inject("upload", { status: 400, code: "invalid_request" });
  const { items } = await client().tasks.submitBatch(batch, { resume });
  expect(items[0].error).toMatchObject({ code: "invalid_request", charge: "possible" });
});

test("a repeated batch uploads only for the items that are left", async () => {
  const { sandbox, client, sent } = virtualSetup({}, { journal: new Map() });
  const batch = batchOf(2, { model: "nano-banana-beta", inputs: [1, 2].map(withPicture) });
  sandbox.inject("submit", undefined, "key_expired");
  await client().tasks.submitBatch(batch, IN_TURN);
  const { complete } = await client().tasks.submitBatch(batch);
  expect([complete, sent("upload").length]).toEqual([true, 3]);
});

test.each([
  ["lost answers, each followed by a refused connection", ["drop_before", "connection_refused"], 5],
  ["conflicts", [{ status: 409, code: "idempotency_conflict" }], 8],
])("a batch of 8 that meets only %s leaves %j × %i in doubt", async (_what, faults, count) => {
  const { sandbox, evolink } = virtualSetup({}, { maxRetries: faults.length - 1 });
  sandbox.inject("submit", ...Array(8).fill(faults).flat());
  expect(tally(await evolink.tasks.submitBatch(batchOf(8), IN_TURN)).outcome_unknown).toBe(count);
});

test("items that were accepted earlier do not break a run of unknown outcomes", async () => {
  const { sandbox, client } = virtualSetup({}, { maxRetries: 0 });
  await client().tasks.submitBatch(batchOf(8, { item_ids: [..."abcdefgh"] }), {
    startWindowMs: 1000,
  });
  sandbox.inject("submit", ...Array(8).fill(["drop_before", undefined]).flat());
  const shots = batchOf(8).inputs.flatMap((input) => [{ prompt: `new ${input.prompt}` }, input]);
  const item_ids = [..."abcdefgh"].flatMap((name) => [`new-${name}`, name]);
  const report = await client().tasks.submitBatch(
    batchOf(16, { inputs: shots, item_ids }),
    IN_TURN,
  );
  expect(tally(report)).toEqual({ outcome_unknown: 5, accepted: 4, not_submitted: 7 });
});

test("an item keeps the time of its first attempt in doubt, and a refused one has none", async () => {
  const { sandbox, evolink } = virtualSetup({}, { maxRetries: 0 });
  const refusal = { status: 400, code: "invalid_request" };
  sandbox.inject("submit", "drop_before", refusal, refusal, refusal);
  const resume = await evolink.tasks.submitBatch(batchOf(2), IN_TURN);
  sandbox.advance(HOUR);
  const { items } = await evolink.tasks.submitBatch(batchOf(2), { ...IN_TURN, resume });
  expect(items.map((item) => item.first_attempt)).toEqual([
    resume.items[0].first_attempt,
    undefined,
  ]);
});

test("an item in doubt says why it was not sent again", async () => {
  const { sandbox, client } = virtualSetup({}, { journal: new Map() });
  const controller = new AbortController();
  const onEvent = ({ type }) => type === "retry" && controller.abort();
  sandbox.inject("submit", "key_expired", "drop_before", "key_expired");
  const codes = async (options) =>
    (await client({ onEvent }).tasks.submitBatch(batchOf(2), options)).items.map(
      ({ state, error }) => `${state} ${error.code}`,
    );
  expect(await codes({ signal: controller.signal })).toEqual([
    "rejected key_expired",
    "outcome_unknown aborted",
  ]);
  expect(await codes(IN_TURN)).toEqual(["rejected key_expired", "outcome_unknown not_started"]);
});

test("an item that a rival has bought meanwhile is reported with that task", async () => {
  const { sandbox, client } = virtualSetup({}, { journal: new Map() });
  sandbox.inject("submit", "key_expired");
  let rival = null;
  const fetch = async (...args) => {
    const answer = await sandbox.fetch(...args);
    const [request] = args;
    if (request.method === "POST")
      rival = await client().tasks.submit({
        ...IMAGE,
        input: batchOf(2).inputs[1],
        client_request_id: "a.01",
      });
    return answer;
  };
  const { items } = await client({ fetch }).tasks.submitBatch(
    batchOf(2, { client_request_id: "a" }),
    IN_TURN,
  );
  expect(items[1]).toEqual({
    index: 1,
    client_request_id: "a.01",
    state: "accepted",
    task_id: rival.task_id,
    replayed: true,
  });
});

test("a 429 that a batch sits out is a retry event", async () => {
  const events = [];
  const { sandbox, evolink } = virtualSetup({}, { onEvent: (event) => events.push(event) });
  sandbox.inject("submit", "rate_limit");
  await evolink.tasks.submitBatch(batchOf(1));
  expect(events.filter(({ type }) => type === "retry")).toMatchObject([
    { code: "rate_limit_exceeded", pause_ms: null },
  ]);
});

test("a warning about the whole batch is on every result", async () => {
  const { evolink } = virtualSetup();
  const results = await collect(
    evolink.tasks.runBatch(batchOf(2, { model: "gemini-3-pro-image-preview" })),
  );
  const partial = expect.arrayContaining([expect.stringContaining("Only part of the price")]);
  expect(results.map(({ warnings }) => warnings)).toEqual([partial, partial]);
});
