import { describe, expect, test } from "vitest";
import { batchOf, collect, failure, HOUR, IMAGE, virtualSetup } from "../support/setup.js";

const READS = ["task", "tasks"];
const refusal = (status) => ({
  status,
  code: status === 404 ? "task_not_found" : "permission_denied",
});

async function started(count, settings) {
  const context = virtualSetup(settings);
  const { items } = await context.evolink.tasks.submitBatch(batchOf(count));
  return { ...context, ids: items.map(({ task_id }) => task_id) };
}

describe.each([402, 403, 404])("a poll that answers %i", (status) => {
  test("is survived if it passes", async () => {
    const { sandbox, evolink } = virtualSetup({ taskSeconds: 5 });
    sandbox.outage(20_000, { fault: refusal(status), routes: READS });
    const { task_id } = await evolink.tasks.submit(IMAGE);
    const [task, results] = await Promise.all([
      evolink.tasks.wait(task_id),
      collect(evolink.tasks.runBatch(batchOf(130))),
    ]);
    expect([task.status, results.filter((result) => result.task).length]).toEqual([
      "completed",
      130,
    ]);
  });

  test("gives every id that was bought if it lasts", async () => {
    const { sandbox, evolink } = virtualSetup();
    sandbox.outage(HOUR, { fault: refusal(status), routes: READS });
    const results = await collect(evolink.tasks.runBatch(batchOf(130)));
    const ids = sandbox.ledger.map(({ task_id }) => task_id);
    expect(results.map(({ error }) => error.task_id).sort()).toEqual(ids);
    expect(await failure(collect(evolink.tasks.watch(ids)))).toMatchObject({
      status,
      charge: "accepted",
      task_ids: ids,
    });
  });
});

test("a refused key ends runBatch with every id that was bought", async () => {
  const { sandbox, evolink } = virtualSetup({ submitMs: 1000 });
  sandbox.outage(HOUR, { fault: "key_expired", routes: READS });
  const error = await failure(collect(evolink.tasks.runBatch(batchOf(130))));
  expect(error).toMatchObject({
    status: 401,
    charge: "accepted",
    batch_id: batchOf(0).client_request_id,
  });
  expect(error.task_ids.sort()).toEqual(sandbox.ledger.map(({ task_id }) => task_id));
});

test.each([true, false])(
  "1,000 tasks at 10 reads a minute are all read (Retry-After: %s)",
  async (retryAfter) => {
    const { evolink, ids } = await started(1000, {
      taskSeconds: 1e6,
      readLimit: { requests: 10, retryAfter },
    });
    const seen = new Set();
    await failure(
      collect(
        evolink.tasks.watch(ids, { timeoutMs: 240_000, onProgress: ({ id }) => seen.add(id) }),
      ),
    );
    expect(seen.size).toBe(1000);
  },
);

test.each([undefined, 60_000])(
  "a slow consumer gets one last read (timeoutMs: %s)",
  async (timeoutMs) => {
    const { sandbox, evolink, ids } = await started(3, {
      taskSeconds: ({ input }) => (input.prompt === "shot 0" ? 0 : 30),
    });
    const tasks = [];
    for await (const task of evolink.tasks.watch(ids, { timeoutMs }))
      if (tasks.push(task) === 1) sandbox.advance(HOUR);
    expect(tasks).toHaveLength(3);
  },
);

test("so does a machine that sleeps in the middle of a read", async () => {
  const { sandbox, evolink, ids } = await started(1, { taskSeconds: 30 });
  sandbox.inject("task", "stall_before");
  const waiting = evolink.tasks.wait(ids[0], { timeoutMs: 60_000 });
  for (let turn = 0; turn < 50; turn++) await null;
  sandbox.advance(HOUR);
  expect((await waiting).status).toBe("completed");
});

test("a timeout names what made every poll fail", async () => {
  const { client, ids } = await started(2);
  const { tasks } = client({ fetch: () => Promise.reject(new Error("Too many subrequests")) });
  expect(await failure(collect(tasks.watch(ids)))).toMatchObject({
    code: "wait_timeout",
    message: expect.stringContaining("Too many subrequests"),
    cause: { code: "connection_lost" },
    task_ids: ids,
  });
});
