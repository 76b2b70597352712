// A few rounds of what `npm run simulate` runs five thousand of.
import { expect, test } from "vitest";
import { SABOTAGE, simulateRound } from "../support/simulation.js";

test("singles, batches, budgets, fallback and jobs keep every guarantee under faults, crashes and limits", async () => {
  const rounds = [];
  for (let seed = 1; seed <= 10; seed++) rounds.push(await simulateRound(seed));
  expect(rounds.flatMap(({ violations }) => violations)).toEqual([]);
  for (const name of [
    "crashes",
    "unresolved",
    "over_budget",
    "fallbacks",
    "jobs_completed",
    "jobs_failed",
  ])
    expect(
      rounds.reduce((sum, { counts }) => sum + (counts[name] ?? 0), 0),
      name,
    ).toBeGreaterThan(10);
  expect(await simulateRound(1)).toEqual(rounds[0]);
});

test.each(Object.keys(SABOTAGE))("it finds a broken guarantee: %s", async (guarantee) => {
  const found = new Set();
  for (let seed = 1; seed <= 30 && !found.has(guarantee); seed++)
    for (const violation of (await simulateRound(seed, SABOTAGE[guarantee])).violations)
      found.add(violation.guarantee);
  expect(found).toContain(guarantee);
});
