import { createSandbox } from "evolink-sdk/testing";
import { expect, test } from "vitest";
import { startWorker } from "./workers.js";

test("the Cloudflare example finishes one job by callback and another by its cron", async () => {
  const callbacks = [];
  const sandbox = createSandbox({
    taskSeconds: 3600,
    onCallback: (url, task) => callbacks.push({ url, body: JSON.stringify(task) }),
  });
  const worker = startWorker("examples/cloudflare-worker/worker.ts", {
    compatibilityDate: "2026-04-26",
    d1Databases: ["DB"],
    bindings: {
      EVOLINK_API_KEY: "sk-worker",
      ORDER_SECRET: "secret",
      PUBLIC_URL: "https://shop.example.com",
    },
    // Every request of the worker ends here, and none leaves the machine.
    outboundService: async (request) => {
      const init = {
        method: request.method,
        headers: [...request.headers],
        body: (await request.text()) || undefined,
      };
      const response = await sandbox.fetch(request.url, init);
      return new Response(await response.text(), response);
    },
  });
  const orders = (id, init) =>
    worker.dispatchFetch(`https://shop.example.com/orders/${id}`, {
      headers: { authorization: "Bearer secret" },
      ...init,
    });
  const put = { method: "PUT", body: '{"prompt":"a"}' };
  const deliver = ({ url, body }) => worker.dispatchFetch(url, { method: "POST", body });
  // Reading a job would move it on, so its end is told from the tasks that the worker has read.
  const tasksRead = () => sandbox.requests.filter(({ route }) => route.startsWith("task")).length;
  const state = async (id) => (await (await orders(id)).json()).state;

  const answers = [
    await orders("one", put),
    await orders("one", put),
    await orders("two", put),
    await orders("three", { ...put, headers: {} }),
    await orders("four", { ...put, body: "{" }),
  ];
  expect(answers.map(({ status }) => status)).toEqual([202, 202, 202, 403, 400]);
  expect([await state("one"), await state("two")]).toEqual(["running", "running"]);
  expect(sandbox.ledger).toHaveLength(2);

  sandbox.advance(3_600_000);
  expect(callbacks[0].url).toBe("https://shop.example.com/callback");
  const before = tasksRead();
  await deliver({ url: callbacks[0].url, body: '{"id":"task-unified-0-unknown"}' });
  expect(tasksRead()).toBe(before);
  await deliver(callbacks[0]);
  expect(tasksRead()).toBe(before + 1);
  await (await worker.getWorker()).scheduled();
  expect(tasksRead()).toBe(before + 2);
  expect([await state("one"), await state("two")]).toEqual(["completed", "completed"]);
  expect(tasksRead()).toBe(before + 2);
});
