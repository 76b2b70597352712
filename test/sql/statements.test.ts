// What the SQL journal sends to a driver, and what it makes of the driver's errors.
// The integration tests run the same statements on PostgreSQL.
import { sqlJournal } from "evolink-sdk/sql";
import { expect, onTestFinished, test, vi } from "vitest";
import { JOB, jobsSetup } from "../support/jobs.js";
import { order } from "../support/order-contract.js";
import { failure, onFakeClock, STILL, virtualSetup } from "../support/setup.js";
import { migrated } from "../support/sqlite.js";

/** The statements that change something, where the database has so many tables, of this version. */
async function migration(dialect, count, version) {
  const statements = [];
  const query = (sql) =>
    sql.startsWith("SELECT") ? [{ count, version }] : statements.push(sql) && [];
  await sqlJournal({ dialect, query }).migrate();
  return statements;
}

test.each(["postgres", "sqlite"])(
  "version 1 of the tables on %s stays as it is",
  async (dialect) => {
    const statements = await migration(dialect, 0);
    expect(statements.join(";\n")).toMatchSnapshot();
    expect(await migration(dialect, 5, null)).toEqual(statements);
  },
);

test("current tables are not created again, and newer ones are refused", async () => {
  expect(await migration("sqlite", 5, 1)).toEqual([]);
  expect(await migration("postgres", 5, 1)).toEqual([
    expect.stringMatching(/^DO \$step\$ BEGIN PERFORM pg_advisory_xact_lock\(\d+\); +DECLARE leak/),
  ]);
  expect(await failure(migration("sqlite", 5, 2))).toMatchObject({
    code: "journal_damaged",
    next_step: "Upgrade evolink-sdk.",
  });
});

test.each([
  ["postgres", "$2), $3, $4)"],
  ["sqlite", "?), ?, ?)"],
])("%s has its own placeholders", async (dialect, words) => {
  const query = vi.fn(() => []);
  await sqlJournal({ dialect, query }).set("a", "b");
  expect(query.mock.calls).toEqual([
    [expect.stringContaining(words), [expect.any(String), expect.any(String), "a", "b"]],
  ]);
});

test("an entry that the previous journal holds is not taken again", async () => {
  const previous = new Map([["a", "old"]]);
  const journal = sqlJournal({
    dialect: "sqlite",
    query: (sql) => (sql.startsWith("SELECT") ? [] : [{}]),
    previous,
  });
  expect([await journal.setIfAbsent("a", "new"), await journal.setIfAbsent("b", "new")]).toEqual([
    false,
    true,
  ]);
});

test.each([
  [() => ({ rows: [] }), "its query function must return an array of rows"],
  [
    () => Promise.reject(new Error("Failed query", { cause: new Error("no route") })),
    "Failed query: no route",
  ],
])("a driver's failure is told in its own words: %#", async (query, message) => {
  expect(await failure(sqlJournal({ dialect: "sqlite", query }).get("a"))).toMatchObject({
    code: "journal_unavailable",
    message,
    next_step: "See the error's cause.",
  });
});

test.each([
  ["no route", { code: "journal_unavailable" }],
  ["SQLITE_TOOBIG", { problems: [{ path: "input", message: expect.stringContaining("2 MB") }] }],
])("an order that meets %s is not taken for a full budget", async (message, expected) => {
  const query = (sql) => (sql.startsWith("SELECT") ? [] : Promise.reject(new Error(message)));
  const { evolink } = virtualSetup({}, { journal: sqlJournal({ dialect: "sqlite", query }) });
  expect(await failure(evolink.tasks.submit(order("a")))).toMatchObject(expected);
});

test.each([
  Object.assign(new Error("rolled back"), { code: "40001" }),
  new Error("Failed query", { cause: new Error("database is locked") }),
])(
  "a conflict is tried again 60 times, after pauses that double up to half a second: %s",
  onFakeClock(async (error) => {
    const random = vi.spyOn(Math, "random").mockReturnValue(0.8);
    onTestFinished(() => random.mockRestore());
    const times = [];
    const query = () => times.push(Date.now()) && Promise.reject(error);
    await failure(sqlJournal({ dialect: "postgres", query }).get("a"));
    expect(times.slice(1).map((time, at) => time - times[at])).toEqual([
      4,
      8,
      16,
      32,
      64,
      128,
      256,
      ...Array(53).fill(400),
    ]);
  }),
);

test("a job starts in five round trips to its database", async () => {
  const { query } = await migrated();
  const slowly = (...args) => clock.sleep(50).then(() => query(...args));
  const journal = sqlJournal({ dialect: "sqlite", query: slowly });
  const { jobs, clock } = jobsSetup({ ...STILL, taskSeconds: 1e4 }, { journal });
  await jobs.start({ ...JOB, id: "first" });
  const from = clock.now();
  await jobs.start(JOB);
  expect(clock.now() - from).toBeLessThanOrEqual(5 * 50);
});
