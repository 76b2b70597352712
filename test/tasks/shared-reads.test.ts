import { expect, test } from "vitest";
import { IMAGE, onFakeClock, setup } from "../support/setup.js";

test.each([
  [true, 400, 10_000],
  [false, 700, 15_000],
])(
  "200 runs at once, which alone would make 4,000 reads, share them, where batch reads refresh: %s",
  onFakeClock(async (batchReadRefreshes, mostReads, latestMs) => {
    const { evolink, sent } = setup({ taskSeconds: 60, quirks: { batchReadRefreshes } });
    const from = Date.now();
    await Promise.all(Array.from({ length: 200 }, () => evolink.tasks.run(IMAGE)));
    expect(sent("task").length + sent("tasks").length).toBeLessThanOrEqual(mostReads);
    expect(Date.now() - from - 60_000).toBeLessThanOrEqual(latestMs);
  }),
);
