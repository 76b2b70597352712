// Each check of the simulation can fail.
import { expect, test } from "vitest";
import { SABOTAGE, simulateRound } from "../support/simulation.js";

/** This round has a journal and a budget, so it shows most faults at once. */
const FIRST_SEED = 4;

test.each(Object.keys(SABOTAGE))("it finds a broken guarantee: %s", async (guarantee) => {
  const found = new Set();
  for (let seed = FIRST_SEED; seed <= 30 && !found.has(guarantee); seed++)
    for (const violation of (await simulateRound(seed, SABOTAGE[guarantee])).violations)
      found.add(violation.guarantee);
  expect(found).toContain(guarantee);
});
