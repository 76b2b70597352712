// Runs the seeded fault simulation: npm run simulate -- [--purchases 1000000] [--seed 1] [--break "false none"]
// Each round has a seed of its own, so --seed N --purchases 1 replays round N alone.
import { parseArgs } from "node:util";
import { PURCHASES_IN_A_ROUND, simulateRound } from "../test/simulation/round.js";
import { SABOTAGE } from "../test/simulation/sabotage.js";

const { values } = parseArgs({
  options: {
    purchases: { type: "string", default: "1000000" },
    seed: { type: "string", default: "1" },
    break: { type: "string" },
  },
});
const [first, rounds] = [
  Number(values.seed),
  Math.ceil(Number(values.purchases) / PURCHASES_IN_A_ROUND),
];
const tamper = values.break && SABOTAGE[values.break];
if (!Number.isInteger(first) || !(rounds > 0) || (values.break && !tamper))
  throw new Error(
    `--seed and --purchases take numbers, and --break one of: ${Object.keys(SABOTAGE).join(", ")}.`,
  );

const totals: Record<string, number> = { purchases: 0 };
for (let seed = first; seed < first + rounds; seed++) {
  const { violations, counts } = await simulateRound(seed, tamper);
  for (const [name, count] of Object.entries({ ...counts, purchases: PURCHASES_IN_A_ROUND }))
    totals[name] = (totals[name] ?? 0) + count;
  if (violations.length > 0) {
    console.error(
      violations.slice(0, 10),
      `\nReplay it: npm run simulate -- --seed ${seed} --purchases 1${tamper ? ` --break "${values.break}"` : ""}`,
    );
    process.exit(1);
  }
  if (seed % 250 === 0) console.log(`${totals.purchases} purchases`);
}
console.log("No guarantee was broken.", totals);
