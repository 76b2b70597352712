import { cpSync, readFileSync } from "node:fs";
import { fileJournal } from "evolink-sdk/node";
import { sqlJournal } from "evolink-sdk/sql";
import { describe, expect, test } from "vitest";
import { fits, order, orderSetup, testOrderJournal } from "../support/order-contract.js";
import { failure, IMAGE, prompts, temporaryFolder, virtualSetup } from "../support/setup.js";
import { connect, migrated } from "../support/sqlite.js";

const STORED = new URL("../fixtures/stored/", import.meta.url);

describe("on SQLite", () => testOrderJournal(async () => (await migrated()).journal));

test("a purchase with two budgets makes three queries on a warm client, and no value is in their text", async () => {
  const { journal, statements } = await migrated();
  const { evolink } = orderSetup(
    journal,
    {},
    { budgets: [fits(1), fits(1, { id: "lighthouse", per: "day" })] },
  );
  await evolink.orders.list();
  statements.length = 0;
  await evolink.tasks.submit(order("lighthouse", { metadata: { lighthouse: "lighthouse" } }));
  expect(statements.length).toBe(3);
  await evolink.orders.list({ model: "lighthouse", metadata: { lighthouse: "lighthouse" } });
  expect(statements.join()).not.toMatch(/lighthouse|[0-9a-f]{32}/);
});

test("prune leaves no prompt and no link in the database", async () => {
  const { journal, query } = await migrated();
  const { sandbox, evolink } = orderSetup(journal);
  sandbox.inject("submit", "key_expired");
  await failure(evolink.tasks.run(order("refused")));
  await evolink.tasks.run(order("done"));
  const dump = () =>
    JSON.stringify(["entries", "orders"].map((table) => query(`SELECT * FROM evolink_${table}`)));
  expect(dump()).toMatch(/results\//);
  sandbox.advance(5000);
  await evolink.orders.prune({ before: "1s" });
  expect(dump()).not.toMatch(/lighthouse|results\//);
});

test.each([/evolink_entries/, /INTO evolink_orders/, /INTO evolink_entries/])(
  "if %s fails, nothing is sent or held",
  async (broken) => {
    const { query, journal } = await migrated();
    const failing = (sql, params) =>
      broken.test(sql) ? Promise.reject(new Error("no route")) : query(sql, params);
    const { sandbox, client, evolink, standing } = orderSetup(journal, {}, { budgets: [fits(1)] });
    const { tasks } = client({ journal: sqlJournal({ dialect: "sqlite", query: failing }) });
    expect(await failure(tasks.submit(order("a")))).toMatchObject({
      code: "journal_unavailable",
      retryable: true,
    });
    await evolink.orders.sync();
    expect([sandbox.ledger, await standing(fits(1))]).toEqual([[], { held: 0, spent: 0 }]);
  },
);

test("missing tables, and newer ones, are named", async () => {
  const { journal, query } = connect();
  expect((await failure(orderSetup(journal).evolink.tasks.submit(order("a")))).message).toContain(
    "migrate()",
  );
  await journal.migrate();
  query("INSERT INTO evolink_migrations VALUES (99)");
  expect((await failure(journal.migrate())).message).toContain("newer than this SDK");
});

test("previous moves a user from a version 1 fileJournal, and buys nothing again", async () => {
  const folder = temporaryFolder();
  cpSync(new URL("journal-v1", STORED), folder, { recursive: true });
  const { journal } = await migrated({ previous: fileJournal(folder) });
  const { sandbox, evolink } = orderSetup(
    journal,
    { now: () => Date.UTC(2026, 10, 3) },
    { accountId: undefined, budgets: [fits(0)] },
  );
  const task_id = "task-unified-1793491200-00000000";
  expect(await evolink.orders.get("accepted")).toMatchObject({
    task_id,
    model: IMAGE.model,
    created_at: 1793491200,
  });
  expect((await evolink.tasks.submit(order("accepted"))).task_id).toBe(task_id);
  expect(
    (
      await evolink.tasks.submitBatch({
        model: IMAGE.model,
        inputs: prompts(2),
        client_request_id: "batch",
      })
    ).complete,
  ).toBe(true);
  expect((await failure(evolink.tasks.submit(order("unresolved")))).code).toBe(
    "resend_window_expired",
  );
  expect([sandbox.ledger, (await evolink.orders.list()).orders.length]).toEqual([[], 3]);
});

test("a database that version 1 of the tables wrote still opens", async () => {
  const { journal, database } = connect();
  database.exec(readFileSync(new URL("sqlite-v1.sql", STORED), "utf8"));
  await journal.migrate();
  const { sandbox, evolink, standing } = orderSetup(journal, {}, { accountId: "fixture" });
  expect((await evolink.orders.list({ metadata: { user: "7" } })).orders).toMatchObject([
    { client_request_id: "unresolved", state: "outcome_unknown" },
    { client_request_id: "done", state: "completed", cost: { uc: "2600" } },
  ]);
  expect(await standing(fits(2))).toEqual({ held: 2600, spent: 2600 });
  expect([(await evolink.tasks.run(order("done"))).status, sandbox.requests]).toEqual([
    "completed",
    [],
  ]);
});

test("a write that a rival has overtaken is made again, and not lost", async () => {
  const { journal, query } = await migrated();
  const { evolink, client, standing } = orderSetup(journal, {}, { budgets: [fits(1)] });
  const { task_id } = await evolink.tasks.submit(order("a"));
  let rival = null;
  const slow = async (sql, params) => {
    rival ??= sql.startsWith("UPDATE") ? evolink.account.usage() : null;
    await rival;
    return query(sql, params);
  };
  await client({ journal: sqlJournal({ dialect: "sqlite", query: slow }) }).tasks.get(task_id);
  expect((await evolink.orders.list()).orders).toMatchObject([{ results: { length: 1 } }]);
  expect(await standing(fits(1))).toEqual({ held: 0, spent: 2600 });
});

test("a move from one database to another takes every row and entry, a page after another", async () => {
  const { journal: previous } = await migrated();
  const row = {
    revision: 1,
    position: "0".repeat(29),
    tags: ["all"],
    budgets: {},
    held: 0,
    spent: 0,
    data: "{}",
  };
  for (let at = 0; at < 201; at++) await previous.orderStore.put({ ...row, key: `${at}` });
  await previous.set("name", "value");
  const { journal, query } = await migrated({ previous });
  expect(
    ["orders", "entries"].map((name) => query(`SELECT id FROM evolink_${name}`).length),
  ).toEqual([201, 1]);
  await previous.orderStore.put({ ...row, key: "later" });
  expect(await journal.orderStore.get("later")).toMatchObject({ revision: 0, data: "{}" });
  expect(await journal.orderStore.find({ anyOf: [], limit: 5 })).toEqual([]);
});

test.each([
  [
    'character with byte sequence 0xf0 has no equivalent in encoding "LATIN1"',
    "invalid_input",
    /input: .*UTF8 database/,
  ],
  ["disk I/O error", "journal_unavailable", /disk I\/O/],
])("a write that fails with %s is not taken for a full budget", async (reason, code, message) => {
  const { query } = await migrated();
  const failing = (sql, params) =>
    /INSERT INTO evolink_orders/.test(sql) ? Promise.reject(new Error(reason)) : query(sql, params);
  const { evolink } = virtualSetup(
    {},
    { journal: sqlJournal({ dialect: "sqlite", query: failing }) },
  );
  expect(await failure(evolink.tasks.submit(order("a")))).toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});
