// One of several processes on one SQLite file, set up as docs/orders.md shows.
import { DatabaseSync } from "node:sqlite";
import { EvoLink } from "evolink-sdk";
import { sqlJournal } from "evolink-sdk/sql";

const [file, name] = process.argv.slice(2);
const db = new DatabaseSync(file);
db.exec("PRAGMA busy_timeout = 5000");
const journal = sqlJournal({
  dialect: "sqlite",
  query: (sql, params) => db.prepare(sql).all(...params),
});
await journal.migrate();
const { tasks } = new EvoLink({ journal, budgets: [{ id: "all", limit_usd: 5 }] });
const submit = (_, index) =>
  tasks.submit({
    model: "z-image-turbo",
    input: { prompt: "a cup" },
    client_request_id: `${name}${index}`,
  });
await Promise.all(Array.from({ length: 100 }, submit));
