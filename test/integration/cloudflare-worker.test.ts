import { createSandbox } from "evolink-sdk/testing";
import { expect, test } from "vitest";
import { startWorker } from "./workers.js";

test("the Cloudflare example finishes one order by callback and another by its sweep", async () => {
  const callbacks = [];
  const sandbox = createSandbox({
    taskSeconds: 3600,
    onCallback: (url, task) => callbacks.push({ url, body: JSON.stringify(task) }),
  });
  const worker = startWorker("examples/cloudflare-worker/worker.ts", {
    compatibilityDate: "2026-04-26",
    kvNamespaces: ["STORE"],
    bindings: { EVOLINK_API_KEY: "sk-worker", ORDER_SECRET: "secret" },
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
  const statuses = () =>
    Promise.all(["one", "two"].map(async (id) => (await (await orders(id)).json())?.status));

  sandbox.inject("submit", "server_error_after");
  const answers = [
    await orders("one", put),
    await orders("one", put),
    await orders("two", put),
    await orders("three", { ...put, headers: {} }),
    await orders("four", { ...put, body: "{" }),
  ];
  expect(answers.map(({ status }) => status)).toEqual([202, 202, 202, 403, 400]);
  expect([sandbox.ledger.length, await statuses()]).toEqual([2, [undefined, undefined]]);

  sandbox.advance(3_600_000);
  expect(callbacks[0].url).toBe("https://shop.example.com/callbacks/one");
  await deliver(callbacks[0]);
  await deliver({ url: callbacks[1].url, body: callbacks[0].body });
  expect(await statuses()).toEqual(["completed", undefined]);

  await (await worker.getWorker()).scheduled();
  expect(await statuses()).toEqual(["completed", "completed"]);
});
