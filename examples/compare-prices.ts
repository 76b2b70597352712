// What does a 5 s, 720p text-to-video cost on each model that can make it? Run: npx tsx examples/compare-prices.ts
import { formatUsd } from "evolink-sdk";
import { connect } from "./connect.js";

const { ranked, excluded } = await connect().pricing.compare({
  type: "video",
  operation: "text-to-video",
  input: { prompt: "a paper lighthouse in a storm", duration: 5, quality: "720p" },
});

console.table(
  ranked.map(({ model, total, status }) => ({
    model,
    price: formatUsd(total),
    credits: total.credits,
    status,
  })),
);
console.log("Not ranked:");
for (const { model, reason } of excluded) console.log(`  ${model}: ${reason}`);
