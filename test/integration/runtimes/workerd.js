import { runAddOns } from "./add-ons.js";
import { r2Store } from "./examples/stores/r2.js";
import { connect, runJob } from "./job.js";
import { openShop } from "./shop.js";

let shared = null;

export default {
  async fetch(request, { SERVICE, DB, BUCKET }, context) {
    shared ??= connect(SERVICE);
    const { pathname } = new URL(request.url);
    if (pathname === "/job") return Response.json(await runJob(shared));
    const query = async (sql, params) =>
      (
        await DB.prepare(sql)
          .bind(...params)
          .all()
      ).results;
    if (pathname.startsWith("/shop/"))
      return (await openShop(SERVICE, { query, store: r2Store(BUCKET) })).handler(request, context);
    if (pathname === "/add-ons") return Response.json(await runAddOns(SERVICE, query));
    const estimate = shared.pricing.estimate({ model: "mj-v7", input: { prompt: "a" } });
    // Answering first makes workerd tear this request down in the middle of its read.
    if (pathname === "/abandon")
      return new Promise((resolve) => setTimeout(() => resolve(new Response()), 500));
    return Response.json((await estimate).total);
  },
};
