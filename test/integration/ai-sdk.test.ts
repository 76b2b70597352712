// Version 7 of the AI SDK. `npm test` runs the same contract on version 6.
import * as ai7 from "ai";
import { expect, test } from "vitest";
import { setup, testProvider } from "../support/provider-contract.js";
import { failure } from "../support/setup.js";

testProvider(ai7);

test("ai 7 starts a video and polls it, under its idempotency key", async () => {
  const { sandbox, provider } = setup({ taskSeconds: 12 });
  const poll = { delay: async (ms) => sandbox.advance(ms) };
  const call = () =>
    ai7.experimental_generateVideo({
      model: provider.video("kling-v3-text-to-video"),
      prompt: "a",
      n: 2,
      poll,
      headers: { "Idempotency-Key": "the-callers-own-key" },
    });
  expect([(await call()).videos.length, (await call()).videos.length]).toEqual([2, 2]);
  expect(sandbox.ledger.map(({ idempotency_key }) => idempotency_key)).toEqual([
    "the-callers-own-key",
    "the-callers-own-key.n2",
  ]);
});

const video = (provider, more) =>
  ai7.experimental_generateVideo({
    model: provider.video("kling-v3-text-to-video"),
    prompt: "a",
    ...more,
  });

test("a download that fails under the AI SDK's own id is not retryable", async () => {
  const { sandbox, provider } = setup({}, { maxRetries: 0 });
  sandbox.inject("result", "server_error_before");
  expect(await failure(video(provider, { poll: { delay: async () => {} } }))).toMatchObject({
    charge: "accepted",
    retryable: false,
  });
});

test("the status of a failed task is an error", async () => {
  const model = setup({ outcome: () => "failed" }).provider.video("kling-v3-text-to-video");
  const { operation } = await ai7.experimental_startVideo({ model, prompt: "a" });
  expect(await ai7.experimental_getVideoStatus(model, { operation })).toMatchObject({
    status: "error",
  });
});

test("a webhook that the first of two tasks calls gives both videos", async () => {
  let called = () => {};
  const received = new Promise((resolve) => {
    called = resolve;
  });
  const taskSeconds = ({ task_id }) => (task_id.endsWith("0") ? 0 : 60);
  const { provider } = setup({
    taskSeconds,
    onCallback: (_url, body) => called({ headers: {}, body }),
  });
  const webhook = async () => ({ url: "https://example.com/done", received });
  expect(await video(provider, { n: 2, webhook })).toMatchObject({
    videos: { length: 2 },
    warnings: [],
  });
});
