// The write before a POST, when the journal misreports it, and what sync and prune leave to be done.
import { describe, expect, test } from "vitest";
import { bucket, down, never, wrapJournal } from "../support/journals.js";
import { fits, gate, order } from "../support/order-contract.js";
import { budgetSetup, standing } from "../support/orders.js";
import { failure, HOUR, STILL } from "../support/setup.js";

const MINUTE = 60_000;

/** `misreport(answer)` makes the next write of an order take effect, and then give that answer. */
function setup(settings) {
  let next = null;
  const journal = wrapJournal(async (name, run) => {
    const result = await run();
    const answer = name === "put" && next;
    if (answer) next = null;
    return answer ? answer() : result;
  });
  const misreport = (answer) => {
    next = answer;
  };
  return { ...budgetSetup({ ...STILL, ...settings }, { journal }), misreport };
}

describe("a claim that takes effect", () => {
  test("and then fails is withdrawn, with its hold", async () => {
    const { evolink, misreport } = setup();
    misreport(down);
    expect((await failure(evolink.tasks.submit(order("a")))).charge).toBe("none");
    expect(await standing(evolink)).toEqual({ held: 0, spent: 0 });
  });

  test("and then fails does not take an earlier attempt's doubt with it", async () => {
    const { evolink, sandbox, misreport } = setup();
    sandbox.inject("submit", "drop_after");
    await failure(evolink.tasks.submit(order("a")));
    sandbox.advance(22 * HOUR);
    misreport(down);
    await failure(evolink.tasks.submit(order("a")));
    sandbox.advance(3 * HOUR);
    expect((await failure(evolink.tasks.submit(order("a")))).code).toBe("resend_window_expired");
  });

  test("and is called stale is sent at once", async () => {
    const { evolink, misreport, clock, sent } = setup();
    misreport(() => "stale");
    await evolink.tasks.submit(order("a"));
    expect([clock.now() - STILL.now(), sent("submit").length]).toEqual([0, 1]);
  });
});

describe("on a node that ignores keys", () => {
  const IGNORING = { quirks: { ignoresKeys: true }, submitMs: 20_000 };

  test("workers that begin together send one POST", async () => {
    const { client, sent } = setup(IGNORING);
    await Promise.all([1, 2, 3].map(() => client().tasks.submit(order("a"))));
    expect(sent("submit")).toHaveLength(1);
  });

  test("workers that wait for a POST which is refused send one more between them", async () => {
    const { client, sandbox, clock } = setup(IGNORING);
    const fetch = async (request, init) => {
      if (init.method !== "POST") return sandbox.fetch(request, init);
      await clock.sleep(1000);
      sandbox.inject("submit", "key_expired");
      return sandbox.fetch(request, init);
    };
    const joinAt = (ms) => clock.sleep(ms).then(() => client().tasks.submit(order("a")));
    await Promise.all([
      failure(client({ fetch }).tasks.submit(order("a"))),
      joinAt(100),
      joinAt(300),
    ]);
    expect(sandbox.ledger).toHaveLength(1);
  });

  /** A worker that freezes in its POST, and a rival that takes it for dead. `wake` gives the first its answer. */
  async function frozen(settings, answer) {
    const context = setup({ quirks: IGNORING.quirks, ...settings });
    const { client, sandbox, clock } = context;
    const [stuck, woken] = [gate(), gate()];
    const fetch = async (request, init) => {
      if (init.method !== "POST") return sandbox.fetch(request, init);
      stuck.resolve();
      await woken.promise;
      return answer?.() ?? sandbox.fetch(request, init);
    };
    const slow = client({ fetch, clock: { now: clock.now, sleep: never } })
      .tasks.submit(order("a"))
      .catch((error) => error);
    await stuck.promise;
    return { ...context, wake: () => woken.resolve() ?? slow };
  }

  test("a stored refusal does not speak for an attempt that came after it", async () => {
    const headers = { "idempotency-replayed": "true" };
    const refusal = () =>
      Response.json(
        { error: { code: "invalid_parameter", message: "No." } },
        { status: 400, headers },
      );
    const { evolink, sandbox, wake } = await frozen({}, refusal);
    sandbox.inject("submit", "drop_after");
    await failure(evolink.tasks.submit(order("a")));
    expect([(await wake()).charge, await standing(evolink)]).toEqual([
      "possible",
      { held: 2600, spent: 0 },
    ]);
  });

  test("a second task that a late answer names counts until it has failed", async () => {
    const outcome = ({ task_id }) => (task_id.endsWith("1") ? "failed" : undefined);
    const { evolink, wake } = await frozen({ outcome });
    await evolink.tasks.run(order("a"));
    await wake();
    expect((await standing(evolink)).spent).toBe(5200);
    await evolink.orders.sync();
    expect((await standing(evolink)).spent).toBe(2600);
  });
});

test("a resend leaves an order on the budgets that its first attempt had", async () => {
  const { evolink, client, sandbox } = setup({ taskSeconds: 60 });
  sandbox.inject("submit", "drop_after");
  await failure(evolink.tasks.submit(order("a")));
  await client({ budgets: [fits(5, { id: "other" })] }).tasks.submit(order("a"));
  expect(await standing(evolink)).toEqual({ held: 2600, spent: 0 });
});

test("a resolution that fails half-way can be repeated", async () => {
  let isDown = false;
  const journal = wrapJournal((name, run) => (isDown && name === "put" ? down() : run()));
  const { evolink, sandbox } = budgetSetup(STILL, { journal });
  sandbox.inject("submit", "drop_after");
  await failure(evolink.tasks.submit(order("a")));
  const { task_id } = sandbox.ledger[0];
  isDown = true;
  await failure(evolink.tasks.resolve("a", { task_id }));
  isDown = false;
  await evolink.tasks.resolve("a", { task_id });
  expect((await evolink.orders.get("a")).task_id).toBe(task_id);
});

test.each([
  ["gemini-3-pro-image-preview", { prompt: "a" }],
  ["seedance-2.0-reference-to-video", { prompt: "a", video_urls: ["https://example.com/a.mp4"] }],
])("an order for %s, whose price is not whole, is read back", async (model, input) => {
  const { tasks } = setup().client({ budgets: [], probe: undefined });
  const buy = () =>
    tasks.submit(order("a", { model, input, skip_estimate: /seedance/.test(model) }));
  expect((await buy()).task_id).toBe((await buy()).task_id);
});

test("prune leaves sync the results that no store has had, and keeps those that one has", async () => {
  const outcome = ({ input }) => input.prompt;
  const { evolink, client, sandbox } = setup({ outcome, quirks: { resultHours: 100 } });
  const run = (prompt, store) =>
    client({ store })
      .tasks.run(order(prompt, { input: { prompt } }))
      .catch(() => {});
  await Promise.all([
    run("completed"),
    run("failed"),
    run("songs", ({ key }) => (/-1\./.test(key) ? `https://bucket.invalid/${key}` : down())),
  ]);
  await client().tasks.run(
    order("voice", { model: "qwen-audio-3.1-tts-flash", input: { prompt: "voice" } }),
  );
  sandbox.advance(48 * HOUR);
  await evolink.orders.prune({ before: "1d" });
  expect((await evolink.orders.get("songs")).results[0].stored_url).toBeDefined();
  const { store, keys } = bucket();
  expect([(await client({ store }).orders.sync()).checked, keys.length]).toEqual([2, 2]);
});

describe("orders.sync", () => {
  test("tells the owner of a key that can no longer read", async () => {
    const { evolink, sandbox, alerts } = setup();
    await evolink.tasks.submit(order("a"));
    sandbox.outage(HOUR, { fault: "key_expired" });
    await evolink.orders.sync();
    expect(alerts).toMatchObject([{ code: "key_expired" }]);
  });

  test("says when its time for reading has run out", async () => {
    const { evolink, client, sandbox } = setup();
    await evolink.tasks.submit(order("a"));
    sandbox.outage(HOUR, { fault: "stall_before" });
    expect((await client({ store: down }).orders.sync({ timeoutMs: 1000 })).warnings).toEqual([
      expect.stringMatching(/^Not all tasks were read\. \w/),
    ]);
  });

  test("names an order that it could not write, and settles the others", async () => {
    const { evolink, misreport } = setup();
    for (const id of "ab") await evolink.tasks.submit(order(id));
    misreport(down);
    expect((await evolink.orders.sync()).warnings).toEqual([
      expect.stringMatching(/^Order [ab]: The journal could not be written.*down/),
    ]);
    expect(await standing(evolink)).toEqual({ held: 0, spent: 5200 });
  });

  test.each([
    ["is gone", { status: 404, code: "task_not_found" }, 0],
    ["cannot be read", "server_error_before", 1],
  ])("stops looking for a late bill if its task %s", async (_what, fault, left) => {
    const { evolink, sandbox } = setup({ billDelaySeconds: 1e6 });
    await evolink.tasks.run(order("a"));
    sandbox.advance(2 * HOUR);
    Object.assign(sandbox.quirks, left === 0 && { taskRetentionHours: 1 });
    sandbox.outage(left * MINUTE, { fault });
    const { warnings } = await evolink.orders.sync();
    expect([warnings.length, (await evolink.orders.sync()).checked]).toEqual([left, left]);
  });

  test("reads no task for an order that is in doubt, or that only waits for twins", async () => {
    const { evolink, sandbox, sent } = setup();
    sandbox.inject("submit", "drop_before", "drop_before");
    for (const id of "ab") await failure(evolink.tasks.submit(order(id)));
    await evolink.tasks.run(order("a"));
    const reads = () => sent("task").length + sent("tasks").length;
    const before = reads();
    expect([(await evolink.orders.sync()).checked, reads()]).toEqual([2, before]);
  });

  test("does not wait for a link from a model that makes an element", async () => {
    const { client } = setup({ outcome: () => "voice" });
    const evolink = client({ budgets: [] });
    const { id: model, example: input } = await evolink.models.get("kling-custom-element");
    await evolink.tasks.run(order("a", { model, input, skip_estimate: true }));
    expect((await evolink.orders.sync()).checked).toBe(0);
  });
});
