// Orders that an earlier release left only in entries, with no row.
import { fileJournal } from "evolink-sdk/node";
import { sqlJournal } from "evolink-sdk/sql";
import { describe, expect, test } from "vitest";
import { SETTINGS, WRITTEN_AT } from "../fixtures/scene.js";
import { bucket } from "../support/journals.js";
import { failure, fixture, HOUR, temporaryFolder, virtualSetup } from "../support/setup.js";
import { migrated, withRows } from "../support/sqlite.js";

const request = (id, more) => ({
  model: "z-image-turbo",
  input: { prompt: id },
  client_request_id: id,
  ...more,
});

function open(journal, submits, hours) {
  return virtualSetup(
    { ...SETTINGS, now: () => WRITTEN_AT + hours * HOUR, log: { lines: submits, append() {} } },
    { apiKey: "sk-first", journal, maxRetries: 0 },
  );
}

describe("in a database", () => {
  const { stored, submits } = fixture("0.2-sqlite");

  test("are not bought again, whichever of their entries is there", async () => {
    const entries = stored.entries.filter(({ name }) => !name.endsWith("/slow/attempt/0"));
    const { evolink } = open((await withRows({ entries })).journal, submits, 48);
    expect((await evolink.tasks.submit(request("slow"))).replayed).toBe(true);
    expect((await failure(evolink.tasks.submit(request("in doubt")))).code).toBe(
      "resend_window_expired",
    );
  });

  test("are brought up to date by orders.get, which for any other order asks nothing", async () => {
    const { evolink, sent } = open(
      (await withRows({ entries: stored.entries })).journal,
      submits,
      1,
    );
    await evolink.tasks.submit(request("new"));
    const states = [];
    for (const id of ["slow", "slow", "new"]) states.push((await evolink.orders.get(id)).state);
    expect([states, sent("task").length]).toEqual([["completed", "completed", "running"], 1]);
  });

  test("that were in doubt at a sync have their results stored once they are resent", async () => {
    const { client } = open((await withRows(stored)).journal, submits, 1);
    const { orders, tasks } = client({ store: bucket().store });
    await orders.sync();
    expect((await tasks.run(request("in doubt"))).results[0].stored_url).toBeDefined();
  });

  test("that have a row of version 1 are settled when their task is read", async () => {
    const { evolink } = open((await withRows(stored)).journal, submits, 1);
    await evolink.tasks.get((await evolink.orders.get("slow")).task_id);
    expect((await evolink.orders.get("slow")).state).toBe("completed");
  });
});

describe("in a journal of the app's own", () => {
  const { stored, submits } = fixture("0.2-map");
  const keyOf = (id, name) =>
    Object.keys(stored)
      .find((key) => key.endsWith("/slow/accepted"))
      .replace("slow/accepted", `${id}/${name}`);
  const sent = JSON.parse(stored[keyOf("in%20doubt", "attempt/0")]);
  const bodiless = { ...sent, version: 2, body: undefined };
  const onKrea = { ...sent, body: sent.body.replace("z-image-turbo", "krea-2-turbo") };
  const refused = { version: 1, state: "refused" };
  const withEntries = (entries) =>
    new Map(
      Object.entries(entries).map(([name, value]) => [
        keyOf("in%20doubt", name),
        JSON.stringify(value),
      ]),
    );

  test.each([
    [{ "attempt/0": sent }],
    [{ "attempt/0": bodiless, "attempt/1": sent }],
    [{ "attempt/0": onKrea, "outcome/0": refused, "attempt/1": sent }],
  ])("an order in doubt is resent with its own bytes, whatever its cap is now", async (entries) => {
    const { evolink, sandbox } = open(
      withEntries(entries),
      submits.filter((line) => /in doubt\\*"/.test(line)),
      1,
    );
    const { task_id } = await evolink.tasks.submit(request("in doubt", { max_cost_usd: 0.0001 }));
    expect(sandbox.ledger).toMatchObject([{ task_id }]);
  });

  test.each([
    [
      "its first attempt in doubt",
      { "attempt/0": onKrea, "attempt/1": sent, "outcome/1": refused },
    ],
    [
      "its last refusal that has a body",
      {
        "attempt/0": sent,
        "attempt/1": onKrea,
        "attempt/2": bodiless,
        "outcome/0": refused,
        "outcome/1": refused,
        "outcome/2": refused,
      },
    ],
  ])("an order has the model of %s", async (_which, entries) => {
    expect(
      (await open(withEntries(entries), submits, 1).evolink.orders.get("in doubt")).model,
    ).toBe("krea-2-turbo");
  });

  test("an order that has ended is not read again", async () => {
    const context = open(new Map(Object.entries(stored)), submits, 1);
    for (const _time of [1, 2]) await context.evolink.orders.get("slow");
    expect(context.sent("task")).toHaveLength(1);
  });
});

test("an entry that was moved from a folder is read and replaced in the database alone", async () => {
  const previous = fileJournal(temporaryFolder(), { orders: true });
  await previous.set("name", "old");
  const { query } = await migrated({ previous });
  const journal = sqlJournal({ dialect: "sqlite", query });
  expect(await journal.get("name")).toBe("old");
  await journal.set("name", "new");
  expect(query("SELECT value FROM evolink_entries")).toEqual([{ value: "new" }]);
});
