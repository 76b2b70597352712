import { describe, expect, test } from "vitest";
import {
  collect,
  failure,
  HOUR,
  IMAGE,
  onFakeClock,
  pause,
  prompts,
  setup,
} from "../support/setup.js";

/** `count` tasks, an hour apart and ending now; every fifth fails. */
async function withHistory(count) {
  const context = setup({
    outcome: ({ input }) => (/[05]$/.test(input.prompt) ? "failed" : "completed"),
  });
  const ids = [];
  for (const input of prompts(count)) {
    await pause(HOUR);
    ids.push((await context.evolink.tasks.submit({ ...IMAGE, input })).task_id);
  }
  return { ...context, ids };
}

describe("list", () => {
  test(
    "fills in results and errors, or says why not",
    onFakeClock(async () => {
      const { sandbox, evolink } = await withHistory(2);
      expect((await evolink.tasks.list()).tasks).toMatchObject([
        { results: [{ kind: "image" }] },
        { error: { code: "service_error" } },
      ]);
      sandbox.inject("tasks", "key_expired");
      expect(
        await evolink.tasks.list({ status: "completed", type: "image", model: IMAGE.model }),
      ).toMatchObject({
        details_status: "partial",
        tasks: [{ details_reason: "read_failed", cost: { uc: "2600" } }],
      });
    }),
  );

  const TWO_HOURS_AGO = Date.UTC(2026, 10, 1, 3);
  test.each([
    "2h",
    "120m",
    new Date(TWO_HOURS_AGO),
    TWO_HOURS_AGO / 1000,
    `${TWO_HOURS_AGO / 1000}`,
    "2026-11-01T11:00+08:00",
    "2026-11-01 03:00:00",
  ])(
    "takes %j as a time, inclusive at both ends",
    onFakeClock(async (time) => {
      const { tasks } = (await withHistory(5)).evolink;
      const pages = [await tasks.list({ since: time }), await tasks.list({ until: time })];
      expect(pages.map((page) => [page.tasks.length, page.total])).toEqual([
        [3, 5],
        [3, 5],
      ]);
    }),
  );

  test.each([
    [{ since: "yesterday" }, "ISO 8601"],
    [{ since: "2026-02-30" }, "ISO 8601"],
    [{ since: TWO_HOURS_AGO }, "milliseconds"],
    [{ since: "1h", until: "2h" }, "later than until"],
    [{ status: "pending" }, "processing"],
  ])("refuses %j", async (filters, words) => {
    expect((await failure(setup().evolink.tasks.list(filters))).message).toContain(words);
  });
});

test(
  "iterate yields each task once though rows shift, and stops at since",
  onFakeClock(async () => {
    const { sandbox, evolink, ids, sent } = await withHistory(30);
    sandbox.settings.faults = ({ path }) => (path.includes("page=2") ? "shift_rows" : undefined);
    const tasks = await collect(evolink.tasks.iterate({ limit: 10, since: "14h" }));
    expect([tasks.map(({ id }) => id), sent("list").length]).toEqual([ids.slice(-15).reverse(), 2]);
  }),
);

test(
  "getMany reads any number of ids, and usage says how much it saw",
  onFakeClock(async () => {
    const { sandbox, evolink, ids, sent } = await withHistory(60);
    const { tasks, missing } = await evolink.tasks.getMany(["nothing", ...ids]);
    expect([tasks.map(({ id }) => id), missing, sent("tasks").length]).toEqual([
      ids,
      ["nothing"],
      2,
    ]);

    expect(await evolink.account.usage()).toMatchObject({
      totals: { tasks: 60, reported_cost: { uc: `${48 * 2600}` } },
      by_status: { completed: 48, failed: 12 },
      by_model: [{ model: IMAGE.model }],
      coverage: { complete_for_retained_tasks: true },
    });
    expect((await evolink.account.usage({ max_pages: 1 })).coverage).toMatchObject({
      truncated: true,
      complete_for_retained_tasks: false,
    });
    sandbox.settings.faults = ({ path }) => (path.includes("page=2") ? "shift_rows" : undefined);
    expect((await evolink.account.usage()).coverage).toMatchObject({
      concurrent_change_detected: true,
      complete_for_retained_tasks: false,
    });
    expect((await evolink.account.balance()).spent.uc).toBe(`${48 * 2600}`);
  }),
);

test("a completed task without a cost is counted as missing, not as free", async () => {
  const fetch = async () =>
    Response.json({
      total: 1,
      data: [{ id: "a", status: "completed", created_at: Date.now() / 1000 }],
    });
  expect((await setup().client({ fetch }).account.usage()).totals).toMatchObject({
    completed_tasks: 1,
    missing_cost_tasks: 1,
  });
});

describe("a callback", () => {
  test("that is forged or repeated is believed only as to its id", async () => {
    const callbacks = [];
    const { sandbox, evolink } = setup({
      taskSeconds: 3600,
      onCallback: (url, body) => callbacks.push([url, body]),
    });
    const { task_id } = await evolink.tasks.submit({
      ...IMAGE,
      callback_url: "https://shop.example.com/done?order=42",
    });
    const forged = JSON.stringify({
      id: task_id,
      status: "completed",
      results: ["https://example.com/forged.png"],
    });
    for (const source of [
      forged,
      JSON.parse(forged),
      Buffer.from(forged),
      new Request("https://shop.example.com", { method: "POST", body: forged }),
    ]) {
      expect(await evolink.tasks.fromCallback(source)).toMatchObject({
        status: "pending",
        results: [],
      });
    }
    sandbox.advance(HOUR);
    expect(callbacks).toMatchObject([["https://shop.example.com/done?order=42", { id: task_id }]]);
    expect((await evolink.tasks.fromCallback(callbacks[0][1])).status).toBe("completed");
  });

  test.each(["<html>", {}, { id: 7 }, { id: ".." }, " ".repeat(1024 * 1024 + 1)])(
    "that names no task is refused (%#)",
    async (body) => {
      const { sandbox, evolink } = setup();
      expect([(await failure(evolink.tasks.fromCallback(body))).code, sandbox.requests]).toEqual([
        "invalid_input",
        [],
      ]);
    },
  );
});
