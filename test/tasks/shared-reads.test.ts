import { expect, test } from "vitest";
import { IMAGE, onFakeClock, setup } from "../support/setup.js";

test.each([
  [true, 1000, 10_000],
  [false, 2500, 15_000],
])(
  "1,000 runs at once share their reads, where batch reads refresh: %s",
  onFakeClock(async (batchReadRefreshes, mostReads, latestMs) => {
    const { evolink, sent } = setup({ taskSeconds: 60, quirks: { batchReadRefreshes } });
    const from = Date.now();
    await Promise.all(Array.from({ length: 1000 }, () => evolink.tasks.run(IMAGE)));
    expect(sent("task").length + sent("tasks").length).toBeLessThanOrEqual(mostReads);
    expect(Date.now() - from - 60_000).toBeLessThanOrEqual(latestMs);
  }),
);
