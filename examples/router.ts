// Prices one job on every video model, and runs it on the cheapest. Run: npx tsx examples/router.ts
import { formatUsd } from "evolink-sdk";
import { createRouter } from "evolink-sdk/router";
import { connect } from "./connect.js";

const router = createRouter(connect());
const input = { prompt: "a paper lighthouse in a storm", duration: 5, resolution: "720p" };
const job = { type: "video", input, max_cost_usd: 0.5 } as const;

const { ranked, excluded } = await router.plan(job);
for (const { model, estimate } of ranked)
  console.log(estimate.total && formatUsd(estimate.total), model);
console.log(`${excluded.length} others cannot do it, or not for $0.50.`);

const { task, model } = await router.run(job);
console.log(`Made by ${model}: ${task.results[0]?.url}`);
