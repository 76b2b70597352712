// A few rounds of what `npm run simulate` runs five thousand of.
import { expect, test } from "vitest";
import { simulateRound } from "../support/simulation.js";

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
