// Each record that 0.4 stores opens whole. write-one-record.js made the fixture.
import { readFileSync } from "node:fs";
import { memoryJournal } from "evolink-sdk";
import { createClient } from "evolink-sdk/browser";
import { createJobs } from "evolink-sdk/jobs";
import { createHandler } from "evolink-sdk/server";
import { describe, expect, test } from "vitest";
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
