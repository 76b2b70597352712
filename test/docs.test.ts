// The parts of the manual that list what the source has.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/programs.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const firstCells = (table) =>
  (table.match(/^\| `.*?\|/gm) ?? []).flatMap((cell) => cell.match(/(?<=`)[\w.-]+(?=`)/g)).sort();
const members = (source) => source.match(/(?<=\| ")\w+/g).sort();

test("the tables of error codes have the codes of the source", () => {
  const [, own, inBrowser] = read("docs/errors.md").split(/^## .*$/m);
  expect(firstCells(own)).toEqual(members(read("src/core/error-codes.ts")));
  expect(firstCells(inBrowser)).toEqual(
    members(read("src/core/public.ts").split("type PublicErrorCode")[1]),
  );
});

test("the index of the examples has them all", () => {
  const [index] = read("docs/examples.md").split("## The studio");
  expect(firstCells(index)).toEqual(readdirSync(join(ROOT, "examples")).sort());
});

test("the documented React hook is the studio's", () => {
  const hook = read("examples/studio/web/use-job.ts");
  expect(read("docs/browser.md")).toContain(hook);
});
