import { runAddOns } from "./add-ons.js";
import { buyFromShop, openShop } from "./shop.js";

const sqlite = await import("node:sqlite").catch(() => undefined);
const database = sqlite && new sqlite.DatabaseSync(":memory:");
const query = database && ((sql, params) => database.prepare(sql).all(...params));
const [url] = process.argv.slice(2);
const addOns = await runAddOns(url, query);
const { handler } = await openShop(url, query);
const shop = await buyFromShop("http://shop.test", (to, init) => handler(new Request(to, init)));
console.log(JSON.stringify([addOns, shop]));
