// Buys its share of 2,000 orders against one budget, and prints how each one ended.
import { EvoLink } from "evolink-sdk";
import { sqlJournal } from "evolink-sdk/sql";
import pg from "pg";

const [url, share, from, budget] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString: url });
const query = async (sql, params) => (await pool.query(sql, params)).rows;
const journal = sqlJournal({ dialect: "postgres", query });
await journal.migrate();
const { tasks } = new EvoLink({ journal, budgets: [JSON.parse(budget)] });

let next = Number(from);
async function buy() {
  while (next < 500) {
    const id = `order-${share}-${next++}`;
    const request = { model: "z-image-turbo", input: { prompt: id }, client_request_id: id };
    const ending = await tasks.submit(request).catch((error) => error);
    console.log(JSON.stringify({ id, code: ending.code, remaining: ending.budget?.remaining.uc }));
  }
}
await Promise.all(Array.from({ length: 8 }, buy));
await pool.end();
