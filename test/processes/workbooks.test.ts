// Workbooks that LibreOffice has saved are bought as they are shown.
import { readFileSync } from "node:fs";
import { createSandbox } from "evolink-sdk/testing";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { expect, test } from "vitest";
import { inFolder } from "../support/cli.js";

const workbook = (name) =>
  readFileSync(new URL(`../fixtures/workbooks/${name}.xlsx`, import.meta.url));

/** A workbook with the XML of its first sheet changed. */
function edited(name, change) {
  const [parts, path] = [unzipSync(workbook(name)), "xl/worksheets/sheet1.xml"];
  return zipSync({ ...parts, [path]: strToU8(change(strFromU8(parts[path]))) }, { level: 1 });
}

async function buy(content, model, ...flags) {
  const sandbox = createSandbox({ taskSeconds: 0 });
  const { write, runWith } = await inFolder(sandbox);
  write("rows.xlsx", content);
  const run = await runWith(`batch ${model} rows.xlsx --max-cost 5`, ...flags);
  return {
    ...run,
    bought: sandbox.ledger
      .map(({ input }) => input)
      .sort((a, b) => a.prompt.localeCompare(b.prompt)),
  };
}

test("hidden rows, columns and sheets are left out aloud, text is as it is shown, and numbers keep their value", async () => {
  const prompt = "{sku} {name}, {line}, {price}, {discount} off from {from}, {duration}";
  const { bought, stderr } = await buy(
    workbook("shown"),
    "kling-v3-text-to-video",
    "--prompt",
    prompt,
  );
  const rest = "Kitchen, $1,234.50, 25% off from 4 March 2026, 5 s";
  expect(bought).toEqual(
    ["00007 cup", "00009 JUG"].map((name) => ({
      prompt: `${name}, ${rest}`,
      duration: 5,
      aspect_ratio: "16:9",
    })),
  );
  expect(stderr).toMatch(
    /"Old".*2 hidden rows are left out.*1 hidden column is left out: negative prompt/s,
  );
});

test("--sheet chooses among several", async () => {
  expect((await buy(workbook("several"), "z-image-turbo", "--sheet", "spring")).bought).toEqual([
    { prompt: "a tulip", seed: 1_234_567 },
  ]);
});

test.each([
  ["several sheets", () => workbook("several"), [], /"Spring", "Summer".*--sheet/],
  ["an unknown sheet", () => workbook("several"), ["--sheet", "Winter"], /"Spring", "Summer"/],
  [
    "an error in a cell",
    () => workbook("several"),
    ["--sheet", "Summer"],
    /row 1, seed: Is #N\/A.*row 2 of the sheet/,
  ],
  [
    "a formula with no saved value",
    () => edited("several", (xml) => xml.replace(/ t="str"(><f.*?<\/f>)<v>.*?<\/v>/, "$1")),
    ["--sheet", "Spring"],
    /row 1, prompt: Is a formula with no saved value/,
  ],
  [
    "a text formula with no saved value",
    () => edited("several", (xml) => xml.replace(/(<\/f>)<v>.*?<\/v>/, "$1")),
    ["--sheet", "Spring"],
    /row 1, prompt: Is/,
  ],
  [
    "too much in it",
    () => edited("several", (xml) => xml + " ".repeat(51e6)),
    [],
    /unpacks to more than the limit/,
  ],
])("a workbook with %s is refused", async (_what, make, flags, message) => {
  expect(await buy(make(), "z-image-turbo", ...flags)).toMatchObject({
    exit: 2,
    bought: [],
    error: { message: expect.stringMatching(message) },
  });
});
