import * as ai from "ai6";
import { expect, test } from "vitest";
import { evolink, setup, testProvider } from "../support/provider-contract.js";
import { failure } from "../support/setup.js";

testProvider(ai);

// These methods are version 7's, which needs a later Node than `npm test` does.
const start = (provider, more) => {
  const model = provider.video("kling-v3-text-to-video");
  return model.doStart({ prompt: "a", n: 3, ...more }).then(
    ({ operation }) =>
      () =>
        model.doStatus({ operation }),
  );
};

test("a started call whose second task fails gives the others, and names the call and every task", async () => {
  const outcome = ({ task_id }) => (task_id.endsWith("1") ? "failed" : undefined);
  const { sandbox, provider } = setup({ outcome, taskSeconds: 10 });
  const status = await start(provider, evolink({ client_request_id: "set" }));
  expect((await status()).status).toBe("pending");
  sandbox.advance(10_000);
  const { videos, warnings } = await status();
  expect(videos).toHaveLength(2);
  for (const name of ["call set ", ...sandbox.ledger.map(({ task_id }) => task_id)])
    expect(warnings[0].message).toContain(name);
});

test.each([
  ["the-callers-own-key", true],
  ["aisdk_vid_0123456789", false],
])(
  "a download that fails under the key %s has the call's id, and retryable is %s",
  async (key, retryable) => {
    const { sandbox, provider } = setup({}, { maxRetries: 0 });
    const status = await start(provider, { headers: { "idempotency-key": key } });
    sandbox.inject("result", undefined, "server_error_before");
    expect(await failure(status())).toMatchObject({
      charge: "accepted",
      retryable,
      client_request_id: key,
      task_ids: { length: 3 },
    });
  },
);

test("a started call whose tasks all fail has the status error", async () => {
  const status = await start(setup({ outcome: () => "failed" }).provider);
  expect(await status()).toMatchObject({
    status: "error",
    error: expect.stringContaining("service_error"),
  });
});
