import { OutcomeUnknownError } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { failure, IMAGE, onFakeClock, setup } from "../support/setup.js";

const ORDER = { ...IMAGE, client_request_id: "order-42" };

describe("a lost answer", () => {
  test.each([
    "drop_after",
    "server_error_after",
    "stall_after",
    "html_after",
    "empty_after",
    "drop_before",
  ])(
    "%s: one task and one charge, from the same key and bytes",
    onFakeClock(async (fault) => {
      const { sandbox, client } = setup();
      const posts = [];
      const fetch = async (request, init) => {
        if (request.method === "POST")
          posts.push(`${request.headers.get("idempotency-key")} ${await request.clone().text()}`);
        return sandbox.fetch(request, init);
      };
      sandbox.inject("submit", fault, fault);
      const task = await client({ fetch }).tasks.run(IMAGE);
      expect(sandbox.ledger).toMatchObject([{ task_id: task.id, state: "charged" }]);
      expect(posts).toEqual([posts[0], posts[0], posts[0]]);
    }),
  );

  test.each(["html_after", "empty_after", "drop_after"])(
    "%s with no retries is one POST, and an unknown outcome",
    async (fault) => {
      const { sandbox, evolink, sent } = setup();
      sandbox.inject("submit", fault);
      const error = await failure(evolink.tasks.submit(IMAGE, { maxRetries: 0 }));
      expect(error).toBeInstanceOf(OutcomeUnknownError);
      expect(error).toMatchObject({ charge: "possible", retry: "same_id" });
      expect(sent("submit")).toHaveLength(1);

      const again = await evolink.tasks.submit({
        ...IMAGE,
        client_request_id: error.client_request_id,
      });
      expect(again.replayed).toBe(true);
      expect(sandbox.ledger).toMatchObject([{ task_id: again.task_id }]);
    },
  );

  test.each(["key_expired", "rate_limit", "connection_refused"])(
    "is not settled by a later %s",
    onFakeClock(async (fault) => {
      const { sandbox, evolink } = setup();
      sandbox.inject("submit", "drop_after", fault, fault);
      expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
        code: "outcome_unknown",
        charge: "possible",
      });
    }),
  );

  test(
    "is settled by a replayed refusal",
    onFakeClock(async () => {
      const { sandbox, evolink } = setup({ allowedModels: [] });
      sandbox.inject("submit", "drop_after");
      expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
        code: "key_model_not_allowed",
        charge: "none",
        retry: "new_id",
      });
    }),
  );
});

test(
  "a replayed 5xx asks for reconciliation",
  onFakeClock(async () => {
    const { sandbox, evolink } = setup();
    sandbox.inject("submit", "stored_server_error");
    expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
      charge: "possible",
      retry: "reconcile",
    });
    expect(sandbox.ledger).toHaveLength(1);
  }),
);

test("other input under the same id asks for reconciliation", async () => {
  const { evolink, client } = setup();
  await evolink.tasks.submit(ORDER);
  const error = await failure(client().tasks.submit({ ...ORDER, input: { prompt: "another" } }));
  expect(error).toMatchObject({
    code: "idempotency_conflict",
    charge: "possible",
    retry: "reconcile",
  });
});

test("a connection that was never made cost nothing", async () => {
  const { sandbox, evolink } = setup();
  sandbox.inject("submit", "connection_refused");
  expect(await failure(evolink.tasks.submit(ORDER, { maxRetries: 0 }))).toMatchObject({
    name: "ConnectionError",
    charge: "none",
    retry: "same_id",
  });
});

test(
  "a submit that is answered after 90 s succeeds with one POST",
  onFakeClock(async () => {
    const { evolink, sent } = setup({ submitMs: 90_000 });
    expect((await evolink.tasks.submit(IMAGE)).replayed).toBe(false);
    expect(sent("submit")).toHaveLength(1);
  }),
);

test("a signal that is already aborted sends nothing", async () => {
  const { sandbox, evolink } = setup();
  expect(await failure(evolink.tasks.run(ORDER, { signal: AbortSignal.abort() }))).toMatchObject({
    code: "aborted",
    charge: "none",
  });
  expect(sandbox.requests).toEqual([]);
});

test(
  "an abort tells how far the call got",
  onFakeClock(async () => {
    const { sandbox, evolink } = setup({ submitMs: 1000, taskSeconds: 60 });
    const abortedAt = (ms) => {
      const controller = new AbortController();
      setTimeout(() => controller.abort(), ms);
      return failure(evolink.tasks.run(IMAGE, { signal: controller.signal }));
    };
    expect(await abortedAt(500)).toMatchObject({
      code: "aborted",
      charge: "possible",
      client_request_id: expect.any(String),
    });
    expect(await abortedAt(5000)).toMatchObject({
      code: "aborted",
      charge: "accepted",
      task_id: sandbox.ledger[1].task_id,
    });
  }),
);

test("a task with no output is returned as it is, and not bought again", async () => {
  const { sandbox, evolink } = setup({ outcome: () => "no_output" });
  expect(await evolink.tasks.run(IMAGE)).toMatchObject({
    status: "completed",
    results: [],
    cost: { uc: "2600" },
  });
  expect(sandbox.ledger).toHaveLength(1);
});

test("a task with fewer images than asked is returned as it is, and not bought again", async () => {
  const { sandbox, client } = setup();
  const fetch = async (...args) => {
    const answer = await (await sandbox.fetch(...args)).json();
    return Response.json({ ...answer, results: answer.results?.slice(1) });
  };
  const task = await client({ fetch }).tasks.run({
    model: "gpt-image-2",
    input: { prompt: "a", n: 3 },
  });
  expect([task.results.length, sandbox.ledger.length]).toEqual([2, 1]);
});

test("an onSubmit that throws does not lose the task", async () => {
  const { sandbox, evolink } = setup();
  const error = await failure(
    evolink.tasks.run(ORDER, { onSubmit: () => Promise.reject(new Error("database down")) }),
  );
  expect(error).toMatchObject({
    charge: "accepted",
    task_id: sandbox.ledger[0].task_id,
    client_request_id: "order-42",
  });
});

test("an id maps to the same key for ever, and the order of fields does not matter", async () => {
  const { sandbox, evolink } = setup();
  await evolink.tasks.submit({ ...ORDER, input: { prompt: "a", seed: 1 } });
  await evolink.tasks.submit({ ...ORDER, input: { seed: 1, prompt: "a" } });
  expect(sandbox.ledger.map((entry) => entry.idempotency_key)).toEqual([
    "id_3bf8b157c4238eefe5ae4a66eca81c6b887d4dcedb58dd674271859f4dc2edfd",
  ]);
});

test(
  "a rotating key is asked for once per send, so every attempt has the same one",
  onFakeClock(async () => {
    let turn = 0;
    const { sandbox, client } = setup({ quirks: { keyScope: "api_key" } });
    sandbox.inject("submit", "drop_after");
    await client({ apiKey: () => `sk-rotating-${turn++}` }).tasks.submit(IMAGE);
    expect(sandbox.ledger).toHaveLength(1);
  }),
);

test.each([
  [{ ...IMAGE, max_cost: 1 }, {}, 'Did you mean "max_cost_usd"'],
  [IMAGE, { max_cost_usd: 1 }, "options.max_cost_usd"],
  [{ ...IMAGE, max_cost_usd: "$1" }, {}, "max_cost_usd"],
  [{ ...IMAGE, max_cost_usd: Number.NaN }, {}, "max_cost_usd"],
  [{ ...IMAGE, max_cost_usd: null }, {}, "max_cost_usd"],
  [{ ...IMAGE, callback_url: "http://example.com" }, {}, "https://"],
  [{ ...IMAGE, callback_url: "https://192.168.1.4/x" }, {}, "public address"],
  [{ ...IMAGE, input: { prompt: "a", model: "mj-v7" } }, {}, "input.model"],
  [{ ...IMAGE, type: "video" }, {}, "makes image"],
  [undefined, {}, "expected object"],
])("bad arguments are refused before any request: %j %j", async (request, options, words) => {
  const { sandbox, evolink } = setup();
  expect(await failure(evolink.tasks.submit(request, options))).toMatchObject({
    name: "InvalidInputError",
    charge: "none",
    message: expect.stringContaining(words),
  });
  expect(sandbox.requests).toEqual([]);
});

test("a refusal that the service keeps under its key asks for a new id, the first time too", async () => {
  const { sandbox, evolink } = setup();
  sandbox.inject("submit", { status: 400, code: "invalid_parameters" });
  expect(await failure(evolink.tasks.submit(IMAGE))).toMatchObject({
    charge: "none",
    retry: "new_id",
  });
});
