import { runAddOns } from "./add-ons.js";

const sqlite = await import("node:sqlite").catch(() => undefined);
const database = sqlite && new sqlite.DatabaseSync(":memory:");
const query = database && ((sql, params) => database.prepare(sql).all(...params));
console.log(JSON.stringify(await runAddOns(process.argv[2], query)));
