import { TaskFailedError, WaitTimeoutError } from "evolink-sdk";
import { describe, expect, test } from "vitest";
import { collect, failure, IMAGE, onFakeClock, prompts, setup } from "../support/setup.js";

async function started(options, request = IMAGE) {
  const context = setup(options);
  return { ...context, id: (await context.evolink.tasks.submit(request)).task_id };
}

async function startedMany(count, options) {
  const context = setup(options);
  const { items } = await context.evolink.tasks.submitBatch({
    model: IMAGE.model,
    inputs: prompts(count),
  });
  return { ...context, ids: items.map(({ task_id }) => task_id) };
}

async function timed(promise) {
  const from = Date.now();
  return { error: await failure(promise), ms: Date.now() - from };
}

describe("wait", () => {
  test(
    "outlasts failed reads, and reports progress",
    onFakeClock(async () => {
      const { sandbox, evolink, id } = await started({ taskSeconds: 30 });
      sandbox.inject(
        "task",
        { status: 502, code: "" },
        "drop_before",
        "html_after",
        "stall_after",
        "rate_limit",
      );
      const seen = [];
      expect(
        (await evolink.tasks.wait(id, { onProgress: ({ status }) => seen.push(status) })).status,
      ).toBe("completed");
      expect(seen.at(-1)).toBe("completed");
    }),
  );

  test("ends after one read on a 401, and a 404 is no failed task", async () => {
    const { sandbox, evolink, id, sent } = await started();
    sandbox.inject("task", "key_expired");
    expect(await failure(evolink.tasks.wait(id))).toMatchObject({
      name: "ApiError",
      status: 401,
      task_id: id,
    });
    expect(sent("task")).toHaveLength(1);
    expect(await failure(evolink.tasks.wait("task-unified-0-nothing0"))).toMatchObject({
      name: "ApiError",
      code: "task_not_found",
    });
  });

  test.each(["cancelled", "failed"])("ends on %s", async (status) => {
    const { evolink, id } = await started({ outcome: () => status });
    const error = await failure(evolink.tasks.wait(id));
    expect(error).toBeInstanceOf(TaskFailedError);
    expect(error.task).toMatchObject({ id, status, cost: null });
  });

  test(
    "keeps an unknown status, and polls until the deadline",
    onFakeClock(async () => {
      const { sandbox, evolink, id, sent } = await started();
      sandbox.settings.faults = () => "unknown_status";
      const { error, ms } = await timed(evolink.tasks.wait(id, { timeoutMs: 20_000 }));
      expect(error).toBeInstanceOf(WaitTimeoutError);
      expect([error.task.status, ms]).toEqual(["reviewing", 20_000]);
      expect(sent("task").length).toBeGreaterThan(5);
    }),
  );

  test.each([
    [IMAGE, 10],
    [{ ...IMAGE, model: "kling-v3-text-to-video" }, 30],
  ])(
    "gives up on %j after %i minutes, and can be taken up elsewhere without a POST",
    onFakeClock(async (request, minutes) => {
      const { evolink, client, id, sent } = await started(
        { taskSeconds: minutes * 60 + 100 },
        request,
      );
      expect(await timed(evolink.tasks.wait(id))).toMatchObject({
        ms: minutes * 60_000,
        error: { code: "wait_timeout", task_id: id, charge: "accepted" },
      });
      expect((await client().tasks.wait(id)).status).toBe("completed");
      expect(sent("submit")).toHaveLength(1);
    }),
  );

  const retryAfter = (value) => ({
    status: 429,
    code: "rate_limit_exceeded",
    headers: { "retry-after": value },
  });
  test.each(["stall_after", "stall_before", retryAfter("3600"), retryAfter("soon")])(
    "is ended on time by its deadline or its signal, despite %j",
    onFakeClock(async (fault) => {
      const { sandbox, evolink, id } = await started();
      sandbox.settings.faults = () => fault;
      expect(await timed(evolink.tasks.wait(id, { timeoutMs: 5000 }))).toMatchObject({
        ms: 5000,
        error: { code: "wait_timeout" },
      });
      const controller = new AbortController();
      setTimeout(() => controller.abort(), 700);
      expect(await timed(evolink.tasks.wait(id, { signal: controller.signal }))).toMatchObject({
        ms: 700,
        error: { code: "aborted", task_id: id },
      });
      expect((await timed(evolink.tasks.get(id, { timeoutMs: 5000 }))).ms).toBeLessThanOrEqual(
        5000,
      );
    }),
  );

  test("asks Next.js not to cache a poll, with no option that Workers refuse", async () => {
    const { sandbox, client, id } = await started();
    const seen = [];
    await client({
      fetch: (request, init) =>
        seen.push([request.cache, request.redirect, init]) && sandbox.fetch(request, init),
    }).tasks.wait(id);
    expect(seen).toMatchObject([
      ["default", "manual", { signal: expect.any(AbortSignal), next: { revalidate: 0 } }],
    ]);
    expect(seen[0][2]).not.toHaveProperty("cache");
  });
});

describe("retries", () => {
  const gaps = async (...faults) => {
    const { sandbox, evolink } = setup();
    const times = [];
    sandbox.settings.faults = () => faults[times.push(Date.now()) - 1];
    await evolink.account.balance({ maxRetries: 6 });
    return times.slice(1).map((time, index) => time - times[index]);
  };

  test(
    "back off from half a second to eight, with jitter",
    onFakeClock(async () => {
      const ceilings = [500, 1000, 2000, 4000, 8000, 8000];
      const shares = (await gaps(...ceilings.map(() => "server_error_before"))).map(
        (gap, index) => gap / ceilings[index],
      );
      expect(shares.filter((share) => share >= 0.499 && share <= 1)).toHaveLength(6);
      expect(new Set(shares).size).toBeGreaterThan(1);
    }),
  );

  test.each([
    ["7", 7000],
    ["0.25", 250],
    ["Sun, 01 Nov 2026 00:00:12 GMT", 12_000],
  ])(
    "heed Retry-After: %s",
    onFakeClock(async (value, ms) => {
      expect(await gaps({ status: 503, code: "", headers: { "retry-after": value } })).toEqual([
        ms,
      ]);
    }),
  );
});

describe("watch", () => {
  test(
    "yields each task once as it ends, failed ones too, with one request per 50 ids",
    onFakeClock(async () => {
      const index = ({ input }) => Number(input.prompt.slice(5));
      const { evolink, ids, sent } = await startedMany(120, {
        taskSeconds: (entry) => (index(entry) === 0 ? 10 : 0),
        outcome: (entry) => (index(entry) % 10 === 5 ? "failed" : "completed"),
      });
      const tasks = [];
      for await (const task of evolink.tasks.watch([...ids, ids[3]]))
        if (tasks.push(task) === 1) expect(sent("tasks")).toHaveLength(3);
      expect(tasks.map(({ id }) => id)).toEqual([...ids.slice(1), ids[0]]);
      expect(tasks.filter(({ status }) => status === "failed")).toHaveLength(12);
    }),
  );

  test(
    "follows 50 one-minute tasks in at most 30 requests",
    onFakeClock(async () => {
      const { evolink, ids, sent } = await startedMany(50, { taskSeconds: 60 });
      const from = Date.now();
      expect(await collect(evolink.tasks.watch(ids))).toHaveLength(50);
      expect(Date.now() - from).toBeLessThanOrEqual(63_000);
      expect(sent("tasks").length + sent("task").length).toBeLessThanOrEqual(30);
    }),
  );

  test(
    "finishes even if a batch read never refreshes a task",
    onFakeClock(async () => {
      const { evolink, ids } = await startedMany(20, {
        taskSeconds: 5,
        quirks: { batchReadRefreshes: false },
      });
      expect(await collect(evolink.tasks.watch(ids, { timeoutMs: 60_000 }))).toHaveLength(20);
    }),
  );

  test("throws for an unknown id after yielding the others", async () => {
    const { evolink, id } = await started();
    const tasks = evolink.tasks.watch(["task-unified-0-nothing0", id]);
    expect((await tasks.next()).value.id).toBe(id);
    expect((await failure(tasks.next())).code).toBe("task_not_found");
  });

  test(
    "names every unfinished task when it times out",
    onFakeClock(async () => {
      const { evolink, ids } = await startedMany(3, { taskSeconds: 60 });
      expect(
        (await failure(collect(evolink.tasks.watch(ids, { timeoutMs: 9000 })))).pending,
      ).toEqual(ids);
    }),
  );
});
