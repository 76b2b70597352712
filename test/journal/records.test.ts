// Each record that 0.4 stores opens whole. write-one-record.js made the fixture.
import { readFileSync } from "node:fs";
import { EvoLink, memoryJournal } from "evolink-sdk";
import { createClient } from "evolink-sdk/browser";
import { createJobs } from "evolink-sdk/jobs";
import { createHandler } from "evolink-sdk/server";
import { createSandbox } from "evolink-sdk/testing";
import { createTools } from "evolink-sdk/tools";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { writeRecords } from "../fixtures/one-record.js";
import { BUDGET, OFFERS, SETTINGS, WRITTEN_AT } from "../fixtures/scene.js";
import { privateStore } from "../support/journals.js";
import { failure, virtualSetup } from "../support/setup.js";
import { migrated } from "../support/sqlite.js";
import { toolsOn } from "../support/tools.js";

const { submits, shown, dump, map } = JSON.parse(
  readFileSync(new URL("../fixtures/stored/records-0.4.json", import.meta.url), "utf8"),
);

async function inMemory() {
  const journal = memoryJournal();
  for (const item of dump)
    if (item.name) journal.set(item.name, item.value);
    else journal.orderStore.apply(item);
  return journal;
}

describe.each([
  ["as it is", inMemory],
  ["moved to SQL", async () => (await migrated({ previous: await inMemory() })).journal],
])("%s", (_way, openJournal) => {
  async function open() {
    const context = virtualSetup(
      { ...SETTINGS, now: () => WRITTEN_AT + 60_000, log: { lines: submits, append() {} } },
      {
        apiKey: "sk-first",
        accountId: "main",
        journal: await openJournal(),
        budgets: [BUDGET],
        store: privateStore().store,
      },
    );
    const bought = () =>
      context.sandbox.ledger.slice(submits.length).map(({ input }) => input.prompt);
    return { ...context, bought, jobs: createJobs(context.evolink, { onEnd() {} }) };
  }

  test("it shows what it showed, and no repeat buys again", async () => {
    const { evolink, client, jobs, bought, sandbox } = await open();
    expect({
      orders: (await evolink.orders.list()).orders,
      budget: await evolink.budgets.status(BUDGET),
      jobs: (await jobs.list()).jobs,
    }).toMatchObject(shown);
    const onMap = client({
      accountId: undefined,
      budgets: undefined,
      journal: new Map(Object.entries(map)),
    });
    for (const [{ tasks }, ...ids] of [
      [evolink, "before the name", "twinned", "in doubt"],
      [evolink.withOptions({ accountId: "guest" }), "of a tenant"],
      [onMap, "on a map", "in doubt on a map"],
    ])
      for (const id of ids) {
        const { task_id } = await tasks.submit({
          model: "z-image-turbo",
          input: { prompt: id },
          client_request_id: id,
        });
        expect(task_id, id).toBe(
          sandbox.ledger.findLast(({ input }) => input.prompt === id).task_id,
        );
      }
    const deleted = { id: "deleted", model: "z-image-turbo", input: { prompt: "deleted" } };
    expect((await failure(jobs.start(deleted))).code).toBe("id_retired");
    const repeat = await toolsOn(evolink).run("generate_video", {
      model: "kling-v3-text-to-video",
      prompt: "slow for an agent",
    });
    expect([repeat.text, bought()]).toEqual([expect.stringContaining("This is that purchase"), []]);
  });

  test("its film goes on, its twin is not told twice, and its upload can be used", async () => {
    const { evolink, jobs, bought, alerts } = await open();
    expect([(await jobs.wait("film")).state, bought()]).toEqual(["completed", ["clip"]]);
    await jobs.sync();
    expect([(await evolink.orders.get("twinned")).possible_twins.length, alerts]).toEqual([1, []]);
    const handler = createHandler(jobs, { user: () => "cy", offers: OFFERS, price: () => 3 });
    const api = createClient({
      baseUrl: "https://shop.invalid",
      fetch: (url, init) => handler(new Request(url, init)),
    });
    expect(await api.price("clip", (await api.get("sold")).input)).toEqual({
      price: 3,
      problems: [],
    });
  });
});

test("what is written today has the keys, tags and fields of the fixture, so a change needs a new version", async () => {
  vi.spyOn(Date, "now").mockReturnValue(WRITTEN_AT);
  onTestFinished(() => vi.restoreAllMocks());
  const sdk = {
    EvoLink,
    memoryJournal,
    createSandbox,
    createJobs,
    createHandler,
    createClient,
    createTools,
  };
  const written = await writeRecords(sdk);
  /** These differ from run to run, or only count the writes. */
  const VARYING =
    /^(token|seat|position|revision|writes|seen|next_at|link|file_id|files|request_hash)$/;
  const formatOf = (items) =>
    JSON.parse(JSON.stringify(items), function revive(name, value) {
      if (VARYING.test(name)) return typeof value;
      if (/^(data|value)$/.test(name) && value[0] === "{") return JSON.parse(value, revive);
      return typeof value === "string" ? value.replace(/\/files\/[\w/.-]+|run_\w+/g, "") : value;
    });
  /** The agent's order has a random id, and so a random key. */
  const byKey = (items) =>
    Object.fromEntries(
      formatOf(items)
        .filter(({ data }) => data?.client_request_id !== "")
        .map((item) => [item.key ?? item.name, item]),
    );
  expect(byKey(written.dump)).toEqual(byKey(dump));
  expect(Object.keys(written.map)).toEqual(Object.keys(map));
});
