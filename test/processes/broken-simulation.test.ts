// Each check of the simulation can fail. This takes too long for `npm test`.
import { expect, test } from "vitest";
import { simulateRound } from "../simulation/round.js";
import { SABOTAGE } from "../simulation/sabotage.js";

test.each(Object.keys(SABOTAGE))("it finds a broken guarantee: %s", async (guarantee) => {
  const plan = { journalKind: "memory", changes: [], ignoresKeys: guarantee.includes("twin") };
  const found = new Set();
  for (let seed = 1; seed <= 20 && !found.has(guarantee); seed++)
    for (const violation of (await simulateRound(seed, SABOTAGE[guarantee], plan)).violations)
      found.add(violation.guarantee);
  expect(found).toContain(guarantee);
});
