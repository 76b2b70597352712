// A few rounds of what `npm run simulate` runs five thousand of.
import { expect, test } from "vitest";
import { simulateRound } from "./round.js";

const CHANGES = ["rotateKey", "takeName", "move"];

test.each([
  ["no journal", { journalKind: "none" }, ["crashes", "unresolved"]],
  ["a key-value journal", { journalKind: "map" }, ["crashes", "unresolved"]],
  ["nodes that ignore keys", { journalKind: "memory", ignoresKeys: true }, ["twins"]],
  [
    "a new key, a name and a move to SQL",
    { journalKind: "memory", ignoresKeys: false, changes: CHANGES },
    [...CHANGES, "jobs_completed", "films_", "jobs_deleted"],
  ],
])("every guarantee holds under faults, crashes and limits, with %s", async (_name, plan, seen) => {
  const { violations, counts } = await simulateRound(3, undefined, plan);
  expect(violations).toEqual([]);
  const happened = Object.keys(counts).filter((name) => counts[name] > 0);
  for (const name of seen) expect(happened.join()).toContain(name);
});

test("a seed replays its round", async () => {
  const play = () => simulateRound(2, undefined, { journalKind: "map" });
  expect(await play()).toEqual(await play());
});
